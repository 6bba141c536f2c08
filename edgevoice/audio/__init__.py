"""From files and arrays to one channel of samples."""
