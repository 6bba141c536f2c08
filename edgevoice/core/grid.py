"""Where frames lie, for the kernels whose windows differ in length but share their centres."""

from typing import NamedTuple

import numpy as np

from edgevoice.arrays import Float32, Int32, Samples
from edgevoice.core.library import Plan, call, pointer


class Grid(NamedTuple):
    first_centre: float  # in samples
    hop_samples: float
    frame_count: int

    @classmethod
    def centred(cls, sample_count: int, frame_samples: int, hop_samples: int) -> "Grid":
        """As many whole frames as fit, and at least one, with the spare samples shared by both ends."""
        frame_count = max(1, (sample_count - frame_samples) // hop_samples + 1)
        return cls((sample_count - (frame_count - 1) * hop_samples) // 2, hop_samples, frame_count)

    def centres(self) -> Int32:
        return (np.arange(self.frame_count) * self.hop_samples + (self.first_centre + 0.5)).astype(np.int32)


def run_on_frames(
    kernel_name: str, plan: Plan, samples: Samples, centres: Int32, frame_samples: int, *arrays: Float32
) -> None:
    """Calls a kernel that takes an ev_grid. Samples shorter than one frame get silence after them."""
    if any(array.shape[-1] < len(centres) for array in arrays):
        raise ValueError("An array is too short for the frames.")
    if len(samples) < frame_samples:
        samples = np.pad(samples, (0, frame_samples - len(samples)))
    grid = Plan(
        "ev_grid", samples=samples, sample_count=len(samples), centres=centres, frame_count=len(centres)
    )
    call(kernel_name, plan.struct, grid.struct, *map(pointer, arrays))
