"""Notices a clean voice whose pitch is out of the tracked range, where every number would be wrong."""

import numpy as np

from edgevoice.core.grid import Grid
from edgevoice.core.pitch import HIGHEST_HZ, LOWEST_HZ, band_harmonicity, match_cycles, track_pitch
from edgevoice.take import Take
from edgevoice.take.contour import median, quantile

_RATE_HZ = 8000
_WIDE_LOWEST_HZ, _WIDE_HIGHEST_HZ = 30, 1500
_FRAMES = 16
_FORMANTS_HZ, _UPPER_HZ = (300, 1500), (1500, 3600)
_CLEAN, _CLEAN_ABOVE_FORMANTS = 0.93, 0.7  # correlations
_TWO_PULSES = 0.2  # the correlation at half the period, from which a low pitch is a doubled one


def is_out_of_range(take: Take, rough_pitch_hz: float | None) -> bool:
    """Creak is as low, but irregular, and a ringing formant as high, but with only noise above it."""
    # A pitch above the range may be heard an octave down.
    if rough_pitch_hz and 1.05 * LOWEST_HZ < rough_pitch_hz < 0.48 * HIGHEST_HZ:
        return False
    samples = take.at(_RATE_HZ)
    hop = len(samples) / (_FRAMES + 1)
    grid = Grid(hop, hop, _FRAMES)
    wide = track_pitch(samples, _RATE_HZ, grid, 1 / _WIDE_LOWEST_HZ, _WIDE_LOWEST_HZ, _WIDE_HIGHEST_HZ)
    is_low, is_high = wide.f0_hz < LOWEST_HZ, wide.f0_hz > 1.02 * HIGHEST_HZ
    if np.mean((is_low | is_high) & (wide.correlation > _CLEAN)) < 0.85:
        return False
    if is_high.sum() > is_low.sum():
        return quantile(band_harmonicity(samples, wide, (_UPPER_HZ,)), 0.2) > _CLEAN_ABOVE_FORMANTS
    halfway = match_cycles(
        samples, _RATE_HZ, grid.centres(), wide.period_samples / np.float32(2), (_FORMANTS_HZ,)
    )[0]
    return median(halfway) < _TWO_PULSES
