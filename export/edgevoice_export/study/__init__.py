"""`train` and `evaluate` as Python calls. The commands only parse their flags and call these."""
