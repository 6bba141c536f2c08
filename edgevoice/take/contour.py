"""Small operations on contours. numpy's own median and percentile cost a slow import on first use."""

import numpy as np

from edgevoice.arrays import Flags, Floats


def quantile(values: Floats, share: float) -> float:
    """Interpolated between the two nearest values, of which there must be at least one."""
    ordered = np.sort(values, axis=None)
    index, fraction = divmod(share * (len(ordered) - 1), 1)
    low, high = ordered[int(index)], ordered[min(int(index) + 1, len(ordered) - 1)]
    return float(low + fraction * (high - low))


def median(values: Floats) -> float:
    return quantile(values, 0.5)


def decibels(powers: Floats) -> Floats:
    levels_db: Floats = 10 * np.log10(powers)
    return levels_db


def running_mean(values: Floats, length: int) -> Floats:
    """Along the last axis, which comes out shorter by length - 1."""
    count = values.shape[-1] - length + 1
    return sum((values[..., i : i + count] for i in range(1, length)), values[..., :count]) / length


def runs(flags: Flags, bridge: int = 0, shortest: int = 1) -> list[tuple[int, int]]:
    """The start and end of each run of true values. Gaps of up to `bridge` do not end a run."""
    true = np.flatnonzero(flags)
    breaks = np.flatnonzero(true[1:] - true[:-1] > bridge + 1)
    starts, ends = np.concatenate([true[:1], true[breaks + 1]]), np.concatenate([true[breaks], true[-1:]]) + 1
    is_long = ends - starts >= shortest
    return list(zip(starts[is_long].tolist(), ends[is_long].tolist(), strict=True))
