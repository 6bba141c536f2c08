"""The reports on one person: a visit for a doctor, and a participant's visits over time."""

from collections import deque
from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from edgevoice import __version__
from edgevoice.measures.table import ALL_MEASURES
from edgevoice.pages import render
from edgevoice.results import listing
from edgevoice.results.codes import participant_text
from edgevoice.results.record import Record
from edgevoice.wording import outcome_of, wording

RETAKE_SD = 8  # of the difference in severity between two vowels by one person
RETAKE_LIMIT = round(1.96 * RETAKE_SD)
MAX_VISITS = 500
LABEL_SHARE = 0.13  # of a chart's width, which a date needs


class Visit(NamedTuple):
    record: Record
    change: int | None  # in severity, since the last visit of the series that had one


class Point(NamedTuple):
    share: float  # of the time from the first rated visit to the last
    severity: int
    label: str


class Series(NamedTuple):
    """Visits that can be compared: the same model, tasks and language."""

    visits: list[Visit]
    points: list[Point]
    overall: int | None  # the change from the first rated visit to the last


def visit_page(records: Iterable[Record]) -> str:
    """A page for each record, as two kiosks can draw the same code."""
    methods = {
        each.label: ". ".join(filter(None, (each.full_name.capitalize(), each.method)))
        for each in ALL_MEASURES.values()
    }
    return _render("visit.html", records=deque(records, MAX_VISITS), methods=methods)


def history_page(records: Iterable[Record]) -> str:
    numbered = deque(enumerate(records), MAX_VISITS)
    comparable: dict[tuple[str, str, str | None], list[Record]] = {}
    for _, record in reversed(numbered):  # so that the latest kind comes first
        comparable.setdefault((record.model, record.tasks, record.language), []).insert(0, record)
    return _render(
        "history.html",
        all_series=[_series(alike) for alike in comparable.values()],
        latest=numbered[-1][1],
        left_out=numbered[0][0],
        has_unverified=not all(record.time_verified for _, record in numbered),
        change_text=change_text,
    )


def change_text(points: int) -> str:
    if abs(points) <= RETAKE_LIMIT:
        return f"{points:+}: within what retakes differ by"
    return f"{points:+}: {'worse' if points > 0 else 'better'}, by more than retakes differ"


def _series(records: Sequence[Record]) -> Series:
    """Changes are between whole points, so that they agree with the numbers printed."""
    visits: list[Visit] = []
    rated: list[tuple[str, int]] = []
    for record in records:
        change = None
        if record.severity is not None:
            change = round(record.severity) - rated[-1][1] if rated else None
            rated.append((record.time, round(record.severity)))
        visits.append(Visit(record, change))
    return Series(visits, _points(rated), rated[-1][1] - rated[0][1] if len(rated) > 1 else None)


def _points(rated: Sequence[tuple[str, int]]) -> list[Point]:
    times_s = [datetime.fromisoformat(time).timestamp() for time, _ in rated]
    points, labelled = [], -1.0
    for time_s, (time, severity) in zip(times_s, rated, strict=True):
        share = (time_s - times_s[0]) / (times_s[-1] - times_s[0] or 1)
        has_room = share - labelled > LABEL_SHARE and not 0 < 1 - share < LABEL_SHARE
        labelled = share if has_room else labelled
        points.append(Point(round(share, 3), severity, time[:10] * has_room))
    return points


def _render(name: str, **values: object) -> str:
    return render(
        Path(__file__).with_name(name),
        listing=listing,
        outcome_of=outcome_of,
        participant_text=participant_text,
        retake_limit=RETAKE_LIMIT,
        retake_sd=RETAKE_SD,
        version=__version__,
        wording=wording,
        **values,
    )
