"""The second paper's 48 features: cepstra, three noise measures and energy, with deltas and double deltas."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from edgevoice.arrays import Contours
from edgevoice.errors import ModelError
from edgevoice.features.mfcc import MfccSettings, append_deltas, mfcc_and_moments
from edgevoice.measures.noise import NAMES as NOISE_NAMES
from edgevoice.measures.noise import contours_of_take
from edgevoice.take import Take

CEPSTRA = MfccSettings(
    16000, 640, 320, mel_filters=26, coefficients=12, delta_orders=0, mean_subtraction=False
)
STATIC_NAMES = (*(f"mfcc{n + 1}" for n in range(CEPSTRA.coefficients)), *NOISE_NAMES, "energy")
FEATURE_NAMES = tuple(prefix + name for prefix in ("", "d_", "dd_") for name in STATIC_NAMES)
VARIANCE_FLOOR = 1e-14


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
            frame_s, hop_s = CEPSTRA.frame_samples / CEPSTRA.rate_hz, CEPSTRA.hop_samples / CEPSTRA.rate_hz
            contours[noise_rows] = contours_of_take(take, frame_s, hop_s, cepstra.shape[1], noise_names)
        append_deltas(contours, static_count)
        return contours[rows]
