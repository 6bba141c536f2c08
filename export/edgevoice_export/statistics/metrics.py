"""Statistics of scores, where higher means more pathological. Infinite scores are allowed."""

from typing import NamedTuple

import numpy as np

from edgevoice.arrays import AnyArray, Flags, Float64

BAND_ERROR_RATE = 0.25


class Estimate(NamedTuple):
    """A value and its 95 % interval."""

    value: float
    low: float
    high: float


def wins_and_pairs(scores: Float64, weights: AnyArray, pathological: Flags, normal: Flags) -> Float64:
    """For each draw, the (pathological, normal) pairs in the right order, a tie being half, and all pairs."""
    order = np.flatnonzero(normal)[np.argsort(scores[normal])]
    below = np.zeros((len(weights), len(order) + 1))
    np.cumsum(weights[:, order], axis=1, out=below[:, 1:])
    first = np.searchsorted(scores[order], scores[pathological], "left")
    last = np.searchsorted(scores[order], scores[pathological], "right")
    own = weights[:, pathological]
    return np.array(
        [(own * (below[:, first] + below[:, last])).sum(axis=1) / 2, own.sum(axis=1) * below[:, -1]]
    )


def auc(scores: Float64, labels: Flags) -> float:
    wins, pairs = wins_and_pairs(scores, np.ones((1, len(scores))), labels, ~labels)[:, 0]
    return float(wins / pairs)


class ErrorCurves(NamedTuple):
    """What happens at each threshold, from referring everyone to referring no one."""

    thresholds: Float64
    false_referrals: Float64  # the share of normal voices at or over the threshold
    misses: Float64  # the share of pathological voices under it


def error_curves(scores: Float64, labels: Flags) -> ErrorCurves:
    values = np.unique(scores[np.isfinite(scores)])
    values = values if len(values) else np.zeros(1)
    margin = (values[-1] - values[0]) / 100 or 1.0
    thresholds = np.concatenate([values[:1] - margin, (values[:-1] + values[1:]) / 2, values[-1:] + margin])
    normal, pathological = (
        np.searchsorted(np.sort(scores[own]), thresholds) / own.sum() for own in (~labels, labels)
    )
    return ErrorCurves(thresholds, 1 - normal, pathological)


def equal_error_point(scores: Float64, labels: Flags) -> tuple[float, float]:
    """The threshold at which both errors are as frequent, and that rate."""
    thresholds, false_referrals, misses = error_curves(scores, labels)
    best = np.argmin(np.abs(false_referrals - misses))
    return float(thresholds[best]), float(false_referrals[best] + misses[best]) / 2


def most_accurate_threshold(scores: Float64, labels: Flags) -> float:
    """By balanced accuracy, so that the corpus's mix of classes does not move it."""
    thresholds, false_referrals, misses = error_curves(scores, labels)
    return float(thresholds[np.argmin(false_referrals + misses)])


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
