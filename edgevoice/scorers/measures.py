"""The default method: a logistic regression over a few measures of the voice."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from edgevoice.arrays import Float32
from edgevoice.errors import ModelError
from edgevoice.model_data import ModelData
from edgevoice.scorers import Score
from edgevoice.scorers.measures_inputs import INPUTS, RATE_HZ, VERSION, model_inputs
from edgevoice.take import Take

FEATURE_SETTINGS = {"kind": "measures", "version": VERSION, "names": [own.name for own in INPUTS]}
EVERYONE = "all"


class Contribution(NamedTuple):
    label: str
    unit: str
    value: float
    typical: float  # of the training corpus's normal voices
    points: float  # what it adds to the score of a typical normal voice
    meaning: str


class NormalRanges(NamedTuple):
    group: str  # "F", "M" or "all"
    recordings: int
    ranges: Mapping[str, tuple[float, float, float]]  # the 5th, 50th and 95th percentile of each measure


def _read_ranges(stored: Any) -> dict[str, NormalRanges]:
    try:
        return {
            group: NormalRanges(
                group,
                int(own["recordings"]),
                {
                    key: (float(low), float(mid), float(high))
                    for key, (low, mid, high) in own["ranges"].items()
                },
            )
            for group, own in stored.items()
        }
    except (AttributeError, KeyError, TypeError, ValueError, OverflowError):
        raise ModelError("The model's ranges of normal voices are malformed.") from None


class MeasuresScorer:
    """score = ((inputs - centres) * scales) @ weights + bias: the log-odds of a disorder, at equal priors."""

    min_rate_hz = RATE_HZ

    def __init__(self, data: ModelData) -> None:
        if data.settings.get("features") != FEATURE_SETTINGS:
            raise ModelError(
                f"The model's inputs are not those of version {VERSION}, which this edgevoice computes."
            )
        self.centres, self.scales, self.weights = (
            data.array(name, len(INPUTS)).astype(np.float64) for name in ("centres", "scales", "weights")
        )
        self.typical_score = float(data.array("bias", 1)[0])  # the centres are those of normal voices
        self._ranges = _read_ranges(data.settings.get("normal_ranges", {}))

    def features(self, take: Take) -> Float32:
        return model_inputs(take)

    def _points(self, features: Float32) -> list[float]:
        points: list[float] = ((features - self.centres) * self.scales * self.weights).tolist()
        return points

    def score(self, features: Float32) -> Score:
        return Score(self.typical_score + sum(self._points(features)), "measures")

    def contributions(self, features: Float32) -> list[Contribution]:
        """Their points, added to `typical_score`, make the score."""
        found = []
        for own, value, centre, points in zip(
            INPUTS, features, self.centres, self._points(features), strict=True
        ):
            shown = math.exp if own.is_logarithm else float
            found.append(Contribution(own.label, own.unit, shown(value), shown(centre), points, own.meaning))
        return found

    def normal_ranges(self, sex: str | None = None) -> NormalRanges | None:
        """Those of that sex if the training corpus had enough of them, or else of all its normal voices."""
        return self._ranges.get(sex or EVERYONE) or self._ranges.get(EVERYONE)
