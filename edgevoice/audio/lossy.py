"""Samples that came through a lossy coder, such as MP3, AAC or Opus, or that were cut to 8 bits.

Such coders add and remove the very noise that screening measures, and so change decisions. The samples
carry the fact with them, so that every way from a file to a verdict meets the same refusal.
"""

from typing import Any

import numpy as np

# What the command that converts a phone's file writes into the WAV, so that converting hides nothing.
LOSSY_COMMENT = "decoded-from-lossy-audio"


class LossySamples(np.ndarray[Any, np.dtype[np.float32]]):
    """An ordinary array whose type survives slicing and arithmetic. numpy.asarray() drops it."""

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False, /) -> Any:
        return array[()] if return_scalar else array.view(LossySamples)  # a sum is a plain number
