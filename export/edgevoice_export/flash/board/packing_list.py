"""The list of a bundle's files and choices. It is written last, and its checksum names the bundle."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from .layout import PACKING_LIST_NAME

VERSION = 1
# Choices that a bundle may give, beside those of the settings.
SCREEN, FORGET_STICKS, PASSWORD = "screen", "forget-sticks", "mqtt.password"


class BundleError(Exception):
    """A bundle cannot be installed. The message goes in the log."""


class NewerBundleError(BundleError):
    """Its format is from a later release."""


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def sha256_of_file(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def bundle_name(packing_list: bytes) -> str:
    return sha256(packing_list)[:12]


class PackingList(NamedTuple):
    """A new board takes all of a bundle. One that runs takes only what is `given`, and `new_sticks`."""

    software: str
    checksums: dict[str, str]
    screen_port: int | None
    sticks: list[str]
    # The first release knows none of the rest. It skips them, so its installer can still start this one.
    given: Sequence[str] | None = None
    new_sticks: Sequence[str] = ()
    fonts: Sequence[str] = ()
    serial: int = 0  # makes a bundle new to a board that has seen its files

    def encode(self) -> bytes:
        return json.dumps({"version": VERSION, **self._asdict()}, indent=1, sort_keys=True).encode()

    @classmethod
    def decode(cls, content: bytes) -> "PackingList":
        try:
            fields = json.loads(content)
            if fields["version"] != VERSION:
                raise NewerBundleError(f"{PACKING_LIST_NAME} was written by a newer edgevoice")
            fields["checksums"] = dict(fields["checksums"])
            return cls(**{name: fields[name] for name in cls._fields if name in fields})
        except (ValueError, KeyError, TypeError):
            raise BundleError(f"{PACKING_LIST_NAME} is damaged") from None

    @classmethod
    def load(cls, folder: Path) -> "PackingList":
        return cls.decode((folder / PACKING_LIST_NAME).read_bytes())

    @property
    def name(self) -> str:
        return bundle_name(self.encode())

    def gives(self, choice: str) -> bool:
        return choice in (self.given or ())

    def within(self, folder: str) -> dict[str, str]:
        return {name: checksum for name, checksum in self.checksums.items() if name.startswith(f"{folder}/")}


def verify(bundle: Path, checksums: dict[str, str]) -> None:
    for name, checksum in checksums.items():
        if not (bundle / name).is_file() or sha256_of_file(bundle / name) != checksum:
            raise BundleError(f"{name} is missing or does not match its checksum. Run edgevoice flash again")
