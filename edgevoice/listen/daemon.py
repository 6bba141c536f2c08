"""The loop that joins the listener to its adapters."""

import queue
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from edgevoice.listen.events import (
    Block,
    Command,
    Event,
    Input,
    InputEnded,
    MicrophoneAway,
    MicrophoneReady,
    StillAway,
    TakeJudged,
    View,
    VisitEnded,
    VisitStarted,
)
from edgevoice.listen.outputs.archive import Archive
from edgevoice.listen.outputs.console import Console
from edgevoice.listen.outputs.tones import Speaker
from edgevoice.listen.settings import VisitSettings
from edgevoice.listen.systemd import Supervisor
from edgevoice.listen.visit import Listener
from edgevoice.model import Model


@dataclass
class Kiosk:
    listener: Listener
    settings: VisitSettings
    read: Callable[[], Input]  # waits for a fraction of a second at most
    commands: "queue.SimpleQueue[Command]"
    console: Console
    archive: Archive
    load_model: Callable[[], Model]
    displays: Sequence[Callable[[View], None]] = ()
    speaker: Speaker | None = None
    is_hung: Callable[[], bool] = lambda: False
    _supervisor: Supervisor = field(default_factory=Supervisor)
    _is_away: bool = True
    _result: View | None = None
    _clear_at: float = 0.0

    def run(self) -> Literal["stop", "interrupt", "hung"]:
        """However it ends, an open visit gets its result."""
        try:
            while not self.is_hung():
                item = self.read()
                self._take_in(item)
                if ending := "stop" if isinstance(item, InputEnded) else self._obey():
                    self._supervisor.notify("STOPPING=1")
                    return ending
                self._show()
            return "hung"
        finally:
            self._handle(self.listener.end_visit())

    def _take_in(self, item: Input) -> None:
        match item:
            case Block():
                if self.speaker and self.speaker.may_be_in(item):
                    self.listener.skip(item.duration_s)
                else:
                    self._handle(self.listener.feed(item))
                self._supervisor.ping()
            case MicrophoneReady(name, rate_hz, channels):
                self._is_away = False
                layout = f"{rate_hz} Hz, {channels} channel{'s' * (channels > 1)}"
                self.console.status("listening", f"Listening on {name} ({layout}).", **item._asdict())
                self._supervisor.notify("READY=1\nSTATUS=Listening")
            case MicrophoneAway(message):
                self._is_away = True
                self.console.status("microphone_away", f"{message} Waiting for it.")
                self._supervisor.notify("READY=1\nSTATUS=Waiting for the microphone")
                self._handle(self.listener.lose_input())
            case StillAway():  # a restart would not bring it back
                self._supervisor.ping()
            case InputEnded():
                self._handle(self.listener.end_input())

    def _obey(self) -> Literal["stop", "interrupt"] | None:
        while not self.commands.empty():
            match self.commands.get():
                case "stop" | "interrupt" as ending:
                    return ending
                case "reload":
                    self._reload()
                case "start" if not self._is_away:
                    self._handle(self.listener.start_visit())
                case "finish":
                    self._result = None
                    self._handle(self.listener.end_visit())
        return None

    def _reload(self) -> None:
        try:
            self.listener.model = self.load_model()
        except (ValueError, OSError, ImportError, MemoryError) as error:
            self.console.status(
                "fault", f"Keeping the model {self.listener.model.name}. {error}", part="model"
            )
        else:
            name = self.listener.model.name
            self.console.status("model", f"Loaded the model {name}.", model=name)

    def _handle(self, events: list[Event]) -> None:
        cue = None
        for event in events:
            match event:
                case VisitStarted():
                    self._result = None
                    cue = "start" if event.by == "touch" else None
                    self.console.visit(event)
                case TakeJudged():
                    if event.asks_again:
                        cue = "retry" if event.result.reason else "again"
                    self.console.take(event)
                case VisitEnded():
                    cue = "done" if self.settings.discreet else event.decision
                    self._conclude(event)
        if cue and self.speaker and not self._is_away:
            self.speaker.play(cue)

    def _conclude(self, visit: VisitEnded) -> None:
        record = self.archive.save(visit)
        decision = None if self.settings.discreet else record.decision
        self._result = View("result", decision=decision, code=record.code)
        self._clear_at = time.monotonic() + self.settings.result_s
        self.console.result(record)

    def _show(self) -> None:
        if not self.displays:
            return
        if self._result and time.monotonic() > self._clear_at:
            self._result = None
        view = self._result or (View("away") if self._is_away else self.listener.view())
        for display in self.displays:
            display(view)
