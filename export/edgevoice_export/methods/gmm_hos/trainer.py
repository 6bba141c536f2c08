"""Trains the first paper's two-stage classifier."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from edgevoice.arrays import Contours, Flags, Float64, Samples
from edgevoice.core.mixtures import Mixtures
from edgevoice.features.mfcc import MfccSettings, mfcc_and_moments
from edgevoice.model_data import ModelData
from edgevoice.scorers.gmm_hos import STATISTICS, GmmHosFeatures, GmmHosScorer, SecondStage, gmm_score
from edgevoice.take import Take
from edgevoice_export.corpus import Example
from edgevoice_export.corpus.splits import labels_of
from edgevoice_export.statistics.metrics import (
    BAND_ERROR_RATE,
    equal_error_point,
    most_accurate_threshold,
    uncertain_band,
)
from edgevoice_export.training import by_class, option
from edgevoice_export.training.folds import out_of_fold_scores
from edgevoice_export.training.mixtures import train_gmm, variance_floors

FEATURES = MfccSettings()
MIXTURE_COUNTS = (8, 16, 32)
VARIANCE_FLOOR_SHARE = 0.01


class Analysis(NamedTuple):
    contours: Contours
    statistics: Mapping[str, float]  # every variant's, so that one pass serves the whole protocol


class FirstStage(NamedTuple):
    mixtures: Mixtures  # normal, then pathological
    out_of_fold_scores: Float64


def statistic_threshold(name: str, examples: Sequence[Example[Analysis]]) -> float:
    """The best threshold for this statistic alone."""
    direction = STATISTICS[name].direction
    values = np.array([direction * analysis.statistics[name] for _, analysis in examples])
    return direction * most_accurate_threshold(values, _labels(examples))


def _labels(examples: Sequence[Example[Analysis]]) -> Flags:
    return labels_of([entry for entry, _ in examples])


@dataclass(frozen=True)
class GmmHosTrainer:
    mixtures: int = option(16, "Gaussians in each class's mixture", within=(1, 256))
    second_stage: str = option("kurtosis", "what decides inside the band", choices=[*STATISTICS, "none"])
    band_percent: float = option(100 * BAND_ERROR_RATE, "error rate at the band's ends", within=(0.0, 100.0))
    seed: int = 0

    min_rate_hz = FEATURES.rate_hz

    def extract(self, recording: Samples, take: Take) -> Analysis:
        moments = {}
        for lpc_order in {statistic.lpc_order for statistic in STATISTICS.values()}:
            contours, moments[lpc_order] = mfcc_and_moments(FEATURES, take, lpc_order)
        return Analysis(contours, {name: own.of(moments[own.lpc_order]) for name, own in STATISTICS.items()})

    def _train_mixtures(self, examples: Sequence[Example[Analysis]]) -> Mixtures:
        takes = by_class([Example(entry, analysis.contours) for entry, analysis in examples], self.mixtures)
        classes = [np.concatenate(own, axis=1) for own in takes]
        floors = variance_floors(np.concatenate(classes, axis=1), VARIANCE_FLOOR_SHARE)
        rng = np.random.default_rng(self.seed)
        pair = [train_gmm(contours, self.mixtures, floors, rng).arrays() for contours in classes]
        return Mixtures(**{name: np.concatenate([own[name] for own in pair]) for name in pair[0]})

    def fit_first_stage(self, examples: Sequence[Example[Analysis]]) -> FirstStage:
        def fit_and_score(train: list[Example[Analysis]], test: list[Analysis]) -> Float64:
            mixtures = self._train_mixtures(train)
            return np.array([gmm_score(mixtures, analysis.contours) for analysis in test])

        scores = out_of_fold_scores(examples, fit_and_score, self.seed)
        return FirstStage(self._train_mixtures(examples), scores)

    def add_second_stage(self, first: FirstStage, examples: Sequence[Example[Analysis]]) -> ModelData:
        labels = _labels(examples)
        band = uncertain_band(first.out_of_fold_scores, labels, self.band_percent / 100)
        if self.second_stage == "none":
            stage, (threshold, _) = None, equal_error_point(first.out_of_fold_scores, labels)
        else:
            spread = (
                float(np.std([analysis.statistics[self.second_stage] for _, analysis in examples])) or 1.0
            )
            cut = statistic_threshold(self.second_stage, examples)
            stage, threshold = SecondStage(self.second_stage, cut, spread, *band)._asdict(), sum(band) / 2
        settings = {"features": FEATURES.to_json(), "second_stage": stage}
        return ModelData("gmm-hos", settings, first.mixtures.arrays(), threshold, band, {})

    def fit(self, examples: Sequence[Example[Analysis]]) -> ModelData:
        return self.add_second_stage(self.fit_first_stage(examples), examples)

    def scores(self, data: ModelData, features: Sequence[Analysis]) -> Float64:
        scorer = GmmHosScorer(data)
        inputs = (
            GmmHosFeatures(contours, statistics.get(self.second_stage, 0.0))
            for contours, statistics in features
        )
        return np.array([scorer.score(own).value for own in inputs])
