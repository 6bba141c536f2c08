"""Samples that came through a lossy coder, such as MP3, AAC or Opus, or that were cut to 8 bits.

Such coders add and remove the very noise that screening measures, and so change decisions. The samples
carry their coding with them, so that every way from a file to a verdict meets the same rule.
"""

from typing import Any, NamedTuple

import numpy as np

from edgevoice.arrays import Samples

# For each method, the real kbit/s a channel from which a coding changes at most 1 % of decisions.
# benchmarks/lossy_coding.py measures them.
HARMLESS_FROM_KBPS = {
    "measures": {"MP3": 64, "AAC": 180, "Opus": 79},
    "gmm-hos": {"MP3": 192},
    "hmm-continuous": {"MP3": 192, "Opus": 143},
}
CAVEAT = "The recording's lossy coding may have changed this decision."
# What the command that converts a phone's file writes into the WAV, so that converting hides nothing.
LOSSY_COMMENT = "decoded-from-lossy-audio"


class Coding(NamedTuple):
    name: str = "unknown"
    kbps: float = 0  # a channel


class LossySamples(np.ndarray[Any, np.dtype[np.float32]]):
    """An ordinary array whose coding survives slicing and arithmetic. numpy.asarray() drops it."""

    coding = Coding()

    def __array_finalize__(self, source: Any, /) -> None:
        self.coding = getattr(source, "coding", Coding())

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False, /) -> Any:
        return array[()] if return_scalar else marked(array, self.coding)  # a sum is a plain number


def marked(samples: Samples, coding: Coding) -> LossySamples:
    lossy = samples.view(LossySamples)
    lossy.coding = coding
    return lossy


def admit(samples: Samples, method: str | None) -> Samples:
    """Drops the mark where the coding is harmless to this method. cut_take() refuses what keeps it."""
    if isinstance(samples, LossySamples):
        lowest_kbps = HARMLESS_FROM_KBPS.get(method or "", {}).get(samples.coding.name)
        if lowest_kbps and samples.coding.kbps >= lowest_kbps:
            return np.asarray(samples)
    return samples
