"""Trains the second paper's HMMs on the features that PCA ranks highest."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import groupby, product
from typing import Any, ClassVar, NamedTuple

import numpy as np

from edgevoice.arrays import AnyArray, Contours, Float64, Indices, Samples
from edgevoice.core.codebook import nearest_codewords
from edgevoice.core.markov import Chain
from edgevoice.features.dynamic import FEATURE_NAMES, DynamicSettings
from edgevoice.model_data import ModelData
from edgevoice.scorers import make_scorer
from edgevoice.scorers.hmm import MAX_STATES
from edgevoice.take import Take
from edgevoice_export.corpus import Example
from edgevoice_export.corpus.splits import Split, labels_of, speaker_folds
from edgevoice_export.methods.hmm.relevance import VARIANCE_SHARE, feature_relevance
from edgevoice_export.statistics.metrics import auc, uncertain_band
from edgevoice_export.training import by_class, option
from edgevoice_export.training.codebook import standardiser, train_codebook
from edgevoice_export.training.folds import INNER_FOLDS, in_parallel, out_of_fold_scores
from edgevoice_export.training.markov import Takes, train_continuous, train_discrete
from edgevoice_export.training.mixtures import variance_floors

Examples = Sequence[Example[Contours]]

STATE_COUNTS = (3, 5, 10)
FLOOR_SHARES = (0.01, 0.1, 1.0)  # a high floor stops a state from learning one speaker
MAP_THRESHOLD = 0.0  # equal priors


class Shape(NamedTuple):
    """One point of a sweep."""

    features: int
    size: int  # symbols in the codebook, or Gaussians in a state
    states: int


def _feature_option(default: int) -> int:
    return option(default, "how many of the best-ranked features to keep", within=(1, len(FEATURE_NAMES)))


def _stacked(chains: Sequence[Chain], emitters: Sequence[dict[str, Any]]) -> dict[str, AnyArray]:
    classes = [
        {"start": chain.start, "transitions": chain.transitions, **own}
        for chain, own in zip(chains, emitters, strict=True)
    ]
    return {name: np.stack([own[name] for own in classes]) for name in classes[0]}


@dataclass(frozen=True)
class HmmTrainer(ABC):
    features: int = 0  # each kind has its own default
    states: int = option(3, "hidden states", within=(1, MAX_STATES))
    variance_share: float = option(
        VARIANCE_SHARE, "variance covered by the ranking's directions", within=(0.01, 1.0)
    )
    tune: bool = option(False, "choose the other options by a sweep inside the training data")
    seed: int = 0

    min_rate_hz = DynamicSettings().rate_hz
    method: ClassVar[str]
    size_unit: ClassVar[str]
    sizes: ClassVar[tuple[int, ...]]  # the paper's
    feature_counts: ClassVar[tuple[int, ...]]  # those that a brief sweep tries, up to the paper's most

    @property
    @abstractmethod
    def shape(self) -> Shape: ...

    @abstractmethod
    def _train(self, classes: list[Takes], shapes: Iterable[Shape]) -> Iterator[dict[str, AnyArray]]:
        """The arrays for each of several shapes, which all use every row of the contours."""

    @abstractmethod
    def _variants(self, shape: Shape) -> list["HmmTrainer"]:
        """Trainers of this shape, one for each value of whatever else is worth tuning."""

    def extract(self, recording: Samples, take: Take) -> Contours:
        return DynamicSettings().contours(take)

    def ranking(self, examples: Examples) -> Indices:
        return feature_relevance([contours for _, contours in examples], self.variance_share).ranking

    def sweep_shapes(self, feature_counts: Iterable[int]) -> list[Shape]:
        return [Shape(*point) for point in product(feature_counts, self.sizes, STATE_COUNTS)]

    def fit_shapes(self, examples: Examples, order: Indices, shapes: Sequence[Shape]) -> Iterator[ModelData]:
        """A model for each shape, on the first features of `order`."""
        classes = [Takes.join(takes) for takes in by_class(examples, max(shape.size for shape in shapes))]
        for count, group in groupby(shapes, lambda shape: shape.features):
            rows = order[:count]
            settings = {"features": DynamicSettings(tuple(FEATURE_NAMES[row] for row in rows)).to_json()}
            for arrays in self._train(
                [Takes(contours[rows], lengths) for contours, lengths in classes], group
            ):
                yield ModelData(
                    self.method, settings, arrays, MAP_THRESHOLD, (MAP_THRESHOLD, MAP_THRESHOLD), {}
                )

    def _scores(self, data: ModelData, takes: Takes) -> Float64:
        scorer: Any = make_scorer(data)
        rows = [FEATURE_NAMES.index(name) for name in scorer.feature_settings.names]
        scores: Float64 = scorer.scores(takes.contours[rows], takes.lengths)
        return scores

    def scores(self, data: ModelData, features: Sequence[Contours]) -> Float64:
        return self._scores(data, Takes.join(features)) if features else np.empty(0)

    def sweep_scores(
        self, train: Examples, test: Sequence[Contours], shapes: Sequence[Shape], order: Indices | None = None
    ) -> Float64:
        """[shape, test take]. Without an order, the features are ranked on `train`."""
        if not test:
            return np.empty((len(shapes), 0))
        takes = Takes.join(test)
        models = self.fit_shapes(train, self.ranking(train) if order is None else order, shapes)
        return np.array([self._scores(data, takes) for data in models])

    def _sweep_fold(self, examples: Examples, shapes: Sequence[Shape], fold: Split) -> Float64:
        return self.sweep_scores(
            [examples[i] for i in fold.train], [examples[i].features for i in fold.test], shapes
        )

    def _swept_aucs(self, examples: Examples, shapes: Sequence[Shape]) -> list[float]:
        entries = [entry for entry, _ in examples]
        folds = speaker_folds(entries, INNER_FOLDS, self.seed)
        scores = in_parallel(partial(self._sweep_fold, examples, shapes), folds, "folds")
        labels = labels_of(entries)[np.concatenate([fold.test for fold in folds])]
        return [auc(own, labels) for own in np.concatenate(scores, axis=1)]

    def _tuned(self, examples: Examples) -> "HmmTrainer":
        shapes = self.sweep_shapes(self.feature_counts)
        best = shapes[int(np.argmax(self._swept_aucs(examples, shapes)))]
        return max(self._variants(best), key=lambda variant: variant._swept_aucs(examples, [best]))

    def fit(self, examples: Examples) -> ModelData:
        if self.tune:
            chosen = replace(self._tuned(examples), tune=False)
            return chosen.fit(examples)._replace(provenance={"options": {**asdict(chosen), "tune": True}})
        shape = self.shape
        scores = out_of_fold_scores(
            examples, lambda train, test: self.sweep_scores(train, test, [shape])[0], self.seed
        )
        low, high = uncertain_band(scores, labels_of([entry for entry, _ in examples]))
        data = next(self.fit_shapes(examples, self.ranking(examples), [shape]))
        band = min(low, MAP_THRESHOLD), max(high, MAP_THRESHOLD)
        return data._replace(uncertain_band=band)


@dataclass(frozen=True)
class DiscreteHmmTrainer(HmmTrainer):
    """The defaults are the paper's most accurate discrete model."""

    features: int = _feature_option(25)
    codebook: int = option(64, "symbols in the codebook", within=(2, 4096))

    method, size_unit, sizes = "hmm-discrete", "symbols", (64, 128)
    feature_counts = (1, 3, 5, 9, 13, 18, 25, 32, 48)

    @property
    def shape(self) -> Shape:
        return Shape(self.features, self.codebook, self.states)

    def _variants(self, shape: Shape) -> list[HmmTrainer]:
        return [replace(self, features=shape.features, codebook=shape.size, states=shape.states)]

    def _train(self, classes: list[Takes], shapes: Iterable[Shape]) -> Iterator[dict[str, AnyArray]]:
        centres, scales = standardiser(np.concatenate([contours for contours, _ in classes], axis=1))
        standard = [(contours - centres[:, None]) * scales[:, None] for contours, _ in classes]
        for size, group in groupby(shapes, lambda shape: shape.size):
            codebook = train_codebook(
                np.concatenate(standard, axis=1), size, np.random.default_rng(self.seed)
            )
            symbols = [nearest_codewords(codebook, contours)[0] for contours in standard]
            for shape in group:
                rng = np.random.default_rng(self.seed)
                pair = [
                    train_discrete(*own, shape.states, size, rng)
                    for own in zip(classes, symbols, strict=True)
                ]
                arrays = _stacked([hmm.chain for hmm in pair], [{"emissions": hmm.emissions} for hmm in pair])
                yield {**arrays, "feature_centres": centres, "feature_scales": scales, "codebook": codebook}


@dataclass(frozen=True)
class ContinuousHmmTrainer(HmmTrainer):
    """The defaults are the paper's most accurate continuous model."""

    features: int = _feature_option(21)
    mixtures: int = option(2, "Gaussians in each state", within=(1, 256))
    variance_floor: float = option(
        FLOOR_SHARES[0], "least variance, as a share of the feature's", within=(1e-6, 10.0)
    )

    method, size_unit, sizes = "hmm-continuous", "Gaussians", (2, 3, 4)
    feature_counts = (1, 3, 5, 9, 13, 18, 25, 32)

    @property
    def shape(self) -> Shape:
        return Shape(self.features, self.mixtures, self.states)

    def _variants(self, shape: Shape) -> list[HmmTrainer]:
        shaped = replace(self, features=shape.features, mixtures=shape.size, states=shape.states)
        return [replace(shaped, variance_floor=share) for share in FLOOR_SHARES]

    def _train(self, classes: list[Takes], shapes: Iterable[Shape]) -> Iterator[dict[str, AnyArray]]:
        floors = variance_floors(
            np.concatenate([contours for contours, _ in classes], axis=1), self.variance_floor
        )
        for shape in shapes:
            rng = np.random.default_rng(self.seed)
            pair = [train_continuous(takes, shape.states, shape.size, floors, rng) for takes in classes]
            yield _stacked([hmm.chain for hmm in pair], [hmm.mixtures.arrays() for hmm in pair])
