"""What flashing needs of a boot partition, and the mounted kind."""

import shutil
from pathlib import Path
from typing import Protocol

from edgevoice.files import write_atomically
from edgevoice_export.flash.board.layout import PASSWORD_NAME


class Partition(Protocol):
    """Names are relative to the partition's top, with forward slashes."""

    def names(self, folder: str) -> list[str]:
        """The files directly in a folder, which need not exist."""

    def read(self, name: str) -> bytes | None: ...

    def write(self, name: str, content: bytes) -> None: ...

    def remove(self, name: str) -> None: ...

    def free_bytes(self) -> int: ...


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def names(self, folder: str) -> list[str]:
        return sorted(path.name for path in (self.path / folder).glob("*") if path.is_file())

    def read(self, name: str) -> bytes | None:
        path = self.path / name
        return path.read_bytes() if path.is_file() else None

    def write(self, name: str, content: bytes) -> None:
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(self.path / name, content, 0o600 if name.endswith(PASSWORD_NAME) else 0o666)

    def remove(self, name: str) -> None:
        (self.path / name).unlink(missing_ok=True)

    def free_bytes(self) -> int:
        return shutil.disk_usage(self.path).free


def read_text(partition: Partition, name: str) -> str:
    return (partition.read(name) or b"").decode("utf-8-sig", "replace")
