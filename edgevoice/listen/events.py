"""What passes between the microphone, the listener and the outputs."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple, TypeAlias

from edgevoice.arrays import Samples
from edgevoice.audio import Audio
from edgevoice.result import Result
from edgevoice.results.record import Record


class Block(NamedTuple):
    audio: Audio  # the listener keeps it, so it must not be written again
    follows_loss: bool = False
    arrived_at: float = 0.0  # on the monotonic clock


class MicrophoneReady(NamedTuple):
    name: str
    rate_hz: int
    channels: int


class MicrophoneAway(NamedTuple):
    message: str


class StillAway(NamedTuple):
    """The sound system answered, and has no microphone to give yet."""


class InputEnded(NamedTuple):
    pass


class NumberEntered(NamedTuple):
    """A participant number as it was typed or scanned, not yet checked."""

    text: str


class VisitStarted(NamedTuple):
    by: Literal["touch", "voice"]


class TakeJudged(NamedTuple):
    result: Result
    asks_again: bool  # another vowel is wanted now
    is_try: bool = True  # False for a stray sound, and for the rest of a vowel that broke


class VisitEnded(NamedTuple):
    result: Result
    failures: int
    recordings: tuple[Samples, ...]  # the usable takes, with their room
    rate: int
    lasting_change: bool | None = None  # the answer to the page's question
    participant: str | None = None
    is_shown: bool = True  # False if its owner may no longer be in front of the kiosk


Input: TypeAlias = Block | MicrophoneReady | MicrophoneAway | StillAway | InputEnded | None
Event: TypeAlias = VisitStarted | TakeJudged | VisitEnded
Step: TypeAlias = Literal["number", "question", "listening", "choice", "reading"]
Answer: TypeAlias = Literal["yes", "no", "again", "skip", "stay"]  # to the step in hand; "stay" asks for time
Touch: TypeAlias = Literal["start", "finish", "clear"] | Answer
Command: TypeAlias = Touch | NumberEntered | Literal["reload", "stop", "interrupt"]


class View(NamedTuple):
    """All that the page and the lights may know."""

    phase: Literal["away", "idle", "result"] | Step
    takes: int = 0  # usable ones so far
    advice: str | None = None  # why the last try, number or visit failed: a refusal's reason, or "muted"
    hint: str | None = None  # likewise for a stray sound, or for hearing nothing
    sounding_s: float = 0.0
    level: float = 0.0  # 0 is the room, 1 is a strong voice
    sentence: int = 0  # which one is to be read, from 0
    is_begun: bool = False  # the visit holds something of somebody's
    remaining_s: int | None = None  # once the time for this screen is nearly up
    outcome: str | None = None  # a key of `wording.LABELS`; None when discreet
    is_unsure: bool = False
    code: str | None = None


class ResultGiven(NamedTuple):
    """A visit is over and has been offered to the store."""

    record: Record
    outcome: str  # a key of `wording.LABELS`
    is_shown: bool


class ToneAsked(NamedTuple):
    """The staff want to hear the speaker."""


class Status(NamedTuple):
    """The kiosk's own state. It never holds an outcome, a measure or a code."""

    event: str
    message: str
    details: Mapping[str, Any]


# What outputs are given.
Notice: TypeAlias = VisitStarted | TakeJudged | ResultGiven | View | Status | ToneAsked
