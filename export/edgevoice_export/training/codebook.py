"""Linde-Buzo-Gray: grow a codebook by splitting cells, and settle it with k-means after each split."""

import numpy as np

from edgevoice.arrays import Contours, Float32, Float64, Int32
from edgevoice.core.codebook import nearest_codewords

SPLIT_STEP = 0.01  # in standard deviations
TOLERANCE = 2e-3  # of the distortion
MAX_ITERATIONS = 20


def standardiser(contours: Contours) -> tuple[Float32, Float32]:
    """Each feature's centre, and the scale that gives it unit variance. A constant one is not scaled."""
    centres, deviations = contours.mean(axis=1, dtype=np.float64), contours.std(axis=1, dtype=np.float64)
    varies = deviations > 1e-6 * np.maximum(np.abs(centres), 1)
    return centres.astype(np.float32), (1 / np.where(varies, deviations, 1)).astype(np.float32)


def standardised(contours: Contours) -> Contours:
    centres, scales = standardiser(contours)
    return (contours - centres[:, None]) * scales[:, None]


def _settle(codewords: Float32, contours: Contours) -> Float64:
    """Moves the codewords in place. Returns each cell's distortion."""
    previous = np.inf
    for _ in range(MAX_ITERATIONS):
        sums = np.zeros(codewords.shape)
        symbols, distances = nearest_codewords(codewords, contours, sums)
        counts = np.bincount(symbols, minlength=len(codewords))
        codewords[:] = sums / np.maximum(counts, 1)[:, None]
        if len(empty := np.flatnonzero(counts == 0)):  # they move to the frames that are served worst
            codewords[empty] = contours[:, np.resize(np.argsort(-distances, kind="stable"), len(empty))].T
        distortion = distances.sum()
        if distortion >= previous * (1 - TOLERANCE):
            break
        previous = distortion
    return np.bincount(symbols, distances, len(codewords)).astype(np.float64)


def train_codebook(contours: Contours, size: int, rng: np.random.Generator) -> Float32:
    """[size, feature] for standardised contours."""
    codewords = np.zeros((1, len(contours)), np.float32)
    distortions = _settle(codewords, contours)
    while len(codewords) < size:
        worst = np.argsort(-distortions, kind="stable")[: size - len(codewords)]
        step = SPLIT_STEP * rng.standard_normal((len(worst), len(contours)), np.float32)
        codewords = np.concatenate([codewords, codewords[worst] + step])
        codewords[worst] -= step
        distortions = _settle(codewords, contours)
    return codewords


def cluster(contours: Contours, count: int, rng: np.random.Generator) -> Int32:
    """Each frame's cluster, with every feature weighing the same."""
    contours = standardised(contours)
    return nearest_codewords(train_codebook(contours, count, rng), contours)[0]
