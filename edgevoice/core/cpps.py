"""Smoothed cepstral peak prominence, with the settings that clinicians use in Praat."""

import math
from functools import lru_cache

import numpy as np

from edgevoice.arrays import Float32, Samples
from edgevoice.core.fft import cosine_plan, fft_plan, fft_size_for
from edgevoice.core.grid import Grid, run_on_frames
from edgevoice.core.library import Plan

WINDOW_S = 0.1
# How many windows are averaged, and the seconds between them. The second set is as widely spread.
AS_IN_PRAAT, SPARSE = (5, 0.002), (3, 0.0035)
PRE_EMPHASIS_HZ = 50
AVERAGED_QUEFRENCY_S = 0.001
CEPSTRUM_RATE = 10000
PEAK_RANGE_HZ = 60, 330


@lru_cache(maxsize=4)
def _plan(rate: int, averaging: tuple[int, float] = AS_IN_PRAAT) -> tuple[Plan, int]:
    averaged_windows, step_s = averaging
    length, step_samples = round(WINDOW_S * rate), round(step_s * rate)
    size = fft_size_for(length)
    decimation = 2 if rate == 2 * CEPSTRUM_RATE else 1
    quefrency_rate = rate // decimation
    gaussian = np.exp(-48 * ((np.arange(length) - (length - 1) / 2) / (length + 1)) ** 2) - math.exp(-12)
    plan = Plan(
        "ev_cpps_plan",
        window_samples=length,
        window=gaussian.astype(np.float32),
        pre_emphasis=math.exp(-2 * math.pi * PRE_EMPHASIS_HZ / rate),
        fft=fft_plan(size),
        cosine=cosine_plan(size // 2 // decimation),
        averaged_windows=averaged_windows,
        step_samples=step_samples,
        smoothing_reach=round(AVERAGED_QUEFRENCY_S / 2 * quefrency_rate),
        first_peak_bin=math.ceil(quefrency_rate / PEAK_RANGE_HZ[1]),
        last_peak_bin=quefrency_rate // PEAK_RANGE_HZ[0],
    )
    return plan, length + (averaged_windows - 1) * step_samples + 1


def cpps_contour(
    samples: Samples, rate: int, hop_s: float = 0.02, averaging: tuple[int, float] = AS_IN_PRAAT
) -> Float32:
    """The prominence in dB every `hop_s`. At CEPSTRUM_RATE, its mean is CPPS.

    At twice that rate, the upper half of each spectrum is dropped. That is the better way down:
    a resampler's roll-off rings in the cepstrum, and lifts the worst voices by up to 2 dB.
    """
    plan, frame_samples = _plan(rate, averaging)
    grid = Grid.centred(len(samples), frame_samples, round(hop_s * rate))
    prominence_db = np.empty(grid.frame_count, np.float32)
    run_on_frames("ev_cpps", plan, samples, grid.centres(), frame_samples, prominence_db)
    return prominence_db
