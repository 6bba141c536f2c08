"""One trainer for each method."""

from collections.abc import Callable, Sequence
from dataclasses import field
from importlib import import_module
from typing import Any, Protocol, TypeVar

import numpy as np

from edgevoice.arrays import Contours, Float64, Samples
from edgevoice.errors import CorpusError
from edgevoice.model_data import ModelData
from edgevoice.take import Take
from edgevoice_export.corpus import Example
from edgevoice_export.corpus.splits import CLASS_NAMES, speaker_folds
from edgevoice_export.progress import progress

Features = TypeVar("Features")
Value = TypeVar("Value")

TRAINERS = {
    "measures": ("measures", "MeasuresTrainer"),
    "gmm-hos": ("gmm_hos", "GmmHosTrainer"),
    "hmm-discrete": ("hmm", "DiscreteHmmTrainer"),
    "hmm-continuous": ("hmm", "ContinuousHmmTrainer"),
}
DEFAULT_METHOD = "measures"
INNER_FOLDS = 5
MIN_FRAMES_PER_CLUSTER = 4


class Trainer(Protocol[Features]):
    """A frozen dataclass with a `seed`. Its option() fields become the flags of `train` and `evaluate`."""

    @property
    def min_rate_hz(self) -> int: ...

    def extract(self, recording: Samples, take: Take) -> Features:
        """All that fit() and scores() need of one recording. It runs once, whatever the number of folds."""

    def fit(self, examples: Sequence[Example[Features]]) -> ModelData:
        """Every choice, thresholds included, comes from these examples alone."""

    def scores(self, data: ModelData, features: Sequence[Features]) -> Float64:
        """What the device's scorer gives each recording."""


def option(default: Value, help_text: str, **argparse_settings: Any) -> Value:
    return field(default=default, metadata={"help": help_text, **argparse_settings})


def trainer_class(method: str) -> Any:
    module_name, class_name = TRAINERS[method]
    return getattr(import_module(f"edgevoice_export.methods.{module_name}.trainer"), class_name)


def out_of_fold_scores(
    examples: Sequence[Example[Features]],
    fit_and_score: Callable[[list[Example[Features]], list[Features]], Float64],
    seed: int,
) -> Float64:
    """Each example's score from a model that was fitted without its speaker."""
    scores = np.empty(len(examples))
    folds = speaker_folds([example.entry for example in examples], INNER_FOLDS, seed)
    for train, test in progress(folds, "Training", len(folds)):
        scores[test] = fit_and_score([examples[i] for i in train], [examples[i].features for i in test])
    return scores


def by_class(examples: Sequence[Example[Contours]], cluster_count: int) -> list[list[Contours]]:
    """The normal takes, then the pathological ones. Each class must have frames enough for its clusters."""
    classes = [[take for entry, take in examples if entry.pathological == label] for label in (False, True)]
    for name, takes in zip(CLASS_NAMES, classes, strict=True):
        found, needed = sum(take.shape[1] for take in takes), MIN_FRAMES_PER_CLUSTER * cluster_count
        if found < needed:
            raise CorpusError(
                f"Too little data: a fold has {found} frames of {name} voice, "
                f"and a model of this size needs {needed}."
            )
    return classes
