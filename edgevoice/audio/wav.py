"""Reads uncompressed WAV from files and pipes. libsndfile believes a length that is too short."""

import os
import struct
import sys
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from edgevoice.audio import Coding, pcm
from edgevoice.audio.source import Blocks, Source
from edgevoice.audio.streams import PIECE_BYTES
from edgevoice.errors import AudioError

INTEGER, FLOAT, EXTENSIBLE = 1, 3, 0xFFFE
SAMPLE_TYPES = {
    (INTEGER, 1): "u1",
    (INTEGER, 2): "<i2",
    (INTEGER, 3): pcm.INT24,
    (INTEGER, 4): "<i4",
    (FLOAT, 4): "<f4",
    (FLOAT, 8): "<f8",
}
# In a WAV's tags, this says that it was converted from a lossy file.
LOSSY_COMMENT = "decoded-from-lossy-audio"
LENGTH_IS_IN_DS64 = 0xFFFFFFFF
PLACEHOLDER_LENGTH = 0x7FFF0000  # recorders that write to a pipe put 0 or about 2 or 4 GiB in the header


class Header(NamedTuple):
    rate: int
    channels: int
    sample_type: str | None  # None for a coding or a layout that is left to another reader
    coding: Coding | None
    samples: pcm.Chunk


def read_header(stream: BinaryIO, size: int) -> Header | None:
    """Reads up to the first sample, and no further."""
    layout, long_length, marked = b"", LENGTH_IS_IN_DS64, False
    for chunk in pcm.chunks(stream, 12, size):
        if chunk.tag == b"ds64":
            (long_length,) = struct.unpack("<8xQ", pcm.read_exactly(stream, 16))
        elif chunk.tag == b"fmt ":
            layout = pcm.read_exactly(stream, min(chunk.length, 26))
        elif chunk.tag == b"LIST":
            marked |= LOSSY_COMMENT.encode() in stream.read(min(chunk.length, pcm.TAGS_BYTES))
        elif chunk.tag == b"data" and len(layout) >= 16:
            break
    else:
        return None
    form, channels, rate, frame_bytes, bits = struct.unpack_from("<HHI4xHH", layout)
    if form == EXTENSIBLE:
        form = int.from_bytes(layout[24:], "little")
    if chunk.length == LENGTH_IS_IN_DS64:
        chunk = chunk._replace(length=long_length)
    sample_type = SAMPLE_TYPES.get((form, (bits + 7) // 8))
    if not (sample_type and 0 < frame_bytes == channels * pcm.sample_bytes(sample_type)):
        sample_type = None
    return Header(rate, channels, sample_type, Coding() if marked or bits <= 8 else None, chunk)


def open_wav(stream: BinaryIO, size: int) -> Source | None:
    """None if the file is left to another reader."""
    if not (header := read_header(stream, size)):
        return None
    rate, channels, sample_type, coding, samples = header
    length = pcm.true_length(stream, samples, size)
    if sample_type:
        return pcm.pcm_source(stream, samples.start, length, sample_type, rate, channels)._replace(
            coding=coding
        )
    if length > samples.length:
        raise AudioError("The WAV header gives too short a length. Save the recording again as 16-bit WAV.")
    return None


def open_live_wav(held: BinaryIO, pipe: BinaryIO) -> Source | None:
    """Gives the samples as they arrive from `pipe`. All else is read through `held`, which can seek."""
    header = read_header(held, sys.maxsize)
    if not header or not (sample_type := header.sample_type):
        return None

    def blocks() -> Blocks:
        pending, frame_bytes = b"", header.channels * pcm.sample_bytes(sample_type)
        for piece in _arriving_samples(held, pipe, header.samples):
            pending += piece
            if len(frames := pcm.frames_in(pending, sample_type, header.channels)):
                yield frames
            pending = pending[len(frames) * frame_bytes :]

    return Source(header.rate, header.channels, blocks, None, coding=header.coding)


def _arriving_samples(held: BinaryIO, pipe: BinaryIO, samples: pcm.Chunk) -> Iterator[bytes]:
    left = samples.length if 0 < samples.length < PLACEHOLDER_LENGTH else sys.maxsize
    while piece := pipe.read(min(left, PIECE_BYTES)):
        left -= len(piece)
        yield piece[: len(piece) - pcm.closing_tags_bytes(piece)]
    # What follows is tags, or more samples if the length was stale. `held` has it right after the header.
    passed = samples._replace(start=samples.start - samples.length)
    more = pcm.true_length(held, passed, held.seek(0, os.SEEK_END)) - samples.length
    held.seek(samples.start)
    yield held.read(more)
