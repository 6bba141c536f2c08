"""Smoothed cepstral peak prominence, with the settings that clinicians use in Praat."""

import math
from functools import lru_cache

import numpy as np

from edgevoice.arrays import Float32, Samples
from edgevoice.core.fft import cosine_plan, fft_plan, fft_size_for
from edgevoice.core.grid import Grid, run_on_frames
from edgevoice.core.library import Plan

WINDOW_S, STEP_S, AVERAGED_WINDOWS = 0.1, 0.002, 5
PRE_EMPHASIS_HZ = 50
AVERAGED_QUEFRENCY_S = LINE_START_S = 0.001
PEAK_RANGE_HZ = 60, 330


@lru_cache(maxsize=4)
def _plan(rate: int) -> tuple[Plan, int]:
    length, step_samples = round(WINDOW_S * rate), round(STEP_S * rate)
    size = fft_size_for(length)
    gaussian = np.exp(-48 * ((np.arange(length) - (length - 1) / 2) / (length + 1)) ** 2) - math.exp(-12)
    plan = Plan(
        "ev_cpps_plan",
        window_samples=length,
        window=gaussian.astype(np.float32),
        pre_emphasis=math.exp(-2 * math.pi * PRE_EMPHASIS_HZ / rate),
        fft=fft_plan(size),
        cosine=cosine_plan(size // 2),
        averaged_windows=AVERAGED_WINDOWS,
        step_samples=step_samples,
        averaged_bins=round(AVERAGED_QUEFRENCY_S * rate),
        first_line_bin=round(LINE_START_S * rate),
        first_peak_bin=math.ceil(rate / PEAK_RANGE_HZ[1]),
        last_peak_bin=rate // PEAK_RANGE_HZ[0],
    )
    return plan, length + (AVERAGED_WINDOWS - 1) * step_samples + 1


def cpps_contour(samples: Samples, rate: int, hop_s: float = 0.02) -> Float32:
    """The prominence in dB every `hop_s`. Its mean is CPPS, which is defined at a rate of 10 kHz."""
    plan, frame_samples = _plan(rate)
    grid = Grid.centred(len(samples), frame_samples, round(hop_s * rate))
    prominence_db = np.empty(grid.frame_count, np.float32)
    run_on_frames("ev_cpps", plan, samples, grid.centres(), frame_samples, prominence_db)
    return prominence_db
