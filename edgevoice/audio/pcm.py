"""Uncompressed samples in a file of tagged chunks, which is what both WAV and NSP are."""

import struct
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

import numpy as np

from edgevoice.arrays import AnyArray
from edgevoice.audio.source import BLOCK_SAMPLES, Blocks, Source
from edgevoice.errors import AudioError

INT24 = "int24"
MAX_CHUNKS = 1000
# Fewer bytes than this after the samples are padding or a tag, not a lost part of the recording.
STRAY_BYTES = 256
TAGS_BYTES = 4096


class Chunk(NamedTuple):
    tag: bytes
    start: int  # of its content
    length: int  # as the file claims it


def chunks(stream: BinaryIO, position: int, size: int) -> Iterator[Chunk]:
    """Leaves the stream at the start of each chunk's content."""
    for _ in range(MAX_CHUNKS):
        if position + 8 > size:
            return
        stream.seek(position)
        tag, length = struct.unpack("<4sI", read_exactly(stream, 8))
        yield Chunk(tag, position + 8, length)
        position += 8 + length + length % 2


def read_exactly(stream: BinaryIO, count: int) -> bytes:
    content = stream.read(count)
    if len(content) < count:
        raise AudioError("The file ends inside its header.")
    return content


def true_length(stream: BinaryIO, samples: Chunk, size: int) -> int:
    """How many bytes of samples there are. A pipe leaves a placeholder, and a power cut a stale length."""
    available = size - samples.start
    if samples.length <= available:
        if samples.length and available - samples.length < STRAY_BYTES:
            return samples.length
        end = samples.start + samples.length
        if any(_starts_chunk(stream, at, size) for at in {end, end + samples.length % 2}):
            return samples.length
    # The samples run to the end of the file, or to a list of tags that ends it.
    stream.seek(max(0, samples.start, size - TAGS_BYTES))
    return available - closing_tags_bytes(stream.read(TAGS_BYTES))


def closing_tags_bytes(content: bytes) -> int:
    _, found, tags = content.rpartition(b"LIST")
    return len(found + tags) if found and int.from_bytes(tags[:4], "little") == len(tags) - 4 else 0


def _starts_chunk(stream: BinaryIO, position: int, size: int) -> bool:
    stream.seek(position)
    head = stream.read(8)
    if head.startswith((b"ID3\2\0", b"ID3\3\0", b"ID3\4\0", b"APETAGEX", b"LIST")):
        return True
    fits = position + 8 + int.from_bytes(head[4:], "little") <= size
    return fits and all(32 <= byte < 127 for byte in head[:4])


def sample_bytes(sample_type: str) -> int:
    return 3 if sample_type == INT24 else np.dtype(sample_type).itemsize


def frames_in(content: bytes, sample_type: str, channels: int) -> AnyArray:
    """The whole frames at the start of `content`, as [frame, channel]."""
    frame_bytes = sample_bytes(sample_type) * channels
    shape = (len(content) // frame_bytes, channels)
    if sample_type == INT24:  # each sample with the byte before it, which is then cleared
        widened: AnyArray = np.ndarray(shape, "<i4", b"\0" + content, strides=(frame_bytes, 3))
        return widened & -256
    return np.ndarray(shape, sample_type, content)


def pcm_source(
    stream: BinaryIO, start: int, length: int, sample_type: str, rate: int, channels: int
) -> Source:
    frame_bytes = sample_bytes(sample_type) * channels
    frames = length // frame_bytes

    def blocks() -> Blocks:
        stream.seek(start)
        step = BLOCK_SAMPLES // channels
        for done in range(0, frames, step):
            count = min(step, frames - done)
            content = stream.read(count * frame_bytes)
            if len(content) < count * frame_bytes:
                raise AudioError("The file shrank while it was being read.")
            yield frames_in(content, sample_type, channels)

    return Source(rate, channels, blocks, frames, counted=True)
