"""Stored results as text and as CSV."""

from collections.abc import Iterator, Mapping, Sequence
from operator import attrgetter
from typing import TYPE_CHECKING, Any, get_args

from edgevoice.measures.table import ALL_MEASURES, Measure
from edgevoice.result import Decision
from edgevoice.results.record import EVERYTHING, Record, Selection
from edgevoice.results.store import Store
from edgevoice.text import csv_line, printable
from edgevoice.wording import LABELS, outcome_of

if TYPE_CHECKING:
    from edgevoice.results.roster import Roster

RATINGS = ("severity", "roughness", "breathiness")
ANSWERS = {True: "yes", False: "no", None: "not asked or not answered"}

# The measures stand between these, where the first release put them.
FIRST_COLUMNS = [name for name in Record._fields if name not in (*Record._field_defaults, "measures")]
LAST_COLUMNS = [*Record._field_defaults, "follow_up"]
CSV_HEADING = ",".join(FIRST_COLUMNS)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def voice_label(record: Record) -> str:
    """What was heard, whatever the person answered."""
    return LABELS[outcome_of(record.decision, record.borderline)]


def outcome_text(record: Record) -> str:
    details = [str(record.reason)]
    if record.score is not None:
        details = [f"score {record.score:+.2f}", counted(record.takes, "take")]
        if record.severity is not None:
            details.insert(0, f"severity {record.severity:.0f}")
        details += ["uncertain"] * record.uncertain + ["takes disagree"] * record.takes_disagree
    voice = f"{voice_label(record)} ({', '.join(details)})"
    return f"{LABELS['lasting_change']}; voice: {voice}" if record.lasting_change else voice


def time_text(record: Record) -> str:
    return record.time + ("" if record.time_verified else " (unverified)")


def kiosk_text(kiosk: str, site: str) -> str:
    return f"{kiosk} ({site})" if site else kiosk


def tasks_text(record: Record) -> str:
    return record.tasks.replace("+", " and ") + (f" ({record.language})" if record.language else "")


def measure_texts(record: Record) -> dict[str, str]:
    """By label. A later release's store may hold measures that this one has no label for."""
    texts = {}
    for key, value in record.measures.items():
        label, unit, decimals, *_ = ALL_MEASURES.get(key, Measure(key, "", 2, ""))
        texts[label] = "n/a" if value is None else f"{value:.{decimals}f} {unit}".rstrip()
    return texts


def record_line(record: Record) -> str:
    cells = str(record.code), time_text(record), kiosk_text(record.kiosk, record.site), outcome_text(record)
    participant = f"  participant {record.participant}" if record.participant else ""
    return printable("  ".join(cells) + participant) + "\n"


def record_sheet(record: Record) -> str:
    rows = {
        "code": record.code,
        "time": time_text(record),
        "kiosk": kiosk_text(record.kiosk, record.site),
        "outcome": outcome_text(record),
        "refused takes": record.failures,
        "model": record.model,
        "participant": record.participant,
        "lasting change": None if record.lasting_change is None else ANSWERS[record.lasting_change],
        "tasks": tasks_text(record),
        **{name: f"{value:.0f} of 100" for name in RATINGS if (value := getattr(record, name)) is not None},
        **measure_texts(record),
    }
    return _table([row for row in rows.items() if row[1] is not None])


def summary_table(counts: Sequence[Mapping[str, Any]]) -> str:
    names = ["results", *get_args(Decision), "unverified_times"]
    rows = [["kiosk", *names, "first", "last", "follow_up"]]
    for row in counts:
        kiosk, days = kiosk_text(row["kiosk"], row["site"]), (row["first"][:10], row["last"][:10])
        rows.append([kiosk, *(row[name] for name in names), *days, row["follow_up"]])
    *totals, follow_up = (sum(row[name] for row in counts) for name in (*names, "follow_up"))
    return _table([*rows, ["all", *totals, "", "", follow_up]])


def csv_lines(
    store: Store, selection: Selection = EVERYTHING, roster: "Roster | None" = None
) -> Iterator[str]:
    """Each measure has a column, also those that only some of the results have. The roster's come last."""
    measures = store.measure_names(selection)
    headings = [*FIRST_COLUMNS, *measures, *LAST_COLUMNS]
    if roster:
        headings += [f"roster {name}" if name.lower() in headings else name for name in roster.headings]
        nobody = [""] * len(roster.headings)
    yield csv_line(headings)
    first, last = attrgetter(*FIRST_COLUMNS), attrgetter(*Record._field_defaults)
    for record in store.records(selection):
        values = map(record.measures.get, measures)
        person = roster.people.get(record.participant or "", nobody) if roster else ()
        yield csv_line([*first(record), *values, *last(record), record.needs_follow_up, *person])


def _table(rows: Sequence[Sequence[object]]) -> str:
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "".join("  ".join(map(str.ljust, row, widths)).rstrip() + "\n" for row in cells)
