"""A result as a row of the database, in a store of any version."""

import json
import sqlite3
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from edgevoice.results.record import Record

Row = Sequence[Any]  # a record's fields, its id, and its rowid
ID, ROWID = len(Record._fields), len(Record._fields) + 1
MEASURES = Record._fields.index("measures")

COLUMNS = f"{', '.join(Record._fields)}, id"
INSERT = (
    f"INSERT INTO results ({COLUMNS}) SELECT {', '.join('?' * (ID + 1))}"
    f" WHERE ?{ID + 1} NOT IN (SELECT id FROM erased) ON CONFLICT (id) DO NOTHING"
)


def current_table(database: sqlite3.Connection) -> str:
    """SQL for the results with today's columns. One that an older store lacks holds its default."""
    present = {name for (name,) in database.execute("SELECT name FROM pragma_table_info('results')")}
    absent = (
        f", {'NULL' if default is None else repr(default)} AS {name}"
        for name, default in Record._field_defaults.items()
        if name not in present
    )
    return f"(SELECT rowid AS rowid, *{''.join(absent)} FROM results)"


def to_row(record: Record, result_id: str) -> Row:
    values = [*record, result_id]
    values[MEASURES] = json.dumps(dict(record.measures), separators=(",", ":"))
    return values


class Decoder:
    """Turns rows back into values, checking every type. What is damaged gives None."""

    def __init__(self) -> None:
        import msgspec  # late, as a kiosk only writes

        self._decode_measures = msgspec.json.Decoder(dict[str, float | None]).decode
        self._convert, self._faults = msgspec.convert, (msgspec.MsgspecError, TypeError, ValueError)

    def measures(self, cell: Any) -> dict[str, float | None] | None:
        try:
            return self._decode_measures(cell)
        except self._faults:
            return None

    def record(self, row: Row) -> Record | None:
        values = list(row[:ID])
        values[MEASURES] = self.measures(values[MEASURES])
        try:
            record = self._convert(values, Record, strict=False)
            datetime.fromisoformat(record.time)
        except self._faults:
            return None
        return record
