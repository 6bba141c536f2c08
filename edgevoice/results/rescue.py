"""Telling whether a store is damaged, and reading what is left of one that is."""

import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from edgevoice.errors import EdgevoiceError
from edgevoice.results import rows
from edgevoice.results.database import READING_ERRORS, DamagedError, connect, version_of, writing
from edgevoice.results.listing import counted
from edgevoice.results.store import PAGE_ROWS, Store

# About 50,000 results. A larger store takes seconds to check, and keeps the kiosk waiting meanwhile.
SMALL_STORE_BYTES = 32 << 20
SMALLEST_TRACE_BYTES = 32  # even an erased result leaves its id
FEWEST_ROWIDS_TRIED = 100_000


@contextmanager
def whole_or_rescued(store: Store, *, at_any_size: bool = False) -> Iterator[Store]:
    """Yields the store or, if it is damaged, a store of what is left, and afterwards raises DamagedError."""
    if is_whole(store, at_any_size=at_any_size):
        yield store
        return
    with tempfile.TemporaryDirectory() as folder:
        rescued = Store(Path(folder, "rescued.db"))
        count = _rescue(store, rescued)
        fault = f"{store.path}: the store is damaged. {counted(count, 'result')} could be read"
        try:
            yield rescued
        except EdgevoiceError as error:
            cause = str(error).replace(f"{rescued.path}: n", "N")
            raise DamagedError(f"{fault}; others may be lost. {cause}") from None
    raise DamagedError(f"{fault} and {'was' if count == 1 else 'were'} used; others may be lost.")


def is_whole(store: Store, *, at_any_size: bool = False) -> bool:
    """A large store is taken on trust unless `at_any_size`. Damage then shows when it is read."""
    try:
        store.identity()
        is_small = store.path.stat().st_size <= SMALL_STORE_BYTES
        if not (is_small or at_any_size):
            return True
        # Only the slower check compares the indexes with the table.
        if store.query(f"PRAGMA {'integrity' if is_small else 'quick'}_check(1)") != [("ok",)]:
            return False
        return all(store.records())
    except DamagedError:
        return False


def _rescue(store: Store, rescued: Store) -> int:
    with connect(store.path) as source, writing(rescued.path) as target:
        source.execute("PRAGMA writable_schema = ON")  # or SQLite won't open a file that was cut short
        source.execute("PRAGMA query_only = ON")
        count = 0
        with suppress(*READING_ERRORS):
            version_of(source, store.path)
            for table, places in ("erased", "?"), ("identity", "?, ?"):
                with suppress(*READING_ERRORS):
                    found = source.execute(f"SELECT * FROM {table}")
                    target.executemany(f"INSERT OR IGNORE INTO {table} VALUES ({places})", found)
            for row in _readable_rows(source, store.path.stat().st_size):
                with suppress(sqlite3.IntegrityError):
                    count += target.execute(rows.INSERT, row).rowcount
        return count


def _readable_rows(source: sqlite3.Connection, file_bytes: int) -> Iterator[rows.Row]:
    """Asks for each row by its number, since a scan would end at the first bad page."""
    sql = f"SELECT {rows.COLUMNS} FROM {rows.current_table(source)} WHERE rowid = ?"
    decoder = rows.Decoder()
    last = max(file_bytes // SMALLEST_TRACE_BYTES, FEWEST_ROWIDS_TRIED)
    for first in range(0, last, PAGE_ROWS):
        source.execute("BEGIN")
        for rowid in range(first, first + PAGE_ROWS):
            with suppress(*READING_ERRORS):
                if (row := source.execute(sql, [rowid]).fetchone()) and decoder.record(row):
                    yield row
        source.rollback()
        with suppress(*READING_ERRORS):
            if not source.execute("SELECT 1 FROM results WHERE rowid > ? LIMIT 1", [rowid]).fetchone():
                return
