"""Listing a corpus: a CSV manifest as spreadsheets save it, or a folder with one subfolder a class."""

import csv
import io
import os
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn

from edgevoice.audio.folders import recordings_in
from edgevoice.errors import CorpusError
from edgevoice_export.corpus import Entry, labels

MAX_MANIFEST_BYTES = 64 << 20
MAX_TITLE_ROWS = 50
DELIMITERS = ",;\t|"
# Each field's headings. Where a manifest has several of them, the first listed is used.
HEADINGS = {
    "path": ("path", "file path", "filepath", "file", "file name", "filename"),
    "label": ("label", "class"),
    "speaker": ("speaker", "speaker id", "subject", "subject id", "participant", "participant id"),
    "sex": ("sex", "gender"),
    "age": ("age", "age (years)"),
    "severity": ("capev severity", "cape v severity", "severity"),
}


def read_corpus(path: str | os.PathLike[str]) -> list[Entry]:
    """Lists the recordings without opening them. A folder that holds a manifest.csv stands for that."""
    source = Path(path)
    if (source / "manifest.csv").is_file():
        source /= "manifest.csv"
    try:
        entries = list(_class_folders(source) if source.is_dir() else _manifest(source))
    except OSError as error:
        raise CorpusError(f"{error.filename or source}: {error.strerror}.") from None
    if not entries:
        raise CorpusError(f"{source} holds no recordings.")
    return entries


def _raise(error: OSError) -> NoReturn:
    raise error


def _class_folders(root: Path) -> Iterator[Entry]:
    for path in map(Path, recordings_in(str(root), _raise)):
        name = path.relative_to(root)
        pathological = labels.is_pathological(name.parts[0])
        if pathological is None and labels.is_pathological(root.resolve().name) is not None:
            pathological = labels.is_pathological(root.resolve().name)  # one class's folder, given alone
        if pathological is None:
            raise CorpusError(
                f"{root / name.parts[0]}: each recording must be in a folder named for its class. "
                f"{labels.LABEL_ADVICE}"
            )
        yield Entry(path, name.as_posix(), pathological)


def _manifest(manifest: Path) -> Iterator[Entry]:
    first_row_of: dict[Path, int] = {}
    find = _Finder(manifest.parent).find
    for row, cells in _records(manifest):
        try:
            entry = _entry(cells, find(cells["path"]))
            if first_row_of.setdefault(entry.path, row) != row:
                raise ValueError(f"{entry.name!r} is already in row {first_row_of[entry.path]}. Remove one.")
        except ValueError as error:
            raise CorpusError(f"{manifest}, row {row}: {error}") from None
        yield entry


def _entry(cells: dict[str, str], path: Path) -> Entry:
    if not cells["path"]:
        raise ValueError("the path is empty.")
    pathological = labels.parse_label(cells["label"])
    speaker = cells.get("speaker")
    if speaker == "":
        raise ValueError("the speaker is empty. Name every row's speaker, so that no one is counted twice.")
    return Entry(
        path,
        cells["path"],
        pathological,
        # P01 and p01 are one person, and must not land on both sides of a split.
        speaker and " ".join(unicodedata.normalize("NFKC", speaker).upper().split()),
        labels.parse_sex(cells.get("sex", "")),
        labels.parse_number(cells.get("age", ""), "age", 130),
        labels.parse_number(cells.get("severity", ""), "severity", 100),
    )


def _text(manifest: Path) -> str:
    with manifest.open("rb") as stream:
        content = stream.read(MAX_MANIFEST_BYTES + 1)
    if len(content) > MAX_MANIFEST_BYTES:
        raise CorpusError(f"{manifest} is larger than the limit of {MAX_MANIFEST_BYTES >> 20} MiB.")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise CorpusError(
            f'{manifest} is not UTF-8 text. In a spreadsheet, save it as "CSV UTF-8".'
        ) from None


def _rows(text: str, delimiter: str, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
    """Numbered as a spreadsheet shows them."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    return enumerate(reader, 1)


def _columns(cells: list[str]) -> dict[str, int]:
    headings = [labels.plain(cell) for cell in cells]
    found = {field: [name for name in names if name in headings] for field, names in HEADINGS.items()}
    return {field: headings.index(names[0]) for field, names in found.items() if names}


def _records(manifest: Path) -> Iterator[tuple[int, dict[str, str]]]:
    text = _text(manifest)
    for delimiter in DELIMITERS:
        rows = _rows(text, delimiter)
        for row, cells in rows:
            columns = _columns(cells)
            if "path" in columns and "label" in columns:
                for row, cells in rows:
                    if any(map(str.strip, cells)):
                        yield row, {f: cells[i].strip() if i < len(cells) else "" for f, i in columns.items()}
                return
            if row > MAX_TITLE_ROWS:
                break
    raise CorpusError(f"{manifest} has no heading row with the columns path and label.")


class _Finder:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def find(self, written: str) -> Path:
        return self.folder / written.replace("\\", "/")
