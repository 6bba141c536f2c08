"""The four inputs of the `measures` method. All lie under 4 kHz, and none depends on level or polarity."""

import math
from typing import NamedTuple

import numpy as np

from edgevoice.arrays import Float32
from edgevoice.core.pitch import band_harmonicity, ratio_db
from edgevoice.errors import AudioError
from edgevoice.take import Take
from edgevoice.take.contour import quantile

VERSION = 1
RATE_HZ = 8000
SHORTEST_S = 0.1

_LOW_HZ, _FORMANTS_HZ, _HIGH_HZ = (100, 500), (500, 1500), (2000, 3600)  # resamplers roll off above 3.6 kHz
_BEST_SHARE = 0.9
_LARGEST_STEP_SEMITONES = 1.0  # so that one octave jump does not outweigh the rest
_SMALLEST_MEAN_STEP_SEMITONES = 0.005
# The room is measured in only 60 ms, so it is neither taken off in full nor allowed to explain everything.
_ROOM_TRUST, _LEAST_OWN_SHARE = 0.7, 0.3


class Input(NamedTuple):
    name: str
    label: str
    unit: str
    meaning: str
    is_logarithm: bool = False  # the model sees the natural logarithm of what a reader is shown


INPUTS = (
    Input(
        "formant_harmonicity",
        "Harmonicity, 0.5 to 1.5 kHz",
        "dB",
        "How cleanly the voice repeats where /a/ is loudest. Roughness and breath lower it.",
    ),
    Input(
        "best_high_harmonicity",
        "Best harmonicity, 2 to 3.6 kHz",
        "dB",
        "How far harmonics rise over breath noise at the voice's best. Incomplete closure lowers it.",
    ),
    Input(
        "pitch_unsteadiness",
        "Pitch unsteadiness",
        "semitones per 10 ms",
        "How much the pitch moves from moment to moment.",
        is_logarithm=True,
    ),
    Input(
        "best_low_harmonicity",
        "Allowance for the recording (best harmonicity, 0.1 to 0.5 kHz)",
        "dB",
        "Noise this low is mostly the room's, so a low value excuses some of the noise in the other bands.",
    ),
)


def model_inputs(take: Take) -> Float32:
    """One value for each of INPUTS. They are all NaN if a sample is not finite."""
    if len(take.samples) < SHORTEST_S * take.rate:
        raise AudioError(f"Too few samples: this method needs at least {SHORTEST_S} s.")
    take = take.centred()
    samples = take.at(RATE_HZ)
    with np.errstate(invalid="ignore", over="ignore"):
        if not math.isfinite(samples @ samples):
            return np.full(len(INPUTS), np.nan, np.float32)
    pitch = take.pitch(RATE_HZ)
    correlations = band_harmonicity(samples, pitch, (_LOW_HZ, _FORMANTS_HZ, _HIGH_HZ))
    if take.room:
        for row, band_hz in (1, _FORMANTS_HZ), (2, _HIGH_HZ):
            correlations[row] = _without_room(correlations[row], take.room.noise_share(*band_hz))
    low_db, formants_db, high_db = ratio_db(correlations)
    steps = np.minimum(12 * np.abs(np.diff(np.log2(pitch.period_samples))), _LARGEST_STEP_SEMITONES)
    unsteadiness = math.log(steps.mean() + _SMALLEST_MEAN_STEP_SEMITONES)
    return np.array(
        [formants_db.mean(), quantile(high_db, _BEST_SHARE), unsteadiness, quantile(low_db, _BEST_SHARE)],
        np.float32,
    )


def _without_room(correlations: Float32, noise_share: float) -> Float32:
    """Noise that makes up a share of the power lowers a correlation by that share."""
    restored = correlations / np.float32(1 - _ROOM_TRUST * min(noise_share, 0.9))
    limited: Float32 = np.minimum(restored, 1 - _LEAST_OWN_SHARE * (1 - correlations))
    return limited
