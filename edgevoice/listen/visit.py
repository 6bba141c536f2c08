"""The rules of a visit. It does no input or output, and its only clock is the audio that it is fed."""

import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from edgevoice.assessment import LONGEST_BREAK_S, Assessment
from edgevoice.errors import AudioError, UsageError
from edgevoice.listen.events import Answer, Block, Event, Step, TakeJudged, View, VisitEnded, VisitStarted
from edgevoice.listen.meter import MuteWatch, meter_level
from edgevoice.listen.sentences import Sentences
from edgevoice.listen.settings import VisitSettings
from edgevoice.listen.tries import Tries, is_scrap
from edgevoice.listen.words import SENTENCES
from edgevoice.model import Model
from edgevoice.results.codes import parse_participant
from edgevoice.take import Refusal, Take
from edgevoice.take.endpointer import END_DELAY_S
from edgevoice.take.judge import judge
from edgevoice.take.reasons import ADVICE, refuse
from edgevoice.take.segmenter import LIVE, WHOLE_VOWEL_S, Segment, Segmenter

FULL_VOWEL_S = 3.0  # what the page asks for
WARNING_S = 10  # before a screen's time is up
SHORTEST_STRAY_S = 0.1
LONGEST_BREATH_S = 20.0
UNHEARD_S = 4.0  # before the page asks the person to come closer
LONGEST_WORD_S, TALK_PAUSE_S = 0.8, 1.0
CLEAR_VOWEL_S = 1.5  # no syllable of a sentence lasts so long
# Held for a second after a touch, these are somebody's best try, as when they can only whisper.
VOICELESS = {"noise", "hum", "unsteady"}
# In units of `silence_s`: the wait for a touch or a sentence, for a second try by voice, and through talk.
READING_WAITS, SECOND_TRY_WAITS, TALK_WAITS = 2, 3, 6


@dataclass
class Visit:
    """One person at the kiosk."""

    steps: list[Step]  # those still to do, the one in hand first
    tries: Tries
    by_touch: bool
    sentences: Sentences | None = None
    lasting_change: bool | None = None
    participant: str | None = None
    asked_at_s: float = 0.0  # when the page last asked for something
    deadline_s: float = math.inf
    advice: str | None = None
    hint: str | None = None
    vowel_db: float = -math.inf


@dataclass
class _Breath:
    """The latest try, with the pieces that followed breaks in it."""

    start_s: float = -math.inf
    end_s: float = -math.inf
    was_usable: bool = False

    def goes_on_in(self, segment: Segment) -> bool:
        return (
            segment.start_s - self.end_s < LONGEST_BREAK_S
            and segment.start_s - self.start_s < LONGEST_BREATH_S
        )


class Listener:
    """Each call returns what happened, in order. A new `model` serves from the next visit.

    With `has_page`, the person can answer and choose. `language` is that of the sentences, if there are any.
    """

    def __init__(
        self,
        model: Model,
        settings: VisitSettings,
        *,
        starts_by_voice: bool,
        has_page: bool = False,
        language: str | None = None,
    ) -> None:
        self.model = model
        self.now_s = 0.0
        self._settings, self._language = settings, language
        self._starts_by_voice, self._has_page = starts_by_voice, has_page
        self._segmenter: Segmenter | None = None
        self._visit: Visit | None = None
        self._breath, self._mute = _Breath(), MuteWatch()
        self._talk_end_s = self._apologise_until_s = -math.inf
        self._worker = ThreadPoolExecutor(1, "sentences")

    def feed(self, block: Block) -> list[Event]:
        audio, limits = block.audio, self._model_in_use.limits
        if self._segmenter is None:
            if not limits.admits(audio.coding):
                raise AudioError(ADVICE["lossy_coding"])
            self._segmenter = Segmenter(audio.rate, LIVE)
            self._segmenter.skip(self.now_s)
        if self._visit and self._has_page:
            self._mute.feed(audio, self.now_s)
            if self._visit.sentences:
                self._visit.sentences.keep(audio, self.now_s, self._segmenter.settled_s)
        self._segmenter.room_after_s = limits.room_after_s
        segments = self._segmenter.feed(audio, follows_loss=block.follows_loss)
        self.now_s = self._segmenter.now_s
        return self._hear_all(segments) + self._pass_time(self._segmenter.settled_s)

    def skip(self, seconds: float) -> None:
        """Lets time pass unheard, as while a tone plays."""
        self.now_s += seconds
        if self._segmenter:
            self._segmenter.skip(seconds)

    def start_visit(self) -> list[Event]:
        """A touch may be the next person's, so it never continues a visit."""
        events = self._end(is_shown=False)
        self._open(by_touch=True)
        self._listen_afresh()
        return [*events, VisitStarted("touch")]

    def enter_number(self, typed: str) -> list[Event]:
        """A number that is scanned when none is asked for is a newcomer's."""
        if not (self._has_page and self._settings.participant):
            return []
        try:
            number = parse_participant(typed)
        except UsageError:
            number = None
        visit, events = self._visit, []
        if visit is None or visit.steps[0] != "number":
            if visit and number in (None, visit.participant):  # a slip, or the same card scanned twice
                return []
            events = self.start_visit()
        assert self._visit
        self._visit.participant = number
        if number is None:
            self._ask(self._visit, "number")
            return events
        return events + self._next_step(self._visit)

    def answer(self, answer: Answer) -> list[Event]:
        """An answer that does not fit the step in hand came too late, and is ignored."""
        if (visit := self._visit) is None:
            return []
        match visit.steps[0], answer:
            case "question", "yes" | "no":
                visit.lasting_change = answer == "yes"
            case "choice", "again":
                visit.steps[0] = "listening"
                self._ask(visit, visit.advice)
                self._listen_afresh()
                return []
            case "reading", "skip":
                visit.sentences = None
            case "number" | "choice", "skip":
                pass
            case step, "stay" if step != "listening":
                self._ask(visit, visit.advice)
                return []
            case _:
                return []
        return self._next_step(visit)

    def stop_visit(self) -> list[Event]:
        """The person touched Stop. If that ends a vowel, it is judged and the remaining steps follow."""
        visit = self._visit
        if visit is None or visit.steps[0] != "listening" or self._segmenter is None:
            return self.end_visit()
        count = visit.tries.count
        events = self._hear_all(self._segmenter.finish())
        self.skip(0)
        if (visit := self._visit) is None or visit.steps[0] not in ("listening", "choice"):
            return events
        has_new_vowel = visit.tries.count != count and visit.tries.has_whole_vowel
        events = [
            each._replace(asks_again=False) if isinstance(each, TakeJudged) else each for each in events
        ]
        return events + (self._next_step(visit) if has_new_vowel else self.end_visit())

    def end_visit(self) -> list[Event]:
        return self._end(is_shown=True)

    def end_input(self) -> list[Event]:
        """The recording is over, and a sound that reaches its end is whole."""
        segmenter, self._segmenter = self._segmenter, None
        events = self._hear_all(segmenter.finish() if segmenter else [])
        return events + self._end_sentence(math.inf) + self.end_visit()

    def lose_input(self) -> list[Event]:
        """The microphone went away, and a sound in progress is void. The next block starts a new stream."""
        self._segmenter, self._breath = None, _Breath()
        return self._interrupt()

    def view(self) -> View:
        visit, segmenter = self._visit, self._segmenter
        view = View("idle", advice="dropout" if self.now_s < self._apologise_until_s else None)
        if visit:
            view = self._step_view(visit)
        if segmenter and (view.phase in ("listening", "reading") or (self._starts_by_voice and not visit)):
            view = view._replace(sounding_s=segmenter.sounding_s, level=meter_level(segmenter))
        return view

    def _step_view(self, visit: Visit) -> View:
        step, tries, remaining_s = visit.steps[0], visit.tries, visit.deadline_s - self.now_s
        is_muted = self._has_page and self._mute.is_muted and step in ("listening", "reading")
        is_quiet = self._segmenter is not None and self.now_s - self._segmenter.settled_s < END_DELAY_S
        is_unheard = is_quiet and not is_muted and self.now_s - visit.asked_at_s > UNHEARD_S
        is_warned = step != "listening" and remaining_s <= min(WARNING_S, self._settings.silence_s)
        return View(
            step,
            takes=len(tries.takes),
            advice="muted" if is_muted and not visit.advice else visit.advice,
            hint="muted" if is_muted and visit.advice else visit.hint or ("silence" if is_unheard else None),
            sentence=visit.sentences.count if visit.sentences and step == "reading" else 0,
            is_begun=bool(tries.count or visit.participant or visit.lasting_change is not None),
            remaining_s=max(1, math.ceil(remaining_s)) if is_warned else None,
        )

    @property
    def _model_in_use(self) -> Model:
        return self._visit.tries.model if self._visit else self.model

    # Steps

    def _open(self, *, by_touch: bool) -> Visit:
        """Somebody who begins with a vowel is asked the page's questions afterwards."""
        settings = self._settings
        reads = (
            self._has_page
            and settings.reading
            and self._language
            and getattr(self.model, "reads_speech", False)
        )
        wanted: dict[Step, bool] = {"number": settings.participant, "question": settings.question}
        asked = [step for step, is_on in wanted.items() if is_on and self._has_page]
        spoken: list[Step] = ["listening", "reading"] if reads else ["listening"]
        visit = Visit(asked + spoken if by_touch else spoken + asked, Tries(self.model, settings), by_touch)
        if reads and self._language:
            visit.sentences = Sentences(self.model, self._language, self._worker)
        self._visit, self._apologise_until_s = visit, -math.inf
        self._mute.restart(self.now_s)
        self._ask(visit)
        return visit

    def _ask(self, visit: Visit, advice: str | None = None, at_s: float | None = None) -> None:
        """The step in hand is put to the person, and their time for it starts."""
        visit.asked_at_s = self.now_s if at_s is None else at_s
        waits = 1 if visit.steps[0] == "listening" else READING_WAITS
        if not (visit.by_touch or visit.tries.takes or visit.tries.failures > 1 or self._has_page):
            waits = SECOND_TRY_WAITS
        visit.deadline_s = visit.asked_at_s + waits * self._settings.silence_s
        visit.advice, visit.hint = advice, None

    def _next_step(self, visit: Visit, at_s: float | None = None) -> list[Event]:
        visit.steps.pop(0)
        if visit.steps[:1] == ["reading"] and not visit.tries.has_whole_vowel:
            visit.steps.pop(0)
        if not visit.steps:
            return self.end_visit()
        self._ask(visit, at_s=at_s)
        if visit.steps[0] == "listening":
            self._listen_afresh()
        return []

    def _listen_afresh(self) -> None:
        """A touch has led to the vowel. A screen reader may now say so aloud."""
        self.skip(0)
        self._breath = _Breath()
        self._talk_end_s = self.now_s if self._has_page else -math.inf

    def _end_sentence(self, settled_s: float) -> list[Event]:
        visit = self._visit
        if not (visit and visit.sentences and visit.sentences.end_sentence(settled_s)):
            return []
        return self._next_step(visit) if visit.sentences.count == len(SENTENCES) else []

    # Endings

    def _pass_time(self, settled_s: float) -> list[Event]:
        events, visit = self._end_sentence(settled_s), self._visit
        if visit is None or settled_s < visit.deadline_s:
            return events
        tries, is_listening = visit.tries, visit.steps[0] == "listening"
        if not (visit.by_touch or tries.takes or tries.failures > 1):  # it may have been loud talk
            self._visit = None
        elif not self._has_page:
            events += self._end(is_shown=True, even_if_empty=True)
        elif is_listening and self._mute.is_muted and not tries.count:
            events += self._interrupt()
        else:
            # Somebody who could not be heard at all may still be waiting. Anybody else has walked away.
            is_waiting = is_listening and not tries.count
            events += self._end(is_shown=is_waiting, even_if_empty=is_waiting)
        return events

    def _interrupt(self) -> list[Event]:
        """The microphone failed. The page says that, and not what was heard before."""
        if visit := self._visit:
            visit.tries.refusal = refuse("dropout")
            self._apologise_until_s = self.now_s + self._settings.result_s
        return self._end(is_shown=False)

    def _end(self, *, is_shown: bool, even_if_empty: bool = False) -> list[Event]:
        """A visit with no try and no yes leaves no result, unless somebody waited for one."""
        visit, self._visit = self._visit, None
        if visit is None or not (visit.tries.count or visit.lasting_change or even_if_empty):
            return []
        tries = visit.tries
        assessment = tries.assessment(was_asked_for_longer=self._has_page or tries.count > 1)
        if visit.sentences and visit.sentences.count == len(SENTENCES):
            assessment = visit.sentences.added_to(assessment)
        takes = assessment.takes
        recordings, rate = (tries.recordings, takes[0].take.rate) if takes else ((), 0)
        result = assessment.result(measures=bool(takes))
        answers = visit.lasting_change, visit.participant
        return [VisitEnded(result, tries.failures, recordings, rate, *answers, is_shown)]

    # Sounds

    def _hear_all(self, segments: list[Segment]) -> list[Event]:
        events = []
        for segment in segments:
            events += self._pass_time(segment.start_s)
            if segment.duration_s >= SHORTEST_STRAY_S and (self._visit or self._starts_by_voice):
                events += self._hear(segment)
        return events

    def _hear(self, segment: Segment) -> list[Event]:
        visit, breath = self._visit, self._breath
        judged = judge(segment, self._model_in_use.limits)
        if visit and self._has_page and segment.duration_s < FULL_VOWEL_S and self._mute.has_cut(segment):
            return []
        is_usable = isinstance(judged, Take)
        is_reading = visit is not None and visit.steps[0] == "reading"
        # A usable vowel after a refused sound is a try of its own, and talk after the vowel may be reading.
        if breath.goes_on_in(segment) and (breath.was_usable if is_usable else not is_reading):
            return self._hear_rest_of_try(segment, judged)
        if visit is None:
            return self._hear_newcomer(segment, judged) if self._is_try(segment, judged) else []
        is_vowel = isinstance(judged, Take) and (not is_reading or judged.duration_s >= CLEAR_VOWEL_S)
        if isinstance(judged, Take) and is_vowel and visit.tries.is_another_voice(judged):
            return self._end(is_shown=False) + self._hear_newcomer(segment, judged)
        if visit.steps[0] == "choice" and is_vowel and self._starts_by_voice:  # there may be nothing to touch
            visit.steps[0] = "listening"
        if visit.steps[0] == "listening":
            is_try = self._is_try(segment, judged)
            return (
                self._hear_try(visit, segment, judged) if is_try else self._hear_stray(visit, segment, judged)
            )
        if is_vowel or (is_reading and visit.sentences and visit.sentences.hear(segment, visit.vowel_db)):
            self._ask(visit, visit.advice, segment.end_s)  # the person is still there
        return []

    def _is_try(self, segment: Segment, judged: Take | Refusal) -> bool:
        """Whether somebody was trying to hold a vowel. A short sound in the midst of talk is only a word."""
        if isinstance(judged, Take):
            return True
        is_word = segment.duration_s < LONGEST_WORD_S and segment.start_s - self._talk_end_s < TALK_PAUSE_S
        is_invited = self._visit is not None and self._visit.by_touch
        is_voiceless = is_invited and judged.reason in VOICELESS and segment.duration_s >= WHOLE_VOWEL_S
        if (judged.is_attempt or is_voiceless) and not is_word:
            return True
        self._talk_end_s = segment.end_s
        return False

    def _hear_newcomer(self, segment: Segment, judged: Take | Refusal) -> list[Event]:
        return [VisitStarted("voice"), *self._hear_try(self._open(by_touch=False), segment, judged)]

    def _hear_try(self, visit: Visit, segment: Segment, judged: Take | Refusal) -> list[Event]:
        self._breath = _Breath(segment.start_s, segment.end_s, isinstance(judged, Take))
        return self._count(visit, segment, visit.tries.model.assess_takes([judged]), is_new_try=True)

    def _hear_rest_of_try(self, segment: Segment, judged: Take | Refusal) -> list[Event]:
        """What follows a break belongs to the same try, so it starts no visit and is no second failure."""
        self._breath.end_s = segment.end_s
        visit, heard = self._visit, self._model_in_use.assess_takes([judged])
        if visit and heard.takes and visit.steps[0] in ("listening", "choice"):
            return self._count(visit, segment, heard, is_new_try=False)
        return [TakeJudged(heard.result(measures=True), False, False)] if visit or heard.takes else []

    def _count(self, visit: Visit, segment: Segment, heard: Assessment, *, is_new_try: bool) -> list[Event]:
        tries, result = visit.tries, heard.result(measures=True)
        tries.add(heard, segment, is_new_try=is_new_try)
        if heard.takes:
            visit.vowel_db = segment.level_db
        if not tries.wants_another:
            return [TakeJudged(result, False, is_new_try), *self._next_step(visit, segment.end_s)]
        is_whole = any(not is_scrap(scored.take) for scored in heard.takes)
        if self._has_page and is_whole:
            visit.steps[0] = "choice"
        self._ask(visit, tries.advice, segment.end_s)
        return [TakeJudged(result, visit.steps[0] == "listening", is_new_try)]

    def _hear_stray(self, visit: Visit, segment: Segment, judged: Take | Refusal) -> list[Event]:
        """It may be a bystander's or a screen reader's, so it gets a hint and cannot use up a visit."""
        if not (visit.by_touch or self._has_page):
            return []
        assert isinstance(judged, Refusal)
        visit.hint, silence_s = judged.reason, self._settings.silence_s
        if not visit.tries.count:
            visit.tries.refusal = judged
        if self._has_page or not visit.tries.takes:
            visit.deadline_s = min(segment.end_s + silence_s, visit.asked_at_s + TALK_WAITS * silence_s)
        return [TakeJudged(visit.tries.model.assess_takes([judged]).result(measures=True), False, False)]
