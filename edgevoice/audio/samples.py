"""From whatever array a program holds to one channel of float32."""

from typing import Any

import numpy as np

from edgevoice.arrays import AnyArray, Samples
from edgevoice.audio.channels import voice_channel
from edgevoice.audio.lossy import LossySamples
from edgevoice.errors import AudioError
from edgevoice.limits import check_audio

_FLOAT32 = np.dtype(np.float32)


def as_samples(samples: Any, rate: Any) -> tuple[Samples, int]:
    """The voice's channel with full scale at 1, and the rate. Samples that are not finite stay so."""
    if type(rate) is not int:
        rate = _whole_hertz(rate)
    try:
        array = samples if type(samples) is LossySamples else np.asarray(samples)
    except (TypeError, ValueError):
        raise AudioError("The samples must be an array of numbers, with channels of equal length.") from None
    if array.dtype is _FLOAT32 and array.ndim == 1:
        flags = array.flags
        if flags.c_contiguous and flags.aligned:
            check_audio(len(array), rate)
            return array, rate
    if array.dtype.kind not in "fiu" or array.ndim not in (1, 2):
        found = f"a {array.ndim}-D array of {array.dtype}" if array.ndim else type(samples).__name__
        raise AudioError(f"The samples must be a 1-D or 2-D array of real numbers, not {found}.")
    channel = _one_channel(array, rate)
    converted = np.empty_like(channel, np.float32)
    copy_at_full_scale(channel, converted)
    return converted, rate


def _whole_hertz(rate: Any) -> int:
    try:
        if rate == int(rate):
            return int(rate)
    except (TypeError, ValueError, OverflowError):
        pass
    raise AudioError(f"The sample rate must be a whole number of hertz, not {rate!r:.40}.")


def _one_channel(array: AnyArray, rate: int) -> AnyArray:
    if array.ndim == 1 or not array.size:
        check_audio(array.size, rate)
        return array.reshape(-1)
    # soundfile and SciPy give [frame, channel]; librosa and torchaudio give [channel, frame].
    frames = array if array.shape[0] >= array.shape[1] else array.T
    check_audio(len(frames), rate, frames.shape[1])
    return frames[:, voice_channel(frames, rate)]


def copy_at_full_scale(channel: AnyArray, samples: Samples) -> None:
    if channel.dtype.kind == "f":
        with np.errstate(over="ignore", invalid="ignore"):
            samples[:] = channel
        return
    samples[:] = channel
    bits = 8 * channel.itemsize
    if bits == 64:  # a list of Python integers, which says nothing of the converter's width
        peak = np.abs(samples).max(initial=0)
        bits = next((width for width in (16, 24, 32) if peak <= 2 ** (width - 1)), 64)
    elif channel.dtype.kind == "u":
        samples -= 2.0 ** (bits - 1)
    samples *= 2.0 ** (1 - bits)
