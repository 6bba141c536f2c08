"""Diagonal Gaussian mixtures: the classes of a GMM, or the states of an HMM."""

from typing import NamedTuple

import numpy as np

from edgevoice.arrays import Contours, Float32, Float64, Floats
from edgevoice.core.library import NULL, Plan, call, pointer

LOG_ZERO = -1e30


def finite_log(probabilities: Floats) -> Float64:
    """Logarithms as the kernels take them, with a stand-in for minus infinity."""
    logs: Float64 = np.log(
        probabilities, out=np.full(probabilities.shape, LOG_ZERO), where=probabilities > 0, dtype=np.float64
    )
    return logs


class MixtureStatistics(NamedTuple):
    """Each component's share of the frames, and their mean and variance. With no share it keeps its mean."""

    counts: Float64
    means: Float64
    variances: Float64
    log_likelihood: float


class Mixtures:
    """weights is [mixture, component]; means and variances are [mixture, component, feature]."""

    def __init__(self, weights: Floats, means: Floats, variances: Floats) -> None:
        if not weights.shape == means.shape[:2] or means.shape != variances.shape:
            raise ValueError("The weights, means and variances do not fit together.")
        self.weights, self.means, self.variances = weights, means, variances
        wide_variances = variances.astype(np.float64)
        self.scales = (2 * wide_variances) ** -0.5
        self.log_constants = finite_log(weights) - 0.5 * np.log(2 * np.pi * wide_variances).sum(axis=2)
        self._plan = Plan(
            "ev_mixtures",
            mixture_count=means.shape[0],
            component_count=means.shape[1],
            feature_count=means.shape[2],
            scales_and_offsets=np.stack([self.scales, -means * self.scales], axis=3).astype(
                np.float32, order="C"
            ),
            log_constants=self.log_constants.astype(np.float32, order="C"),
        )

    def arrays(self) -> dict[str, Floats]:
        return {"weights": self.weights, "means": self.means, "variances": self.variances}

    def _frame_count(self, contours: Contours) -> int:
        feature_count, frame_count = contours.shape
        if feature_count != self.means.shape[2]:
            raise ValueError(f"The mixtures take {self.means.shape[2]} features, not {feature_count}.")
        return int(frame_count)

    def log_likelihoods(self, contours: Contours) -> Float32:
        """[mixture, frame]."""
        frame_count = self._frame_count(contours)
        out = np.empty((len(self.weights), frame_count), np.float32)
        call("ev_mixture_log_likelihoods", self._plan.struct, pointer(contours), frame_count, pointer(out))
        return out

    def statistics(self, contours: Contours, occupancy: Float32 | None = None) -> MixtureStatistics:
        """The expectation step. occupancy[mixture, frame] weighs the frames."""
        frame_count = self._frame_count(contours)
        counts, moments, total = np.zeros(self.weights.shape), np.zeros((*self.means.shape, 2)), np.zeros(1)
        weights = NULL if occupancy is None else pointer(occupancy.reshape(len(self.weights), frame_count))
        outputs = pointer(counts), pointer(moments), pointer(total)
        call("ev_mixture_statistics", self._plan.struct, pointer(contours), frame_count, weights, *outputs)
        moments /= np.maximum(counts, 1e-30)[:, :, None, None]
        shift = moments[..., 0] / self.scales
        return MixtureStatistics(
            counts, self.means + shift, moments[..., 1] / self.scales**2 - shift**2, total[0]
        )
