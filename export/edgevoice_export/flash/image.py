"""Copying a disk image in one pass, with its boot partition edited on the way."""

import lzma
import os
import struct
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO

from edgevoice.files import replacing
from edgevoice_export.flash import FlashError
from edgevoice_export.flash.cache import remove_unfinished
from edgevoice_export.flash.fat import SECTOR_BYTES, FatVolume

FAT_TYPES = (0x04, 0x06, 0x0B, 0x0C, 0x0E)
MAX_BOOT_END_BYTES = 2100 << 20
BLOCK_BYTES = 1 << 20
EMPTY_BLOCK = bytes(BLOCK_BYTES)


def refuse_device(path: Path) -> None:
    """Decided by name and type alone, so that a device is never opened."""
    if str(path).startswith("\\\\.\\") or (path.exists() and not path.is_file() and not path.is_dir()):
        raise FlashError(f"{path} is a device, not a file. Give the folder where the card is mounted.")


class Image:
    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        table = stream.read(SECTOR_BYTES)
        if table[510:] != b"\x55\xaa" or table[450] not in FAT_TYPES:
            raise FlashError("This is not a disk image that starts with a FAT partition.")
        extents = [
            (first * SECTOR_BYTES, (first + count) * SECTOR_BYTES)
            for first, count in struct.iter_unpack("<8xII", table[446:510])
        ]
        self._least_bytes = max(end for _, end in extents)
        start, end = extents[0]
        if not SECTOR_BYTES <= start < end <= MAX_BOOT_END_BYTES:
            raise FlashError("The image's boot partition does not lie within the first 2 GiB.")
        self._head = table + stream.read(start - SECTOR_BYTES)
        content = bytearray()
        while block := stream.read(min(BLOCK_BYTES, end - start - len(content))):
            content += block
        _require_bytes(stream.tell(), end)
        self.boot = FatVolume(content)

    def save(self, path: Path) -> None:
        remove_unfinished(path.resolve().parent, f"{path.resolve().name}.")
        with replacing(path) as output:
            output.write(self._head)
            output.write(self.boot.content)
            while block := self._stream.read(BLOCK_BYTES):
                if block == EMPTY_BLOCK:
                    output.seek(BLOCK_BYTES, os.SEEK_CUR)
                else:
                    output.write(block)
            _require_bytes(output.truncate(), self._least_bytes)
            self._stream.close()  # Windows cannot replace an open file, and `path` may be the source


def _require_bytes(found: int, needed: int) -> None:
    if found < needed:
        raise FlashError("The image is cut short. Download it again.")


@contextmanager
def open_image(path: Path) -> Iterator[Image]:
    is_packed = path.suffix.lower() == ".xz"
    try:
        with lzma.open(path, format=lzma.FORMAT_XZ) if is_packed else path.open("rb") as stream:
            image = Image(stream)
            with closing(image.boot):
                yield image
    except (lzma.LZMAError, EOFError):
        raise FlashError("The image is damaged or cut short. Download it again.") from None
