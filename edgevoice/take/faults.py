"""Damage that recording does to a waveform, and the part of the waveform that it spares."""

import math
import operator
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from edgevoice.arrays import Indices, Int32, Samples
from edgevoice.core.waveform import Survey, survey
from edgevoice.take.contour import runs

_STEP = 0.004  # of the peak's height
_STEPS = 80
# For exact flat tops, and for tops that a later filter has rippled: the steps that a top spans, the steps
# under it that it is compared with, and the least share of all samples in it.
_FLAT_TOPS = ((2, 14, 0.003), (8, 24, 0.02))
_COARSE_TOP_SHARE = 0.015  # where one step of the converter is wider than a flat top, as on a telephone line
_DENSE_TOPS = 4
_WRAP_SHARE, _LESSER_SHARE = 0.7, 0.55  # of the waveform's range, from one sample to the next
_FEWEST_WRAPS = 2
_DROPOUT_S = 0.001
_FEWEST_DROPOUT_SAMPLES = 8
_STILL_PER_S = 1.0  # of the waveform's range; a voice moves hundreds of times faster
_SURROUNDINGS_S = 0.02  # a whole period of any voice
_ABRUPT_SHARE = 0.1  # of the waveform's range
_SHORTEST_BREAK_S, _FADED_SHARE = 0.03, 0.05  # of a break in the voice, and the range of its edges
_SPLICE_RATIO = 20  # the clicks of a real mouth stay under it
_COARSE_LEVELS = 24
_FINE_LEVELS = 200
_NOWHERE: Indices = np.empty(0, np.intp)


class Damage(NamedTuple):
    reason: str
    intact: slice  # the longest stretch without it
    may_be_tone: bool = True  # a square wave has flat tops, and a train of pulses has gaps


def damage(samples: Samples, rate: int) -> str | None:
    """The reason code for what is wrong with samples that hold no DC, if anything is."""
    found = find_damage(samples, rate, slice(0, len(samples)))
    return found.reason if found else None


def find_damage(samples: Samples, rate: int, kept: slice) -> Damage | None:
    """Damage to the `kept` part of a sound, or a gap anywhere in it, which may have set what is kept."""
    own = samples[kept]
    found = survey(own, _STEP, _STEPS)
    whole_range = found.highest - found.lowest
    levels = _level_count(own, whole_range)
    if levels < _COARSE_LEVELS:  # rounding to whole steps alone would make it sound hoarse
        return Damage("silence", slice(0, 0))
    wraps = _wraps(own, found)
    tops = map(_flat_tops, (own, own), (found.highest, found.lowest), found.crest_counts)
    overloads = np.concatenate([*tops, wraps])
    if len(overloads):
        may_be_tone = not 0 < len(wraps) < len(own) / 4  # a high one leaps at every other sample
        return Damage("clipping", _longest_between(kept.start + overloads, kept), may_be_tone)
    losses = kept.start + _splices(own, found.sharpest_at, rate), _gaps(samples, rate, whole_range, levels)
    if any(map(len, losses)):
        return Damage("dropout", _longest_between(np.concatenate(losses), kept))
    return None


def _longest_between(positions: Indices, within: slice) -> slice:
    ends = np.sort(np.append(positions.clip(within.start, within.stop), (within.start, within.stop)))
    at = int(np.diff(ends).argmax())
    return slice(int(ends[at]), int(ends[at + 1]))


def _level_count(samples: Samples, whole_range: float) -> float:
    """How many steps of the converter the waveform spans, going by a stretch from its middle."""
    middle = (len(samples) - 1) // 2
    sizes = np.abs(np.diff(samples[max(0, middle - 2000) : middle + 2001]))
    sizes = sizes[sizes > 0]
    return whole_range / float(sizes.min()) if len(sizes) else math.inf


def _flat_tops(samples: Samples, peak: float, crest_counts: Int32) -> Indices:
    """The samples that pile up near one extreme, at whatever level it lies."""
    above = [0, *accumulate(crest_counts.tolist())]
    is_coarse = np.count_nonzero(crest_counts) < _STEPS // 4
    for width, under, least_share in _FLAT_TOPS:
        piles = list(map(operator.sub, above[width : _STEPS - under], above))
        top = piles.index(pile := max(piles))
        least = max(least_share, is_coarse * _COARSE_TOP_SHARE) * len(samples)
        # Rounded crests reach half of this share only if they all have the very same height.
        if pile > least and pile > 0.55 * above[top + width + under]:
            flat = np.flatnonzero((1 - samples / peak) / _STEP < top + width)
            # A crest that touches the top now and then does no harm.
            is_dense = flat[_DENSE_TOPS:] - flat[:-_DENSE_TOPS] < _DENSE_TOPS / _FLAT_TOPS[0][2]
            return np.append(flat[_DENSE_TOPS:][is_dense], flat[:-_DENSE_TOPS][is_dense])
    return _NOWHERE


def _wraps(samples: Samples, found: Survey) -> Indices:
    """Where an overflowing integer has thrown the waveform from one extreme to the other."""
    whole_range = found.highest - found.lowest
    least = _WRAP_SHARE * whole_range
    if not min(found.highest_step, -found.lowest_step) > least:  # a sawtooth leaps one way only
        return _NOWHERE
    sizes = np.abs(np.diff(samples))
    leaps = np.flatnonzero(sizes > least)
    # In a whole waveform, the larger a step the rarer it is.
    lesser = int(np.count_nonzero(sizes > _LESSER_SHARE * whole_range)) - len(leaps)
    return leaps if len(leaps) >= max(_FEWEST_WRAPS, lesser) else _NOWHERE


def _splices(samples: Samples, sharpest_at: int, rate: int) -> Indices:
    """A jump far sharper than any glottal pulse, as where a block is simply missing."""
    reach = round(_SURROUNDINGS_S * rate)
    if not reach <= sharpest_at < len(samples) - 4 - reach:
        return _NOWHERE
    sharpness = np.abs(np.diff(samples[sharpest_at - reach : sharpest_at + reach + 4], 4))
    around = max(sharpness[: reach - 8].max(), sharpness[reach + 8 :].max())
    return np.array([sharpest_at]) if sharpness[reach] > _SPLICE_RATIO * around else _NOWHERE


def _gaps(samples: Samples, rate: int, whole_range: float, levels: float) -> Indices:
    """Where the waveform stops dead and starts again, as when a driver fills in for a lost block."""
    reach, shortest = round(_SURROUNDINGS_S * rate), max(_FEWEST_DROPOUT_SAMPLES, round(_DROPOUT_S * rate))
    still_step, stride = whole_range * _STILL_PER_S / rate, shortest // 3
    # Any gap holds two whole strides in a row, so most sounds need no look at every sample.
    is_slow = np.abs(np.diff(samples[::stride])) <= stride * still_step
    if not (is_slow[1:] & is_slow[:-1]).any():
        return _NOWHERE
    still = np.abs(np.diff(samples)) <= still_step
    gaps = [_NOWHERE]
    for start, end in runs(still, shortest=shortest):
        # A coarse recording repeats values by itself, though not for a whole period.
        if end - start < reach and levels <= _FINE_LEVELS:
            continue
        before, after = samples[max(0, start - reach) : start + 1], samples[end : end + reach]
        if min(np.ptp(before), np.ptp(after)) <= _ABRUPT_SHARE * whole_range:
            continue
        edges = max(np.ptp(before[-shortest:]), np.ptp(after[:shortest]))
        if end - start < _SHORTEST_BREAK_S * rate or edges > _FADED_SHARE * whole_range:
            gaps.append(np.arange(start, end + 1))
    return np.concatenate(gaps)
