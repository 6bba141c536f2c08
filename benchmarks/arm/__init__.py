"""Counting aarch64 instructions under qemu."""
