"""The results, in one SQLite file that only its owner can read."""

import json
import os
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from edgevoice.files import write_atomically
from edgevoice.results.codes import random_text
from edgevoice.results.database import StoreError, connect, version_of, writing
from edgevoice.results.record import EVERYTHING, Record, Selection

PAGE_ROWS = 1000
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
        with writing(self.path) as database:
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
        with writing(self.path) as database:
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
        with writing(self.path) as database:
            for rows in other._pages(EVERYTHING):
                database.executemany(INSERT, (row[:-1] for row in rows))
            return database.total_changes

    def erase(self, selection: Selection) -> int:
        """Overwrites these results, and rebuilds the file without them. Returns how many."""
        self.identity()
        where, values = f"FROM results WHERE {selection.sql}", selection._asdict()
        with writing(self.path) as database:
            database.execute(f"INSERT OR IGNORE INTO erased SELECT id {where}", values)
            count = database.execute(f"DELETE {where}", values).rowcount
            database.commit()
            database.execute("VACUUM")  # pages that were split earlier can hold stale copies of rows
        return count

    def copy_to(self, path: str | os.PathLike[str]) -> None:
        """A whole, consistent store, even while a kiosk writes to this one."""
        self.refuse_as_output(path)
        with connect(self.path) as database, closing(sqlite3.connect(":memory:")) as snapshot:
            database.backup(snapshot)
            content = snapshot.serialize()
        write_atomically(path, content, 0o600)

    def refuse_as_output(self, path: str | os.PathLike[str]) -> None:
        self.identity()
        if Path(path).exists() and self.path.samefile(path):
            raise StoreError(f"{path}: this is the store itself. Name another file.")

    def check(self) -> None:
        """Raises unless the file is whole and a result could be written now."""
        with writing(self.path) as database:
            if database.execute("PRAGMA quick_check").fetchone()[0] != "ok":
                raise sqlite3.DatabaseError("the file is damaged")
            database.execute(f"PRAGMA user_version = {version_of(database, self.path)}")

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
        with connect(self.path) as database:
            return database.execute(sql, values).fetchall() if version_of(database, self.path) else []
