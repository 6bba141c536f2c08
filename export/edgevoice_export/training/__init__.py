"""What a trainer is, and the estimation algorithms that the methods share."""

from collections.abc import Sequence
from dataclasses import field
from typing import Any, Protocol, TypeVar, runtime_checkable

from edgevoice.arrays import Contours, Float64, Samples
from edgevoice.errors import CorpusError
from edgevoice.model_data import ModelData
from edgevoice.take import Take
from edgevoice_export.corpus import Example
from edgevoice_export.corpus.splits import CLASS_NAMES

Features = TypeVar("Features")
Value = TypeVar("Value")

MIN_FRAMES_PER_CLUSTER = 4


class Trainer(Protocol[Features]):
    """A frozen dataclass with a `seed`. Its option() fields become the flags of `train` and `evaluate`.

    One that sets `uses_speech = True` gets a third argument in extract(), as load_recordings() describes.
    """

    @property
    def min_rate_hz(self) -> int: ...

    def extract(self, recording: Samples, take: Take) -> Features:
        """All that fit() and scores() need of one recording. It runs once, whatever the number of folds."""

    def fit(self, examples: Sequence[Example[Features]]) -> ModelData:
        """Every choice, thresholds included, comes from these examples alone."""

    def scores(self, data: ModelData, features: Sequence[Features]) -> Float64:
        """What the device's scorer gives each recording."""


@runtime_checkable
class RatingTrainer(Protocol):
    """A trainer whose models may also estimate clinicians' ratings."""

    def ratings(self, data: ModelData, features: Sequence[Any]) -> Float64 | None:
        """[recording, rating] in the order of corpus.RATINGS, with NaN for one that the model lacks."""


def option(
    default: Value, help_text: str, *, within: Sequence[float] = (), choices: Sequence[str] = ()
) -> Value:
    """A trainer's setting: a number `within` two limits, one of `choices`, a folder, or else a switch."""
    return field(default=default, metadata={"help": help_text, "within": within, "choices": choices})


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
