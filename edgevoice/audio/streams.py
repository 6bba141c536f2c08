"""Makes a pipe, or a file that a music player has wrapped in tags, look like a plain file to the readers."""

import io
import os
import re
import sys
from typing import TYPE_CHECKING, BinaryIO, cast

from edgevoice.errors import AudioError
from edgevoice.limits import MAX_PIPED_BYTES

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

PIECE_BYTES = 1 << 18
MAX_TAGS = 16
ID3V1_BYTES, APE_FOOTER_BYTES = 128, 32


class HeldPipe(io.BytesIO):
    """Lets a pipe be read like a file, by holding what has come. It waits for no more than is asked."""

    def __init__(self, pipe: BinaryIO) -> None:
        self.pipe = pipe

    def read(self, count: int | None = -1, /) -> bytes:
        self._hold(sys.maxsize if count is None or count < 0 else self.tell() + count)
        return super().read(count)

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        if whence == os.SEEK_END:
            self._hold(sys.maxsize)
        return super().seek(offset, whence)

    def _hold(self, size: int) -> None:
        position, held = self.tell(), super().seek(0, os.SEEK_END)
        while held < size and (piece := self.pipe.read(min(size - held, PIECE_BYTES))):
            held += self.write(piece)
            if held > MAX_PIPED_BYTES:
                raise AudioError(f"The pipe gave more than the limit of {MAX_PIPED_BYTES >> 20} MiB.")
        super().seek(position)


class Excerpt(io.RawIOBase):
    """The bytes of a stream from `start` to `end`, as a file of their own."""

    def __init__(self, stream: BinaryIO, start: int, end: int) -> None:
        self._stream, self._start, self._size, self._position = stream, start, end - start, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        self._position = max(0, offset + (0, self._position, self._size)[whence])
        return self._position

    def readinto(self, buffer: "WriteableBuffer", /) -> int:
        target = memoryview(buffer)
        self._stream.seek(self._start + min(self._position, self._size))
        content = self._stream.read(max(0, min(len(target), self._size - self._position)))
        target[: len(content)] = content
        self._position += len(content)
        return len(content)


def without_tags(stream: BinaryIO) -> BinaryIO:
    """Taggers put ID3 and APE tags around any format, and decoders take them for damage."""
    size = stream.seek(0, os.SEEK_END)
    start, end = 0, size
    for _ in range(MAX_TAGS):
        leading, trailing = _leading_tag_bytes(stream, start), _trailing_tag_bytes(stream, end)
        if not 0 < leading + trailing < end - start:
            break
        start, end = start + leading, end - trailing
    stream.seek(0)
    return stream if (start, end) == (0, size) else cast(BinaryIO, Excerpt(stream, start, end))


def _leading_tag_bytes(stream: BinaryIO, start: int) -> int:
    stream.seek(start)
    head = stream.read(4096)
    if re.match(rb"ID3[\2-\4].{6}", head, re.DOTALL):
        has_footer = bool(head[5] & 0x10)
        return 10 + 10 * has_footer + sum(byte << 7 * place for place, byte in enumerate(head[9:5:-1]))
    padding = re.match(rb"\0+(?=\xff[\xe0-\xff]|ID3)|\0{4096}", head)  # before an MPEG frame
    return padding.end() if padding and (start or padding.end() > 8) else 0


def _trailing_tag_bytes(stream: BinaryIO, end: int) -> int:
    if end < ID3V1_BYTES:
        return 0
    stream.seek(end - ID3V1_BYTES)
    tail = stream.read(ID3V1_BYTES)
    footer = tail[-APE_FOOTER_BYTES:]
    if footer.startswith(b"APETAGEX"):
        has_header = bool(footer[23] & 0x80)
        return int.from_bytes(footer[12:16], "little") + APE_FOOTER_BYTES * has_header
    return ID3V1_BYTES if tail.startswith(b"TAG") else 0
