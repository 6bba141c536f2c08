"""The second paper's 48 features: cepstra, three noise measures and energy, with deltas and double deltas."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from edgevoice.arrays import Contours
from edgevoice.core import noise
from edgevoice.core.grid import Grid
from edgevoice.core.pitch import track_pitch
from edgevoice.errors import ModelError
from edgevoice.features.mfcc import MfccSettings, append_deltas, mfcc_and_moments
from edgevoice.take import Take

CEPSTRA = MfccSettings(
    16000, 640, 320, mel_filters=26, coefficients=12, delta_orders=0, mean_subtraction=False
)
NOISE_NAMES = ("hnr", "gne", "nne")
STATIC_NAMES = (*(f"mfcc{n + 1}" for n in range(CEPSTRA.coefficients)), *NOISE_NAMES, "energy")
FEATURE_NAMES = tuple(prefix + name for prefix in ("", "d_", "dd_") for name in STATIC_NAMES)
VARIANCE_FLOOR = 1e-14
_FROM_PERIODS = {"hnr": noise.cepstral_hnr_db, "nne": noise.nne_db}


class DynamicSettings(NamedTuple):
    names: tuple[str, ...] = FEATURE_NAMES

    @property
    def rate_hz(self) -> int:
        return CEPSTRA.rate_hz

    @property
    def feature_count(self) -> int:
        return len(self.names)

    def to_json(self) -> dict[str, Any]:
        return {"kind": "dynamic", "version": 1, "names": list(self.names)}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "DynamicSettings":
        names = stored.get("names")
        if not isinstance(names, list) or not 0 < len(names) <= len(FEATURE_NAMES):
            raise ModelError(f"The feature setting 'names' must list 1 to {len(FEATURE_NAMES)} features.")
        for name in names:
            if name not in FEATURE_NAMES:
                raise ModelError(f"There is no feature named {name!r}.")
        return cls(tuple(names))

    def contours(self, take: Take) -> Contours:
        rows = [FEATURE_NAMES.index(name) for name in self.names]
        cepstra, moments = mfcc_and_moments(CEPSTRA, take)
        static_count = len(STATIC_NAMES)
        contours = np.zeros(((max(rows) // static_count + 1) * static_count, cepstra.shape[1]), np.float32)
        contours[: len(cepstra)] = cepstra
        # Energy is relative to the take's mean, because the raw level gives away the recording's source.
        energy_db = 10 * np.log10(np.maximum(moments[0], VARIANCE_FLOOR))
        with np.errstate(invalid="ignore"):
            contours[STATIC_NAMES.index("energy")] = energy_db - energy_db.mean()
        # The noise measures are nearly all of the cost, so only those in use are computed.
        if noise_names := [
            name for name in NOISE_NAMES if any(wanted.endswith(name) for wanted in self.names)
        ]:
            noise_rows = [STATIC_NAMES.index(name) for name in noise_names]
            contours[noise_rows] = noise_contours(take, cepstra.shape[1], noise_names)
        append_deltas(contours, static_count)
        return contours[rows]


def noise_contours(take: Take, frame_count: int, names: Sequence[str]) -> Contours:
    """[name, frame] for any of de Krom's "hnr" (dB), "gne" (0 to 1) and "nne" (dB). Every value is finite.

    The frames of CEPSTRA set only where each measure's own window is centred. At the ends it slides inwards.
    """
    samples, scale = take.centred().at(noise.RATE), noise.RATE / CEPSTRA.rate_hz
    grid = Grid(CEPSTRA.frame_samples / 2 * scale, CEPSTRA.hop_samples * scale, frame_count)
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
