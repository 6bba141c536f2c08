"""De Krom's HNR, Kasuya's NNE and Michaelis's GNE, of samples at RATE that hold no DC."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from edgevoice.arrays import Float32, Int32, Samples
from edgevoice.core.fft import cosine_plan, fft_plan
from edgevoice.core.grid import Grid, run_on_frames
from edgevoice.core.library import Plan
from edgevoice.core.pitch import LOWEST_HZ

RATE = 10000


class _Method(NamedTuple):
    kernel_name: str
    window_periods: int
    band_hz: tuple[int, int]


_DE_KROM = _Method("ev_cepstral_hnr", 10, (60, 2000))
_KASUYA = _Method("ev_nne", 7, (1000, 5000))
_FFT_SIZES = 256, 512, 1024, 2048
_FULLEST_SHARE = 0.83  # of a transform that a window may fill


@lru_cache(maxsize=8)
def _noise_plan(method: _Method, size: int) -> Plan:
    low_hz, high_hz = method.band_hz
    return Plan(
        "ev_noise_plan",
        window_periods=method.window_periods,
        longest_window=min(math.ceil(_FULLEST_SHARE * size), method.window_periods * (RATE // LOWEST_HZ + 2)),
        fft=fft_plan(size),
        cosine=cosine_plan(size // 4),  # the cepstrum needs only the band under 2.5 kHz
        first_bin=math.ceil(low_hz * size / RATE),
        end_bin=high_hz * size // RATE + 1,
    )


def _between_harmonics(method: _Method, samples: Samples, centres: Int32, periods: Float32) -> Float32:
    """Frames are grouped by the smallest transform that holds their window."""
    contour = np.empty(len(centres), np.float32)
    groups = np.searchsorted(_FFT_SIZES[:-1], periods * (method.window_periods / _FULLEST_SHARE))
    for group in np.flatnonzero(np.bincount(groups)):
        plan, chosen = _noise_plan(method, _FFT_SIZES[group]), np.flatnonzero(groups == group)
        values, frame_samples = np.empty(len(chosen), np.float32), plan.struct.longest_window + 1
        run_on_frames(
            method.kernel_name, plan, samples, centres[chosen], frame_samples, periods[chosen], values
        )
        contour[chosen] = values
    return contour


def cepstral_hnr_db(samples: Samples, centres: Int32, period_samples: Float32) -> Float32:
    """Total over noise power from 60 to 2,000 Hz, in ten periods around each centre. At least 0."""
    return _between_harmonics(_DE_KROM, samples, centres, period_samples)


def nne_db(samples: Samples, centres: Int32, period_samples: Float32) -> Float32:
    """Noise over total power from 1 to 5 kHz, in seven periods around each centre. At most 0."""
    return _between_harmonics(_KASUYA, samples, centres, period_samples)


class GneBands(NamedTuple):
    """Where GNE looks: in bands of 1 kHz, `step_hz` apart, after an inverse filter of `lpc_order`."""

    rate: int
    frame_samples: int
    lpc_order: int
    lowest_hz: int
    highest_hz: int
    step_hz: int


MICHAELIS = GneBands(RATE, 400, 13, 0, 5000, 300)
NARROW = GneBands(8000, 448, 10, 100, 3700, 500)  # what a telephone carries
_GNE_SIZE, _ENVELOPE_POINTS = 512, 128
_BAND_HZ, _LONGEST_LAG_S = 1000, 0.0003


@lru_cache(maxsize=2)
def _gne_plan(bands: GneBands) -> Plan:
    bin_hz, point_samples = bands.rate / _GNE_SIZE, _GNE_SIZE // _ENVELOPE_POINTS
    low_edges_hz = np.arange(bands.lowest_hz, bands.highest_hz - _BAND_HZ + 1, bands.step_hz)
    first_bins, band_bins = np.ceil(low_edges_hz / bin_hz), math.ceil(_BAND_HZ / bin_hz)
    across = ((first_bins[:, None] + np.arange(band_bins)) * bin_hz - low_edges_hz[:, None]) / _BAND_HZ
    return Plan(
        "ev_gne_plan",
        fft=fft_plan(_GNE_SIZE),
        lpc_order=bands.lpc_order,
        lpc_samples=bands.frame_samples,
        lpc_window=np.hanning(bands.frame_samples).astype(np.float32),
        envelope_fft=fft_plan(2 * _ENVELOPE_POINTS),
        compared_points=bands.frame_samples // point_samples,
        longest_lag=_LONGEST_LAG_S * bands.rate / point_samples,
        band_count=len(first_bins),
        band_bins=band_bins,
        first_bins=first_bins.astype(np.int32),
        band_weights=(np.sin(np.pi * np.minimum(across, 1)) ** 2).astype(np.float32),
        least_separation=math.ceil(_BAND_HZ / 2 / bands.step_hz),
    )


def gne(samples: Samples, centres: Int32 | None = None, bands: GneBands = MICHAELIS) -> tuple[Float32, float]:
    """GNE, 0 to 1, of a frame around each centre, and of all together. By default they lie end to end."""
    if centres is None:
        centres = Grid.centred(len(samples), bands.frame_samples, bands.frame_samples).centres()
    values = np.empty(len(centres) + 1, np.float32)
    run_on_frames("ev_gne", _gne_plan(bands), samples, centres, _GNE_SIZE + bands.lpc_order, values)
    return values[:-1], float(values[-1])
