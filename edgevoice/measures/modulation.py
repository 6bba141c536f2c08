"""Patterns that span several cycles: period doubling, and tremor."""

import math

import numpy as np

from edgevoice.arrays import Float64
from edgevoice.core.fft import fft_size_for
from edgevoice.core.pitch import LOWEST_HZ, match_cycles
from edgevoice.measures.voice import BANDS_HZ, FRAME_S, RATE_HZ, STRONG_BANDS, Voice, follow_voice, smoothed
from edgevoice.take import Take

TREMOR_HZ = 3, 12
AUDIBLE_DOUBLING = 0.06  # subharmonics 15 dB under the harmonics
SHORTEST_TREMOR_S = 0.7  # two of the slowest swings

_TESTED_EVERY = 3  # frames
_DOUBLING_FRAMES = 7  # of those tested
_TREND_FRAMES = 51
_FADE_FRAMES = 10


def doubling(take: Take) -> Float64:
    """At every few frames, how much better a cycle matches the next but one than the next. 0 where unvoiced.

    That is twice the share of the power that lies in subharmonics.
    """
    voice, tested = take.once(follow_voice), slice(None, None, _TESTED_EVERY)
    centres, two_periods = voice.pitch.grid.centres()[tested].copy(), 2 * voice.pitch.period_samples[tested]
    but_one = match_cycles(
        take.at(RATE_HZ), RATE_HZ, centres, two_periods, BANDS_HZ[STRONG_BANDS], LOWEST_HZ // 2
    )[0]
    gain = (but_one - voice.correlations[STRONG_BANDS, tested]).mean(axis=0)
    return smoothed(gain * voice.pitch.voiced[tested], _DOUBLING_FRAMES)


def period_doubling_percent(take: Take) -> float:
    """The share of the voiced frames in which subharmonics are strong enough to be heard."""
    voiced = take.once(follow_voice).pitch.voiced[::_TESTED_EVERY]
    return 100 * float(np.mean(take.once(doubling)[voiced] > AUDIBLE_DOUBLING)) if voiced.any() else 0.0


def tremor(voice: Voice) -> tuple[float, float]:
    """The amplitude in semitones of a sine as strong as the pitch's swings, and their main rate in Hz."""
    swings = voice.melody_semitones - smoothed(voice.melody_semitones, _TREND_FRAMES)
    rise = np.minimum(1, np.arange(1, len(swings) + 1) / _FADE_FRAMES)
    fade, size = rise * rise[::-1], fft_size_for(max(len(swings), 1024))
    first, end = (round(hz * size * FRAME_S) for hz in TREMOR_HZ)
    powers = np.abs(np.fft.rfft(swings * fade, size)[first:end]) ** 2
    return 2 * math.sqrt(powers.sum() / size / (fade @ fade)), (first + int(powers.argmax())) / size / FRAME_S
