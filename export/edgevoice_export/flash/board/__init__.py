"""The installer, which runs as root on the board. It needs only Python, and brings tomlkit with it."""
