"""The first paper: a GMM for each class, and skewness or kurtosis where their ratio is uncertain."""

from typing import Any, NamedTuple

import numpy as np

from edgevoice.arrays import Contours
from edgevoice.core.contours import contour_means
from edgevoice.core.mixtures import Mixtures
from edgevoice.errors import ModelError
from edgevoice.features import MfccSettings, settings_from_json
from edgevoice.features.mfcc import mfcc_and_moments
from edgevoice.model_data import ModelData
from edgevoice.scorers import Score
from edgevoice.take import Take

# Gaussians beyond these would overflow single precision.
SMALLEST_VARIANCE, LARGEST_PARAMETER = 1e-12, 1e9


class Statistic(NamedTuple):
    moment_row: int  # 1 for skewness, 2 for kurtosis
    lpc_order: int  # 0 for the frame itself
    direction: int  # 1 if high values are pathological, -1 if low ones are
    unsigned: bool = False  # skewness takes its sign from the microphone's polarity

    def of(self, moments: Contours) -> float:
        mean = contour_means(moments)[self.moment_row]
        return abs(mean) if self.unsigned else mean


STATISTICS = {
    "kurtosis": Statistic(2, 0, 1),
    "skewness": Statistic(1, 0, -1),
    "residual-kurtosis": Statistic(2, 24, -1),
    "residual-skewness": Statistic(1, 24, -1, unsigned=True),
}


class SecondStage(NamedTuple):
    statistic: str
    threshold: float  # of the statistic
    spread: float  # the statistic's standard deviation in training
    band_low: float  # of the GMM's score
    band_high: float

    @classmethod
    def from_json(cls, stored: Any) -> "SecondStage":
        try:
            stage = cls(str(stored["statistic"]), *(float(stored[name]) for name in cls._fields[1:]))
        except (TypeError, KeyError, ValueError, OverflowError):
            raise ModelError(f"The second stage must give its {', '.join(cls._fields)}.") from None
        if stage.statistic not in STATISTICS or not stage.spread > 0 or not stage.band_low <= stage.band_high:
            raise ModelError(
                f"The second stage needs a statistic ({', '.join(STATISTICS)}), "
                "a spread above 0 and an ordered band."
            )
        return stage

    def score(self, gmm_score: float, statistic: float) -> Score:
        """Inside the band, the statistic's margin is mapped into the band, with zero at its middle."""
        if not self.band_low < gmm_score < self.band_high:
            return Score(gmm_score, "gmm")
        margin = STATISTICS[self.statistic].direction * (statistic - self.threshold) / self.spread
        middle, half_width = (self.band_low + self.band_high) / 2, (self.band_high - self.band_low) / 2
        return Score(middle + half_width * margin / (1 + abs(margin)), self.statistic)


class GmmHosFeatures(NamedTuple):
    contours: Contours
    statistic: float


def checked_mixtures(data: ModelData, *shape: int | None) -> Mixtures:
    """The model's Gaussians as one list of mixtures. `shape` ends with the components and the features."""
    means = data.array("means", *shape)
    variances, weights = (
        data.array("variances", *means.shape),
        data.probabilities("weights", *means.shape[:-1]),
    )
    if variances.min() < SMALLEST_VARIANCE or max(variances.max(), np.abs(means).max()) > LARGEST_PARAMETER:
        raise ModelError(
            f"The 'variances' must lie from {SMALLEST_VARIANCE:g} to {LARGEST_PARAMETER:g}, "
            f"and the 'means' within {LARGEST_PARAMETER:g} of zero."
        )
    flat = (-1, *means.shape[-2:])
    return Mixtures(weights.reshape(flat[:2]), means.reshape(flat), variances.reshape(flat))


def gmm_score(mixtures: Mixtures, contours: Contours) -> float:
    """log p(X | pathological) - log p(X | normal), per frame."""
    normal, pathological = contour_means(mixtures.log_likelihoods(contours))
    return pathological - normal


class GmmHosScorer:
    def __init__(self, data: ModelData) -> None:
        self.feature_settings = settings_from_json(data.settings.get("features"))
        self.min_rate_hz = self.feature_settings.rate_hz
        self.mixtures = checked_mixtures(data, 2, None, self.feature_settings.feature_count)
        stored_stage = data.settings.get("second_stage")
        self.second_stage = None if stored_stage is None else SecondStage.from_json(stored_stage)
        if self.second_stage and not isinstance(self.feature_settings, MfccSettings):
            raise ModelError("A second stage needs features of the kind 'mfcc'.")

    def features(self, take: Take) -> GmmHosFeatures:
        if not isinstance(self.feature_settings, MfccSettings):
            return GmmHosFeatures(self.feature_settings.contours(take), 0.0)
        statistic = STATISTICS[self.second_stage.statistic if self.second_stage else "kurtosis"]
        contours, moments = mfcc_and_moments(self.feature_settings, take, statistic.lpc_order)
        return GmmHosFeatures(contours, statistic.of(moments))

    def score(self, features: GmmHosFeatures) -> Score:
        ratio = gmm_score(self.mixtures, features.contours)
        return (
            self.second_stage.score(ratio, features.statistic) if self.second_stage else Score(ratio, "gmm")
        )
