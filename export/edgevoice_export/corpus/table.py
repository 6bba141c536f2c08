"""The rows of a CSV file as spreadsheets save it: any usual delimiter, titles above, and empty rows."""

import csv
import io
from collections.abc import Iterator, Mapping, Sequence
from itertools import count, islice
from pathlib import Path

from edgevoice.errors import CorpusError
from edgevoice_export.corpus.labels import plain

MAX_BYTES = 64 << 20
MAX_TITLE_ROWS = 50
DELIMITERS = ",;\t|"


def records(
    path: Path, headings: Mapping[str, Sequence[str]], required: Sequence[str]
) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row's number, as a spreadsheet shows it, and its cells by field.

    `headings` gives each field's possible headings. Where a table has several, the first listed is used.
    """
    text = _text(path)
    for delimiter in DELIMITERS:
        rows = _rows(path, text, delimiter)
        for _, header in islice(rows, MAX_TITLE_ROWS):
            names = [plain(cell) for cell in header]
            found = {field: [name for name in known if name in names] for field, known in headings.items()}
            if all(found[field] for field in required):
                used = {field: present[0] for field, present in found.items() if present}
                return _under(path, names, used, rows)
    raise CorpusError(f"{path} has no row of headings with {' and '.join(map(repr, required))}.")


def _text(path: Path) -> str:
    with path.open("rb") as stream:
        content = stream.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise CorpusError(f"{path} is larger than the limit of {MAX_BYTES >> 20} MiB.")
    try:
        if b"\0" not in content:
            return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        pass
    raise CorpusError(f'{path} is not a UTF-8 CSV file. In a spreadsheet, save it as "CSV UTF-8".')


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
            raise CorpusError(f"{path}, row {row}: a quotation mark is never closed, or a cell is too long.")
        yield row, [cell.strip() for cell in cells]


def _under(
    path: Path, names: list[str], used: Mapping[str, str], rows: Iterator[tuple[int, list[str]]]
) -> Iterator[tuple[int, dict[str, str]]]:
    for name in used.values():
        if names.count(name) > 1:
            raise CorpusError(f"{path} has two columns headed {name!r}. Rename one.")
    columns = {field: names.index(name) for field, name in used.items()}
    for row, cells in rows:
        filled = [cell for cell in cells if cell]
        if not filled or (len(filled) == 1 and filled[0].startswith("#")):
            continue
        if any(cells[len(names) :]):
            raise CorpusError(
                f"{path}, row {row}: there are more cells than headings. Quote a cell that holds a delimiter."
            )
        cells += [""] * (len(names) - len(cells))
        record = {field: cells[column] for field, column in columns.items()}
        if not all(plain(record[field]) == name for field, name in used.items()):  # tables joined end to end
            yield row, record
