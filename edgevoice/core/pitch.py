"""The pitch track, by normalised cross-correlation, and harmonicity at its period."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from edgevoice.arrays import Contours, Flags, Float32, Int32, Samples
from edgevoice.core.fft import fft_plan, fft_size_for
from edgevoice.core.grid import Grid, run_on_frames
from edgevoice.core.library import Plan

LOWEST_HZ, HIGHEST_HZ = 60, 600
# Boersma's (1993) settings, as Praat has them. The costs between frames are for a hop of 10 ms.
VOICING_THRESHOLD, SILENCE_SHARE = 0.45, 0.03
OCTAVE_COST, JUMP_COST, VOICING_CHANGE_COST = 0.01, 0.35, 0.14
_INTERPOLATION_SAMPLES = 24
_MATCHED_WINDOW_S = 0.032
_MIDPOINT_TAPS = np.sinc(np.arange(8) + 0.5) * np.i0(8 * np.sqrt(1 - ((np.arange(8) + 0.5) / 8) ** 2))
_MIDPOINT_TAPS = (_MIDPOINT_TAPS / (2 * _MIDPOINT_TAPS.sum())).astype(np.float32)

Bands = tuple[tuple[float, float], ...]  # the low and high edge of each, in Hz


class Pitch(NamedTuple):
    """One value a frame in each array, and every one finite."""

    rate: int
    grid: Grid
    period_samples: Float32  # where unvoiced, the likeliest period
    correlation: Float32  # at that period, 0 to 1
    voiced: Flags
    best_correlation: Float32  # the highest peak at any lag, which is what Praat's HNR uses
    relative_peak: Float32  # the frame's largest sample over that of all the samples
    best_lag_samples: Float32  # of the best correlation

    @property
    def f0_hz(self) -> Float32:
        return np.float32(self.rate) / self.period_samples

    def thinned(self, step: int, rate: int) -> "Pitch":
        """Every `step`-th frame, for the same sound at another rate."""
        scale, periods = rate / self.rate, self.period_samples[::step]
        grid = Grid(self.grid.first_centre * scale, self.grid.hop_samples * scale * step, len(periods))
        correlation, best, peak, best_lags = (
            self.correlation[::step],
            self.best_correlation[::step],
            self.relative_peak[::step],
            self.best_lag_samples[::step] * scale,
        )
        return Pitch(rate, grid, periods * scale, correlation, self.voiced[::step], best, peak, best_lags)


def ratio_db(correlation: Float32) -> Float32:
    """Harmonics over noise, 10 log10(r / (1 - r)), held between -20 and 50 dB."""
    held = np.clip(correlation, np.float32(1 / 101), np.float32(1 - 1e-5))
    decibels: Float32 = 10 * np.log10(held / (1 - held))
    return decibels


def track_pitch(
    samples: Samples,
    rate: int,
    grid: Grid | None = None,
    window_s: float = 1 / LOWEST_HZ,
    lowest_hz: int = LOWEST_HZ,
    highest_hz: int = HIGHEST_HZ,
) -> Pitch:
    """Compares `window_s` of the samples with what follows. Without a grid, frames come every 10 ms."""
    window_samples = round(window_s * rate)
    frame_samples = window_samples + rate // lowest_hz
    grid = grid or Grid.centred(len(samples), frame_samples, round(rate / 100))
    hops_per_10_ms = rate / 100 / grid.hop_samples
    peak = max(half_range(samples), 1e-20)
    plan = Plan(
        "ev_pitch_plan",
        window_samples=window_samples,
        shortest_period=rate / highest_hz,
        longest_period=rate / lowest_hz,
        midpoint_taps=_MIDPOINT_TAPS,
        voicing_threshold=VOICING_THRESHOLD,
        silence_peak=peak * SILENCE_SHARE / (1 + VOICING_THRESHOLD),
        octave_cost=OCTAVE_COST,
        jump_cost=JUMP_COST * hops_per_10_ms,
        voicing_change_cost=VOICING_CHANGE_COST * hops_per_10_ms,
    )
    track = np.empty((6, grid.frame_count), np.float32)
    run_on_frames("ev_pitch", plan, samples, grid.centres(), frame_samples + _INTERPOLATION_SAMPLES, track)
    return Pitch(
        rate, grid, track[0], track[1], track[2] > 0, track[3], track[4] / np.float32(peak), track[5]
    )


def best_correlation_at_full_band(samples: Samples, pitch: Pitch) -> Float32:
    """Measures `best_correlation` again, on samples with more band than those that were tracked."""
    longest = pitch.rate / LOWEST_HZ
    plan = Plan(
        "ev_pitch_plan",
        window_samples=round(longest),
        shortest_period=2,
        longest_period=longest,
        midpoint_taps=_MIDPOINT_TAPS,
    )
    heights, frame_samples = (
        np.empty(pitch.grid.frame_count, np.float32),
        2 * round(longest) + _INTERPOLATION_SAMPLES,
    )
    run_on_frames(
        "ev_peak_near", plan, samples, pitch.grid.centres(), frame_samples, pitch.best_lag_samples, heights
    )
    return heights


def half_range(samples: Samples) -> float:
    """The peak, whatever the DC offset. It is infinite if any sample is not finite."""
    reach = (float(samples.max()) - float(samples.min())) / 2 if len(samples) else 0.0
    return math.inf if math.isnan(reach) else reach


@lru_cache(maxsize=16)
def _harmonicity_plan(rate: int, window_samples: int, bands_hz: Bands, lowest_hz: int) -> Plan:
    points = fft_size_for(window_samples)
    angles = 2 * np.pi * (np.arange(window_samples) + 0.5) / window_samples
    return Plan(
        "ev_harmonicity_plan",
        window_samples=window_samples,
        window=(0.5 - 0.5 * np.cos(angles)).astype(np.float32),
        window_slope=(np.pi / window_samples * np.sin(angles)).astype(np.float32),
        fft=fft_plan(2 * points),
        longest_period=rate // lowest_hz + 2,
        band_count=len(bands_hz),
        band_bins=np.ceil(np.array(bands_hz) * points / rate).clip(1, points // 2).astype(np.int32),
    )


def match_cycles(
    samples: Samples, rate: int, centres: Int32, periods: Float32, bands_hz: Bands, lowest_hz: int = LOWEST_HZ
) -> tuple[Contours, Float32]:
    """Compares two Hann windows a period apart, after moving it by up to a sample to where they agree best.

    Gives their correlation, -1 to 1, as [band, frame], and the periods so moved.
    """
    window_samples = round(_MATCHED_WINDOW_S * rate)
    plan = _harmonicity_plan(rate, window_samples, bands_hz, lowest_hz)
    rows = np.empty((len(bands_hz) + 1, len(centres)), np.float32)
    frame_samples = window_samples + plan.struct.longest_period
    run_on_frames("ev_harmonicity", plan, samples, centres, frame_samples, periods, rows)
    return rows[:-1], rows[-1]


def band_harmonicity(samples: Samples, pitch: Pitch, bands_hz: Bands) -> Contours:
    """[band, frame]: the correlation, -1 to 1, of two Hann windows one period apart, within each band."""
    return match_cycles(samples, pitch.rate, pitch.grid.centres(), pitch.period_samples, bands_hz)[0]
