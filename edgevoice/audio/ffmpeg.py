"""Decodes what phones and browsers record, with the FFmpeg libraries that come in PyAV."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import BinaryIO

import av

from edgevoice.audio import Coding
from edgevoice.audio.source import BLOCK_SAMPLES, SAMPLES_MISSING, UNSUPPORTED, Blocks, Source
from edgevoice.audio.streams import Excerpt
from edgevoice.errors import AudioError
from edgevoice.limits import check_audio

LOSSLESS = r"pcm_[suf](16|24|32|64).*|alac|flac|wmalossless|tta|ape|wavpack|shorten"
# By codec and profile. The models' limits were measured for these only.
CODING_NAMES = {("aac", "LC"): "AAC", ("opus", None): "Opus", ("mp3", None): "MP3"}


def open_with_ffmpeg(stream: BinaryIO, demuxer: str) -> Source:
    with _track(stream, demuxer) as track:
        first = next(_frames(track), None)  # which may differ from the header, as in HE-AAC
        codec, profile = track.codec_context.codec.canonical_name, track.profile
    if first is None:
        raise AudioError("The file is damaged or cut short: it holds no samples.")
    rate, channels = first.rate, first.layout.nb_channels
    check_audio(0, rate, channels)

    def blocks() -> Blocks:
        with _track(stream, demuxer) as track:
            interleaver = av.AudioResampler("flt", frame_size=BLOCK_SAMPLES // channels)
            for frame in chain(_frames(track), [None]):  # None asks for the last, shorter block
                if frame and _shape(frame) != _shape(first):
                    raise AudioError("Its sample rate or channels change part way. Save it as WAV or FLAC.")
                for block in interleaver.resample(frame):
                    yield block.to_ndarray().reshape(-1, channels)

    if re.fullmatch(LOSSLESS, codec):
        return Source(rate, channels, blocks, None)
    with _track(stream, demuxer) as track:
        coding = Coding(CODING_NAMES.get((codec, profile), "unknown"), round(_kbps(track) / channels, 1))
    return Source(rate, channels, blocks, None, coding=coding)


def _shape(frame: av.AudioFrame) -> tuple[int, str, str]:
    return frame.rate, frame.layout.name, frame.format.name


@contextmanager
def _track(stream: BinaryIO, demuxer: str) -> Iterator[av.AudioStream]:
    """The first sound track. With its demuxer named and no protocol allowed, FFmpeg can open nothing else."""
    whole = Excerpt(stream, 0, stream.seek(0, os.SEEK_END))  # in which a wild seek only finds nothing
    options = {"protocol_whitelist": "none"}
    try:
        with av.open(whole, "r", demuxer, container_options=options) as container:
            if not container.streams.audio:
                raise AudioError("The file has no sound track.")
            if not (decodable := [each for each in container.streams.audio if each.codec_context]):
                raise AudioError(UNSUPPORTED)
            yield decodable[0]
    except av.error.PatchWelcomeError:
        raise AudioError(UNSUPPORTED) from None
    except av.FFmpegError:
        raise AudioError("The file is damaged or cut short.") from None


def _packets(track: av.AudioStream) -> Iterator["av.Packet[av.AudioStream]"]:
    assert isinstance(track.container, av.container.InputContainer)
    for packet in track.container.demux(track):
        if packet.is_corrupt and not track.codec_context.name.startswith("pcm"):  # there it only means short
            raise AudioError(SAMPLES_MISSING)
        yield packet


def _frames(track: av.AudioStream) -> Iterator[av.AudioFrame]:
    """A spoilt block fails its checksum. FLAC's own containers also count samples, and so show a lost one."""
    codec, decoded = track.codec_context, 0
    is_counted = codec.name == "flac" and track.container.format.name in ("flac", "ogg")
    if re.fullmatch(LOSSLESS, codec.name):
        codec.options = {"err_detect": "crccheck+explode"}
    for packet in _packets(track):
        if is_counted and (packet.pts or 0) > decoded + (track.start_time or 0):
            raise AudioError(SAMPLES_MISSING)
        for frame in packet.decode():
            decoded += frame.samples
            yield frame
    if is_counted and decoded < (track.duration or 0):
        raise AudioError(SAMPLES_MISSING)


def _kbps(track: av.AudioStream) -> float:
    """From the packets themselves, since a header's figure may be absent or count tags and video."""
    size, duration_s, tick_s, rate = 0, 0.0, float(track.time_base or 0), track.codec_context.rate
    for packet in _packets(track):
        size += packet.size
        duration_s += (packet.duration or 0) * tick_s
        check_audio(round(duration_s * rate), rate)
    return size / 125 / duration_s if duration_s else 0
