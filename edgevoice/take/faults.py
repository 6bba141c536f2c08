"""Damage that recording does to a waveform."""

import math

import numpy as np

from edgevoice.arrays import Samples

_STEP = 0.004  # of the peak's height
_STEPS = 80
# For exact flat tops, and for tops that a later filter has rippled: the steps that a top spans, the steps
# under it that it is compared with, and the least share of all samples in it.
_FLAT_TOPS = ((2, 14, 0.003), (8, 24, 0.02))
_DROPOUT_S = 0.001
_FEWEST_DROPOUT_SAMPLES = 8
_STILL_PER_S = 1.0  # of the waveform's range; a voice moves hundreds of times faster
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


def level_count(samples: Samples) -> float:
    """How many steps of the converter the waveform spans, going by a stretch from its middle."""
    middle = len(samples) // 2
    steps = np.abs(np.diff(samples[max(0, middle - 2000) : middle + 2000]))
    steps = steps[steps > 0]
    return float(np.ptp(samples)) / float(steps.min()) if len(steps) else math.inf


def is_too_faint(samples: Samples) -> bool:
    """Whether rounding to whole steps alone makes it sound hoarse."""
    return level_count(samples) < _COARSE_LEVELS


def has_dropout(samples: Samples, rate: int) -> bool:
    """Whether the waveform stands still, as it does where a driver fills in for a lost block."""
    steps = np.diff(samples)
    still = np.abs(steps, out=steps) <= np.ptp(samples) * _STILL_PER_S / rate
    length = max(_FEWEST_DROPOUT_SAMPLES, round(_DROPOUT_S * rate))
    at = np.flatnonzero(still)

    def lasts(count: int) -> bool:
        return bool(np.any(at[count:] - at[: max(0, len(at) - count)] == count))

    # A coarse recording repeats values by itself, though not for a whole period.
    return lasts(length) and (level_count(samples) > _FINE_LEVELS or lasts(20 * length))
