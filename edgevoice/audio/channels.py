"""Which of several channels holds the voice.

The loudest one often does not: it may carry an offset, hum, hiss or an electroglottograph's trace. Those are
flat or weak where /a/ has its first two formants, so the channels are compared there.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

from edgevoice.arrays import AnyArray, Float64, Samples

FORMANT_BAND_HZ = (600, 2000)
TOP_HZ = 4000
EXCERPT_S = 0.03
EXCERPT_STEP_S = 0.125  # the shortest usable vowel holds two excerpts
# Of channels that are about as strong, the first is used, so that a small change in gain cannot swap them.
NEARLY_AS_STRONG = 0.5

_window = cache(np.hanning)


def voice_strengths(frames: AnyArray, rate: int) -> Float64:
    """Each column's formant power above its flat floor, times its share of all. It adds up over blocks."""
    length = min(len(frames), 1 << round(EXCERPT_S * rate).bit_length() - 1)
    if length * FORMANT_BAND_HZ[0] < 2 * rate:  # too short to tell the band from an offset
        return np.zeros(frames.shape[1])
    windows = np.lib.stride_tricks.sliding_window_view(frames, length, axis=0)
    with np.errstate(invalid="ignore"):  # a damaged file can hold a signalling NaN
        excerpts = windows[:: round(EXCERPT_STEP_S * rate)].astype(np.float64, order="C")
    if frames.dtype.kind == "f":
        excerpts[~(np.abs(excerpts) < 1e30)] = 0
    excerpts -= excerpts.mean(axis=2, keepdims=True)
    excerpts *= _window(length)
    low, high, top = (hz * length // rate for hz in (*FORMANT_BAND_HZ, TOP_HZ))
    power = np.abs(np.fft.rfft(excerpts)[..., :top]) ** 2  # [excerpt, channel, bin]
    floor = np.sort(power[..., low:])[..., (top - low) // 2] / np.log(2)  # noise's mean, from its median
    formants = np.maximum(power[..., low:high].sum(axis=2) - (high - low) * floor, floor / 100)
    share = formants / (power.sum(axis=2) + 1e-300)
    strengths: Float64 = (formants * share).sum(axis=0)
    return strengths


def ranked(strengths: Float64) -> tuple[int, ...]:
    """The channels, from 0, with the likeliest to hold the voice first."""
    first = int(np.argmax(strengths >= NEARLY_AS_STRONG * strengths.max()))
    return first, *(other for other in np.argsort(-strengths, kind="stable").tolist() if other != first)


def ranked_by_voice(channels: Sequence[Samples], rate: int) -> tuple[int, ...]:
    return ranked(np.concatenate([voice_strengths(samples[:, None], rate) for samples in channels]))
