"""What the methods' references share. They score in double precision, with no kernel, to check an export."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.special import logsumexp

from edgevoice.arrays import AnyArray, Contours
from edgevoice.core.mixtures import finite_log

Arrays = Mapping[str, AnyArray]

PROBE_FRAMES = 40


def log_likelihoods(arrays: Arrays, contours: Contours) -> Any:
    """[frame, class] or [frame, class, state]."""
    means, variances = arrays["means"], arrays["variances"]
    log_constants = finite_log(arrays["weights"]) - np.log(2 * np.pi * variances).sum(axis=-1) / 2
    return np.array(
        [
            logsumexp(log_constants - ((frame - means) ** 2 / variances).sum(axis=-1) / 2, axis=-1)
            for frame in contours.T
        ]
    )


def gaussian_probes(arrays: Arrays, rng: np.random.Generator) -> list[Contours]:
    """Frames drawn from each class's Gaussians, which a fault in any parameter would move."""
    probes = []
    for means, variances in zip(arrays["means"], arrays["variances"], strict=True):
        centres = means.reshape(-1, means.shape[-1])
        order = np.resize(
            rng.permutation(len(centres)), max(PROBE_FRAMES, min(len(centres), 10 * PROBE_FRAMES))
        )
        frames = rng.normal(centres[order], np.sqrt(variances.reshape(centres.shape)[order]))
        probes.append(frames.T.astype(np.float32, order="C"))
    return probes
