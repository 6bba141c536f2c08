"""Erasing results and their audio for good: on request, or once they have been kept long enough."""

import sqlite3
from typing import NamedTuple

from edgevoice.machine import utc_text
from edgevoice.results.database import StoreError, connect, write_in_turns
from edgevoice.results.listing import counted
from edgevoice.results.record import Selection
from edgevoice.results.recordings import Recordings
from edgevoice.results.steady_clock import DAY_S, SteadyClock
from edgevoice.results.store import Store

STEP_ROWS = 2000


class Erased(NamedTuple):
    results: int
    recordings: int

    def __str__(self) -> str:
        return f"{counted(self.results, 'result')} and {counted(self.recordings, 'recording')}"


def erase(store: Store, selection: Selection) -> Erased:
    """Overwrites these results and their audio. If it cannot finish, the error says how far it got."""
    if not store.has(selection):
        return Erased(0, 0)
    recordings = Recordings(store.path)
    deleted = committed = shredded = 0

    def erase_some(database: sqlite3.Connection) -> bool:
        nonlocal selection, deleted, shredded
        sql = f"SELECT id, code, time FROM results WHERE {selection.sql} ORDER BY time LIMIT {STEP_ROWS}"
        if not (found := database.execute(sql, selection._asdict()).fetchall()):
            return False
        ids, codes, times = zip(*found, strict=True)
        shredded += recordings.erase(set(codes))  # first: once a result has gone, nothing names its audio
        database.executemany("DELETE FROM results WHERE id = ?", zip(ids))
        database.executemany("DELETE FROM unsent WHERE id = ?", zip(ids))
        database.executemany("INSERT OR IGNORE INTO erased VALUES (?)", zip(ids))
        selection, deleted = selection._replace(since=times[-1]), deleted + len(found)
        return True

    try:
        for _ in write_in_turns(store.path, erase_some):
            committed = deleted
    except StoreError as error:
        raise StoreError(f"{error} Only {Erased(committed, shredded)} were erased.") from None
    return Erased(deleted, shredded)


def rebuild(store: Store) -> None:
    """Rewrites the file, as pages that were split earlier can hold stale copies of erased rows."""
    with connect(store.path) as database:
        database.executescript("PRAGMA synchronous = EXTRA; PRAGMA secure_delete = ON; VACUUM")


def expire(store: Store, clock: SteadyClock, keep_days: int) -> int:
    """Erases the whole UTC days that ended over `keep_days` ago. Returns how many results that was."""
    count = 0
    for start_s, end_s in clock.older_than(keep_days):
        since = None if start_s is None else utc_text(start_s + DAY_S)[:10]
        before = None if end_s is None else utc_text(end_s)[:10]
        # A date that this clock has not reached, or has leapt over, may be right for another kiosk.
        count += erase(store, Selection(since=since, before=before, kiosk=since and store.identity())).results
    return count
