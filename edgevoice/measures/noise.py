"""Noise measures frame by frame, as features for a model."""

from collections.abc import Sequence

import numpy as np

from edgevoice.arrays import Contours, Samples
from edgevoice.core import noise
from edgevoice.core.grid import Grid
from edgevoice.core.pitch import track_pitch
from edgevoice.take import Take

NAMES = ("hnr", "gne", "nne")
_FROM_PERIODS = {"hnr": noise.cepstral_hnr_db, "nne": noise.nne_db}


def noise_contours(
    samples: Samples, rate: int, frame_samples: int, hop_samples: int, names: Sequence[str]
) -> Contours:
    """[name, frame] for any of de Krom's "hnr" (dB), "gne" (0 to 1) and "nne" (dB). Every value is finite."""
    if unknown := set(names).difference(NAMES):
        raise ValueError(f"There is no noise measure named {min(unknown)!r}.")
    frame_count = max(0, (len(samples) - frame_samples) // hop_samples + 1)
    if not (frame_count and names):
        return np.empty((len(names), frame_count), np.float32)
    take = Take(np.ascontiguousarray(samples, np.float32), rate)
    return contours_of_take(take, frame_samples / rate, hop_samples / rate, frame_count, names)


def contours_of_take(
    take: Take, frame_s: float, hop_s: float, frame_count: int, names: Sequence[str]
) -> Contours:
    """The frames set only where each measure's own window is centred. At the ends it slides inwards."""
    samples = take.centred().at(noise.RATE)
    grid = Grid(frame_s / 2 * noise.RATE, hop_s * noise.RATE, frame_count)
    centres = grid.centres()
    if not _FROM_PERIODS.keys().isdisjoint(names):
        periods = track_pitch(samples, noise.RATE, grid).period_samples
    return np.array(
        [
            noise.gne(samples, centres)[0]
            if name == "gne"
            else _FROM_PERIODS[name](samples, centres, periods)
            for name in names
        ]
    )
