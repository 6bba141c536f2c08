"""The bit rate of the sound itself in an MP3 or Ogg file, without its tags and cover art. 0 if unknown."""

import struct
from typing import BinaryIO

MP3_KBPS = (0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 0)
MP3_RATES_HZ = (44100, 48000, 32000, 0)
MP3_FRAME_SAMPLES = 1152
MP3_SILENT_FRAMES = 5  # the index, and the coder's delay and padding
OGG_PAGE = struct.Struct("<4s2xqI8xB")  # its mark, position in time, stream and count of segments


def mp3_kbps(stream: BinaryIO, expected_samples: int) -> float:
    """The mean over the frames of MPEG-1 layer III, if they are about as many as a decoder expects."""
    position, found = 0, []
    while stream.seek(position) >= 0 and len(head := stream.read(3)) == 3:
        kbps, rate = MP3_KBPS[head[2] >> 4], MP3_RATES_HZ[head[2] >> 2 & 3]
        if head[:2] not in (b"\xff\xfa", b"\xff\xfb") or not kbps or not rate:
            break
        found.append(kbps)
        position += 144_000 * kbps // rate + (head[2] >> 1 & 1)
    if len(found) > expected_samples / MP3_FRAME_SAMPLES + MP3_SILENT_FRAMES:
        return 0
    return sum(found[1:]) / max(len(found) - 1, 1)  # the first is often an index


def ogg_kbps(stream: BinaryIO, duration_s: float) -> float:
    """Pages of headers and tags have no position in time."""
    position, sound_bytes, serials = 0, 0, set()
    while stream.seek(position) >= 0 and len(head := stream.read(OGG_PAGE.size)) == OGG_PAGE.size:
        mark, time, serial, segments = OGG_PAGE.unpack(head)
        if mark != b"OggS":
            break
        length = sum(stream.read(segments))
        serials.add(serial)
        sound_bytes += length if time > 0 else 0
        position += OGG_PAGE.size + segments + length
    return sound_bytes / 125 / duration_s if len(serials) == 1 and duration_s else 0
