"""The operator's own table of who has which participant number. It is read for one export, never stored."""

from pathlib import Path
from typing import NamedTuple

from edgevoice.errors import TableError, UsageError
from edgevoice.results.codes import parse_participant
from edgevoice.table import read_table

HEADINGS = (
    "participant",
    "participant number",
    "participant no",
    "participant no.",
    "participant id",
    "number",
)


class Roster(NamedTuple):
    headings: list[str]  # of every column but the number's
    people: dict[str, list[str]]  # the cells under them, by participant number


def read_roster(path: Path) -> Roster:
    """A row with no number is somebody who has not been given one. A wrong number stops the reading."""
    table = read_table(path, {"participant": HEADINGS}, ["participant"])
    at = table.columns["participant"]
    kept = [column for column, heading in enumerate(table.header) if heading and column != at]
    people: dict[str, list[str]] = {}
    for row, cells in table.rows:
        if not any(map(str.isalnum, cells[at])):
            continue
        try:
            number = parse_participant(cells[at])
        except UsageError as error:
            raise TableError(f"{path}, row {row}: {error}") from None
        person = [" ".join(cells[column].split()) for column in kept]  # an address may span lines
        if people.setdefault(number, person) != person:
            raise TableError(f"{path}, row {row}: an earlier row gives {number} to somebody else.")
    return Roster([table.header[column] for column in kept], people)
