"""Noise measures frame by frame, as features for a model."""

from collections.abc import Sequence

import numpy as np

from edgevoice.arrays import Contours, Samples
from edgevoice.audio.resample import resample
from edgevoice.core import noise
from edgevoice.core.grid import Grid
from edgevoice.core.pitch import track_pitch

NAMES = ("hnr", "gne", "nne")
_FROM_PERIODS = {"hnr": noise.cepstral_hnr_db, "nne": noise.nne_db}


def noise_contours(
    samples: Samples, rate: int, frame_samples: int, hop_samples: int, names: Sequence[str]
) -> Contours:
    """[name, frame] for any of de Krom's "hnr" (dB), "gne" (0 to 1) and "nne" (dB). Every value is finite.

    The frames set only where each measure's own window is centred. At the ends a window slides inwards.
    """
    if unknown := set(names).difference(NAMES):
        raise ValueError(f"There is no noise measure named {min(unknown)!r}.")
    frame_count = max(0, (len(samples) - frame_samples) // hop_samples + 1)
    contours = np.empty((len(names), frame_count), np.float32)
    if not contours.size:
        return contours
    scale = noise.RATE / rate
    with np.errstate(invalid="ignore", over="ignore"):
        narrow = resample(samples - samples.mean(), rate, noise.RATE)
    grid = Grid(frame_samples / 2 * scale, hop_samples * scale, frame_count)
    centres = grid.centres()
    if not _FROM_PERIODS.keys().isdisjoint(names):
        periods = track_pitch(narrow, noise.RATE, grid).period_samples
    for row, name in zip(contours, names, strict=True):
        row[:] = (
            noise.gne(narrow, centres)[0] if name == "gne" else _FROM_PERIODS[name](narrow, centres, periods)
        )
    return contours
