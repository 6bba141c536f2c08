"""What screening one person gives."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

Decision = Literal["normal", "pathological", "unusable"]


class Result(NamedTuple):
    decision: Decision
    score: float | None  # higher is more pathological; None when unusable
    reason: str | None  # a stable code, when unusable
    message: str | None  # what to do about it
    stage: str | None  # the part of the model that decided
    uncertain: bool  # another take would help
    span_s: tuple[float, float] | None  # the stretch analysed; of several takes, the middle one by score
    measures: Mapping[str, float | None]  # the vowel's if asked for, and the speech's if there is any
    model: str
    # The mean CAPE-V ratings that a panel of clinicians would give, 0 to 100. None if the model has none.
    severity: float | None = None
    roughness: float | None = None
    breathiness: float | None = None
    borderline: bool = False  # a severity just under the threshold
    takes: int = 0  # how many vowels it rests on
    takes_disagree: bool = False  # alone, they would get different decisions
    tasks: str = "vowel"  # or "vowel+speech"
    language: str | None = None  # of the speech
