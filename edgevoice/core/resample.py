"""The one place where sample rates change. It gives what soxr's high quality does, in far fewer steps.

soxr supplies the filter's response, and does the work for the odd pair of rates that shares no short period.
"""

import math
from functools import lru_cache

import numpy as np
import soxr

from edgevoice.arrays import Float64, Samples
from edgevoice.core.fft import fft_plan
from edgevoice.core.library import Plan, call, pointer

_FILTER_REACH = 100  # samples at the lower rate, each side; beyond that soxr's filter is 120 dB down
_LEAST_OVERSAMPLING = 1.19  # of the signal that is interpolated; with less, it needs ever more taps
_IMAGES_DOWN_NEPERS = 12
_LONGEST_PERIOD = 1000  # input samples, after which both rates' samples coincide again
_MOST_POINTS = 8192
_RESPONSE_POINTS = 16384


def resample(samples: Samples, rate: int, target_rate: int) -> Samples:
    """The sound is taken to be silent before and after the samples."""
    if rate == target_rate:
        return samples
    if (plan := _plan(rate, target_rate)) is None:
        resampled: Samples = soxr.resample(samples, rate, target_rate)
        return resampled
    samples = np.ascontiguousarray(samples, np.float32)
    resampled = np.empty((2 * len(samples) * target_rate + rate) // (2 * rate), np.float32)
    call("ev_resample", plan.struct, pointer(samples), len(samples), pointer(resampled), len(resampled))
    return resampled


@lru_cache(maxsize=16)
def _plan(rate: int, target_rate: int) -> Plan | None:
    lower_rate, period = min(rate, target_rate), rate // math.gcd(rate, target_rate)
    lead = math.ceil(_FILTER_REACH * rate / lower_rate)
    points = 1 << (6 * lead + period).bit_length()
    if period > _LONGEST_PERIOD or points > _MOST_POINTS or target_rate > 4 * rate:
        return None
    hop = (points - 2 * lead) // period * period
    # The inverse transform changes the rate by a power of two. If that is all, nothing is interpolated.
    scale = 2.0 ** round(math.log2(target_rate / rate))
    is_exact = scale * rate == target_rate and lead * scale % 1 == 0
    if not is_exact:
        scale = 2.0 ** math.ceil(math.log2(_LEAST_OVERSAMPLING * lower_rate / rate))
    places = (lead + np.arange(hop * target_rate // rate) * (rate / target_rate)) * scale
    bins_hz = np.arange(math.ceil(points * lower_rate / rate / 2), dtype=np.float64) * (rate / points)
    gains = _soxr_response(rate, target_rate, period, bins_hz) / points
    first_points, taps = places, np.ones((len(places), 1))
    if not is_exact:
        first_points, taps, droop = _interpolator(places, bins_hz / (scale * rate), scale * rate / lower_rate)
        gains /= droop
    return Plan(
        "ev_resample_plan",
        forward=fft_plan(2 * points),
        inverse=fft_plan(round(2 * points * scale)),
        hop_samples=hop,
        lead_samples=lead,
        bin_count=len(gains),
        gains=gains.astype(np.float32),
        block_outputs=len(places),
        first_points=np.rint(first_points).astype(np.int32),
        tap_count=taps.shape[1],
        taps=taps.astype(np.float32),
    )


def _interpolator(
    places: Float64, frequencies: Float64, oversampling: float
) -> tuple[Float64, Float64, Float64]:
    """Each place's first point and taps, and the droop at these frequencies, in cycles a point.

    The taps are a Kaiser-Bessel window, which suppresses images with few of them but is far from flat.
    """
    count = math.ceil(_IMAGES_DOWN_NEPERS / (math.pi * math.sqrt(1 - 1 / oversampling)))
    beta = math.pi * count * (1 - 0.5 / oversampling)
    first_points = np.floor(places - count / 2) + 1
    across = ((first_points - places)[:, None] + np.arange(count)) / (count / 2)
    taps = np.i0(beta * np.sqrt(np.maximum(1 - across**2, 0))) / math.exp(beta)
    roots = np.sqrt(beta**2 - (np.pi * count * frequencies) ** 2)
    return first_points, taps, count * np.sinh(roots) / roots / math.exp(beta)


def _soxr_response(rate: int, target_rate: int, period: int, frequencies_hz: Float64) -> Float64:
    """Its gain at each frequency, from what it makes of an impulse."""
    middle = period * math.ceil(_FILTER_REACH * max(rate / target_rate, 1) / period)
    impulse = np.zeros(2 * middle, np.float32)
    impulse[middle] = rate / target_rate
    gains = np.abs(np.fft.rfft(soxr.resample(impulse, rate, target_rate), _RESPONSE_POINTS))
    return np.interp(frequencies_hz * _RESPONSE_POINTS / target_rate, np.arange(len(gains)), gains)
