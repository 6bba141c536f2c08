"""Stored results as text and as CSV."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, get_args

from edgevoice.measures.table import MEASURES, Measure
from edgevoice.result import Decision
from edgevoice.results.record import EVERYTHING, Record, Selection
from edgevoice.results.store import Store
from edgevoice.text import csv_line, printable
from edgevoice.wording import LABELS


def outcome_text(record: Record) -> str:
    if record.score is None:
        return f"{LABELS[record.decision]} ({record.reason})"
    takes = f"{record.takes} take{'s' * (record.takes != 1)}"
    return f"{LABELS[record.decision]} (score {record.score:+.2f}, {takes}{', uncertain' * record.uncertain})"


def time_text(record: Record) -> str:
    return record.time + ("" if record.time_verified else " (unverified)")


def kiosk_text(kiosk: str, site: str) -> str:
    return f"{kiosk} ({site})" if site else kiosk


def measure_texts(record: Record) -> dict[str, str]:
    """By label. A later release's store may hold measures that this one has no label for."""
    texts = {}
    for key, value in record.measures.items():
        label, unit, decimals, _ = MEASURES.get(key, Measure(key, "", 2, ""))
        texts[label] = "n/a" if value is None else f"{value:.{decimals}f} {unit}".rstrip()
    return texts


def record_line(record: Record) -> str:
    cells = str(record.code), time_text(record), kiosk_text(record.kiosk, record.site), outcome_text(record)
    return printable("  ".join(cells)) + "\n"


def record_sheet(record: Record) -> str:
    rows = {
        "code": record.code,
        "time": time_text(record),
        "kiosk": kiosk_text(record.kiosk, record.site),
        "outcome": outcome_text(record),
        "refused takes": record.failures,
        "model": record.model,
        **measure_texts(record),
    }
    return _table(list(rows.items()))


def summary_table(counts: Sequence[Mapping[str, Any]]) -> str:
    names = ["results", *get_args(Decision), "unverified_times"]
    rows = [
        [kiosk_text(row["kiosk"], row["site"]), *map(row.get, names), row["first"][:10], row["last"][:10]]
        for row in counts
    ]
    total = ["all", *(sum(row[name] for row in counts) for name in names), "", ""]
    return _table([["kiosk", *names, "first", "last"], *rows, total])


def csv_lines(store: Store, selection: Selection = EVERYTHING) -> Iterator[str]:
    """Each measure has a column, also those that only some of the results have."""
    fields = [name for name in Record._fields if name != "measures"]
    measures = list(dict.fromkeys(name for record in store.records(selection) for name in record.measures))
    yield csv_line(fields + measures)
    for record in store.records(selection):
        yield csv_line([*(getattr(record, name) for name in fields), *map(record.measures.get, measures)])


def _table(rows: Sequence[Sequence[object]]) -> str:
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "".join("  ".join(map(str.ljust, row, widths)).rstrip() + "\n" for row in cells)
