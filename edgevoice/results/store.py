"""The results, in one SQLite file that only its owner can read."""

import datetime
import os
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, get_args

from edgevoice.machine import utc_text
from edgevoice.result import Decision
from edgevoice.results import rows
from edgevoice.results.codes import random_text
from edgevoice.results.database import connect, damaged, reading, version_of, writing
from edgevoice.results.record import EVERYTHING, FOLLOW_UP_SQL, Record, Selection

PAGE_ROWS = 1000
KEEP_REFUSALS_S = 2 * 86400
HOUR = slice(len("2027-01-02T11"))

# What `counts` gives for each kiosk and site.
COUNTS = {
    "kiosk": "kiosk",
    "site": "site",
    "results": "count(*)",
    **{name: f"sum(decision = '{name}')" for name in get_args(Decision)},
    "first": "min(time)",
    "last": "max(time)",
    "unverified_times": "sum(NOT time_verified)",
    "follow_up": f"sum({FOLLOW_UP_SQL})",
}


class DayCounts(NamedTuple):
    decisions: dict[str, int]
    follow_up: int
    takes: int  # usable ones
    refusals: dict[str, int]  # refused takes by reason, the commonest first


def new_id() -> str:
    return os.urandom(16).hex()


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
        return next((kiosk for (kiosk,) in self.query("SELECT kiosk FROM identity")), None)

    def add(self, record: Record, result_id: str | None = None, *, to_send: bool = False) -> None:
        """Returns once the result would survive a power cut. A second try with one id adds nothing."""
        result_id = result_id or new_id()
        with writing(self.path) as database:
            if database.execute(rows.INSERT, rows.to_row(record, result_id)).rowcount and to_send:
                database.execute("INSERT INTO unsent (id) VALUES (?)", [result_id])

    def records(self, selection: Selection = EVERYTHING) -> Iterator[Record]:
        """Oldest first. A damaged result is passed over, and reported after the last."""
        decoder, is_damaged = rows.Decoder(), False
        for page in self.pages(selection):
            records = [record for row in page if (record := decoder.record(row))]
            is_damaged |= len(records) < len(page)
            yield from records
        if is_damaged:
            raise damaged(self.path)

    def pages(self, selection: Selection, columns: str = rows.COLUMNS) -> Iterator[list[rows.Row]]:
        """These columns and the rowid, oldest first. Each page starts in the index where the last ended."""
        time_at = columns.split(", ").index("time")
        chosen = f"SELECT {columns}, rowid FROM {{results}} WHERE {selection._replace(since=None).sql}"
        sql = (
            f"{chosen} AND time = :since AND rowid > :rowid UNION ALL {chosen} AND time > :since"
            f" ORDER BY time, rowid LIMIT {PAGE_ROWS}"
        )
        since, rowid = selection.since or "", 0
        while page := self.query(sql, selection._asdict() | {"since": since, "rowid": rowid}):
            yield page
            end = str(page[-1][time_at]), page[-1][-1]
            if end <= (since, rowid):  # a damaged index would lead round in a circle
                raise damaged(self.path)
            since, rowid = end

    def measure_names(self, selection: Selection = EVERYTHING) -> list[str]:
        """Of every measure that any of these results has, in the order of first use."""
        names: dict[str, object] = {}
        decoder = rows.Decoder()
        for page in self.pages(selection, "time, measures"):
            for _, measures, _ in page:
                names |= decoder.measures(measures) or {}
        return list(names)

    def counts(self, selection: Selection = EVERYTHING) -> list[dict[str, Any]]:
        """For each kiosk and site: how many results of each decision, and when."""
        terms = ", ".join(COUNTS.values())
        sql = f"SELECT {terms} FROM {{results}} WHERE {selection.sql} GROUP BY kiosk, site"
        return [dict(zip(COUNTS, row, strict=True)) for row in self.query(sql, selection._asdict())]

    def has(self, selection: Selection) -> bool:
        sql = f"SELECT 1 FROM {{results}} WHERE {selection.sql} LIMIT 1"
        return bool(self.query(sql, selection._asdict()))

    def unsent(self, limit: int = 100) -> list[tuple[str, Record]]:
        """The ids and results that wait for the broker, in the order in which they were saved."""
        sql = f"SELECT {rows.COLUMNS} FROM unsent JOIN results USING (id) ORDER BY position"
        decoder = rows.Decoder()
        with reading(self.path) as database:
            found = (
                (row[rows.ID], record) for row in database.execute(sql) if (record := decoder.record(row))
            )
            return list(islice(found, limit))

    def count_unsent(self) -> int:
        return int(self.query("SELECT count(*) FROM unsent")[0][0])

    def mark_sent(self, result_ids: Iterable[str]) -> None:
        with writing(self.path) as database:
            database.executemany("DELETE FROM unsent WHERE id = ?", zip(result_ids))

    def add_refusals(self, reasons: Iterable[str]) -> None:
        """Notes refused takes for the day's counts: only by the hour, and tied to no result."""
        hour, oldest = (utc_text(time.time() - age_s)[HOUR] for age_s in (0, KEEP_REFUSALS_S))
        with writing(self.path) as database:
            database.execute("DELETE FROM refusals WHERE hour NOT BETWEEN ? AND ?", (oldest, hour))
            database.executemany("INSERT INTO refusals VALUES (?, ?)", ((hour, each) for each in reasons))

    def day_counts(self) -> DayCounts:
        """What this kiosk has done since midnight, local time."""
        midnight = datetime.datetime.combine(datetime.date.fromtimestamp(time.time()), datetime.time())
        since, before = (utc_text((midnight + datetime.timedelta(days)).timestamp()) for days in (0, 1))
        records = list(self.records(Selection(since=since, before=before, kiosk=self.identity())))
        refused = self.query(
            "SELECT reason FROM refusals WHERE hour BETWEEN :since AND :before",
            {"since": since[HOUR], "before": before[HOUR]},
        )
        return DayCounts(
            {name: sum(record.decision == name for record in records) for name in get_args(Decision)},
            sum(record.needs_follow_up for record in records),
            sum(record.takes for record in records),
            dict(Counter(reason for (reason,) in refused).most_common()),
        )

    def check(self) -> None:
        """Raises unless the file is whole and a result could be written now. Migrates nothing."""
        with connect(self.path) as database:
            version_of(database, self.path)
            if database.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
                raise damaged(self.path)
            database.execute("BEGIN IMMEDIATE")
            database.execute(f"PRAGMA user_version = {version_of(database, self.path)}")
            database.commit()

    def query(self, sql: str, values: Mapping[str, Any] | tuple[()] = ()) -> list[Any]:
        """In `sql`, `{results}` stands for the results with today's columns, whatever the store's version."""
        with reading(self.path) as database:
            return database.execute(sql.format(results=rows.current_table(database)), values).fetchall()
