"""FLAC, AIFF, MP3, Ogg and everything else that libsndfile decodes."""

import io
import os
from typing import BinaryIO

import numpy as np
import soundfile

from edgevoice.audio import Coding
from edgevoice.audio.bit_rate import mp3_kbps, ogg_kbps
from edgevoice.audio.source import BLOCK_SAMPLES, SAMPLES_MISSING, UNSUPPORTED, Blocks, Source
from edgevoice.errors import AudioError

UNKNOWN_LENGTH = 2**63 - 1
UNKNOWN_FORMAT, UNKNOWN_CODING = 1, (4, 18)  # libsndfile's error numbers
LOSSLESS = ("PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE", "ALAC", "DWVW", "DPCM_16")


class _Forwards(soundfile.SoundFile):  # type: ignore[misc]
    """soundfile seeks after each read if it may. That decodes twice, and fails on FLAC from a pipe."""

    def seekable(self) -> bool:
        return False


def _open(stream: BinaryIO) -> _Forwards:
    """Never by name, because both soundfile and libsndfile would believe its extension."""
    stream.seek(0)
    # On Windows, libsndfile's C runtime may not be Python's, and then cannot use its descriptors.
    if os.name == "nt" or not isinstance(stream, io.FileIO):
        return _Forwards(stream, "r")
    return _Forwards(os.dup(stream.fileno()))  # a copy, since libsndfile closes it when it fails


def open_sndfile(stream: BinaryIO) -> Source:
    try:
        unread = [_open(stream)]
    except soundfile.LibsndfileError as error:
        if error.code == UNKNOWN_FORMAT:
            raise AudioError("This is not audio in a known format. Save it as WAV or FLAC.") from None
        if error.code in UNKNOWN_CODING:
            raise AudioError(UNSUPPORTED) from None
        raise _damaged(error) from None
    rate, channels, frames = unread[0].samplerate, unread[0].channels, unread[0].frames

    def blocks() -> Blocks:
        try:
            with unread.pop() if unread else _open(stream) as sound:
                decoded, sample_type = 0, "int16" if sound.subtype == "PCM_16" else "float32"
                while decoded < frames:  # and no further, since padding after the sound is not damage
                    block = np.empty(
                        (min(BLOCK_SAMPLES // channels, frames - decoded), channels), sample_type
                    )
                    count = sound.buffer_read_into(block, sample_type)
                    decoded += count
                    yield block[:count]
                    if count < len(block):
                        break
                if sound.format == "FLAC" and decoded < frames < UNKNOWN_LENGTH:  # an MP3's is an estimate
                    raise AudioError(SAMPLES_MISSING)
        except soundfile.LibsndfileError as error:
            raise _damaged(error) from None

    known_frames = None if frames == UNKNOWN_LENGTH else frames
    return Source(rate, channels, blocks, known_frames, coding=_coding(unread[0], stream))


def _coding(sound: _Forwards, stream: BinaryIO) -> Coding | None:
    if sound.subtype.startswith(LOSSLESS):
        return None
    position, coding = stream.tell(), Coding()
    if sound.subtype == "MPEG_LAYER_III":
        coding = Coding("MP3", mp3_kbps(stream, sound.frames) / sound.channels)
    elif sound.subtype == "OPUS":
        coding = Coding("Opus", ogg_kbps(stream, sound.frames / sound.samplerate) / sound.channels)
    if coding != Coding() and not coding.kbps:
        # Such as a variable-rate MP3 with no index, of which libsndfile would lose the end.
        raise AudioError("The length of the sound in this file is unclear. Save it as WAV or FLAC.")
    stream.seek(position)  # which libsndfile shares
    return coding


def _damaged(error: soundfile.LibsndfileError) -> AudioError:
    cause = error.error_string.removeprefix("Error : ").rstrip(".")
    return AudioError(f"The file is damaged or cut short ({cause}).")
