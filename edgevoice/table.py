"""The rows of a CSV file as spreadsheets save it: any usual delimiter, titles above, and empty rows."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from itertools import count, islice
from pathlib import Path
from typing import NamedTuple

from edgevoice.errors import TableError

MAX_BYTES = 64 << 20
MAX_TITLE_ROWS = 50
DELIMITERS = ",;\t|"


class Table(NamedTuple):
    header: list[str]  # as written
    columns: dict[str, int]  # of each field that the table has
    rows: Iterator[tuple[int, list[str]]]  # the number that a spreadsheet shows, and all of the cells


def plain(text: str) -> str:
    """Without the differences in case, spacing and separators that people do not mean."""
    return " ".join(re.sub("[_-]", " ", unicodedata.normalize("NFKC", text).casefold()).split())


def read_table(path: Path, headings: Mapping[str, Sequence[str]], required: Sequence[str]) -> Table:
    """`headings` gives each field's possible headings, made plain. Of several, the first listed is used."""
    text = _text(path)
    for delimiter in DELIMITERS:
        rows = _rows(path, text, delimiter)
        for _, header in islice(rows, MAX_TITLE_ROWS):
            names = [plain(cell) for cell in header]
            found = {field: [name for name in known if name in names] for field, known in headings.items()}
            if not all(found[field] for field in required):
                continue
            used = {field: present[0] for field, present in found.items() if present}
            for name in used.values():
                if names.count(name) > 1:
                    raise TableError(f"{path} has two columns headed {name!r}. Rename one.")
            columns = {field: names.index(name) for field, name in used.items()}
            return Table(header, columns, _under(path, names, columns, rows))
    raise TableError(f"{path} has no row of headings with {' and '.join(map(repr, required))}.")


def _text(path: Path) -> str:
    with path.open("rb") as stream:
        content = stream.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise TableError(f"{path} is larger than the limit of {MAX_BYTES >> 20} MiB.")
    try:
        if b"\0" not in content:
            return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        pass
    raise TableError(f'{path} is not a UTF-8 CSV file. In a spreadsheet, save it as "CSV UTF-8".')


def _rows(path: Path, text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    lines = io.StringIO(text, newline="")
    ran_out = False

    def all_lines() -> Iterator[str]:
        nonlocal ran_out
        yield from lines
        ran_out = True

    reader = csv.reader(all_lines(), delimiter=delimiter, skipinitialspace=True)
    for row in count(1):
        try:
            cells = next(reader, None)
        except csv.Error:  # the only fault that a lenient reader knows is a cell of over 128 KB
            cells, ran_out = [], True
        if cells is None:
            return
        if ran_out:  # the cell would swallow every row after it
            raise TableError(f"{path}, row {row}: a quotation mark is never closed, or a cell is too long.")
        yield row, [cell.strip() for cell in cells]


def _under(
    path: Path, names: list[str], columns: Mapping[str, int], rows: Iterator[tuple[int, list[str]]]
) -> Iterator[tuple[int, list[str]]]:
    for row, cells in rows:
        filled = [cell for cell in cells if cell]
        if not filled or (len(filled) == 1 and filled[0].startswith("#")):
            continue
        if any(cells[len(names) :]):
            raise TableError(
                f"{path}, row {row}: there are more cells than headings. Quote a cell that holds a delimiter."
            )
        cells = (cells + [""] * len(names))[: len(names)]
        if any(plain(cells[own]) != names[own] for own in columns.values()):  # else a second table's
            yield row, cells
