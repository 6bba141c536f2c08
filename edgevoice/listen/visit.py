"""One person's visit: its steps, how long each may take, and what it comes to. Times are the listener's."""

import math
from concurrent.futures import Executor

from edgevoice.listen.events import Step, View, VisitEnded
from edgevoice.listen.sentences import Sentences
from edgevoice.listen.settings import VisitSettings
from edgevoice.listen.tries import Tries
from edgevoice.listen.words import SENTENCES
from edgevoice.model import Model
from edgevoice.take import Refusal

FULL_VOWEL_S = 3.0  # what the page asks for
WARNING_S = 10  # before a screen's time is up
UNHEARD_S = 4.0  # before the page asks the person to come closer
# In units of `silence_s`: the wait for a touch or a sentence, for a second try by voice, and through talk.
TOUCH_WAITS, SECOND_TRY_WAITS, TALK_WAITS = 2, 3, 6


class Visit:
    """Somebody who begins with a vowel is asked the page's questions afterwards."""

    def __init__(self, model: Model, settings: VisitSettings, *, by_touch: bool, has_page: bool) -> None:
        wanted: dict[Step, bool] = {"number": settings.participant, "question": settings.question}
        asked = [step for step, is_on in wanted.items() if is_on and has_page]
        self.steps: list[Step] = [*asked, "listening"] if by_touch else ["listening", *asked]  # still to do
        self.tries, self.by_touch = Tries(model, settings), by_touch
        self.sentences: Sentences | None = None
        self.lasting_change: bool | None = None
        self.participant: str | None = None
        self.advice: str | None = None
        self.vowel_db = -math.inf
        self.deadline_s = math.inf
        self._silence_s, self._has_page = settings.silence_s, has_page
        self._hint: str | None = None
        self._asked_at_s = 0.0

    @property
    def step(self) -> Step:
        return self.steps[0]

    @step.setter
    def step(self, step: Step) -> None:
        self.steps[0] = step

    @property
    def may_be_talk(self) -> bool:
        """One spoiled vowel that nobody asked for may have been loud talk."""
        return not (self.by_touch or self.tries.takes or self.tries.failures > 1)

    def add_reading(self, language: str, worker: Executor) -> None:
        self.steps.insert(self.steps.index("listening") + 1, "reading")
        self.sentences = Sentences(self.tries.model, language, worker)

    def ask(self, at_s: float, advice: str | None = None) -> None:
        """The step in hand is put to the person, and their time for it starts."""
        waits = 1 if self.step == "listening" else TOUCH_WAITS
        if self.may_be_talk and not self._has_page:
            waits = SECOND_TRY_WAITS
        self._asked_at_s, self.deadline_s = at_s, at_s + waits * self._silence_s
        self.advice, self._hint = advice, None

    def finish_step(self) -> bool:
        """Returns whether another step follows. Only somebody who has held a vowel is asked to read."""
        self.steps.pop(0)
        if self.steps[:1] == ["reading"] and not self.tries.has_whole_vowel:
            self.steps.pop(0)
        return bool(self.steps)

    def note_stray(self, refusal: Refusal, end_s: float) -> None:
        """It may be a bystander's or a screen reader's, so it gets a hint and stops the clock a while."""
        self._hint = refusal.reason
        if not self.tries.count:
            self.tries.refusal = refusal
        if self._has_page or not self.tries.takes:
            self.deadline_s = min(end_s + self._silence_s, self._asked_at_s + TALK_WAITS * self._silence_s)

    def view(self, now_s: float, *, is_muted: bool, is_quiet: bool) -> View:
        step, remaining_s = self.step, self.deadline_s - now_s
        advice, hint = self.advice, self._hint
        if is_muted and step in ("listening", "reading"):
            advice, hint = (advice, "muted") if advice else ("muted", None)
        elif is_quiet and now_s - self._asked_at_s > UNHEARD_S:
            hint = hint or "silence"
        is_warned = step != "listening" and remaining_s <= min(WARNING_S, self._silence_s)
        return View(
            step,
            takes=len(self.tries.takes),
            advice=advice,
            hint=hint,
            sentence=self.sentences.count if self.sentences and step == "reading" else 0,
            is_begun=bool(self.tries.count or self.participant or self.lasting_change is not None),
            remaining_s=max(1, math.ceil(remaining_s)) if is_warned else None,
        )

    def ending(self, *, is_shown: bool) -> VisitEnded:
        """Speech counts only if every sentence was read."""
        tries = self.tries
        assessment = tries.assessment(was_asked_for_longer=self._has_page or tries.count > 1)
        if self.sentences and self.sentences.count == len(SENTENCES):
            assessment = self.sentences.added_to(assessment)
        takes = assessment.takes
        recordings, rate = (tries.recordings, takes[0].take.rate) if takes else ((), 0)
        result = assessment.result(measures=bool(takes))
        return VisitEnded(
            result, tries.failures, recordings, rate, self.lasting_change, self.participant, is_shown
        )
