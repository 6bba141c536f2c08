"""What a model makes of one person's takes. It keeps them, so that nothing downstream analyses again."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

from edgevoice.measures.table import MEASURES
from edgevoice.result import Result
from edgevoice.scorers import Score
from edgevoice.take import Refusal, Take

if TYPE_CHECKING:
    from edgevoice.model import Model

LOSSY_CAVEAT = "The recording's lossy coding may have changed this decision."


class ScoredTake(NamedTuple):
    take: Take
    inputs: Any  # what the model's scorer made of the take
    score: Score


class Assessment(NamedTuple):
    """Of a file, a take or a whole visit. It has takes, or else a refusal."""

    model: "Model"
    takes: tuple[ScoredTake, ...]
    refusal: Refusal | None = None

    @property
    def score(self) -> float | None:
        return median(each.score.value for each in self.takes)

    @property
    def typical(self) -> ScoredTake:
        """The take that stands for them all: the middle one by score, or the worse of the middle two."""
        return sorted(self.takes, key=lambda each: each.score.value)[len(self.takes) // 2]

    def measures(self) -> dict[str, float | None]:
        """The median of each clinical measure. One that no take has is None."""
        if not self.takes:
            return dict.fromkeys(MEASURES)
        from edgevoice.measures.clinical import measure_take

        found = [each.take.once(measure_take) for each in self.takes]
        return {key: median(own[key] for own in found) for key in MEASURES}

    def result(self, *, measures: bool = False) -> Result:
        model, score, found = self.model, self.score, self.measures() if measures else {}
        if score is None:
            assert self.refusal
            return Result("unusable", None, *self.refusal, None, False, None, found, model.name)
        typical = self.typical
        return Result(
            decision=model.decide(score),
            score=score,
            reason=None,
            message=LOSSY_CAVEAT if typical.take.coding else None,
            stage=typical.score.stage,
            uncertain=model.is_uncertain(score),
            span_s=typical.take.span_s,
            measures=found,
            model=model.name,
        )


def median(values: Iterable[float | None]) -> float | None:
    """Of those that are known."""
    known = sorted(value for value in values if value is not None)
    return (known[len(known) // 2] + known[(len(known) - 1) // 2]) / 2 if known else None
