"""Cuts the steady part of the vowel out of a recording, or says why there is none to screen."""

import math

import numpy as np

from edgevoice.arrays import Samples
from edgevoice.take import Refusal, Take
from edgevoice.take.finder import VowelFinder, piece_powers, piece_samples
from edgevoice.take.reasons import refuse
from edgevoice.take.spectrum import fills_band, spectrogram

SHORTEST_S = 0.3
TAKE_RMS = 0.1


def cut_take(samples: Samples, rate: int, min_rate_hz: int) -> Take | Refusal:
    if not np.isfinite(samples).all():
        return refuse("non_finite")
    if len(samples) < SHORTEST_S * rate:
        return refuse("too_short")
    finder = VowelFinder(rate, math.inf)
    sounds = finder.feed(samples) + finder.finish()
    if not sounds:
        return refuse("silence")
    start, end, _ = max(sounds, key=lambda sound: sound.end - sound.start)
    length = 4 * piece_samples(rate)
    powers = piece_powers(samples[start:end], length)
    loud = np.flatnonzero(powers > np.sort(powers)[len(powers) * 3 // 4] / 8)
    start, end = start + int(loud[0]) * length, start + int(loud[-1] + 1) * length
    if end - start < SHORTEST_S * rate:
        return refuse("too_short")
    vowel = samples[start + length : end - length]
    if np.mean(vowel == vowel.max()) + np.mean(vowel == vowel.min()) > 0.005:
        return refuse("clipping")
    vowel = vowel - vowel.mean()
    vowel *= TAKE_RMS / vowel.std()
    if not fills_band(spectrogram(vowel, rate), rate, min_rate_hz):
        return refuse("narrow_band", f"Record at {min_rate_hz} Hz or more.")
    return Take(vowel, rate, (start + length) / rate)
