"""A recording or a pipe in the microphone's place, as fast as the listener takes it and in flat memory."""

import io
import queue
import struct
import threading
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path

import numpy as np
import soundfile

from edgevoice.arrays import AnyArray
from edgevoice.audio.formats import open_source
from edgevoice.audio.lossy import LOSSY_COMMENT
from edgevoice.audio.samples import copy_at_full_scale
from edgevoice.audio.sndfile import open_sndfile
from edgevoice.audio.source import Blocks, Source, column_of
from edgevoice.errors import AudioError
from edgevoice.limits import MAX_PIPED_BYTES, check_audio
from edgevoice.listen.events import Block, Input, InputEnded, MicrophoneReady
from edgevoice.take.reasons import ADVICE

POLL_S = 0.2
READ_BYTES = 1 << 18
MAX_HEADER_BYTES = 1 << 20
UNKNOWN_LENGTH = 0x7FFF0000  # recorders that write to a pipe put 0 or about 2 or 4 GiB in the header


def is_pipe(name: str) -> bool:
    return name == "-" or Path(name).is_fifo()


class Replay:
    """Reads on a thread of its own, so that a silent pipe does not hold up signals or the page."""

    def __init__(self, name: str, channel: int | None) -> None:
        self._items: queue.Queue[Input | Exception] = queue.Queue(1)
        threading.Thread(target=self._fill, args=(name, channel), name="replay", daemon=True).start()

    def read(self) -> Input:
        try:
            item = self._items.get(timeout=POLL_S)
        except queue.Empty:
            return None
        if isinstance(item, Exception):
            raise item
        return item

    def _fill(self, name: str, channel: int | None) -> None:
        try:
            for item in _items(name, channel):
                self._items.put(item)
        except (AudioError, OSError) as error:
            self._items.put(AudioError(f"{name}: {getattr(error, 'strerror', None) or error}"))
        except Exception as error:
            self._items.put(error)


def _items(name: str, channel: int | None) -> Iterator[Input]:
    with ExitStack() as cleanup:
        if is_pipe(name):
            pipe = open(0 if name == "-" else name, "rb", closefd=name != "-")  # noqa: SIM115
            source = _open_pipe(cleanup.enter_context(pipe))
        else:
            source = open_source(name, channel, cleanup)
        check_audio(0, source.rate, source.channels)
        if source.lossy:
            raise AudioError(ADVICE["lossy_coding"])
        column = source.voice
        if column is None and channel is not None:
            column = column_of(channel, source.channels)
        yield MicrophoneReady(name, source.rate, source.channels)
        for frames in source.blocks():
            yield _block(frames if column is None else frames[:, column : column + 1], source.rate)
    yield InputEnded()


def _block(frames: AnyArray, rate: int) -> Block:
    scaled = np.empty(frames.shape, np.float32)
    copy_at_full_scale(frames, scaled)
    return Block(scaled, rate)


def _open_pipe(pipe: io.BufferedReader) -> Source:
    """WAV is passed on as it arrives. Other formats need their whole file."""
    header = pipe.read(12)
    if not header.startswith(b"RIFF"):
        whole = b"".join(chain([header], _pieces(pipe, MAX_PIPED_BYTES)))
        if pipe.read(1):
            raise AudioError(f"Only WAV can be piped past {MAX_PIPED_BYTES >> 20} MiB.")
        return open_sndfile(io.BytesIO(whole))
    while len(chunk := pipe.read(8)) == 8 and not chunk.startswith(b"data"):
        (length,) = struct.unpack("<4xI", chunk)
        if len(header) + length > MAX_HEADER_BYTES:
            raise AudioError("The WAV header is longer than the limit of 1 MiB.")
        header += chunk + pipe.read(length + length % 2)
    try:
        (length,) = struct.unpack("<4xI", chunk)
        info = soundfile.info(io.BytesIO(header + b"data" + bytes(4)))
        bits = {"FLOAT": 32, "DOUBLE": 64, "PCM_U8": 8, "PCM_16": 16, "PCM_24": 24, "PCM_32": 32}[
            info.subtype
        ]
    except (struct.error, soundfile.LibsndfileError, KeyError):
        raise AudioError("The pipe must carry uncompressed WAV with a whole header.") from None

    def blocks() -> Blocks:
        pending = b""
        for piece in _pieces(pipe, length if 0 < length < UNKNOWN_LENGTH else 1 << 62):
            pending += piece
            whole = len(pending) - len(pending) % (info.channels * bits // 8)
            if whole:
                layout = info.samplerate, info.channels, info.subtype, "LITTLE", "RAW"
                with soundfile.SoundFile(io.BytesIO(pending[:whole]), "r", *layout) as raw:
                    yield raw.read(dtype="float32", always_2d=True)
            pending = pending[whole:]

    return Source(info.samplerate, info.channels, blocks, None, lossy=LOSSY_COMMENT.encode() in header)


def _pieces(pipe: io.BufferedReader, most_bytes: int) -> Iterator[bytes]:
    while piece := pipe.read1(min(READ_BYTES, most_bytes)):
        most_bytes -= len(piece)
        yield piece
