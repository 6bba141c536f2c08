"""The rules of a visit. It does no input or output, and its only clock is what it is fed."""

from dataclasses import dataclass, field

from edgevoice.arrays import Samples
from edgevoice.listen.ear import Ear, Heard
from edgevoice.listen.events import Block, Event, TakeJudged, View, VisitEnded, VisitStarted
from edgevoice.listen.settings import VisitSettings
from edgevoice.model import Model
from edgevoice.result import Result
from edgevoice.take.reasons import refuse

# These refusals mean that somebody held a vowel. Any other may be talk or a noise in the room.
SPOILED_VOWEL = {"too_noisy", "clipping", "dropout", "narrow_band"}
# Held for long enough during a visit, these are somebody's best try.
FAILED_VOWEL, FAILED_VOWEL_S = {"noise", "hum", "unsteady"}, 1.0
SHORTEST_STRAY_S = 0.1


@dataclass
class _Visit:
    model: Model  # scores of two models have no median
    by_touch: bool
    deadline_s: float
    takes: list[tuple[Result, Samples]] = field(default_factory=list)
    rate: int = 0
    failures: int = 0
    strays: int = 0
    reason: str | None = None  # of the latest refusal

    @property
    def score(self) -> float | None:
        return _median([result.score for result, _ in self.takes])


class Listener:
    """Each call returns what happened, in order. A new `model` serves from the next visit."""

    def __init__(self, model: Model, settings: VisitSettings, *, starts_by_voice: bool) -> None:
        self.model, self.starts_by_voice = model, starts_by_voice
        self.now_s = 0.0
        self._settings = settings
        self._ear: Ear | None = None
        self._visit: _Visit | None = None

    def feed(self, block: Block) -> list[Event]:
        if self._ear is None:
            self._ear = Ear(block.rate, self.now_s)
        events = [event for heard in self._ear.feed(block) for event in self._hear(heard, block.rate)]
        self.now_s = self._ear.now_s
        return events + self._expire(self._ear.settled_s)

    def skip(self, seconds: float) -> None:
        """Lets time pass unheard, as while a tone plays."""
        self.now_s += seconds
        if self._ear:
            self._ear.skip(seconds)

    def start_visit(self) -> list[Event]:
        """A touch may be the next person's, so it never continues a visit that has had a take."""
        is_begun = self._visit and (self._visit.takes or self._visit.failures)
        events = self.end_visit() if is_begun else []
        self.skip(0)
        self._visit = _Visit(self.model, True, self.now_s + self._settings.silence_s)
        return [*events, VisitStarted("touch")]

    def end_visit(self) -> list[Event]:
        visit, self._visit = self._visit, None
        if visit is None:
            return []
        score, model = visit.score, visit.model
        names = visit.takes[0][0].measures if visit.takes else ()
        ended = VisitEnded(
            "unusable" if score is None else model.decide(score),
            score,
            score is not None and model.is_uncertain(score),
            (visit.reason or "silence") if score is None else None,
            visit.failures,
            {name: _median([result.measures[name] for result, _ in visit.takes]) for name in names},
            model.name,
            tuple(samples for _, samples in visit.takes),
            visit.rate,
        )
        return [ended]

    def end_input(self) -> list[Event]:
        """The recording is over, and a sound that reaches its end is whole."""
        ear, self._ear = self._ear, None
        events = [event for heard in ear.finish() for event in self._hear(heard, ear.rate)] if ear else []
        return events + self.end_visit()

    def lose_input(self) -> list[Event]:
        """The microphone went away, and a sound in progress is void. The next block starts a new stream."""
        self._ear = None
        if self._visit:
            self._visit.reason = "dropout"
        return self.end_visit()

    def view(self) -> View:
        visit, ear = self._visit, self._ear
        meters = (ear.sounding_s, ear.level) if ear and (visit or self.starts_by_voice) else (0.0, 0.0)
        if visit is None:
            return View("idle", 0, None, *meters)
        return View("listening", len(visit.takes), visit.reason, *meters)

    def _expire(self, now_s: float) -> list[Event]:
        visit = self._visit
        if visit is None or now_s < visit.deadline_s:
            return []
        if not (visit.by_touch or visit.takes):  # nobody tried again, so it may have been loud talk
            self._visit = None
        return self.end_visit()

    def _hear(self, heard: Heard, rate: int) -> list[Event]:
        events = self._expire(heard.start_s)
        visit, duration_s = self._visit, heard.end_s - heard.start_s
        if duration_s < SHORTEST_STRAY_S or not (visit or self.starts_by_voice):
            return events
        result = self._judge(heard, rate)
        is_vowel = result.reason is None or result.reason in SPOILED_VOWEL
        if visit is None:
            if not is_vowel:
                return events
            visit = self._visit = _Visit(self.model, False, 0)
            events.append(VisitStarted("voice"))
        if is_vowel or (result.reason in FAILED_VOWEL and duration_s >= FAILED_VOWEL_S):
            return events + self._take(visit, heard, result, rate)
        return events + self._stray(visit, heard, result)

    def _judge(self, heard: Heard, rate: int) -> Result:
        model = self._visit.model if self._visit else self.model
        if heard.is_syllable:
            return Result.unusable(*refuse("speech"), model.name)
        result = model.screen(heard.samples, rate, measures=True)
        # Between visits, talk with a gap in it is still only talk.
        if heard.is_broken and (self._visit or result.reason is None):
            return Result.unusable(*refuse("dropout"), model.name)
        if result.span_s:
            start_s, end_s = (round(heard.samples_start_s + at_s, 3) for at_s in result.span_s)
            return result._replace(span_s=(start_s, end_s))
        return result

    def _take(self, visit: _Visit, heard: Heard, result: Result, rate: int) -> list[Event]:
        visit.deadline_s, visit.reason, visit.rate = (
            heard.end_s + self._settings.silence_s,
            result.reason,
            rate,
        )
        if result.reason is None:
            visit.takes.append((result, heard.samples))
        else:
            visit.failures += 1
        score = visit.score
        if (
            (score is None or visit.model.is_uncertain(score))
            and len(visit.takes) < self._settings.max_takes
            and visit.failures < self._settings.max_failures
        ):
            return [TakeJudged(result, True)]
        return [TakeJudged(result, False), *self.end_visit()]

    def _stray(self, visit: _Visit, heard: Heard, result: Result) -> list[Event]:
        """It may be a bystander's, so it gets advice, but cannot use up a visit or keep a take waiting."""
        if not visit.by_touch:
            return []
        visit.reason = result.reason
        visit.strays += 1
        if not visit.takes and visit.strays <= self._settings.max_failures:
            visit.deadline_s = heard.end_s + self._settings.silence_s
        return [TakeJudged(result, False)]


def _median(values: list[float | None]) -> float | None:
    known = sorted(value for value in values if value is not None)
    return (known[len(known) // 2] + known[(len(known) - 1) // 2]) / 2 if known else None
