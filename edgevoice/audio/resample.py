"""The one place where sample rates change."""

import soxr

from edgevoice.arrays import Samples


def resample(samples: Samples, rate: int, target_rate: int) -> Samples:
    if rate == target_rate:
        return samples
    resampled: Samples = soxr.resample(samples, rate, target_rate)
    return resampled
