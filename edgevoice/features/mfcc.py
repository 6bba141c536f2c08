"""Mel-frequency cepstra and their deltas. With the default settings these are the first paper's features."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from edgevoice.arrays import Contours, Float64
from edgevoice.core.cepstra import FilterBank
from edgevoice.core.contours import contour_means, write_deltas
from edgevoice.errors import AudioError, ModelError
from edgevoice.take import Take

POWER_FLOOR = 1e-10
DELTA_REACH_FRAMES = 2
_RANGES = {
    "rate_hz": (8000, 192000),
    "frame_samples": (128, 8192),
    "hop_samples": (64, 8192),
    "mel_filters": (2, 256),
    "coefficients": (1, 128),
    "delta_orders": (0, 2),
}


class MfccSettings(NamedTuple):
    rate_hz: int = 25000
    frame_samples: int = 1000
    hop_samples: int = 500
    mel_filters: int = 38
    coefficients: int = 18  # from c1; c0 is the level, which gives away the recording's source
    delta_orders: int = 1
    mean_subtraction: bool = True

    @property
    def feature_count(self) -> int:
        return self.coefficients * (1 + self.delta_orders)

    def to_json(self) -> dict[str, Any]:
        return {"kind": "mfcc", "version": 1, **self._asdict()}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "MfccSettings":
        for name, (lowest, highest) in _RANGES.items():
            if type(stored.get(name)) is not int or not lowest <= stored[name] <= highest:
                raise ModelError(
                    f"The feature setting {name!r} must be a whole number from {lowest} to {highest}."
                )
        if type(stored.get("mean_subtraction")) is not bool:
            raise ModelError("The feature setting 'mean_subtraction' must be true or false.")
        return cls(*(stored[name] for name in cls._fields))

    def contours(self, take: Take) -> Contours:
        return mfcc_and_moments(self, take)[0]


def mel_filters(rate_hz: int, fft_size: int, count: int) -> Float64:
    """Triangles of height one, evenly spaced on the HTK mel scale up to half the rate. [filter, bin]."""
    edges_hz = 700 * np.expm1(np.linspace(0, np.log1p(rate_hz / 2 / 700), count + 2))
    bins_hz = np.arange(fft_size // 2 + 1) * rate_hz / fft_size
    low, centre, high = edges_hz[:-2, None], edges_hz[1:-1, None], edges_hz[2:, None]
    filters: Float64 = np.minimum((bins_hz - low) / (centre - low), (high - bins_hz) / (high - centre)).clip(
        0
    )
    return filters


def cosine_basis(filter_count: int, coefficients: int) -> Float64:
    """Rows 1 and up of the orthonormal DCT-II."""
    angles = np.outer(np.arange(1, coefficients + 1), np.arange(filter_count) + 0.5) * np.pi / filter_count
    basis: Float64 = np.sqrt(2 / filter_count) * np.cos(angles)
    return basis


def mfcc_tables(settings: MfccSettings) -> tuple[Float64, Float64, Float64]:
    """The window, the filters and the DCT."""
    fft_size = 1 << (settings.frame_samples - 1).bit_length()
    filters = mel_filters(settings.rate_hz, fft_size, settings.mel_filters)
    return (
        np.hamming(settings.frame_samples),
        filters,
        cosine_basis(settings.mel_filters, settings.coefficients),
    )


@lru_cache(maxsize=8)
def _filter_bank(settings: MfccSettings, lpc_order: int) -> FilterBank:
    window, filters, basis = mfcc_tables(settings)
    return FilterBank(window, settings.hop_samples, filters, basis, POWER_FLOOR, lpc_order)


def append_deltas(contours: Contours, static_count: int) -> None:
    """Fills the rows after the first `static_count` with their deltas, then with the deltas of those."""
    for first in range(static_count, len(contours), static_count):
        write_deltas(
            contours[first - static_count : first], DELTA_REACH_FRAMES, contours[first : first + static_count]
        )


def mfcc_and_moments(settings: MfccSettings, take: Take, lpc_order: int = 0) -> tuple[Contours, Contours]:
    """The features, and each windowed frame's (or its LPC residual's) variance, skewness and kurtosis."""
    samples = take.at(settings.rate_hz)
    bank = _filter_bank(settings, lpc_order)
    frame_count = bank.frame_count(len(samples))
    if not frame_count:
        raise AudioError(
            f"The samples are shorter than one frame ({settings.frame_samples / settings.rate_hz:.3g} s)."
        )
    contours = np.empty((settings.feature_count, frame_count), np.float32)
    moments = np.empty((3, frame_count), np.float32)
    cepstra = contours[: settings.coefficients]
    bank.analyse(samples, cepstra, moments)
    if settings.mean_subtraction:
        contour_means(cepstra, subtract=True)
    append_deltas(contours, settings.coefficients)
    return contours, moments
