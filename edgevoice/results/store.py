"""The results, in one SQLite file that only its owner can read."""

import json
import os
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from edgevoice.errors import EdgevoiceError
from edgevoice.files import write_atomically
from edgevoice.result import Decision
from edgevoice.results.codes import random_text

APPLICATION_ID = int.from_bytes(b"EdgV")
VERSION = 1
PAGE_ROWS = 1000
BUSY_S = 5.0

SCHEMA = (
    """CREATE TABLE results (
        code TEXT NOT NULL, time TEXT NOT NULL, time_verified INTEGER NOT NULL, kiosk TEXT NOT NULL,
        site TEXT NOT NULL, decision TEXT NOT NULL, score REAL, uncertain INTEGER NOT NULL, reason TEXT,
        takes INTEGER NOT NULL, failures INTEGER NOT NULL, measures TEXT NOT NULL, model TEXT NOT NULL,
        id TEXT NOT NULL UNIQUE)""",
    "CREATE INDEX results_by_code ON results (code)",
    "CREATE INDEX results_by_time ON results (time)",
    # Only the random id stays, so that a later merge cannot bring an erased result back.
    "CREATE TABLE erased (id TEXT PRIMARY KEY) WITHOUT ROWID",
    "CREATE TABLE identity (kiosk TEXT NOT NULL, machine INTEGER NOT NULL)",
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {VERSION}",
)


class StoreError(EdgevoiceError):
    """A store is missing, damaged, too new or cannot be written."""


class Record(NamedTuple):
    """One person's result."""

    code: str | None  # None if it could not be saved
    time: str  # UTC, ISO 8601
    time_verified: bool
    kiosk: str
    site: str
    decision: Decision
    score: float | None
    uncertain: bool
    reason: str | None
    takes: int
    failures: int
    measures: Mapping[str, float | None]
    model: str


class Selection(NamedTuple):
    """Which results. Dates are UTC, as YYYY-MM-DD."""

    code: str | None = None
    since: str | None = None  # this day counts
    before: str | None = None  # this day doesn't
    kiosk: str | None = None

    @property
    def sql(self) -> str:
        terms = ("code = :code", "time >= :since", "time < :before", "kiosk = :kiosk")
        chosen = (term for term, value in zip(terms, self, strict=True) if value is not None)
        return " AND ".join(chosen) or "1"


EVERYTHING = Selection()
COLUMNS = ", ".join(Record._fields)
INSERT = (
    f"INSERT INTO results ({COLUMNS}, id) SELECT {', '.join('?' * len(Record._fields))}, ?"
    f" WHERE ?{len(Record._fields) + 1} NOT IN (SELECT id FROM erased) ON CONFLICT (id) DO NOTHING"
)


class Store:
    """Each call opens the file afresh and holds no lock afterwards, so a reader never holds up a kiosk."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)

    def claim(self, machine: int) -> str:
        """This kiosk's identity. Made on first use, and again if the store has moved to another board."""
        with self._writing() as database:
            if row := database.execute("SELECT kiosk FROM identity WHERE machine = ?", [machine]).fetchone():
                return str(row[0])
            kiosk = random_text(10).lower()
            database.execute("DELETE FROM identity")
            database.execute("INSERT INTO identity VALUES (?, ?)", (kiosk, machine))
            return kiosk

    def identity(self) -> str | None:
        """None if no kiosk has run on this store."""
        rows = self._query("SELECT kiosk FROM identity")
        return rows[0][0] if rows else None

    def add(self, record: Record) -> None:
        """Returns once the result would survive a power cut."""
        row = record._asdict() | {"measures": json.dumps(record.measures, separators=(",", ":"))}
        with self._writing() as database:
            database.execute(INSERT, (*row.values(), os.urandom(16).hex()))

    def records(self, selection: Selection = EVERYTHING) -> Iterator[Record]:
        """Oldest first."""
        for rows in self._pages(selection):
            for *values, _, _ in rows:
                row = Record(*values)
                try:
                    measures = json.loads(str(row.measures))
                except ValueError:
                    raise StoreError(f"{self.path}: the result of {row.time} is damaged.") from None
                yield row._replace(
                    time_verified=bool(row.time_verified), uncertain=bool(row.uncertain), measures=measures
                )

    def counts(self, selection: Selection = EVERYTHING) -> list[dict[str, Any]]:
        """For each kiosk: how many results of each decision, and when."""
        terms = {
            "kiosk": "kiosk",
            "site": "site",
            "results": "count(*)",
            **{name: f"sum(decision = '{name}')" for name in ("normal", "pathological", "unusable")},
            "first": "min(time)",
            "last": "max(time)",
            "unverified_times": "sum(NOT time_verified)",
        }
        sql = f"SELECT {', '.join(terms.values())} FROM results WHERE {selection.sql} GROUP BY kiosk, site"
        return [dict(zip(terms, row, strict=True)) for row in self._query(sql, selection._asdict())]

    def merge(self, other: "Store") -> int:
        """Adds all of the other's results that were never here, or none. Returns how many."""
        if other.path.exists() and self.path.exists() and other.path.samefile(self.path):
            return 0
        other.identity()  # refuses a wrong file before this store is made
        with self._writing() as database:
            for rows in other._pages(EVERYTHING):
                database.executemany(INSERT, (row[:-1] for row in rows))
            return database.total_changes

    def erase(self, selection: Selection) -> int:
        """Overwrites these results, and rebuilds the file without them. Returns how many."""
        self.identity()
        where, values = f"FROM results WHERE {selection.sql}", selection._asdict()
        with self._writing() as database:
            database.execute(f"INSERT OR IGNORE INTO erased SELECT id {where}", values)
            count = database.execute(f"DELETE {where}", values).rowcount
            database.commit()
            database.execute("VACUUM")  # pages that were split earlier can hold stale copies of rows
        return count

    def copy_to(self, path: str | os.PathLike[str]) -> None:
        """A whole, consistent store, even while a kiosk writes to this one."""
        self.refuse_as_output(path)
        with self._connection() as database, closing(sqlite3.connect(":memory:")) as snapshot:
            database.backup(snapshot)
            content = snapshot.serialize()
        write_atomically(path, content, 0o600)

    def refuse_as_output(self, path: str | os.PathLike[str]) -> None:
        self.identity()
        if Path(path).exists() and self.path.samefile(path):
            raise StoreError(f"{path}: this is the store itself. Name another file.")

    def check(self) -> None:
        """Raises unless the file is whole and a result could be written now."""
        with self._writing() as database:
            if database.execute("PRAGMA quick_check").fetchone()[0] != "ok":
                raise sqlite3.DatabaseError("the file is damaged")
            database.execute(f"PRAGMA user_version = {VERSION}")

    def _pages(self, selection: Selection) -> Iterator[list[Any]]:
        sql = (
            f"SELECT {COLUMNS}, id, rowid FROM results WHERE {selection.sql}"
            f" AND (time, rowid) > (:time, :row) ORDER BY time, rowid LIMIT {PAGE_ROWS}"
        )
        after = {"time": "", "row": 0}
        while rows := self._query(sql, selection._asdict() | after):
            yield rows
            after = {"time": rows[-1][1], "row": rows[-1][-1]}

    def _query(self, sql: str, values: Mapping[str, Any] | tuple[()] = ()) -> list[Any]:
        with self._connection() as database:
            return database.execute(sql, values).fetchall() if self._has_tables(database) else []

    def _has_tables(self, database: sqlite3.Connection) -> bool:
        application, version, tables = database.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if tables and application != APPLICATION_ID:
            raise StoreError(f"{self.path}: this database is not a store of edgevoice results.")
        if version > VERSION:
            raise StoreError(f"{self.path}: a newer edgevoice wrote this store. Upgrade to open it.")
        return bool(tables)

    @contextmanager
    def _connection(self, *, create: bool = False) -> Iterator[sqlite3.Connection]:
        try:
            if create and not self.path.exists():
                self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
                self.path.touch(0o600)
            if not self.path.is_file():
                raise StoreError(f"{self.path}: there is no store here. Name one with --store.")
            address = f"{self.path.absolute().as_uri()}?mode=rw"
            with closing(sqlite3.connect(address, BUSY_S, isolation_level=None, uri=True)) as database:
                database.execute("PRAGMA trusted_schema = OFF")
                yield database
        except (OSError, sqlite3.Error) as error:
            raise StoreError(f"{self.path}: {getattr(error, 'strerror', None) or error}.") from None

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        """One transaction. A rollback journal, unlike a write-ahead log, leaves one file and no old rows."""
        with self._connection(create=True) as database:
            database.executescript("PRAGMA synchronous = EXTRA; PRAGMA secure_delete = ON; BEGIN IMMEDIATE")
            if not self._has_tables(database):
                for statement in SCHEMA:
                    database.execute(statement)
            if self.path.stat().st_mode & 0o077:
                with suppress(PermissionError):  # a FAT stick has no permissions
                    self.path.chmod(0o600)
            yield database
            database.commit()
