"""How a kiosk is doing, for its staff page, its USB stick and its broker. It says nothing of any person."""

import shutil
import time
from contextlib import suppress
from typing import Any

from edgevoice import __version__, machine
from edgevoice.files import write_atomically
from edgevoice.listen.events import Notice, ResultGiven, Status, TakeJudged, View
from edgevoice.listen.outputs import Output
from edgevoice.listen.settings import Config
from edgevoice.listen.sound.choice import card_of
from edgevoice.results.database import StoreError
from edgevoice.results.store import Store
from edgevoice.text import json_line

FILE_NAME = "health.json"
REFRESH_S, AFTER_A_VISIT_S = 600, 10


class Health(Output):
    """Follows the kiosk's state, and if `keeps_file`, keeps its summary in a file beside the store."""

    part = "health"
    notices = (Status, TakeJudged, ResultGiven, View)  # a view comes every second, and serves as a clock

    def __init__(self, config: Config, model_name: str, *, keeps_file: bool) -> None:
        self.store = Store(config.store_path)
        self.changes = 0  # goes up whenever the summary is worth taking again
        self._site, self._keeps_file = config.site, keeps_file
        self._parts: dict[str, str | None] = {"model": model_name, "microphone": None, "speaker": None}
        self._faults: dict[str, str] = {}
        self._refresh_at = time.monotonic() + REFRESH_S

    @property
    def card(self) -> int | None:
        """The sound card of the microphone in use, if it is opened directly."""
        return card_of(self._parts["microphone"] or "")

    def handle(self, notice: Notice) -> None:
        match notice:
            case Status("listening", _, details):
                self._parts["microphone"] = details["name"]
            case Status("microphone_away"):
                self._parts["microphone"] = None
            case Status("speaker", _, details):
                self._parts["speaker"] = details["name"]
            case Status("model", _, details):
                self._parts["model"] = details["model"]
                self._faults.pop("model", None)
            case Status("fault", message, details):
                self._faults[details["part"]] = message
            case Status("mended", _, details):
                self._faults.pop(details["part"], None)
            case TakeJudged() | ResultGiven():
                self._refresh_at = min(self._refresh_at, time.monotonic() + AFTER_A_VISIT_S)
                return
            case _ if time.monotonic() < self._refresh_at:
                return
        self._refresh_at = time.monotonic() + REFRESH_S
        self.changes += 1
        if self._keeps_file:
            with suppress(OSError):  # the store reports a full disk
                write_atomically(
                    self.store.path.with_name(FILE_NAME), json_line(self.summary()).encode(), 0o600
                )

    def summary(self) -> dict[str, Any]:
        """As JSON values. What cannot be found out is None."""
        kiosk = free_megabytes = results = tries = refusal_rate = unsent = None
        with suppress(OSError, StoreError):
            free_megabytes = shutil.disk_usage(self.store.path.parent).free // 1_000_000
            kiosk, today, unsent = self.store.identity(), self.store.day_counts(), self.store.count_unsent()
            results, tries = sum(today.decisions.values()), today.takes + sum(today.refusals.values())
            refusal_rate = round(1 - today.takes / tries, 3) if tries else None
        return {
            "kiosk": kiosk,
            "site": self._site,
            "version": __version__,
            **self._parts,
            "disk_free_mb": free_megabytes,
            "time": machine.utc_now(),
            "time_verified": machine.clock_is_set(),
            "results_today": results,
            "tries_today": tries,
            "refusal_rate": refusal_rate,
            "unsent": unsent,
            "faults": dict(self._faults),
        }
