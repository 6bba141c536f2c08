"""The tables behind the core's Fourier transform."""

from functools import lru_cache

import numpy as np

from edgevoice.arrays import Indices
from edgevoice.core.library import Plan


def _positions(length: int) -> Indices:
    """Where each bin lands after radix-8 passes and one last pass of radix 8 or less."""
    if length <= 8:
        return np.arange(length)
    return (_positions(length // 8)[:, None] + np.arange(8) * (length // 8)).ravel()


@lru_cache(maxsize=16)
def fft_plan(size: int) -> Plan:
    """An ev_fft for `size` real points, a power of two from 16 to 65536."""
    twiddles = np.exp(-4j * np.pi / size * np.outer(np.arange(size // 16), np.arange(1, 8)))
    unit_circle = np.exp(-2j * np.pi / size * np.arange(size // 4 + 1))
    return Plan(
        "ev_fft",
        size=size,
        twiddles=twiddles.astype(np.complex64).view(np.float32),
        unit_circle=unit_circle.astype(np.complex64).view(np.float32),
        position=_positions(size // 2).astype(np.int32),
    )


def fft_size_for(sample_count: int) -> int:
    """The smallest transform that holds so many samples."""
    return max(16, 1 << (sample_count - 1).bit_length())


@lru_cache(maxsize=16)
def cosine_plan(size: int) -> Plan:
    """An ev_cosine_transform between points 0 to `size` and bins 0 to `size`."""
    turns = np.exp(1j * np.pi / size * np.arange(size // 2 + 1))
    return Plan("ev_cosine_transform", fft=fft_plan(size), turns=turns.astype(np.complex64).view(np.float32))
