"""Uncompressed WAV. libsndfile believes a length that is too short, and would lose the vowel."""

import struct
from typing import BinaryIO

from edgevoice.audio.lossy import LOSSY_COMMENT
from edgevoice.audio.pcm import INT24, TAGS_BYTES, chunks, pcm_source, read_exactly, sample_bytes, true_length
from edgevoice.audio.source import Source
from edgevoice.errors import AudioError

INTEGER, FLOAT, EXTENSIBLE = 1, 3, 0xFFFE
SAMPLE_TYPES = {
    (INTEGER, 1): "u1",
    (INTEGER, 2): "<i2",
    (INTEGER, 3): INT24,
    (INTEGER, 4): "<i4",
    (FLOAT, 4): "<f4",
    (FLOAT, 8): "<f8",
}
LENGTH_IS_IN_DS64 = 0xFFFFFFFF


def open_wav(stream: BinaryIO, size: int) -> Source | None:
    """None for a coding or a layout that is left to libsndfile."""
    layout, long_length, lossy = b"", LENGTH_IS_IN_DS64, False
    for chunk in chunks(stream, 12, size):
        if chunk.tag == b"ds64":
            (long_length,) = struct.unpack("<8xQ", read_exactly(stream, 16))
        elif chunk.tag == b"fmt ":
            layout = read_exactly(stream, min(chunk.length, 26))
        elif chunk.tag == b"LIST":
            lossy |= LOSSY_COMMENT.encode() in stream.read(min(chunk.length, TAGS_BYTES))
        elif chunk.tag == b"data" and len(layout) >= 16:
            break
    else:
        return None
    coding, channels, rate, frame_bytes, bits = struct.unpack_from("<HHI4xHH", layout)
    if coding == EXTENSIBLE:
        coding = int.from_bytes(layout[24:], "little")
    if chunk.length == LENGTH_IS_IN_DS64:
        chunk = chunk._replace(length=long_length)
    length = true_length(stream, chunk, size)
    sample_type = SAMPLE_TYPES.get((coding, (bits + 7) // 8))
    if sample_type and channels and frame_bytes == channels * sample_bytes(sample_type):
        source = pcm_source(stream, chunk.start, length, sample_type, rate, channels)
        return source._replace(lossy=lossy or bits <= 8)
    if length > chunk.length:
        raise AudioError("The WAV header gives too short a length. Save the recording again as 16-bit WAV.")
    return None
