"""Downloads kept by checksum, and the lists that say which of them belong together."""

import json
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from edgevoice import __version__
from edgevoice.files import write_atomically
from edgevoice_export.flash.board.packing_list import sha256, sha256_of_file

UNFINISHED = ".*." + "[0-9a-f]" * 8 + ".part"  # as `files.replacing` names a file until it is whole
ABANDONED_AFTER_S = 600


def remove_unfinished(folder: Path, target_name: str = "", untouched_s: float = 0) -> None:
    """Clears up after a run that was killed."""
    for path in folder.glob(UNFINISHED):
        with suppress(FileNotFoundError):
            is_abandoned = not untouched_s or time.time() - path.stat().st_mtime > untouched_s
            if path.name.startswith(f".{target_name[:64]}") and is_abandoned:
                path.unlink()


class Package(NamedTuple):
    """A wheel or a .deb. Only the second has an address and an entry for apt's index."""

    filename: str
    size_bytes: int
    checksum: str
    url: str = ""
    index_entry: str = ""


class Cache:
    def __init__(self, folder: Path, refresh: bool = False) -> None:
        self.folder, self.refresh = folder, refresh
        remove_unfinished(folder, untouched_s=ABANDONED_AFTER_S)  # another run may be writing here

    def holds(self, package: Package) -> bool:
        path = self.folder / package.checksum
        return path.is_file() and sha256_of_file(path) == package.checksum

    def read(self, package: Package) -> bytes:
        return (self.folder / package.checksum).read_bytes()

    def add(self, content: bytes) -> None:
        self._write(sha256(content), content)

    def _write(self, name: str, content: bytes) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        write_atomically(self.folder / name, content)

    def remembered(
        self, question: list[str], resolve: Callable[[], list[Package]], *, must_hold: bool = False
    ) -> list[Package]:
        """Resolves once, so that every card gets the same packages and later runs need no network."""
        name = sha256(json.dumps([__version__, *question]).encode()) + ".json"
        try:
            packages = [Package(*fields) for fields in json.loads((self.folder / name).read_bytes())]
            if not self.refresh and (not must_hold or all(map(self.holds, packages))):
                return packages
        except (FileNotFoundError, ValueError, TypeError):
            pass
        packages = resolve()
        self._write(name, json.dumps(packages).encode())
        return packages
