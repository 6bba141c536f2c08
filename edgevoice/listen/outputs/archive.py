"""Saving each visit's result, and its audio if asked, on a thread that cannot hold up or break a visit."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from edgevoice import machine
from edgevoice.arrays import Samples
from edgevoice.listen.events import VisitEnded
from edgevoice.listen.settings import Config
from edgevoice.results import erasing
from edgevoice.results.codes import new_code
from edgevoice.results.database import StoreError
from edgevoice.results.record import Record
from edgevoice.results.recordings import Recordings
from edgevoice.results.steady_clock import SteadyClock
from edgevoice.results.store import Store, new_id

SAVE_WAIT_S = 3.0
CLOSE_WAIT_S = 10.0  # systemd waits 15 s
WAKE_EVERY_S = 5.0
EXPIRE_EVERY_S = 600
MAX_WAITING = 10_000  # a month of visits, in about 30 MB


@dataclass
class _Unsaved:
    record: Record
    audio: Sequence[Samples]
    rate: int
    id: str = field(default_factory=new_id)  # chosen once, so that a second try cannot store it twice
    is_safe: bool = False
    was_tried: threading.Event = field(default_factory=threading.Event)


class Archive:
    """Keeps trying a result that could not be saved, and erases results and audio when their time is up."""

    def __init__(self, config: Config, report: Callable[[str, str | None], None]) -> None:
        """`report` gets the part's name and its fault, or None when it worked."""
        self.store = Store(config.store_path)
        self._recordings = Recordings(
            self.store.path, config.recordings.keep_days, config.recordings.max_megabytes
        )
        self._config, self._report = config, report
        self._kiosk = ""
        self._clock: SteadyClock | None = None
        self._expire_at_s = float("-inf")
        self._must_rebuild = self._is_closing = self._has_lost_any = False
        self._waiting: deque[_Unsaved] = deque()
        self._refusals: deque[str] = deque(maxlen=MAX_WAITING)
        self._wake = threading.Event()
        with self._guarding("store"):
            self._kiosk = self.store.claim(machine.fingerprint())
        self._thread = threading.Thread(target=self._work, name="archive", daemon=True)
        self._thread.start()

    @property
    def unsaved(self) -> int:
        """How many results wait for the disk."""
        return len(self._waiting)

    def save(self, visit: VisitEnded) -> Record:
        """Waits a moment for the disk. The record has a code only if it is safely stored."""
        entry = _Unsaved(self._record(visit), visit.recordings, visit.rate)
        if self.unsaved < MAX_WAITING:
            self._waiting.append(entry)
            self._wake.set()
            entry.was_tried.wait(SAVE_WAIT_S)
        else:
            self._has_lost_any = True
        if entry.is_safe:
            return entry.record
        entry.audio = ()
        return entry.record._replace(code=None)

    def count_refusal(self, reason: str) -> None:
        """Adds a refused take to the day's counts, within a few seconds."""
        self._refusals.append(reason)

    def close(self) -> bool:
        """Tries once more to save what is waiting. Returns whether every result was saved."""
        if not self._is_closing:
            self._is_closing = True
            self._wake.set()
            self._thread.join(CLOSE_WAIT_S)
        return not (self._waiting or self._has_lost_any)

    def _record(self, visit: VisitEnded) -> Record:
        """A field that the visit or its result has under the same name is stored as it is."""
        known = visit.result._asdict() | visit._asdict()
        known |= {"code": new_code(), "time": machine.utc_now(), "time_verified": machine.clock_is_set()}
        known |= {"kiosk": self._kiosk, "site": self._config.site, "takes": len(visit.recordings)}
        return Record(**{name: known[name] for name in Record._fields if name in known})

    def _work(self) -> None:
        while True:
            is_last_round = self._is_closing
            with self._guarding("expiry"):
                self._read_clock()  # first, so that it starts from what was there before
            if self._waiting:
                self._save_waiting()
            with self._guarding("store"):
                if reasons := [self._refusals.popleft() for _ in range(len(self._refusals))]:
                    self.store.add_refusals(reasons)
            if time.monotonic() > self._expire_at_s:
                self._expire_at_s = time.monotonic() + EXPIRE_EVERY_S
                self._expire()
            if is_last_round:
                return
            if not self._is_closing:
                self._wake.wait(WAKE_EVERY_S)
                self._wake.clear()

    def _read_clock(self) -> None:
        """Audio must expire even while the store, and so the clock's log, cannot be read."""
        if self._kiosk and not (self._clock and self._clock.store):
            with suppress(StoreError):
                self._clock = SteadyClock(self.store, self._recordings.newest_s())
        self._clock = self._clock or SteadyClock(None, self._recordings.newest_s())
        self._clock.tick()

    def _save_waiting(self) -> None:
        with self._guarding("store"):
            self._kiosk = self.store.claim(machine.fingerprint())  # the store may be new since last time
            while self._waiting:
                self._save(self._waiting[0])
            return
        for entry in self._waiting.copy():
            entry.was_tried.set()

    def _save(self, entry: _Unsaved) -> None:
        entry.record = entry.record._replace(kiosk=self._kiosk)
        self.store.add(entry.record, entry.id, to_send=bool(self._config.mqtt.host))
        self._waiting.popleft()
        self._report("store", None)
        entry.is_safe = True
        entry.was_tried.set()
        if self._config.recordings.keep_days:
            with self._guarding("recordings"):
                self._recordings.save(str(entry.record.code), entry.audio, entry.rate)
                self._recordings.prune(self._clock)

    def _expire(self) -> None:
        with self._guarding("recordings"):
            self._recordings.prune(self._clock)
        with self._guarding("expiry"):
            if self._clock and self._clock.store and (keep_days := self._config.results.keep_days):
                self._must_rebuild |= erasing.expire(self.store, self._clock, keep_days) > 0
            if self._must_rebuild:
                erasing.rebuild(self.store)
                self._must_rebuild = False
            self._report("expiry", None)

    @contextmanager
    def _guarding(self, part: str) -> Iterator[None]:
        """Turns whatever goes wrong into a fault. An error's own text could name a code or quote a result."""
        try:
            yield
        except StoreError as error:
            what = "Results are not being saved" if part == "store" else "Old results are not being erased"
            self._report(part, f"{what}. {error} Screening goes on.")
        except OSError as error:
            self._report(part, f"{self._recordings.folder}: {error.strerror}. Screening goes on.")
        except Exception as error:
            self._report(part, f"The {part} failed ({type(error).__name__}). Screening goes on.")
