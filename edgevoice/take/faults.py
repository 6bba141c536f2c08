"""Damage that recording does to a waveform."""

import math

import numpy as np

from edgevoice.arrays import Samples
from edgevoice.take.contour import runs

_STEP = 0.004  # of the peak's height
_STEPS = 80
# For exact flat tops, and for tops that a later filter has rippled: the steps that a top spans, the steps
# under it that it is compared with, and the least share of all samples in it.
_FLAT_TOPS = ((2, 14, 0.003), (8, 24, 0.02))
_DROPOUT_S = 0.001
_FEWEST_DROPOUT_SAMPLES = 8
_STILL_PER_S = 1.0  # of the waveform's range; a voice moves hundreds of times faster
_SURROUNDINGS_S = 0.02  # a whole period of any voice
_ABRUPT_SHARE = 0.1  # of the waveform's range
_SPLICE_RATIO = 20  # the clicks of a real mouth stay under it
_COARSE_LEVELS = 24
_FINE_LEVELS = 200


def is_clipped(centred: Samples) -> bool:
    """Whether samples pile up near either extreme, at whatever level it lies."""
    for peak in (centred.max(), centred.min()):
        limit = peak * (1 - _STEPS * _STEP)
        near = centred[centred > limit] if peak > 0 else centred[centred < limit]
        steps_down = ((1 - near / peak) / _STEP).astype(np.intp)
        above = np.cumsum(np.bincount(steps_down + 1, minlength=_STEPS + 1))
        for width, under, least_share in _FLAT_TOPS:
            top = int(np.argmax(above[width : _STEPS - under] - above[: _STEPS - under - width]))
            pile = above[top + width] - above[top]
            # Rounded crests reach half of this share only if they all have the very same height.
            if pile > least_share * len(centred) and pile > 0.55 * above[top + width + under]:
                return True
    return False


def _level_count(samples: Samples) -> float:
    """How many steps of the converter the waveform spans, going by a stretch from its middle."""
    middle = len(samples) // 2
    steps = np.abs(np.diff(samples[max(0, middle - 2000) : middle + 2000]))
    steps = steps[steps > 0]
    return float(np.ptp(samples)) / float(steps.min()) if len(steps) else math.inf


def is_too_faint(samples: Samples) -> bool:
    """Whether rounding to whole steps alone makes it sound hoarse."""
    return _level_count(samples) < _COARSE_LEVELS


def is_spliced(samples: Samples, rate: int) -> bool:
    """Whether there is a jump far sharper than any glottal pulse, as where a block is simply missing."""
    sharpness = np.abs(np.diff(samples, 4))
    at, reach = int(sharpness.argmax()), round(_SURROUNDINGS_S * rate)
    if not reach <= at < len(sharpness) - reach:
        return False
    around = max(sharpness[at - reach : at - 8].max(), sharpness[at + 8 : at + reach].max())
    return bool(sharpness[at] > _SPLICE_RATIO * around)


def has_gap(samples: Samples, rate: int) -> bool:
    """Whether the waveform stops dead and starts again, as where a driver fills in for a lost block."""
    steps, whole_range = np.diff(samples), np.ptp(samples)
    still = np.abs(steps, out=steps) <= whole_range * _STILL_PER_S / rate
    reach, shortest = round(_SURROUNDINGS_S * rate), max(_FEWEST_DROPOUT_SAMPLES, round(_DROPOUT_S * rate))
    for start, end in runs(still, shortest=shortest):
        sides = samples[max(0, start - reach) : start + 1], samples[end : end + reach]
        is_abrupt = min(np.ptp(side) for side in sides) > _ABRUPT_SHARE * whole_range
        # A coarse recording repeats values by itself, though not for a whole period.
        if is_abrupt and (end - start >= reach or _level_count(samples) > _FINE_LEVELS):
            return True
    return False
