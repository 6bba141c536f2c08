"""The C kernels as functions over numpy arrays. cffi stays inside this package."""
