"""Puts a kiosk on Raspberry Pi OS. `board` runs on the Pi, and the rest on the workstation."""

from edgevoice.errors import EdgevoiceError


class FlashError(EdgevoiceError):
    """The target, or something that has to go on it, cannot be used."""
