"""Where a visit's events go. No output can hold up or break a visit."""
