"""Choosing a file's reader by its first bytes, since its name may lie."""

import io
import os
import re
import stat
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

from edgevoice.audio import nsp
from edgevoice.audio.source import Source
from edgevoice.audio.wav import open_wav
from edgevoice.errors import AudioError
from edgevoice.limits import MAX_PIPED_BYTES

FFMPEG_DEMUXERS = {
    rb"....(ftyp|moov|wide)": "mov",  # M4A, MP4 and 3GP
    rb"#!AMR": "amr",
    rb"\xff[\xf0\xf1\xf8\xf9]": "aac",
    rb"\x1a\x45\xdf\xa3": "matroska",  # WebM
    rb"\x30\x26\xb2\x75": "asf",  # WMA
    rb"caff.{24}(aac |opus)": "caf",
}


def open_source(path: str | os.PathLike[str], channel: int | None, cleanup: ExitStack) -> Source:
    stream, size = _seekable(path, cleanup)
    head = stream.read(32)
    if not head:
        raise AudioError("The file is empty.")
    if head.startswith(nsp.MAGIC):
        return nsp.open_nsp(stream, size, channel)
    if head.startswith((b"RIFF", b"RF64")) and head[8:12] == b"WAVE" and (source := open_wav(stream, size)):
        return source
    if not head.startswith(b"fLaC"):
        for signature, demuxer in FFMPEG_DEMUXERS.items():
            if re.match(signature, head, re.DOTALL):
                if isinstance(stream, io.BytesIO):
                    raise AudioError("This format cannot be read from a pipe. Give the file's name.")
                from edgevoice.audio.ffmpeg import open_with_ffmpeg

                return open_with_ffmpeg(Path(path), demuxer, cleanup)
    from edgevoice.audio.sndfile import open_sndfile

    return open_sndfile(stream)


def _seekable(path: str | os.PathLike[str], cleanup: ExitStack) -> tuple[BinaryIO, int]:
    """The file, or all that a pipe gives, and its size. The stream has no name for a library to go by."""
    descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
    cleanup.callback(os.close, descriptor)
    stream = io.FileIO(descriptor, closefd=False)
    status = os.fstat(descriptor)
    if stat.S_ISREG(status.st_mode):
        return stream, status.st_size
    if stat.S_ISCHR(status.st_mode):
        raise AudioError("This is a device, not a recording.")
    held = io.BytesIO()
    while content := stream.read(1 << 16):
        if held.write(content) and held.tell() > MAX_PIPED_BYTES:
            raise AudioError(f"The pipe gave more than the limit of {MAX_PIPED_BYTES >> 20} MiB.")
    size = held.tell()
    held.seek(0)
    return held, size
