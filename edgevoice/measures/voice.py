"""The voice's own cycles, followed at 8 kHz for the default model and the clinical measures alike.

The tracker, like Praat's, takes whatever repeats best, and where pulses alternate that is a pair of them.
Here the period is one pulse's, so that alternation counts as noise and not as a clean, lower voice.
"""

from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from edgevoice.arrays import Contours, Flags, Float32, Float64, Floats, Int32, Samples
from edgevoice.core.pitch import HIGHEST_HZ, Pitch, match_cycles
from edgevoice.core.warp import BLOCK_SAMPLES, warp
from edgevoice.take import Take

RATE_HZ = 8000
FRAME_S = 0.01
BANDS_HZ = tuple(pairwise((100, 500, 1000, 1500, 2000, 2500, 3000, 3600)))  # resamplers roll off above that
STRONG_BANDS = slice(3)  # where even a hoarse /a/ has harmonics

_LARGEST_GLIDE_SEMITONES = 0.7  # in one frame. A larger step is a break, or the tracker's mistake.
_TESTED_EVERY = 3  # frames, for alternation
_ALTERNATION_FRAMES = 5  # of those tested
_LEAST_MATCH, _LEAST_MATCH_IN_ANY_BAND = 0.2, 0.15
_HIGHEST_PAIR_HZ = 160
_COMB_EVERY, _COMB_SIZE, _COMB_WINDOW = 9, 512, np.hanning(512).astype(np.float32)
_TROUGHS_DB = 5, 2, 2, -1  # the least depth at harmonics 1, 3, 5 and 7
_MEAN_TROUGH_DB, _DEEPEST_TROUGH_DB = 4, 12
_WAVER_FRAMES, _KEY_FRAMES = 7, 101  # movement between about 1 and 12 Hz is taken out to steady a voice


class Voice(NamedTuple):
    pitch: Pitch
    correlations: Contours  # [band, frame], of neighbouring cycles
    glides: Flags  # for each frame but the first, whether its pitch follows on from the last
    melody_semitones: Float64  # the pitch without its jumps, from 0 at the first frame


def smoothed(values: Floats, frames: int) -> Float64:
    """The mean under a Hann window of an odd length, or under as much of it as lies within the ends."""
    window, weights = _smoothing(frames, len(values))
    means: Float64 = np.convolve(values, window)[frames // 2 : frames // 2 + len(values)] / weights
    return means


@lru_cache(maxsize=16)
def _smoothing(frames: int, count: int) -> tuple[Float64, Float64]:
    window = np.hanning(frames + 2)[1:-1]
    return window, np.convolve(np.ones(count), window)[frames // 2 : frames // 2 + count]


def follow_voice(take: Take) -> Voice:
    """For a take with no DC. Call it through `take.once`."""
    samples, tracked = take.at(RATE_HZ), take.pitch(RATE_HZ)
    centres = tracked.grid.centres()
    correlations, periods = match_cycles(samples, RATE_HZ, centres, tracked.period_samples, BANDS_HZ)
    tested = slice(None, None, _TESTED_EVERY)
    halfway = match_cycles(
        samples, RATE_HZ, centres[tested].copy(), periods[tested] / np.float32(2), BANDS_HZ
    )[0]
    pairs = _spans_two_pulses(correlations[:, tested], halfway).repeat(_TESTED_EVERY)[: len(periods)]
    pairs |= _has_weak_odd_harmonics(samples, centres, periods)
    pairs &= periods >= 2 * RATE_HZ / HIGHEST_HZ
    if pairs.any():
        periods[pairs] /= 2
        correlations[:, pairs] = match_cycles(samples, RATE_HZ, centres[pairs], periods[pairs], BANDS_HZ)[0]
    steps = -12 * np.diff(np.log2(periods, dtype=np.float64))
    glides = np.abs(steps) < _LARGEST_GLIDE_SEMITONES
    melody = np.concatenate([[0.0], np.cumsum(steps * glides)])
    return Voice(tracked._replace(period_samples=periods), correlations, glides, melody)


def _spans_two_pulses(whole: Contours, halfway: Contours) -> Flags:
    """Whether the voice repeats, if less well, at half the tracked period, in every band that repeats at all.

    A formant on an even harmonic does the same, but only in its own band.
    """
    is_pair: Flags = smoothed(halfway.mean(axis=0), _ALTERNATION_FRAMES) > _LEAST_MATCH
    if is_pair.any():
        is_pair &= halfway[STRONG_BANDS].mean(axis=0) > _LEAST_MATCH
        for band in halfway + 1 - whole:
            is_pair &= smoothed(band, _ALTERNATION_FRAMES) > _LEAST_MATCH_IN_ANY_BAND
    return is_pair


def _has_weak_odd_harmonics(samples: Samples, centres: Int32, periods: Float32) -> Flags:
    """Whether the first odd harmonics all lie in troughs between their neighbours, as subharmonics do.

    This finds pulses that alternate in timing, whose upper bands no longer match at half the period.
    """
    found = periods > RATE_HZ / _HIGHEST_PAIR_HZ
    if not found.any() or len(samples) < len(_COMB_WINDOW):
        return np.zeros_like(found)
    starts = np.clip(centres[::_COMB_EVERY] - len(_COMB_WINDOW) // 2, 0, len(samples) - len(_COMB_WINDOW))
    frames = np.lib.stride_tricks.sliding_window_view(samples, len(_COMB_WINDOW))[starts] * _COMB_WINDOW
    bins = np.rint(np.arange(1, 9) * _COMB_SIZE / periods[::_COMB_EVERY, None]).astype(int)
    harmonics = np.take_along_axis(np.fft.rfft(frames, _COMB_SIZE), np.minimum(bins, _COMB_SIZE // 2), axis=1)
    levels_db = 20 * np.log10(np.abs(harmonics.T) + 1e-12)
    troughs_db = (levels_db[[1, 1, 3, 5]] + levels_db[[1, 3, 5, 7]]) / 2 - levels_db[::2]
    troughs_db = np.minimum(troughs_db, _DEEPEST_TROUGH_DB)
    margins_db = np.minimum(
        (troughs_db.T - _TROUGHS_DB).min(axis=1), troughs_db[1:].mean(axis=0) - _MEAN_TROUGH_DB
    )
    is_comb = (margins_db > 0) & (smoothed(margins_db, _ALTERNATION_FRAMES) > 0)
    nearest = np.minimum((np.arange(len(periods)) + _COMB_EVERY // 2) // _COMB_EVERY, len(is_comb) - 1)
    found &= is_comb[nearest] & (np.abs(periods / periods[::_COMB_EVERY][nearest] - 1) < 0.2)
    return found


def match_steadied(take: Take) -> tuple[Contours, Float32]:
    """Each frame's correlations and period once a varying playback speed has cancelled vibrato and tremor.

    A pitch that moves within a window smears the harmonics, which would otherwise read as noise.
    """
    voice = take.once(follow_voice)
    waver = smoothed(voice.melody_semitones, _WAVER_FRAMES) - smoothed(voice.melody_semitones, _KEY_FRAMES)
    speeds, grid = np.exp2(waver / -12), voice.pitch.grid
    hops = 2 * grid.hop_samples / (speeds[1:] + speeds[:-1])
    centres = np.cumsum(np.concatenate([[grid.first_centre / speeds[0]], hops]))
    length = centres[-1] + grid.first_centre / speeds[-1]
    blocks = np.arange(BLOCK_SAMPLES / 2, length - BLOCK_SAMPLES / 2, BLOCK_SAMPLES)
    steady = warp(take.at(RATE_HZ), np.interp(blocks, centres, speeds))
    periods = (voice.pitch.period_samples / speeds).astype(np.float32)
    return match_cycles(steady, RATE_HZ, centres.astype(np.int32), periods, BANDS_HZ)
