"""Where frames lie, for the kernels whose windows differ in length but share their centres."""

from typing import NamedTuple

import numpy as np

from edgevoice.arrays import Float32, Float64, Samples
from edgevoice.core.library import Plan, pointer


class Grid(NamedTuple):
    first_centre: int  # in samples
    hop_samples: int
    frame_count: int

    @classmethod
    def centred(cls, sample_count: int, frame_samples: int, hop_samples: int) -> "Grid":
        """As many whole frames as fit, and at least one, with the spare samples shared by both ends."""
        frame_count = max(1, (sample_count - frame_samples) // hop_samples + 1)
        return cls((sample_count - (frame_count - 1) * hop_samples) // 2, hop_samples, frame_count)

    def centres(self) -> Float64:
        return self.first_centre + self.hop_samples * np.arange(self.frame_count, dtype=np.float64)

    def over(self, samples: Samples, longest_frame: int) -> Plan:
        """An ev_grid. Samples shorter than the longest frame get silence after them."""
        if len(samples) < longest_frame:
            samples = np.pad(samples, (0, longest_frame - len(samples)))
        return Plan("ev_grid", samples=samples, sample_count=len(samples), **self._asdict())

    def contour(self, values: Float32) -> object:
        """A pointer to one value a frame."""
        if values.shape != (self.frame_count,):
            raise ValueError("The contour does not fit the grid.")
        return pointer(values)
