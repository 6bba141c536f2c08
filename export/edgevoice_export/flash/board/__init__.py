"""The installer, which runs as root on the board. It uses only the standard library and its own modules."""
