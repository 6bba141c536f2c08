"""Per-frame features, exactly as the device computes them."""
