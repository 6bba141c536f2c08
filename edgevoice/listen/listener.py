"""Leads visits by what is heard and touched. It does no input or output, and its only clock is the audio."""

import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from edgevoice.assessment import LONGEST_BREAK_S, Assessment
from edgevoice.errors import AudioError, UsageError
from edgevoice.listen.events import Answer, Block, Event, TakeJudged, View, VisitStarted
from edgevoice.listen.meter import MuteWatch, meter_level
from edgevoice.listen.settings import VisitSettings
from edgevoice.listen.tries import is_scrap
from edgevoice.listen.visit import FULL_VOWEL_S, Visit
from edgevoice.listen.words import SENTENCES
from edgevoice.model import Model
from edgevoice.results.codes import parse_participant
from edgevoice.take import Refusal, Take
from edgevoice.take.endpointer import END_DELAY_S
from edgevoice.take.judge import judge
from edgevoice.take.reasons import ADVICE, refuse
from edgevoice.take.same_voice import is_same_voice
from edgevoice.take.segmenter import LIVE, WHOLE_VOWEL_S, Segment, Segmenter

SHORTEST_STRAY_S = 0.1
LONGEST_BREATH_S = 20.0
TAIL_GAP_S = 2.0  # a short last piece in the same voice may follow a longer break
LONGEST_WORD_S, TALK_PAUSE_S = 0.8, 1.0
CLEAR_VOWEL_S = 1.5  # no syllable of a sentence lasts so long
# Held for a second after a touch, these are somebody's best try, as when they can only whisper.
VOICELESS = {"noise", "hum", "unsteady"}


@dataclass
class _Breath:
    """The latest try, with the pieces that followed breaks in it."""

    start_s: float = -math.inf
    end_s: float = -math.inf
    take: Take | None = None  # of its first piece, if that was usable

    def goes_on_in(self, segment: Segment, judged: Take | Refusal) -> bool:
        """A usable vowel after a refused sound is a try of its own."""
        gap_s, length_s = segment.start_s - self.end_s, self.end_s - self.start_s
        if gap_s >= TAIL_GAP_S or length_s >= LONGEST_BREATH_S:
            return False
        if isinstance(judged, Refusal):
            return gap_s < LONGEST_BREAK_S
        if self.take is None:
            return False
        is_tail = 2 * segment.duration_s < length_s and is_same_voice(self.take, judged)
        return gap_s < LONGEST_BREAK_S or is_tail


class Listener:
    """Each call returns what happened, in order. A new `model` serves from the next visit.

    With `has_page`, the person can answer and choose. With a `language`, they are asked to read in it.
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
        audio, visit, limits = block.audio, self._visit, self._model_in_use.limits
        if self._segmenter is None:
            if not limits.admits(audio.coding):
                raise AudioError(ADVICE["lossy_coding"])
            self._segmenter = Segmenter(audio.rate, LIVE)
            self._segmenter.skip(self.now_s)
        if visit and self._has_page:
            self._mute.feed(audio, self.now_s)
            if visit.sentences:
                visit.sentences.keep(audio, self.now_s, self._segmenter.settled_s)
        for endpointer in self._segmenter.endpointers:
            endpointer.expects_speech = visit is not None and visit.step == "reading"
        self._segmenter.room_after_s = limits.room_after_s
        segments = self._segmenter.feed(audio, follows_loss=block.follows_loss)
        self.now_s = self._segmenter.now_s
        if not (segments or visit):  # as nearly always
            return []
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
        if visit is None or visit.step != "number":
            if visit and number in (None, visit.participant):  # a slip, or the same card scanned twice
                return []
            events = self.start_visit()
        assert self._visit
        self._visit.participant = number
        if number is None:
            self._visit.ask(self.now_s, "number")
            return events
        return events + self._next_step(self._visit)

    def answer(self, answer: Answer) -> list[Event]:
        """An answer that does not fit the step in hand came too late, and is ignored."""
        if (visit := self._visit) is None:
            return []
        match visit.step, answer:
            case "question", "yes" | "no":
                visit.lasting_change = answer == "yes"
            case "choice", "again":
                visit.step = "listening"
                visit.ask(self.now_s, visit.advice)
                self._listen_afresh()
                return []
            case "reading", "skip":
                visit.sentences = None
            case "number" | "choice", "skip":
                pass
            case step, "stay" if step != "listening":
                visit.ask(self.now_s, visit.advice)
                return []
            case _:
                return []
        return self._next_step(visit)

    def stop_visit(self) -> list[Event]:
        """The person touched Stop. If that ends a vowel, it is judged and the remaining steps follow."""
        visit = self._visit
        if visit is None or visit.step != "listening" or self._segmenter is None:
            return self.end_visit()
        count = visit.tries.count
        if not self._segmenter.sounding_s:  # a stream's quiet opening is the room, and no try
            self._segmenter.drop_sound_in_progress()
        events = self._hear_all(self._segmenter.finish())
        self.skip(0)
        if (visit := self._visit) is None or visit.step not in ("listening", "choice"):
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
        if self._visit and self._visit.may_be_talk:
            self._visit = None
        return events + self._end_sentence(math.inf) + self.end_visit()

    def lose_input(self) -> list[Event]:
        """The microphone went away, and a sound in progress is void. The next block starts a new stream."""
        self._segmenter, self._breath = None, _Breath()
        return self._interrupt()

    def view(self) -> View:
        visit, segmenter = self._visit, self._segmenter
        view = View("idle", advice="dropout" if self.now_s < self._apologise_until_s else None)
        if visit:
            is_quiet = segmenter is not None and self.now_s - segmenter.settled_s < END_DELAY_S
            view = visit.view(self.now_s, is_muted=self._has_page and self._mute.is_muted, is_quiet=is_quiet)
        if segmenter and (view.phase in ("listening", "reading") or (self._starts_by_voice and not visit)):
            view = view._replace(sounding_s=segmenter.sounding_s, level=meter_level(segmenter))
        return view

    @property
    def _model_in_use(self) -> Model:
        return self._visit.tries.model if self._visit else self.model

    # Steps

    def _open(self, *, by_touch: bool) -> Visit:
        visit = Visit(self.model, self._settings, by_touch=by_touch, has_page=self._has_page)
        if self._language and self.model.reads_speech:
            visit.add_reading(self._language, self._worker)
        self._visit, self._apologise_until_s = visit, -math.inf
        self._mute.restart(self.now_s)
        visit.ask(self.now_s)
        return visit

    def _next_step(self, visit: Visit, at_s: float | None = None) -> list[Event]:
        if not visit.finish_step():
            return self.end_visit()
        visit.ask(self.now_s if at_s is None else at_s)
        if visit.step == "listening":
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
        tries, is_listening = visit.tries, visit.step == "listening"
        if visit.may_be_talk:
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
        return [visit.ending(is_shown=is_shown)]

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
        is_reading = visit is not None and visit.step == "reading"
        if (is_usable or not is_reading) and breath.goes_on_in(segment, judged):
            return self._hear_rest_of_try(segment, judged)
        if visit is None:
            return self._hear_newcomer(segment, judged) if self._is_try(segment, judged) else []
        is_vowel = isinstance(judged, Take) and (not is_reading or judged.duration_s >= CLEAR_VOWEL_S)
        if isinstance(judged, Take) and is_vowel and visit.tries.is_another_voice(judged):
            return self._end(is_shown=False) + self._hear_newcomer(segment, judged)
        if visit.step == "choice" and is_vowel and self._starts_by_voice:  # there may be nothing to touch
            visit.step = "listening"
        if visit.step == "listening":
            is_try = self._is_try(segment, judged)
            return (
                self._hear_try(visit, segment, judged) if is_try else self._hear_stray(visit, segment, judged)
            )
        if is_vowel or (is_reading and visit.sentences and visit.sentences.hear(segment, visit.vowel_db)):
            visit.ask(segment.end_s, visit.advice)  # the person is still there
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
        self._breath = _Breath(segment.start_s, segment.end_s, judged if isinstance(judged, Take) else None)
        return self._count(visit, segment, visit.tries.model.assess_takes([judged]), is_new_try=True)

    def _hear_rest_of_try(self, segment: Segment, judged: Take | Refusal) -> list[Event]:
        """What follows a break belongs to the same try, so it starts no visit and is no second failure."""
        self._breath.end_s = segment.end_s
        visit, heard = self._visit, self._model_in_use.assess_takes([judged])
        if visit and heard.takes and visit.step in ("listening", "choice"):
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
            visit.step = "choice"
        visit.ask(segment.end_s, tries.advice)
        return [TakeJudged(result, visit.step == "listening", is_new_try)]

    def _hear_stray(self, visit: Visit, segment: Segment, judged: Take | Refusal) -> list[Event]:
        if not (visit.by_touch or self._has_page):
            return []
        assert isinstance(judged, Refusal)
        visit.note_stray(judged, segment.end_s)
        return [TakeJudged(visit.tries.model.assess_takes([judged]).result(measures=True), False, False)]
