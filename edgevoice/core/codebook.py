"""Vector quantisation."""

import numpy as np

from edgevoice.arrays import Contours, Float32, Float64, Int32
from edgevoice.core.library import NULL, call, pointer


def nearest_codewords(
    codewords: Float32, contours: Contours, sums: Float64 | None = None
) -> tuple[Int32, Float32]:
    """Each frame's symbol and squared distance. Features should be centred, or close calls lose precision.

    codewords is [symbol, feature]. If given, `sums` has that shape, and gains each frame in its symbol's row.
    """
    feature_count, frame_count = contours.shape
    if codewords.shape[1] != feature_count or (sums is not None and sums.shape != codewords.shape):
        raise ValueError("The codebook does not fit the contours.")
    symbols, distances = np.empty(frame_count, np.int32), np.empty(frame_count, np.float32)
    outputs = pointer(symbols), pointer(distances), NULL if sums is None else pointer(sums)
    call(
        "ev_nearest_codewords", pointer(codewords), *codewords.shape, pointer(contours), frame_count, *outputs
    )
    return symbols, distances
