"""Sorting a corpus's entries: into classes by their labels or their ratings, and into groups by a column."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal

import numpy as np

from edgevoice.arrays import Indices
from edgevoice.errors import CorpusError, UsageError
from edgevoice.table import plain
from edgevoice_export.corpus import HOARSE_FROM_GRADE, HOARSE_FROM_SEVERITY, Entry
from edgevoice_export.corpus.labels import parse_name

Truth = Literal["label", "ratings"]
TRUTHS: tuple[Truth, Truth] = ("label", "ratings")
RATED_RULE = (
    f"a GRBAS grade of {HOARSE_FROM_GRADE} or more or, with no grade, "
    f"a CAPE-V severity of {HOARSE_FROM_SEVERITY} or more"
)

# Each group's name, and the value from which it starts.
BANDS = {
    "age": {"under 40": 0, "40 to 59": 40, "60 and over": 60},
    "severity": {"under 15": 0, "15 to 35": 15, "35 and over": 35},
}
STANDARD_COLUMNS = ("sex", "age", "severity", "site", "language")
EMPTY = "(empty)"
MAX_GROUPS = 500


def choose_truth(entries: Sequence[Entry], asked: Truth | None, model_rates: bool) -> Truth | None:
    """None if some entries have only a label and others only ratings, so that each must use its own."""
    if asked not in (None, *TRUTHS):
        raise UsageError(f"--truth must be {' or '.join(TRUTHS)}.")
    all_labelled = all(entry.labelled for entry in entries)
    if all(entry.hoarse is not None for entry in entries) and (model_rates or not all_labelled):
        return asked or "ratings"
    return asked or ("label" if all_labelled else None)


def classed(entries: Sequence[Entry], truth: Truth | None) -> tuple[list[Entry], list[str]]:
    """The entries that have this truth, each with its class taken from it, and a note on any others."""
    if truth == "ratings":
        kept = [own._replace(pathological=own.hoarse) for own in entries if own.hoarse is not None]
    else:
        kept = [own for own in entries if own.labelled or truth is None]
    if not kept:
        raise CorpusError(f"The corpus has no {'ratings' if truth == 'ratings' else 'labels'}.")
    left_out = len(entries) - len(kept)
    return kept, [f"{left_out:,} recordings have no {truth}, and are left out."] * bool(left_out)


def _cell(entry: Entry, column: str) -> str:
    if column not in STANDARD_COLUMNS:
        return entry.columns.get(column) or EMPTY
    value = getattr(entry, column)
    if value is None or column not in BANDS:
        return value or EMPTY
    return [name for name, lowest in BANDS[column].items() if value >= lowest][-1]


def grouped(entries: Sequence[Entry], heading: str) -> dict[str, Indices]:
    """The members of each group, in order of name. Age and severity come in bands."""
    column, spellings, members = plain(heading), dict[str, str](), defaultdict(list)
    if column not in STANDARD_COLUMNS and column not in entries[0].columns:
        known = ", ".join(filter(None, entries[0].columns)) or "none"
        raise CorpusError(f"The corpus has no column {heading!r}. Its columns are: {known}.")
    for index, entry in enumerate(entries):
        cell = _cell(entry, column)
        members[spellings.setdefault(parse_name(cell).rstrip("."), cell)].append(index)
    if len(members) > MAX_GROUPS:
        raise CorpusError(f"The column {heading!r} makes more than the limit of {MAX_GROUPS} groups.")
    order = BANDS.get(column) or sorted(members.keys() - {EMPTY}, key=str.casefold)
    return {name: np.array(members[name]) for name in (*order, EMPTY) if name in members}
