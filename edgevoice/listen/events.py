"""What passes between the microphone, the listener and the outputs."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple, TypeAlias

from edgevoice.arrays import Samples
from edgevoice.audio import Audio
from edgevoice.result import Decision, Result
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


class VisitStarted(NamedTuple):
    by: Literal["touch", "voice"]


class TakeJudged(NamedTuple):
    result: Result
    asks_again: bool  # False after the last take, and after a stray sound


class VisitEnded(NamedTuple):
    result: Result
    failures: int
    recordings: tuple[Samples, ...]  # the usable takes, with their room
    rate: int


Input: TypeAlias = Block | MicrophoneReady | MicrophoneAway | StillAway | InputEnded | None
Event: TypeAlias = VisitStarted | TakeJudged | VisitEnded
Command: TypeAlias = Literal["start", "finish", "reload", "stop", "interrupt"]


class View(NamedTuple):
    """All that the page and the lights may know."""

    phase: Literal["away", "idle", "listening", "result"]
    takes: int = 0  # usable ones so far
    advice: str | None = None  # a refusal's reason
    sounding_s: float = 0.0
    level: float = 0.0  # 0 is the room, 1 is a strong voice
    decision: Decision | None = None  # None when discreet
    code: str | None = None


class ResultGiven(NamedTuple):
    """A visit is over and has been offered to the store."""

    record: Record
    is_shown: bool  # False if its owner is no longer in front of the kiosk


class Status(NamedTuple):
    """The kiosk's own state. It never holds an outcome, a measure or a code."""

    event: str
    message: str
    details: Mapping[str, Any]


Notice: TypeAlias = VisitStarted | TakeJudged | ResultGiven | View | Status  # what outputs are given
