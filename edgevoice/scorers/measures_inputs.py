"""The inputs of the `measures` method, by version. All lie under 4 kHz, and ignore level and polarity.

A version never changes once a model has been stored with it.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from edgevoice.arrays import Float32, Floats
from edgevoice.core import noise
from edgevoice.core.pitch import band_harmonicity, ratio_db
from edgevoice.errors import AudioError
from edgevoice.measures.modulation import doubling
from edgevoice.measures.voice import FRAME_S, RATE_HZ, follow_voice, match_steadied, smoothed
from edgevoice.take import Take
from edgevoice.take.contour import quantile

SHORTEST_S = 0.1

_LARGEST_STEP_SEMITONES = 1.0  # so that one octave jump does not outweigh the rest
_SMALLEST_MEAN_STEP_SEMITONES = 0.005


class Trait(NamedTuple):
    """Something about a voice that one or more inputs tell. A reader is shown the first of them."""

    names: tuple[str, ...]
    label: str
    unit: str
    meaning: str
    shown: Callable[[float], float] = float


class Inputs(NamedTuple):
    version: int
    traits: tuple[Trait, ...]
    compute: Callable[[Take], list[float]]

    @property
    def names(self) -> list[str]:
        return [name for trait in self.traits for name in trait.names]

    def settings(self) -> dict[str, Any]:
        """What a model stores to say which inputs it wants."""
        return {"kind": "measures", "version": self.version, "names": self.names}

    def of(self, take: Take) -> Float32:
        """One value for each name. They are all NaN if a sample is not finite."""
        if take.duration_s < SHORTEST_S:
            raise AudioError(f"Too few samples: this method needs at least {SHORTEST_S} s.")
        take = take.centred()
        samples = take.at(RATE_HZ)
        with np.errstate(invalid="ignore", over="ignore"):
            if not math.isfinite(samples @ samples):
                return np.full(len(self.names), np.nan, np.float32)
        return np.array(self.compute(take), np.float32)


def _pitch_steps_semitones(periods: Float32) -> Float32:
    steps: Float32 = np.minimum(12 * np.abs(np.diff(np.log2(periods))), _LARGEST_STEP_SEMITONES)
    return steps


# ---- Version 2 ----

_ONSET_S = 0.4  # the time in which a frame's weight falls to 1/e. Hoarseness shows most as a voice sets in.
_DRIFT_FRAMES = 51  # passes what moves under about 2 Hz, and so no vibrato
_SMALLEST_DRIFT_SEMITONES = 0.004
_LEAST_LOW_BAND_DB = 18.0  # bounds the allowance: more noise than this is the voice's own
_PITCH_RANGE_HZ = 80, 350
_DOUBLING_RAMP = 0.04, 0.14  # from subharmonics 17 dB down to 11 dB down
_BRIEFLY_DOUBLED_SHARE = 0.25  # clear voices too may creak for so long


def _overall_and_onset(contours: Floats, hop_s: float = FRAME_S) -> list[float]:
    """For each row its mean, then its mean with the first frames weighted most."""
    weights = np.exp(np.arange(contours.shape[-1]) * (-hop_s / _ONSET_S))
    means: list[float] = (
        np.column_stack([contours.mean(axis=-1), contours @ weights / weights.sum()]).ravel().tolist()
    )
    return means


def _version_2(take: Take) -> list[float]:
    correlations, periods = match_steadied(take)
    # Softer at both ends than ratio_db(): pure noise, and the cleanest voices, differ only by the recording.
    correlations = np.maximum(correlations, 0)
    bands_db = 10 * np.log10((correlations + 0.1) / (1.001 - correlations))
    gne = noise.gne(take.at(RATE_HZ), bands=noise.NARROW)[0]
    steps = _pitch_steps_semitones(periods) + _SMALLEST_MEAN_STEP_SEMITONES
    drift = np.abs(np.diff(smoothed(take.once(follow_voice).melody_semitones, _DRIFT_FRAMES))).mean()
    strongly_doubled = np.interp(take.once(doubling), _DOUBLING_RAMP, (0, 1))
    lowest_hz, highest_hz = _PITCH_RANGE_HZ
    return [
        *_overall_and_onset((bands_db[1::2] + bands_db[2::2]) / 2),
        *_overall_and_onset(-np.log(1.02 - gne), noise.NARROW.frame_samples / RATE_HZ),
        *map(math.log, _overall_and_onset(steps)),
        math.log(drift + _SMALLEST_DRIFT_SEMITONES),
        *_overall_and_onset(np.maximum(bands_db[0], _LEAST_LOW_BAND_DB)),
        math.log2(min(max(RATE_HZ / quantile(periods, 0.2), lowest_hz), highest_hz)),
        max(strongly_doubled.mean() - _BRIEFLY_DOUBLED_SHARE, 0),
    ]


VERSION_2 = Inputs(
    2,
    (
        Trait(
            ("formant_harmonicity", "formant_harmonicity_at_onset"),
            "Harmonicity, 0.5 to 1.5 kHz",
            "dB",
            "How cleanly the voice repeats where /a/ is loudest. Roughness and breath lower it.",
        ),
        Trait(
            (
                "middle_harmonicity",
                "middle_harmonicity_at_onset",
                "high_harmonicity",
                "high_harmonicity_at_onset",
            ),
            "Harmonicity above 1.5 kHz",
            "dB",
            "How far the upper harmonics rise over breath noise. Incomplete closure lowers it.",
        ),
        Trait(
            ("closure", "closure_at_onset"),
            "Closure (GNE under 4 kHz)",
            "",
            "How much of the sound comes from the folds closing, and not from turbulent air.",
            lambda value: 1.02 - math.exp(-value),
        ),
        Trait(
            ("pitch_unsteadiness", "pitch_unsteadiness_at_onset"),
            "Pitch unsteadiness",
            "semitones per 10 ms",
            "How much the pitch jumps from moment to moment, apart from vibrato and tremor.",
            math.exp,
        ),
        Trait(
            ("pitch_drift",),
            "Pitch drift",
            "semitones a second",
            "How much the pitch slides while the vowel is held.",
            lambda value: (math.exp(value) - _SMALLEST_DRIFT_SEMITONES) / FRAME_S,
        ),
        Trait(
            ("low_harmonicity", "low_harmonicity_at_onset", "pitch_height"),
            "Allowance for the recording and the pitch (harmonicity, 0.1 to 0.5 kHz)",
            "dB",
            "Noise this low is mostly the room's, and low voices read noisier. Both excuse a little noise.",
        ),
        Trait(
            ("period_doubling",),
            "Strong period doubling",
            "%",
            "For how much more than a quarter of the time strong and weak cycles alternate. It sounds rough.",
            lambda value: 100 * value,
        ),
    ),
    _version_2,
)


# ---- Version 1, for the models that were stored with it ----

_LOW_HZ, _FORMANTS_HZ, _HIGH_HZ = (100, 500), (500, 1500), (2000, 3600)
_BEST_SHARE = 0.9
# The room is measured in only 60 ms, so it is neither taken off in full nor allowed to explain everything.
_ROOM_TRUST, _LEAST_OWN_SHARE = 0.7, 0.3


def _version_1(take: Take) -> list[float]:
    pitch = take.pitch(RATE_HZ)
    correlations = band_harmonicity(take.at(RATE_HZ), pitch, (_LOW_HZ, _FORMANTS_HZ, _HIGH_HZ))
    if take.room:
        for row, band_hz in (1, _FORMANTS_HZ), (2, _HIGH_HZ):
            correlations[row] = _without_room(correlations[row], take.room.noise_share(*band_hz))
    low_db, formants_db, high_db = ratio_db(correlations)
    unsteadiness = math.log(
        _pitch_steps_semitones(pitch.period_samples).mean() + _SMALLEST_MEAN_STEP_SEMITONES
    )
    return [formants_db.mean(), quantile(high_db, _BEST_SHARE), unsteadiness, quantile(low_db, _BEST_SHARE)]


def _without_room(correlations: Float32, noise_share: float) -> Float32:
    """Noise that makes up a share of the power lowers a correlation by that share."""
    restored = correlations / np.float32(1 - _ROOM_TRUST * min(noise_share, 0.9))
    limited: Float32 = np.minimum(restored, 1 - _LEAST_OWN_SHARE * (1 - correlations))
    return limited


VERSION_1 = Inputs(
    1,
    (
        VERSION_2.traits[0]._replace(names=("formant_harmonicity",)),
        Trait(
            ("best_high_harmonicity",),
            "Best harmonicity, 2 to 3.6 kHz",
            "dB",
            "How far harmonics rise over breath noise at the voice's best. Incomplete closure lowers it.",
        ),
        Trait(
            ("pitch_unsteadiness",),
            "Pitch unsteadiness",
            "semitones per 10 ms",
            "How much the pitch moves from moment to moment.",
            math.exp,
        ),
        Trait(
            ("best_low_harmonicity",),
            "Allowance for the recording (best harmonicity, 0.1 to 0.5 kHz)",
            "dB",
            "Noise this low is mostly the room's, so a low value excuses some noise in the other bands.",
        ),
    ),
    _version_1,
)
VERSIONS = VERSION_1, VERSION_2
