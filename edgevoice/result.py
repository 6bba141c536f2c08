"""What screening one take gives."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

Decision = Literal["normal", "pathological", "unusable"]


class Result(NamedTuple):
    decision: Decision
    score: float | None  # higher is more pathological; None when unusable
    reason: str | None  # a stable code, when unusable
    message: str | None  # what to do about it
    stage: str | None  # the part of the model that decided
    uncertain: bool  # the score lies in the model's uncertain band
    span_s: tuple[float, float] | None  # the stretch analysed
    measures: Mapping[str, float | None]  # empty unless asked for
    model: str
