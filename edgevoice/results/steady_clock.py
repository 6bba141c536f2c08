"""How much time has really passed, so that setting the date, rightly or wrongly, erases nothing.

Steady time follows the computer's uptime, and counts a believable spell with the power off. A log in the
store notes how the date stood against it. From that follow the dates that the clock has shown lately, and
whatever bears another date is old.
"""

import datetime
import time
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from edgevoice import machine
from edgevoice.results.database import StoreError, writing
from edgevoice.results.store import Store

DAY_S = 86400
LONGEST_OFF_S = 70 * DAY_S  # a summer holiday. After a longer gap the clock is more likely to be wrong.
JUMP_S = 60
MARGIN_S = 3600


class Reading(NamedTuple):
    steady_s: float
    wall_s: float
    boot: str
    uptime_s: float

    @property
    def offset_s(self) -> float:
        return self.wall_s - self.steady_s


class SteadyClock:
    def __init__(self, store: Store | None, newest_recording_s: float = 0) -> None:
        """With no log, the kiosk is taken to have been off since the newest thing that it kept."""
        self.store = store
        logged = store.query("SELECT * FROM clock ORDER BY rowid") if store else []
        self._log = [Reading(*row) for row in logged]
        self._saved = len(self._log)
        if not self._log:
            newest_s = max(_newest_result_s(store) if store else 0, newest_recording_s) or time.time()
            self._log.append(Reading(0, min(newest_s, time.time()), "", 0))
        self._now = self._log[-1]

    def tick(self) -> None:
        """Reads the clocks. Notes a restart, a jump and each new day in the store, when it can be written."""
        last, wall_s, (boot, uptime_s) = self._now, time.time(), machine.uptime()
        passed_s = uptime_s - last.uptime_s if boot == last.boot else wall_s - last.wall_s
        steady_s = last.steady_s + (passed_s if 0 <= passed_s <= LONGEST_OFF_S else 0)
        self._now, noted = Reading(steady_s, wall_s, boot, uptime_s), self._log[-1]
        has_jumped = abs(self._now.offset_s - noted.offset_s) > JUMP_S
        if has_jumped or boot != noted.boot or steady_s - noted.steady_s > DAY_S:
            self._log.append(self._now)
        if self.store and (unsaved := self._log[self._saved :]):
            with suppress(StoreError), writing(self.store.path) as database:
                database.executemany("INSERT INTO clock VALUES (?, ?, ?, ?)", unsaved)
                database.commit()
                self._saved = len(self._log)

    def older_than(self, days: int) -> list[tuple[float | None, float | None]]:
        """The stretches of the calendar, in epoch seconds, that the clock has not shown for this long."""
        start_s = self._now.steady_s - days * DAY_S
        readings = [*self._log, self._now, self._now]
        shown = sorted(
            (max(start_s, this.steady_s) + this.offset_s, following.steady_s + this.offset_s + MARGIN_S)
            for this, following in pairwise(readings)
            if following.steady_s >= start_s
        )
        if start_s < self._log[0].steady_s:  # before the log, the clock may have shown any later date
            return [(None, min(shown[0][0], start_s + self._log[0].offset_s))]
        stretches: list[tuple[float | None, float | None]] = []
        reached_s = None
        for first_s, last_s in shown:
            if reached_s is None or first_s > reached_s:
                stretches.append((reached_s, first_s))
            reached_s = max(last_s, reached_s or last_s)
        return [*stretches, (reached_s, None)]


def _newest_result_s(store: Store) -> float:
    try:
        return datetime.datetime.fromisoformat(store.query("SELECT max(time) FROM results")[0][0]).timestamp()
    except (TypeError, ValueError):
        return 0
