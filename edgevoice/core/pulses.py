"""Glottal pulses, and how their spacing and size vary, by the rules of Praat's local jitter and shimmer."""

from typing import NamedTuple

import numpy as np

from edgevoice.arrays import Flags, Float32, Float64, Floats, Samples
from edgevoice.core.library import Plan, call, pointer
from edgevoice.core.pitch import HIGHEST_HZ, LOWEST_HZ, Pitch, half_range

LONGEST_PERIOD_S = 0.02
PERIOD_FACTOR, AMPLITUDE_FACTOR = 1.3, 1.6  # neighbours that differ by more are not compared
_FAINTEST_SHARE = 0.01


class Pulses(NamedTuple):
    times_s: Float64
    amplitudes: Float32  # 0 where a pulse lacks a neighbour


def find_pulses(samples: Samples, pitch: Pitch) -> Pulses:
    """One instant in each cycle of the voiced frames. The samples must hold no DC."""
    longest = np.fmin(
        pitch.period_samples.clip(0), 2 * pitch.rate / LOWEST_HZ
    ).max()  # a track may reach lower
    guide = Plan(
        "ev_pulse_guide",
        periods=pitch.period_samples * pitch.voiced,
        longest_period=max(pitch.rate // LOWEST_HZ, int(longest) - 1) + 2,
        faintest_peak=_FAINTEST_SHARE * half_range(samples),
        **pitch.grid._asdict(),
    )
    capacity = 2 * len(samples) * HIGHEST_HZ // pitch.rate + 1
    times, amplitudes, count = np.empty(capacity), np.empty(capacity, np.float32), np.zeros(1, np.int32)
    outputs = pointer(times), pointer(amplitudes), pointer(count)
    call("ev_pulses", guide.struct, pointer(samples), len(samples), capacity, *outputs)
    return Pulses(times[: count[0]] / pitch.rate, amplitudes[: count[0]])


def _alike(values: Floats, factor: float) -> Flags:
    alike: Flags = (values[1:] <= factor * values[:-1]) & (values[:-1] <= factor * values[1:])
    return alike


def _regular(periods_s: Float64) -> Flags:
    """For each pulse but the first and last, whether the periods either side of it may be compared."""
    return _alike(periods_s, PERIOD_FACTOR) & (np.maximum(periods_s[1:], periods_s[:-1]) <= LONGEST_PERIOD_S)


def _mean_change_percent(values: Floats, compared: Flags, counted: Flags) -> float | None:
    changes = np.abs(values[1:] - values[:-1])[compared]
    if len(changes) < 2:
        return None
    return 100 * float(changes.sum()) / len(changes) / float(values[counted].mean())


def jitter_percent(pulses: Pulses) -> float | None:
    """The mean change between neighbouring periods over the mean period. None if too few can be compared."""
    periods_s = np.diff(pulses.times_s)
    regular = _regular(periods_s)
    counted = np.zeros(len(periods_s), bool)
    counted[1:] = regular
    counted[:-1] |= regular
    return _mean_change_percent(periods_s, regular, counted)


def _comparable_amplitudes(pulses: Pulses) -> tuple[Float32, Flags]:
    """The amplitudes of regular pulses, and for each but the first whether to compare it with the last."""
    counted = _regular(np.diff(pulses.times_s)) & (pulses.amplitudes[1:-1] > 0)
    times_s, amplitudes = pulses.times_s[1:-1][counted], pulses.amplitudes[1:-1][counted]
    return amplitudes, _alike(amplitudes, AMPLITUDE_FACTOR) & (np.diff(times_s) <= LONGEST_PERIOD_S)


def shimmer_percent(pulses: Pulses) -> float | None:
    """The mean change between neighbouring amplitudes over the mean one. None if too few can be compared."""
    amplitudes, compared = _comparable_amplitudes(pulses)
    return _mean_change_percent(amplitudes, compared, amplitudes > 0)


def shimmer_db(pulses: Pulses) -> float | None:
    """The mean change between neighbouring amplitudes, in decibels. None if too few can be compared."""
    amplitudes, compared = _comparable_amplitudes(pulses)
    changes_db = np.abs(np.diff(20 * np.log10(amplitudes)))[compared]
    return float(changes_db.mean()) if len(changes_db) >= 2 else None
