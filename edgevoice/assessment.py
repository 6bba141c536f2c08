"""What a model makes of one person's takes. It keeps them, so that nothing downstream analyses again."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

from edgevoice.measures.table import MEASURES
from edgevoice.result import Result
from edgevoice.scorers import Ratings, Score
from edgevoice.speech.reading import Reading, ScoredSpeech, language_code
from edgevoice.take import Refusal, Take
from edgevoice.take.reasons import ADVICE

if TYPE_CHECKING:
    from edgevoice.model import Model

LONGEST_BREAK_S = 1.0
LOSSY_CAVEAT = "The recording's lossy coding may have changed this decision."
DISAGREEMENT = "The vowels disagree: one alone would pass, and another would be referred."


class ScoredTake(NamedTuple):
    take: Take
    inputs: Any  # what the model's scorer made of the take
    score: Score


class Assessment(NamedTuple):
    """Of a file, a take or a whole visit. It has vowels, or else a refusal, and perhaps speech."""

    model: "Model"
    takes: tuple[ScoredTake, ...]
    refusal: Refusal | None = None
    reading: Reading | None = None

    def with_speech(
        self, recordings: Iterable[ScoredSpeech | Refusal], language: str | None = None
    ) -> "Assessment":
        """Adds what `Model.score_speech` made of each recording of the same person's speech."""
        reading = Reading(tuple(recordings), language_code(language), self.model.languages)
        return self._replace(reading=reading if reading.recordings else None)

    @property
    def counted(self) -> tuple[ScoredTake, ...]:
        """A scrap counts only if there is no whole vowel, and a vowel that breaks off counts once."""
        if len(self.takes) < 2:
            return self.takes
        whole = [each for each in self.takes if "too_short" not in each.take.doubts] or self.takes
        return tuple(
            each for each in whole if not any(_is_piece_of(each.take, other.take) for other in whole)
        )

    @property
    def score(self) -> float | None:
        return self._overall().value if self.takes else None

    def _overall(self) -> Score:
        """The median over the vowels, blended with the speech if that counts."""
        values, _, ratings = zip(*(each.score for each in self.counted), strict=True)
        of_vowel = Ratings(*map(median, zip(*(each or Ratings() for each in ratings), strict=True)))
        if self.reading and (of_speech := self.reading.ratings) is not None:
            scorer: Any = self.model.scorer
            blended: Score = scorer.speech.blend(of_speech, of_vowel)
            return blended
        return Score(median(values) or 0.0, self.typical.score.stage, of_vowel)

    @property
    def typical(self) -> ScoredTake:
        """The take that stands for them all: the middle one by score, or the worse of the middle two."""
        by_score = sorted(self.counted, key=lambda each: each.score.value)
        return by_score[len(by_score) // 2]

    @property
    def doubts(self) -> tuple[str, ...]:
        """The judge's reasons not to be sure. One take that it does not doubt settles them."""
        return self.typical.take.doubts if all(each.take.doubts for each in self.counted) else ()

    def measures(self) -> dict[str, float | None]:
        """The median of each clinical measure. One that no take has is None."""
        if not self.takes:
            return dict.fromkeys(MEASURES)
        from edgevoice.measures.clinical import measure_take

        found = [each.take.once(measure_take) for each in self.counted]
        return {key: median(own[key] for own in found) for key in MEASURES}

    def speech_measures(self) -> dict[str, float | None]:
        """Empty if no speech was given."""
        return self.reading.measures(self.typical.take if self.takes else None) if self.reading else {}

    def result(self, *, measures: bool = False) -> Result:
        """`measures` adds the vowel's. Those of speech come whenever there is any."""
        model, reading = self.model, self.reading
        found = (self.measures() if measures else {}) | self.speech_measures()
        language = reading.language if reading else None
        if not self.takes:
            assert self.refusal
            reason, advice = self.refusal.reason, self.refusal.message
            return Result(
                "unusable", None, reason, advice, None, False, None, found, model.name, language=language
            )
        (score, stage, ratings), typical, doubts = self._overall(), self.typical, self.doubts
        disagree = len({model.decide(each.score.value) for each in self.counted}) > 1
        notes = [DISAGREEMENT] * disagree + [ADVICE[doubt] for doubt in doubts[:1]]
        notes += [LOSSY_CAVEAT] * (typical.take.coding is not None)
        notes += [reading.remark] if reading and reading.remark else []
        severity, roughness, breathiness = ratings or Ratings()
        return Result(
            decision=model.decide(score),
            score=score,
            reason=None,
            message=" ".join(notes) or None,
            stage=stage,
            uncertain=model.is_uncertain(score) or disagree or bool(doubts),
            span_s=typical.take.span_s,
            measures=found,
            model=model.name,
            severity=severity,
            roughness=roughness,
            breathiness=breathiness,
            borderline=model.is_borderline(score),
            takes=len(self.counted),
            takes_disagree=disagree,
            tasks="vowel+speech" if reading and reading.ratings is not None else "vowel",
            language=language,
        )


def _is_piece_of(piece: Take, vowel: Take) -> bool:
    gap_s = max(piece.start_s - vowel.span_s[1], vowel.start_s - piece.span_s[1])
    return 0 <= gap_s < LONGEST_BREAK_S and 2 * piece.duration_s < vowel.duration_s


def median(values: Iterable[float | None]) -> float | None:
    """Of those that are known."""
    known = sorted(value for value in values if value is not None)
    return (known[len(known) // 2] + known[(len(known) - 1) // 2]) / 2 if known else None
