"""The list of a bundle's files and choices. It is written last, and its checksum names the bundle."""

import hashlib
import json
from pathlib import Path
from typing import NamedTuple

from .layout import PACKING_LIST_NAME

VERSION = 1


class BundleError(Exception):
    """A bundle cannot be installed. The message goes in the log."""


class NewerBundleError(BundleError):
    """Its format is from a later release."""


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def sha256_of_file(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


class PackingList(NamedTuple):
    software: str
    checksums: dict[str, str]
    screen_port: int | None
    sticks: list[str]

    def encode(self) -> bytes:
        return json.dumps({"version": VERSION, **self._asdict()}, indent=1, sort_keys=True).encode()

    @classmethod
    def decode(cls, content: bytes) -> "PackingList":
        try:
            fields = json.loads(content)
            if fields["version"] != VERSION:
                raise NewerBundleError(f"{PACKING_LIST_NAME} was written by a newer edgevoice")
            return cls(fields["software"], dict(fields["checksums"]), fields["screen_port"], fields["sticks"])
        except (ValueError, KeyError, TypeError):
            raise BundleError(f"{PACKING_LIST_NAME} is damaged") from None

    @classmethod
    def load(cls, folder: Path) -> "PackingList":
        return cls.decode((folder / PACKING_LIST_NAME).read_bytes())

    @property
    def name(self) -> str:
        return sha256(self.encode())[:12]

    def within(self, folder: str) -> dict[str, str]:
        return {name: checksum for name, checksum in self.checksums.items() if name.startswith(f"{folder}/")}


def verify(bundle: Path, checksums: dict[str, str]) -> None:
    for name, checksum in checksums.items():
        if not (bundle / name).is_file() or sha256_of_file(bundle / name) != checksum:
            raise BundleError(f"{name} is missing or does not match its checksum. Run edgevoice flash again")
