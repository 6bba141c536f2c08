"""One scorer for each method. A scorer turns a take into features, and features into a score."""

from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeVar

from edgevoice.errors import ModelError
from edgevoice.model_data import ModelData

if TYPE_CHECKING:
    from edgevoice.take import Take

Features = TypeVar("Features")

SCORERS = {
    "measures": ("measures", "MeasuresScorer"),
    "reading": ("reading", "ReadingScorer"),
    "gmm-hos": ("gmm_hos", "GmmHosScorer"),
    "hmm-discrete": ("hmm", "DiscreteHmmScorer"),
    "hmm-continuous": ("hmm", "ContinuousHmmScorer"),
}


class Ratings(NamedTuple):
    """Estimates of a panel's mean CAPE-V ratings, 0 to 100."""

    severity: float | None = None
    roughness: float | None = None
    breathiness: float | None = None


class Score(NamedTuple):
    value: float  # higher is more pathological
    stage: str  # the part of the model that gave it
    ratings: Ratings | None = None


class Scorer(Protocol[Features]):
    """Built from a ModelData, which it checks. It holds no state, so threads may share it."""

    @property
    def min_rate_hz(self) -> int:
        """The lowest sample rate that carries the band it needs."""

    def features(self, take: "Take") -> Features: ...

    def score(self, features: Features) -> Score: ...


def make_scorer(data: ModelData) -> Scorer[Any]:
    if data.method not in SCORERS:
        raise ModelError(f"The model's method {data.method!r} is unknown to this version of edgevoice.")
    module_name, class_name = SCORERS[data.method]
    scorer: Scorer[Any] = getattr(import_module(f"edgevoice.scorers.{module_name}"), class_name)(data)
    return scorer
