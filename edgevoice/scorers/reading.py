"""The `reading` method: a model of the vowel, and a linear estimate of its ratings from each sentence."""

import math

import numpy as np

from edgevoice.arrays import AnyArray, Float64
from edgevoice.errors import ModelError
from edgevoice.model_data import ModelData
from edgevoice.scorers import Ratings, Score
from edgevoice.scorers.measures import HIGHEST_RATING, MeasuresScorer, rating_scales
from edgevoice.speech.encoder import WEIGHT_COUNT, Encoder
from edgevoice.speech.inputs import POOLED_COUNT, STATISTIC_COUNT, VERSION, SentenceInputs, describe

FEATURE_SETTINGS = {"kind": "sentence", "version": VERSION}
INPUT_COUNT, RATING_COUNT = POOLED_COUNT + STATISTIC_COUNT, len(Ratings._fields)
STAGE = "reading"


class SpeechWeights:
    """A rating is the sentences' mean linear estimate, plus a share of the vowel's."""

    def __init__(self, data: ModelData) -> None:
        try:
            speech = data.settings["speech"]
            features, rated = (
                speech["features"],
                [name in speech["rating_errors"] for name in Ratings._fields],
            )
        except (KeyError, TypeError):
            raise ModelError("The model's settings for speech are missing or malformed.") from None
        if features != FEATURE_SETTINGS:
            raise ModelError(
                f"The model's speech inputs are not this edgevoice's, which are version {VERSION}."
            )
        if not rated[0] or not (scale := rating_scales(data).get("severity")):
            raise ModelError("A model of speech must rate severity, and this one does not.")
        self.centres = data.array("speech_centres", INPUT_COUNT).astype(np.float64)
        self.weights = data.array("speech_weights", INPUT_COUNT, RATING_COUNT).astype(np.float64)
        self.bias, self.vowel_shares = (
            data.array(name, RATING_COUNT).astype(np.float64)
            for name in ("speech_bias", "speech_vowel_shares")
        )
        self._rated, self.scale = rated, scale

    def rate(self, descriptions: AnyArray) -> Float64:
        """[..., rating]: the share of the ratings that each sentence gives."""
        ratings: Float64 = (descriptions - self.centres) @ self.weights + self.bias
        return ratings

    def blend(self, of_speech: Float64, of_vowel: Ratings | None) -> Score:
        """The score is on the vowel's scale, so that one severity is one decision whatever it rests on."""
        totals = of_speech + self.vowel_shares * [rating or 0.0 for rating in of_vowel or Ratings()]
        ratings = (
            own if rated else None
            for own, rated in zip(totals.clip(0, HIGHEST_RATING).tolist(), self._rated, strict=True)
        )
        # The scale ends at the lowest severity that a vowel can get. Clearer voices stay in order under it.
        under_scale = math.sqrt(max(self.scale.floor - totals[0], 0)) / self.scale.root_per_unit
        return Score(self.scale.value(totals[0]) - under_scale, STAGE, Ratings(*ratings))


class ReadingScorer(MeasuresScorer):
    """A vowel alone it scores as the `measures` method does."""

    def __init__(self, data: ModelData) -> None:
        super().__init__(data)
        self.speech = SpeechWeights(data)
        self.encoder_weights = data.array("encoder", WEIGHT_COUNT)
        self._encoder = Encoder(self.encoder_weights)

    def rate_sentence(self, inputs: SentenceInputs) -> Float64:
        return self.speech.rate(describe(self._encoder, inputs))
