"""Saving each visit's result, and its audio if asked, on a thread that cannot hold up or break a visit."""

import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future

from edgevoice import machine
from edgevoice.listen.events import VisitEnded
from edgevoice.listen.settings import Config
from edgevoice.results.codes import new_code
from edgevoice.results.database import StoreError
from edgevoice.results.record import Record
from edgevoice.results.recordings import Recordings
from edgevoice.results.store import Store

SAVE_WAIT_S = 3.0
CLOSE_WAIT_S = 10.0
PRUNE_EVERY_S = 600


class Archive:
    def __init__(self, config: Config, report: Callable[[str, str | None], None]) -> None:
        """`report` gets the part's name and its fault, or None when it worked."""
        self._store = Store(config.store or machine.user_store())
        self._recordings = Recordings(
            self._store.path, config.recordings.keep_days, config.recordings.max_megabytes
        )
        self._site, self._report = config.site, report
        self._kiosk = ""
        self._jobs: queue.SimpleQueue[Callable[[], object] | None] = queue.SimpleQueue()
        self._write(None)
        self._thread = threading.Thread(target=self._work, name="archive", daemon=True)
        self._thread.start()

    def save(self, visit: VisitEnded) -> Record:
        """Waits a moment for the disk. The record has a code only if it is safely stored."""
        record = self._record(visit)
        saved: Future[Record] = Future()
        self._jobs.put(lambda: self._keep(record, visit, saved))
        try:
            return saved.result(SAVE_WAIT_S)
        except TimeoutError:
            return record._replace(code=None)

    def close(self) -> None:
        self._jobs.put(None)
        self._thread.join(CLOSE_WAIT_S)

    def _record(self, visit: VisitEnded) -> Record:
        """A field that the result has under the same name is stored as it is."""
        fields = {name: value for name, value in visit.result._asdict().items() if name in Record._fields}
        fields |= {"code": new_code(), "time": machine.utc_now(), "time_verified": machine.clock_is_set()}
        fields |= {
            "kiosk": self._kiosk,
            "site": self._site,
            "takes": len(visit.recordings),
            "failures": visit.failures,
        }
        return Record(**fields)

    def _work(self) -> None:
        while True:
            self._with_recordings(lambda: self._recordings.prune(time.time()))
            try:
                if (job := self._jobs.get(timeout=PRUNE_EVERY_S)) is None:
                    return
            except queue.Empty:
                continue
            job()

    def _keep(self, record: Record, visit: VisitEnded, saved: "Future[Record]") -> None:
        code = record.code if self._write(record) else None
        saved.set_result(record._replace(code=code, kiosk=self._kiosk))
        if code:
            self._with_recordings(lambda: self._recordings.save(code, visit.recordings, visit.rate))

    def _write(self, record: Record | None) -> bool:
        try:
            self._kiosk = self._store.claim(machine.fingerprint())  # the store may be new since last time
            if record:
                self._store.add(record._replace(kiosk=self._kiosk))
        except StoreError as error:
            self._report("store", f"Results are not being saved. {error} Screening goes on.")
            return False
        self._report("store", None)
        return True

    def _with_recordings(self, action: Callable[[], None]) -> None:
        try:
            action()
        except OSError as error:  # its own text would name the file, and so the code
            self._report("recordings", f"{self._recordings.folder}: {error.strerror}. Screening goes on.")
