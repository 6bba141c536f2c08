"""The second paper: an HMM for each class, discrete or continuous, and a MAP decision."""

import math
from collections.abc import Callable

import numpy as np

from edgevoice.arrays import Contours, Float64, Int32
from edgevoice.core.codebook import nearest_codewords
from edgevoice.core.markov import Chain, Sequences
from edgevoice.errors import ModelError
from edgevoice.features import settings_from_json
from edgevoice.model_data import ModelData
from edgevoice.scorers import Score
from edgevoice.scorers.gmm_hos import LARGEST_PARAMETER, checked_mixtures
from edgevoice.take import Take

MAX_STATES = 64
# A symbol that a class never saw counts heavily against it, but does not make the score infinite.
EMISSION_FLOOR = 1e-300


class _HmmScorer:
    emissions: Callable[[Contours, Int32], list[Sequences]]  # for the normal class, then the pathological

    def __init__(self, data: ModelData) -> None:
        self.feature_settings = settings_from_json(data.settings.get("features"))
        self.min_rate_hz = self.feature_settings.rate_hz
        start = data.probabilities("start", 2, None)
        self.state_count = start.shape[1]
        if self.state_count > MAX_STATES:
            raise ModelError(f"The model has {self.state_count} states, and the limit is {MAX_STATES}.")
        transitions = data.probabilities("transitions", 2, self.state_count, self.state_count)
        self.chains = [Chain(*own) for own in zip(start, transitions, strict=True)]

    def features(self, take: Take) -> Contours:
        return self.feature_settings.contours(take)

    def scores(self, contours: Contours, lengths: Int32) -> Float64:
        """log p(X | pathological) - log p(X | normal) per frame, for each of some takes laid end to end."""
        normal, pathological = map(Chain.log_likelihoods, self.chains, self.emissions(contours, lengths))
        return (pathological - normal) / lengths

    def score(self, features: Contours) -> Score:
        if not np.isfinite(features).all():
            return Score(math.nan, "hmm")
        return Score(float(self.scores(features, np.array([features.shape[1]], np.int32))[0]), "hmm")


class DiscreteHmmScorer(_HmmScorer):
    def __init__(self, data: ModelData) -> None:
        super().__init__(data)
        feature_count = self.feature_settings.feature_count
        centres, scales = (
            data.array("feature_centres", feature_count),
            data.array("feature_scales", feature_count),
        )
        codebook = data.array("codebook", None, feature_count)
        if max(np.abs(part).max() for part in (centres, scales, codebook)) > LARGEST_PARAMETER:
            raise ModelError(f"The codebook holds values beyond {LARGEST_PARAMETER:g}.")
        self.centres, self.scales = centres.astype(np.float32)[:, None], scales.astype(np.float32)[:, None]
        self.codebook = codebook.astype(np.float32, order="C")
        emissions = data.probabilities("emissions", 2, self.state_count, len(codebook))
        self.log_emissions = np.log(np.maximum(emissions, EMISSION_FLOOR, dtype=np.float64)).astype(
            np.float32, order="C"
        )

    def emissions(self, contours: Contours, lengths: Int32) -> list[Sequences]:
        symbols, _ = nearest_codewords(self.codebook, (contours - self.centres) * self.scales)
        return [Sequences(lengths, table, symbols) for table in self.log_emissions]


class ContinuousHmmScorer(_HmmScorer):
    def __init__(self, data: ModelData) -> None:
        super().__init__(data)
        self.mixtures = checked_mixtures(data, 2, self.state_count, None, self.feature_settings.feature_count)

    def emissions(self, contours: Contours, lengths: Int32) -> list[Sequences]:
        tables = self.mixtures.log_likelihoods(contours).reshape(2, self.state_count, -1)
        return [Sequences(lengths, table) for table in tables]
