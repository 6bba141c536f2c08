"""One trainer for each method."""

from collections.abc import Sequence
from dataclasses import field
from importlib import import_module
from typing import Any, Protocol, TypeVar

from edgevoice.arrays import Float64, Samples
from edgevoice.model_data import ModelData
from edgevoice.take import Take
from edgevoice_export.corpus import Example

Features = TypeVar("Features")
Value = TypeVar("Value")

TRAINERS = {
    "measures": ("measures", "MeasuresTrainer"),
    "gmm-hos": ("gmm_hos", "GmmHosTrainer"),
    "hmm-discrete": ("hmm", "DiscreteHmmTrainer"),
    "hmm-continuous": ("hmm", "ContinuousHmmTrainer"),
}
DEFAULT_METHOD = "gmm-hos"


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
    return getattr(import_module(f"edgevoice_export.methods.{module_name}"), class_name)
