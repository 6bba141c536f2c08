"""Opens a file or a pipe with the reader that its first bytes call for, since its name may lie."""

import io
import os
import re
import stat
import sys
from contextlib import ExitStack
from typing import BinaryIO

from edgevoice.audio import nsp, wav
from edgevoice.audio.source import Source
from edgevoice.errors import AudioError
from edgevoice.limits import MAX_PIPED_BYTES

FFMPEG_DEMUXERS = {
    rb"(?!fLaC)....(ftyp|moov|wide)": "mov",  # M4A, MP4 and 3GP
    rb"#!AMR": "amr",
    rb"\xff[\xf0\xf1\xf8\xf9]": "aac",
    rb"\x1a\x45\xdf\xa3": "matroska",  # WebM
    rb"\x30\x26\xb2\x75": "asf",  # WMA
    rb"caff.{24}(aac |opus)": "caf",
}
NEEDS_PYAV = "This format needs PyAV, which is not installed here. Screen it on a computer, or record as WAV."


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
        while held < size and (piece := self.pipe.read(min(size - held, wav.PIECE_BYTES))):
            held += self.write(piece)
            if held > MAX_PIPED_BYTES:
                raise AudioError(f"The pipe gave more than the limit of {MAX_PIPED_BYTES >> 20} MiB.")
        super().seek(position)


def open_source(
    path: str | os.PathLike[str] | int, channel: int | None, cleanup: ExitStack, live: bool = False
) -> Source:
    """Opens a path or a descriptor. With `live`, a piped WAV's blocks come as they arrive, and only once."""
    stream = _open(path, cleanup)
    head = stream.read(32)
    if not head:
        raise AudioError("The file is empty.")
    if re.match(wav.SIGNATURE, head, re.DOTALL):
        source = wav.open_live_wav(stream, stream.pipe) if live and isinstance(stream, HeldPipe) else None
        if source := source or wav.open_wav(stream, stream.seek(0, os.SEEK_END)):
            return source
    size = stream.seek(0, os.SEEK_END)
    if head.startswith(nsp.MAGIC):
        return nsp.open_nsp(stream, size, channel)
    for signature, demuxer in FFMPEG_DEMUXERS.items():
        if re.match(signature, head, re.DOTALL):
            try:
                from edgevoice.audio.ffmpeg import open_with_ffmpeg
            except ImportError:
                raise AudioError(NEEDS_PYAV) from None
            return open_with_ffmpeg(stream, demuxer)
    from edgevoice.audio.sndfile import open_sndfile

    return open_sndfile(stream)


def _open(path: str | os.PathLike[str] | int, cleanup: ExitStack) -> BinaryIO:
    """The stream can seek, and has no name for a library to go by."""
    descriptor = (
        os.dup(path) if isinstance(path, int) else os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
    )
    cleanup.callback(os.close, descriptor)
    stream = io.FileIO(descriptor, closefd=False)
    mode = os.fstat(descriptor).st_mode
    if stat.S_ISCHR(mode):
        raise AudioError("This is a device, not a recording.")
    return stream if stat.S_ISREG(mode) else HeldPipe(stream)
