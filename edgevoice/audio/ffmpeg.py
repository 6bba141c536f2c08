"""Decodes what phones and browsers record, with the FFmpeg libraries that come in PyAV."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

import av

from edgevoice.audio import Coding
from edgevoice.audio.source import BLOCK_SAMPLES, Blocks, Source
from edgevoice.errors import AudioError
from edgevoice.limits import check_audio

LOSSLESS = ("pcm_s16", "pcm_s24", "pcm_s32", "pcm_f", "alac", "flac", "wmalossless")
CODING_NAMES = {("aac", "LC"): "AAC", ("opus", None): "Opus"}  # by codec and profile


def open_with_ffmpeg(stream: BinaryIO, demuxer: str) -> Source:
    with _track(stream, demuxer) as track:
        rate, channels, codec = track.rate, track.channels, track.codec_context.codec.canonical_name
        check_audio(0, rate, channels)
        name = CODING_NAMES.get((codec, track.profile), "unknown")
        coding = None if codec.startswith(LOSSLESS) else Coding(name, _kbps(track) / channels)

    def blocks() -> Blocks:
        with _track(stream, demuxer) as track:
            interleaver = av.AudioResampler("flt", rate=rate, frame_size=BLOCK_SAMPLES // channels)
            for frame in _frames(track):
                for block in interleaver.resample(frame):
                    yield block.to_ndarray().reshape(-1, channels)

    return Source(rate, channels, blocks, None, coding=coding)


@contextmanager
def _track(stream: BinaryIO, demuxer: str) -> Iterator[av.AudioStream]:
    """The first sound track. With its demuxer named and no protocol allowed, FFmpeg can open nothing else."""
    stream.seek(0)
    options = {"protocol_whitelist": "none"}
    try:
        with av.open(stream, "r", demuxer, container_options=options, metadata_errors="ignore") as container:
            tracks = [each for each in container.streams.audio if each.codec_context and each.channels]
            if not tracks:
                raise AudioError("The file has no sound that can be decoded.")
            yield tracks[0]
    except av.FFmpegError as error:
        raise AudioError(f"The file is damaged or cut short ({error.strerror}).") from None


def _packets(track: av.AudioStream) -> Iterator["av.Packet[av.AudioStream]"]:
    assert isinstance(track.container, av.container.InputContainer)
    for packet in track.container.demux(track):
        if packet.is_corrupt:
            raise AudioError("The file is damaged or cut short: some of its samples are missing.")
        yield packet


def _frames(track: av.AudioStream) -> Iterator[av.AudioFrame | None]:
    for packet in _packets(track):
        yield from packet.decode()
    yield None  # asks for the last, shorter block


def _kbps(track: av.AudioStream) -> float:
    """From the packets themselves, since a header's figure may be absent or count tags and video."""
    size, duration_s, tick_s = 0, 0.0, float(track.time_base or 0)
    for packet in _packets(track):
        size += packet.size
        duration_s += (packet.duration or 0) * tick_s
        check_audio(round(duration_s * track.rate), track.rate)
    return size / 125 / duration_s if duration_s else 0
