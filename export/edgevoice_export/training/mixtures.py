"""Starting and re-estimating Gaussian mixtures. A GMM is the case of one mixture that owns every frame."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from edgevoice.arrays import AnyArray, Contours, Float32, Float64
from edgevoice.core.mixtures import Mixtures
from edgevoice_export.training.codebook import cluster, standardiser

Parameters = TypeVar("Parameters")

MIN_SHARE_FRAMES = 1e-3  # a component with less keeps its parameters, since it has nothing to learn from
TOLERANCE_PER_FRAME = 1e-3
MAX_ITERATIONS = 50


def variance_floors(contours: Contours, share: float) -> Float64:
    """A share of each feature's overall variance."""
    return share / standardiser(contours)[1].astype(np.float64) ** 2


def normalised(counts: AnyArray) -> Float64:
    """Rows of counts as probabilities. A row with no counts becomes uniform."""
    counts = np.where(counts.sum(axis=-1, keepdims=True) > 0, counts, 1).astype(np.float64)
    probabilities: Float64 = counts / counts.sum(axis=-1, keepdims=True)
    return probabilities


def start_mixtures(
    contours: Contours,
    owners: AnyArray,
    mixture_count: int,
    component_count: int,
    floors: Float64,
    rng: np.random.Generator,
) -> Mixtures:
    """Each mixture's components are the LBG cells of the frames that it owns."""
    counts = np.zeros((mixture_count, component_count))
    means, variances = np.empty((2, *counts.shape, len(contours)))
    means[:], variances[:] = contours.mean(axis=1), contours.var(axis=1)
    for mixture in np.unique(owners):
        own = contours.compress(owners == mixture, axis=1)
        cells = cluster(own, component_count, rng)
        for component in np.unique(cells):
            frames = own.compress(cells == component, axis=1)
            counts[mixture, component] = frames.shape[1]
            means[mixture, component], variances[mixture, component] = frames.mean(axis=1), frames.var(axis=1)
    return Mixtures(normalised(counts + 1), means, np.maximum(variances, floors))


def reestimate_mixtures(
    mixtures: Mixtures, contours: Contours, floors: Float64, occupancy: Float32 | None = None
) -> tuple[Mixtures, float]:
    """One EM step. Also returns the log-likelihood before it."""
    counts, means, variances, log_likelihood = mixtures.statistics(contours, occupancy)
    learns = counts[:, :, None] >= MIN_SHARE_FRAMES
    means, variances = (
        np.where(learns, means, mixtures.means),
        np.where(learns, variances, mixtures.variances),
    )
    return Mixtures(normalised(counts), means, np.maximum(variances, floors)), log_likelihood


def converge(
    step: Callable[[Parameters], tuple[Parameters, float]], parameters: Parameters, frame_count: int
) -> Parameters:
    """Repeats an EM step until the log-likelihood stops rising."""
    previous = -np.inf
    for _ in range(MAX_ITERATIONS):
        parameters, log_likelihood = step(parameters)
        if log_likelihood - previous < TOLERANCE_PER_FRAME * frame_count:
            break
        previous = log_likelihood
    return parameters


def train_gmm(
    contours: Contours, component_count: int, floors: Float64, rng: np.random.Generator
) -> Mixtures:
    frame_count = contours.shape[1]
    start = start_mixtures(contours, np.zeros(frame_count, int), 1, component_count, floors, rng)
    return converge(lambda mixtures: reestimate_mixtures(mixtures, contours, floors), start, frame_count)
