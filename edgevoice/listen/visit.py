"""The rules of a visit. It does no input or output, and its only clock is what it is fed."""

from dataclasses import dataclass, field

from edgevoice.arrays import Samples
from edgevoice.assessment import Assessment, ScoredTake
from edgevoice.errors import AudioError
from edgevoice.listen.events import Block, Event, TakeJudged, View, VisitEnded, VisitStarted
from edgevoice.listen.settings import VisitSettings
from edgevoice.model import Model
from edgevoice.result import Result
from edgevoice.take import Refusal
from edgevoice.take.judge import judge
from edgevoice.take.reasons import ADVICE, SPOILED_VOWEL, refuse
from edgevoice.take.segmenter import LIVE, Segment, Segmenter

# Held for long enough during a visit, these are somebody's best try.
FAILED_VOWEL, FAILED_VOWEL_S = {"noise", "hum", "unsteady"}, 1.0
SHORTEST_STRAY_S = 0.1
METER_FLOOR_DB, METER_TOP_DB = -70.0, -15.0


@dataclass
class _Visit:
    model: Model  # scores of two models have no median
    by_touch: bool
    deadline_s: float
    takes: list[ScoredTake] = field(default_factory=list)
    recordings: list[Samples] = field(default_factory=list)
    failures: int = 0
    strays: int = 0
    refusal: Refusal | None = None  # the latest

    @property
    def assessment(self) -> Assessment:
        return Assessment(self.model, tuple(self.takes), self.refusal or refuse("silence"))


class Listener:
    """Each call returns what happened, in order. A new `model` serves from the next visit."""

    def __init__(self, model: Model, settings: VisitSettings, *, starts_by_voice: bool) -> None:
        self.model, self.starts_by_voice = model, starts_by_voice
        self.now_s = 0.0
        self._settings = settings
        self._segmenter: Segmenter | None = None
        self._visit: _Visit | None = None

    def feed(self, block: Block) -> list[Event]:
        limits = self._model_in_use.limits
        if self._segmenter is None:
            if not limits.admits(block.audio.coding):
                raise AudioError(ADVICE["lossy_coding"])
            self._segmenter = Segmenter(block.audio.rate, LIVE)
            self._segmenter.skip(self.now_s)
        self._segmenter.room_after_s = limits.room_after_s
        events = self._hear_all(self._segmenter.feed(block.audio, follows_loss=block.follows_loss))
        self.now_s = self._segmenter.now_s
        return events + self._expire(self._segmenter.settled_s)

    def skip(self, seconds: float) -> None:
        """Lets time pass unheard, as while a tone plays."""
        self.now_s += seconds
        if self._segmenter:
            self._segmenter.skip(seconds)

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
        result = visit.assessment.result(measures=bool(visit.takes))
        rate = visit.takes[0].take.rate if visit.takes else 0
        return [VisitEnded(result, visit.failures, tuple(visit.recordings), rate)]

    def end_input(self) -> list[Event]:
        """The recording is over, and a sound that reaches its end is whole."""
        segmenter, self._segmenter = self._segmenter, None
        return self._hear_all(segmenter.finish() if segmenter else []) + self.end_visit()

    def lose_input(self) -> list[Event]:
        """The microphone went away, and a sound in progress is void. The next block starts a new stream."""
        self._segmenter = None
        if self._visit:
            self._visit.refusal = refuse("dropout")
        return self.end_visit()

    def view(self) -> View:
        visit, segmenter = self._visit, self._segmenter
        is_metered = segmenter and (visit or self.starts_by_voice)
        meters = (segmenter.sounding_s, _meter_level(segmenter)) if segmenter and is_metered else (0.0, 0.0)
        if visit is None:
            return View("idle", 0, None, *meters)
        return View("listening", len(visit.takes), visit.refusal.reason if visit.refusal else None, *meters)

    @property
    def _model_in_use(self) -> Model:
        return self._visit.model if self._visit else self.model

    def _expire(self, now_s: float) -> list[Event]:
        visit = self._visit
        if visit is None or now_s < visit.deadline_s:
            return []
        if not (visit.by_touch or visit.takes):  # nobody tried again, so it may have been loud talk
            self._visit = None
        return self.end_visit()

    def _hear_all(self, segments: list[Segment]) -> list[Event]:
        return [event for segment in segments for event in self._hear(segment)]

    def _hear(self, segment: Segment) -> list[Event]:
        events = self._expire(segment.start_s)
        visit, model = self._visit, self._model_in_use
        if segment.duration_s < SHORTEST_STRAY_S or not (visit or self.starts_by_voice):
            return events
        heard = model.assess_takes([judge(segment, model.limits)])
        result = heard.result(measures=True)
        is_vowel = result.reason is None or result.reason in SPOILED_VOWEL
        if visit is None:
            if not is_vowel:
                return events
            visit = self._visit = _Visit(model, False, 0)
            events.append(VisitStarted("voice"))
        if not (is_vowel or visit.by_touch or _is_failed_vowel(segment, result)):
            return events
        visit.refusal = heard.refusal
        if is_vowel or _is_failed_vowel(segment, result):
            visit.takes += heard.takes
            visit.recordings += [segment.audio.channels[each.take.channel] for each in heard.takes]
            return events + self._count_try(visit, segment, result)
        return events + self._count_stray(visit, segment, result)

    def _count_try(self, visit: _Visit, segment: Segment, result: Result) -> list[Event]:
        visit.deadline_s = segment.end_s + self._settings.silence_s
        visit.failures += result.reason is not None
        if (
            (not visit.takes or visit.assessment.result().uncertain)
            and len(visit.takes) < self._settings.max_takes
            and visit.failures < self._settings.max_failures
        ):
            return [TakeJudged(result, True)]
        return [TakeJudged(result, False), *self.end_visit()]

    def _count_stray(self, visit: _Visit, segment: Segment, result: Result) -> list[Event]:
        """It may be a bystander's, so it gets advice, but cannot use up a visit or keep a take waiting."""
        visit.strays += 1
        if not visit.takes and visit.strays <= self._settings.max_failures:
            visit.deadline_s = segment.end_s + self._settings.silence_s
        return [TakeJudged(result, False)]


def _is_failed_vowel(segment: Segment, result: Result) -> bool:
    return result.reason in FAILED_VOWEL and segment.duration_s >= FAILED_VOWEL_S


def _meter_level(segmenter: Segmenter) -> float:
    """From 0 for the room to 1 for a strong voice."""
    loudest = max(segmenter.endpointers, key=lambda each: each.level_db)
    room_db = min(max(loudest.noise_db or METER_FLOOR_DB, METER_FLOOR_DB), METER_TOP_DB - 20)
    return min(max((loudest.level_db - room_db) / (METER_TOP_DB - room_db), 0.0), 1.0)
