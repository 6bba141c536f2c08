"""A linear fit that learns to ignore how a voice was recorded."""

from typing import NamedTuple

import numpy as np

from edgevoice.arrays import Float64, Floats


class Linear(NamedTuple):
    centres: Float64
    scales: Float64
    weights: Float64  # [input], or [input, target]
    bias: Float64  # a number, or [target]

    def predict(self, inputs: Floats) -> Float64:
        values: Float64 = (inputs - self.centres) * self.scales @ self.weights + self.bias
        return values


def fit_ignoring_channel(
    versions: Floats,
    targets: Floats,
    ridge: float,
    channel_penalty: float,
    row_weights: Floats | None = None,
    priors: Floats | float = 1.0,
) -> Linear:
    """Least squares, with penalties on the weights and on the change between a recording and its copies.

    `versions` is [recording, version, input], each recording as it is and then its degraded copies. `targets`
    is [recording] or [recording, target]. Each input is scaled to the standard deviation in `priors`.
    """
    count, version_count, input_count = versions.shape
    shares = np.full(count, 1 / count) if row_weights is None else row_weights / row_weights.sum()
    originals = versions[:, 0].astype(np.float64)
    scales = priors / np.maximum(originals.std(axis=0), 1e-3)
    changes = (versions[:, 1:] - originals[:, None]) * scales
    # Halfway between a recording and its mean copy, so that neither a studio nor a kiosk is far from the fit.
    typical = originals * scales + changes.sum(axis=1) / max(2 * (version_count - 1), 1)
    middle, bias = shares @ typical, shares @ targets.astype(np.float64)
    typical -= middle
    changes = (changes * np.sqrt(shares / max(version_count - 1, 1))[:, None, None]).reshape(-1, input_count)
    weighted = typical.T * shares
    normal = weighted @ typical + channel_penalty * changes.T @ changes + ridge * np.eye(input_count)
    weights = np.linalg.solve(normal, weighted @ (targets - bias))
    # The penalties are there to choose a direction. They also shrink along it, which is undone here.
    fitted = typical @ weights
    weights *= shares @ (fitted * (targets - bias)) / np.maximum(shares @ fitted**2, 1e-30)
    return Linear(middle / scales, scales, weights, bias)
