"""From whatever array a program holds to Audio, and the mark that read_audio leaves on lossy samples."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from edgevoice.arrays import AnyArray, Samples
from edgevoice.audio import Audio, Coding
from edgevoice.audio.channels import ranked, voice_strengths
from edgevoice.errors import AudioError
from edgevoice.limits import check_audio

# Of a recording that is larger as float32, only the channel with the strongest voice is kept.
MAX_HELD_BYTES = 128 << 20

_FLOAT32 = np.dtype(np.float32)


class LossySamples(np.ndarray[Any, np.dtype[np.float32]]):
    """An ordinary array whose coding survives slicing, arithmetic and pickling. numpy.asarray() drops it."""

    coding = Coding()

    def __array_finalize__(self, source: Any, /) -> None:
        self.coding = getattr(source, "coding", Coding())

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False, /) -> Any:
        return array[()] if return_scalar else marked(array, self.coding)  # a sum is a plain number

    def __reduce_ex__(self, protocol: Any, /) -> tuple[Any, ...]:
        return marked, (np.asarray(self), self.coding)


def marked(samples: Samples, coding: Coding) -> LossySamples:
    lossy = samples.view(LossySamples)
    lossy.coding = coding
    return lossy


def as_audio(samples: Any, rate: Any) -> Audio:
    """With full scale at 1. Samples that are not finite stay so."""
    if type(rate) is not int:
        rate = _whole_hertz(rate)
    coding = samples.coding if type(samples) is LossySamples else None
    try:
        array = np.asarray(samples)
    except (TypeError, ValueError):
        raise AudioError("The samples must be an array of numbers, with channels of equal length.") from None
    if array.dtype is _FLOAT32 and array.ndim == 1:
        flags = array.flags
        if flags.c_contiguous and flags.aligned:
            check_audio(len(array), rate)
            return Audio((array,), rate, coding)
    if array.dtype.kind not in "fiu" or array.ndim not in (1, 2):
        found = f"a {array.ndim}-D array of {array.dtype}" if array.ndim else type(samples).__name__
        raise AudioError(f"The samples must be a 1-D or 2-D array of real numbers, not {found}.")
    # soundfile and SciPy give [frame, channel]; librosa and torchaudio give [channel, frame].
    frames = array.reshape(-1, 1) if array.ndim == 1 or not array.size else max(array, array.T, key=len)
    check_audio(len(frames), rate, frames.shape[1])
    columns: Sequence[int] = range(frames.shape[1])
    if len(columns) > 1 and 4 * frames.size > MAX_HELD_BYTES:
        columns = ranked(voice_strengths(frames, rate))[:1]
    return Audio(split_channels(frames, columns), rate, coding)


def split_channels(frames: AnyArray, columns: Sequence[int]) -> tuple[Samples, ...]:
    """These columns of [frame, channel], each at full scale."""
    if frames.dtype is _FLOAT32:
        return tuple(np.require(frames[:, column], requirements=["C", "A"]) for column in columns)
    channels = tuple(np.empty(len(frames), np.float32) for _ in columns)
    for column, samples in zip(columns, channels, strict=True):
        copy_at_full_scale(frames[:, column], samples)
    return channels


def _whole_hertz(rate: Any) -> int:
    try:
        if rate == int(rate):
            return int(rate)
    except (TypeError, ValueError, OverflowError):
        pass
    raise AudioError(f"The sample rate must be a whole number of hertz, not {rate!r:.40}.")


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
