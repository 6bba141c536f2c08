"""Preparing a USB stick. The stick holds a secret, and a kiosk holds only that secret's checksum."""

import json
import secrets
from pathlib import Path

from edgevoice.files import write_atomically
from edgevoice_export.flash import FlashError
from edgevoice_export.flash.board.stick import KEY_NAME, fingerprint, is_boot_partition, read_secret


class Stick:
    """One that is prepared already keeps its secret, so it can serve several kiosks."""

    def __init__(self, folder: Path) -> None:
        if not folder.is_dir():
            raise FlashError(f"--stick {folder} is not a folder. Give the drive where the stick is mounted.")
        if is_boot_partition(folder):
            raise FlashError(f"--stick {folder} is a boot partition, where results never go.")
        self.folder = folder
        self._secret = read_secret(folder) or secrets.token_hex(32)
        self.fingerprint = fingerprint(self._secret)

    def prepare(self) -> None:
        key = json.dumps({"version": 1, "secret": self._secret})
        write_atomically(self.folder / KEY_NAME, f"{key}\n".encode(), 0o600)
