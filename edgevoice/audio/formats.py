"""Opens a file or a pipe with the reader that its first bytes call for, since its name may lie."""

import io
import os
import stat
from contextlib import ExitStack
from typing import BinaryIO

from edgevoice.audio import nsp, wav
from edgevoice.audio.containers import HEAD_BYTES, NSP, WAV, Container, container_of
from edgevoice.audio.source import Blocks, Source
from edgevoice.audio.streams import HeldPipe, without_tags
from edgevoice.errors import AudioError

NEEDS_PYAV = "This format needs PyAV, which is not installed here. Screen it on a computer, or record as WAV."
PYAV_MIGHT = "PyAV might read it, but is not installed here."


def open_source(
    path: str | os.PathLike[str] | int, channel: int | None, cleanup: ExitStack, live: bool = False
) -> Source:
    """Opens a path or a descriptor. With `live`, a piped WAV's blocks come as they arrive, and only once."""
    stream = _open(path, cleanup)
    if not (head := stream.read(HEAD_BYTES)):
        raise AudioError("The file is empty.")
    container = container_of(head)
    may_stream = live and container is WAV
    if may_stream and isinstance(stream, HeldPipe) and (source := wav.open_live_wav(stream, stream.pipe)):
        return source
    if container not in (WAV, NSP):
        stream = without_tags(stream)
        container = container_of(stream.read(HEAD_BYTES))
    size = stream.seek(0, os.SEEK_END)
    if container is NSP:
        return nsp.open_nsp(stream, size, channel)
    return (container is WAV and wav.open_wav(stream, size)) or _open_with_library(stream, container)


def _open_with_library(stream: BinaryIO, container: Container) -> Source:
    """A file is called damaged only when neither library can read it."""
    demuxer = container.demuxer
    if demuxer and not container.sndfile:
        return _open_with_ffmpeg(stream, demuxer)
    from edgevoice.audio.sndfile import open_sndfile

    if not demuxer:
        return open_sndfile(stream)
    try:
        first = open_sndfile(stream)
    except AudioError as error:
        return _open_with_ffmpeg(stream, demuxer, error)

    def blocks() -> Blocks:
        given = 0
        try:
            for block in first.blocks():
                given += len(block)
                yield block
        except AudioError as error:
            second = _open_with_ffmpeg(stream, demuxer, error)
            if (second.rate, second.channels) != (first.rate, first.channels):
                raise
            for block in second.blocks():
                if len(block) > given:
                    yield block[given:]
                given = max(0, given - len(block))

    return first._replace(blocks=blocks)


def _open_with_ffmpeg(stream: BinaryIO, demuxer: str, earlier: AudioError | None = None) -> Source:
    try:
        from edgevoice.audio.ffmpeg import open_with_ffmpeg
    except ImportError:
        raise AudioError(f"{earlier} {PYAV_MIGHT}" if earlier else NEEDS_PYAV) from None
    return open_with_ffmpeg(stream, demuxer)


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
