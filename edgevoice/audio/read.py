"""From a file to the samples of the voice's channel."""

import os

import soundfile

from edgevoice.arrays import Samples
from edgevoice.audio.samples import as_samples
from edgevoice.errors import AudioError


def read_audio(path: str | os.PathLike[str], channel: int | None = None) -> tuple[Samples, int]:
    """The voice's channel, or the given one (from 1), as float32 with full scale at 1, and the rate."""
    try:
        frames, rate = soundfile.read(path, dtype="float32", always_2d=True)
    except soundfile.LibsndfileError as error:
        raise AudioError(f"{path}: {error.error_string}") from None
    return as_samples(frames if channel is None else frames[:, channel - 1], rate)
