"""The band of scores in which the two classes are hard to tell apart."""

import numpy as np

from edgevoice.arrays import Flags, Float64
from edgevoice_export.statistics.metrics import equal_error_point

BAND_ERROR_RATE = 0.25


def uncertain_band(
    scores: Float64, labels: Flags, error_rate: float = BAND_ERROR_RATE
) -> tuple[float, float]:
    """From the score that refers this share of normal voices to the one that passes this share of the others.

    The scores must be out of fold, because a model separates its own training data too well. Where errors
    are more frequent than `error_rate`, the band shrinks to the equal-error threshold.
    """
    low, high = np.quantile(scores[~labels], 1 - error_rate), np.quantile(scores[labels], error_rate)
    threshold, _ = equal_error_point(scores, labels)
    return (float(low), float(high)) if low < high else (threshold, threshold)
