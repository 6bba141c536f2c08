"""The estimation algorithms that the methods share. Their heavy loops are the device's kernels."""
