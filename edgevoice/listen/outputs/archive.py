"""Keeping each visit's result, and its audio if asked, without ever stopping the kiosk."""

import time
from collections.abc import Callable

from edgevoice import machine
from edgevoice.listen.events import VisitEnded
from edgevoice.listen.settings import Config
from edgevoice.results.codes import new_code
from edgevoice.results.recordings import Recordings
from edgevoice.results.store import Record, Store, StoreError

PRUNE_EVERY_S = 600


class Keeper:
    def __init__(self, config: Config, report: Callable[[str, str | None], None]) -> None:
        """`report` gets the part's name and its fault, or None when it worked."""
        self._store = Store(config.store or machine.user_store())
        self._recordings = Recordings(self._store.path, *config.recordings)
        self._site, self._report = config.site, report
        self._machine = machine.fingerprint()
        self._kiosk = ""
        self._prune_at = float("-inf")
        try:
            self._kiosk = self._store.claim(self._machine)
        except StoreError as error:
            self._report_store(error)

    def keep(self, visit: VisitEnded) -> Record:
        """The result has a code only if it is safely stored."""
        record = Record(
            new_code(),
            machine.utc_now(),
            machine.clock_is_set(),
            self._kiosk,
            self._site,
            visit.decision,
            visit.score,
            visit.uncertain,
            visit.reason,
            len(visit.takes),
            visit.failures,
            visit.measures,
            visit.model,
        )
        try:
            self._kiosk = self._store.claim(self._machine)  # the store may be new since the last visit
            record = record._replace(kiosk=self._kiosk)
            self._store.add(record)
        except StoreError as error:
            self._report_store(error)
            return record._replace(code=None)
        self._report("store", None)
        return record

    def keep_audio(self, code: str, visit: VisitEnded) -> None:
        self._with_recordings(lambda: self._recordings.save(code, visit.takes, visit.rate))

    def tidy(self) -> None:
        if time.monotonic() > self._prune_at:
            self._prune_at = time.monotonic() + PRUNE_EVERY_S
            self._with_recordings(lambda: self._recordings.prune(time.time()))

    def _with_recordings(self, action: Callable[[], None]) -> None:
        try:
            action()
        except OSError as error:  # its own text would name the file, and so the code
            self._report("recordings", f"{self._recordings.folder}: {error.strerror}. Screening goes on.")

    def _report_store(self, error: StoreError) -> None:
        self._report("store", f"Results are not being saved. {error} Screening goes on.")
