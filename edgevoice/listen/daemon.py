"""The kiosk's loop: sound and commands go to the listener, and what happens goes to the outputs."""

import math
import queue
import time
from collections.abc import Callable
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
    NumberEntered,
    ResultGiven,
    StillAway,
    TakeJudged,
    View,
    VisitEnded,
    VisitStarted,
)
from edgevoice.listen.listener import Listener
from edgevoice.listen.outputs import Outputs
from edgevoice.listen.outputs.archive import Archive
from edgevoice.listen.settings import VisitSettings
from edgevoice.listen.systemd import Supervisor
from edgevoice.listen.visit import WARNING_S
from edgevoice.model import Model
from edgevoice.wording import outcome_of

HEARTBEAT_S = 1.0  # an unchanged view is sent again, so that a display can tell when this loop has stopped


@dataclass
class Daemon:
    listener: Listener
    settings: VisitSettings
    read: Callable[[], Input]  # waits for a fraction of a second at most
    commands: "queue.SimpleQueue[Command]"
    archive: Archive  # ahead of the other outputs, since a code is shown only once it is safe
    outputs: Outputs
    load_model: Callable[[], Model]
    is_hung: Callable[[], bool]
    _supervisor: Supervisor = field(default_factory=Supervisor)
    _is_away: bool = True
    _result: View | None = None
    _clear_at: float = 0.0
    _view: View | None = None
    _repeat_at: float = 0.0

    def run(self) -> Literal["stop", "interrupt", "hung"]:
        """However it ends, an open visit gets its result."""
        try:
            while not self.is_hung():
                item = self.read()
                self._process_input(item)
                if ending := "stop" if isinstance(item, InputEnded) else self._run_commands():
                    self._supervisor.notify("STOPPING=1")
                    return ending
                self._send_view()
            return "hung"
        finally:
            self._send_events(self.listener.end_visit())

    def _process_input(self, item: Input) -> None:
        match item:
            case Block():
                if self.outputs.withholds(item):
                    self.listener.skip(item.audio.duration_s)
                else:
                    self._send_events(self.listener.feed(item))
                self._supervisor.ping()
            case MicrophoneReady(name, rate_hz, channels):
                self._is_away = False
                layout = f"{rate_hz} Hz, {channels} channel{'s' * (channels > 1)}"
                self.outputs.status("listening", f"Listening on {name} ({layout}).", **item._asdict())
                self._supervisor.notify("READY=1\nSTATUS=Listening")
            case MicrophoneAway(message):
                self._is_away = True
                self.outputs.status("microphone_away", f"{message} Waiting for it.")
                self._supervisor.notify("READY=1\nSTATUS=Waiting for the microphone")
                self._send_events(self.listener.lose_input())
            case StillAway():  # a restart would not bring it back
                self._supervisor.ping()
            case InputEnded():
                self._send_events(self.listener.end_input())

    def _run_commands(self) -> Literal["stop", "interrupt"] | None:
        while not self.commands.empty():
            match self.commands.get():
                case "stop" | "interrupt" as ending:
                    return ending
                case "reload":
                    self._reload_model()
                case "start" | NumberEntered() if self._is_away:
                    pass
                case "start":
                    self._send_events(self.listener.start_visit())
                case NumberEntered(text):
                    self._send_events(self.listener.enter_number(text))
                case "finish":
                    self._send_events(self.listener.stop_visit())
                case "clear":
                    self._result = None
                case "yes" | "no" | "again" | "skip" | "stay" as answer:
                    if answer == "stay":
                        self._clear_at = time.monotonic() + self.settings.result_s
                    self._send_events(self.listener.answer(answer))
        return None

    def _reload_model(self) -> None:
        try:
            self.listener.model = self.load_model()
        except (ValueError, OSError, ImportError, MemoryError) as error:
            message = f"Keeping the model {self.listener.model.name}. {error}"
            self.outputs.status("fault", message, part="model")
        else:
            name = self.listener.model.name
            self.outputs.status("model", f"Loaded the model {name}.", model=name)

    def _send_events(self, events: list[Event]) -> None:
        for event in events:
            match event:
                case VisitEnded():
                    self._give_result(event)
                    continue
                case VisitStarted():
                    self._result = None
                case TakeJudged(result, is_try=True) if result.reason:
                    self.archive.count_refusal(result.reason)
            self.outputs.send(event)

    def _give_result(self, visit: VisitEnded) -> None:
        record, result = self.archive.save(visit), visit.result
        outcome = outcome_of(result.decision, result.borderline, visit.lasting_change)
        self.outputs.send(ResultGiven(record, outcome, visit.is_shown))
        if not visit.is_shown:
            return
        self._clear_at = time.monotonic() + self.settings.result_s
        if not self.settings.discreet:
            shown = View("result", advice=result.reason, outcome=outcome, is_unsure=result.uncertain)
            self._result = shown._replace(code=record.code)
        elif result.decision == "unusable":  # the staff have no result to tell
            self._result = View("result", advice=result.reason, outcome="unusable")
        else:
            self._result = View("result", code=record.code)

    def _send_view(self) -> None:
        now = time.monotonic()
        if self._result and now > self._clear_at:
            self._result = None
        view = self._result or (View("away") if self._is_away else self.listener.view())
        if self._result and self._clear_at - now <= min(WARNING_S, self.settings.result_s / 2):
            view = view._replace(remaining_s=max(1, math.ceil(self._clear_at - now)))
        view = view._replace(sounding_s=round(view.sounding_s, 2), level=round(view.level * 20) / 20)
        if view != self._view or now > self._repeat_at:
            self._view, self._repeat_at = view, now + HEARTBEAT_S
            self.outputs.send(view)
