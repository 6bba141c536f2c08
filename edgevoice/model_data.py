"""A model as plain data, which is all that training makes and a blob stores."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from edgevoice.arrays import AnyArray
from edgevoice.errors import ModelError
from edgevoice.limits import Limits, method_limits

SUM_TOLERANCE = 1e-4
READING = "reading"  # the method that also takes speech, and its built-in model


class ModelData(NamedTuple):
    method: str  # a key of edgevoice.scorers.SCORERS
    settings: Mapping[str, Any]  # JSON values; the scorer's feature settings are under "features"
    arrays: Mapping[str, AnyArray]
    threshold: float  # a score at or above this is pathological
    uncertain_band: tuple[float, float]  # the listener asks for another take between these scores
    provenance: Mapping[str, Any]  # counts, a corpus hash and credit; never paths or names

    def description(self) -> dict[str, Any]:
        """All but the arrays, as JSON values."""
        return {name: value for name, value in self._asdict().items() if name != "arrays"}

    @classmethod
    def from_description(cls, description: Any, arrays: Mapping[str, AnyArray]) -> "ModelData":
        """Checks what every method needs. The scorer checks the rest."""
        try:
            low, high = map(float, description["uncertain_band"])
            settings, provenance = {**description["settings"]}, {**description["provenance"]}
            data = cls(
                str(description["method"]),
                settings,
                arrays,
                float(description["threshold"]),
                (low, high),
                provenance,
            )
        except (ValueError, TypeError, KeyError, OverflowError):
            raise ModelError(
                "The model is malformed: its method, settings or thresholds are missing."
            ) from None
        try:
            json.dumps(data.description(), allow_nan=False)
        except (ValueError, RecursionError):
            raise ModelError("The model has a non-finite threshold or setting.") from None
        for name, array in arrays.items():
            if array.dtype.kind not in "fi" or not np.isfinite(array).all():
                raise ModelError(f"The model has non-finite values in {name!r}.")
        return data

    def limits(self, min_rate_hz: int) -> Limits:
        """Those under "limits" in the settings. A model that states none has its method's."""
        if (stored := self.settings.get("limits")) is None:
            return method_limits(self.method, min_rate_hz)
        try:
            kbps = {str(name): float(lowest) for name, lowest in stored["lossy_from_kbps"].items()}
        except (AttributeError, KeyError, TypeError, ValueError, OverflowError):
            raise ModelError(
                "The model's limits must give 'lossy_from_kbps', a number for each coding."
            ) from None
        return Limits(min_rate_hz, kbps)

    def borderline_band(self) -> tuple[float, float] | None:
        """The scores just under the threshold, if the settings name them."""
        if (stored := self.settings.get("borderline_band")) is None:
            return None
        try:
            low, high = map(float, stored)
        except (TypeError, ValueError, OverflowError):
            raise ModelError("The model's 'borderline_band' must be two numbers.") from None
        return low, high

    def languages(self) -> tuple[str, ...]:
        """Those in which speech may move its verdict. A model of the vowel alone has none."""
        if self.method != READING:
            return ()
        speech = self.settings.get("speech")
        codes = speech.get("languages") if isinstance(speech, Mapping) else None
        if not codes or not isinstance(codes, list) or not all(isinstance(code, str) for code in codes):
            raise ModelError("The model does not name the languages that it was checked on.")
        return tuple(codes)

    def array(self, name: str, *shape: int | None) -> AnyArray:
        """The named array, which must have this shape. None stands for any length above zero."""
        if name not in self.arrays:
            raise ModelError(f"The model has no array {name!r}.")
        found = self.arrays[name].shape
        if len(found) != len(shape) or any(
            not length or wanted not in (None, length) for wanted, length in zip(shape, found, strict=True)
        ):
            wanted_text = " x ".join(str(length or "n") for length in shape)
            raise ModelError(f"The array {name!r} has shape {found}, but it must be {wanted_text}.")
        return self.arrays[name]

    def probabilities(self, name: str, *shape: int | None) -> AnyArray:
        """The named array, each of whose rows must be a probability distribution."""
        array = self.array(name, *shape)
        if array.min() < 0 or np.abs(array.sum(axis=-1, dtype=np.float64) - 1).max() > SUM_TOLERANCE:
            raise ModelError(f"Each row of {name!r} must be probabilities that sum to one.")
        return array
