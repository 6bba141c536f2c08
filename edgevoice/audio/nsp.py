"""Kay NSP, which clinics' Computerized Speech Lab and MDVP write."""

import struct
from typing import BinaryIO

from edgevoice.audio.pcm import Chunk, chunks, pcm_source, read_exactly, true_length
from edgevoice.audio.source import Source, column_of
from edgevoice.errors import AudioError

MAGIC = b"FORMDS16"
HEADER = struct.Struct("<20xIIH")  # after the date: the rate, the frame count and channel A's peak
ABSENT = 0xFFFF
CHANNEL_A, CHANNEL_B, BOTH_CHANNELS = b"SDA_", b"SD_B", b"SDAB"


def open_nsp(stream: BinaryIO, size: int, channel: int | None) -> Source:
    """Channel A is the voice. B, often an electroglottograph's trace, is given only when it is asked for."""
    header = None
    found: dict[bytes, Chunk] = {}
    for chunk in chunks(stream, len(MAGIC) + 4, size):
        if chunk.tag in (b"HEDR", b"HDR8") and chunk.length >= HEADER.size and header is None:
            header = HEADER.unpack(read_exactly(stream, HEADER.size))
        elif chunk.tag in (CHANNEL_A, CHANNEL_B, BOTH_CHANNELS):
            found.setdefault(chunk.tag, chunk)
    if header is None or not found:
        raise AudioError(f"The NSP file is damaged: it has no {'samples' if header else 'header'}.")
    rate, frames, peak_a = header
    if peak_a == ABSENT or set(found) == {CHANNEL_B}:
        raise AudioError("The NSP file has no channel A, so it is an electroglottograph trace, not a voice.")
    if BOTH_CHANNELS in found:
        chunk, columns = found[BOTH_CHANNELS], 2
    else:
        chunk, columns = found[CHANNEL_B if channel == 2 and CHANNEL_B in found else CHANNEL_A], 1
    lengths_agree = 0 < chunk.length == 2 * columns * frames <= size - chunk.start
    length = chunk.length if lengths_agree else true_length(stream, chunk, size)
    source = pcm_source(stream, chunk.start, length, "<i2", rate, columns)
    channels = 2 if columns == 2 or CHANNEL_B in found else 1
    return source._replace(voice=column_of(1 if channel is None else channel, channels) % columns)
