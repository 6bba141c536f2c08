"""The default method: a linear score over measures of the voice, and the ratings that follow from it."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from edgevoice.arrays import Float32, Float64
from edgevoice.errors import ModelError
from edgevoice.measures.voice import RATE_HZ
from edgevoice.model_data import ModelData
from edgevoice.scorers import Ratings, Score
from edgevoice.scorers.measures_inputs import VERSIONS
from edgevoice.take import Take

EVERYONE = "all"
HIGHEST_RATING = 100.0


class RatingScale(NamedTuple):
    """Turns a linear value into a CAPE-V rating. Ratings crowd near zero, so their root is linear."""

    floor: float
    root_at_zero: float
    root_per_unit: float

    def rating(self, value: float) -> float:
        root = max(self.root_at_zero + self.root_per_unit * value, 0.0)
        return min(max(self.floor + root * root, 0.0), HIGHEST_RATING)

    def value(self, rating: float) -> float:
        """The inverse of rating()."""
        return (math.sqrt(max(rating - self.floor, 0)) - self.root_at_zero) / self.root_per_unit


def rating_scales(data: ModelData) -> dict[str, RatingScale]:
    """Those that a model has. Severity's takes the score itself."""
    try:
        scales = {
            name: RatingScale(*map(float, own))
            for name, own in data.settings.get("rating_scales", {}).items()
        }
        if scales.keys() <= {*Ratings._fields} and all(own.root_per_unit > 0 for own in scales.values()):
            return scales
    except (AttributeError, TypeError, ValueError, OverflowError):
        pass
    raise ModelError("The model's rating scales are malformed.")


def severity_threshold(data: ModelData) -> float | None:
    """The severity from which a model refers, if it rates severity."""
    scale = rating_scales(data).get("severity")
    return scale.rating(data.threshold) if scale else None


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
        known = [own for own in VERSIONS if own.settings() == data.settings.get("features")]
        if not known:
            raise ModelError(
                f"The model's inputs are none of the {len(VERSIONS)} versions that this edgevoice has."
            )
        self.inputs = known[0]

        def vector(name: str) -> Float64:
            return data.array(name, len(self.inputs.names)).astype(np.float64)

        self.centres, self.scales, self.weights = map(vector, ("centres", "scales", "weights"))
        self.typical_score = float(data.array("bias", 1)[0])  # the centres are those of normal voices
        self.rating_scales = rating_scales(data)
        self.rating_weights = {
            name: vector(f"{name}_weights") for name in self.rating_scales if name != "severity"
        }
        self._ranges = _read_ranges(data.settings.get("normal_ranges", {}))

    def features(self, take: Take) -> Float32:
        return take.once(self.inputs.of)

    def score(self, features: Float32) -> Score:
        standard = (features - self.centres) * self.scales
        score = self.typical_score + sum((standard * self.weights).tolist())
        if not self.rating_scales:
            return Score(score, "measures")
        values = {"severity": score} | {
            name: float(standard @ own) for name, own in self.rating_weights.items()
        }
        ratings = {name: scale.rating(values[name]) for name, scale in self.rating_scales.items()}
        return Score(score, "measures", Ratings(**ratings))

    def contributions(self, features: Float32) -> list[Contribution]:
        """One for each trait of the voice. Their points, added to `typical_score`, make the score."""
        points, found, first = (features - self.centres) * self.scales * self.weights, [], 0
        for names, label, unit, meaning, shown in self.inputs.traits:
            total = float(points[first : first + len(names)].sum())
            found.append(
                Contribution(label, unit, shown(features[first]), shown(self.centres[first]), total, meaning)
            )
            first += len(names)
        return found

    def normal_ranges(self, sex: str | None = None) -> NormalRanges | None:
        """Those of that sex if the training corpus had enough of them, or else of all its normal voices."""
        return self._ranges.get(sex or EVERYONE) or self._ranges.get(EVERYONE)
