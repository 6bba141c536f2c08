"""Listing a corpus: a CSV manifest, or a folder with one subfolder a class."""

import os
import unicodedata
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath

from edgevoice.audio.folders import recordings_in
from edgevoice.errors import CorpusError, TableError
from edgevoice.table import read_table
from edgevoice_export.corpus import Entry, labels

HEADINGS = {
    "path": ("path", "file path", "filepath", "file", "file name", "filename"),
    "label": ("label", "class"),
    "speaker": ("speaker", "speaker id", "subject", "subject id", "participant", "participant id"),
    "sex": ("sex", "gender"),
    "age": ("age", "age (years)"),
    "severity": ("capev severity", "cape v severity", "severity"),
}


def read_corpus(path: str | os.PathLike[str], *, unlabelled_are_normal: bool = False) -> list[Entry]:
    """Lists the recordings without opening them. A folder that holds a manifest.csv stands for that."""
    source = Path(path)
    try:
        if (source / "manifest.csv").is_file():
            source /= "manifest.csv"
        entries = list((_class_folders if source.is_dir() else _manifest)(source, unlabelled_are_normal))
    except OSError as error:
        raise CorpusError(f"{error.filename or source}: {error.strerror}.") from None
    except TableError as error:
        raise CorpusError(str(error)) from None
    if not entries:
        raise CorpusError(f"{source} holds no recordings.")
    return entries


def _class_folders(root: Path, unlabelled_are_normal: bool) -> Iterator[Entry]:
    names = []
    for found in recordings_in(str(root)):
        if isinstance(found, OSError):
            raise found
        names.append(Path(found).relative_to(root))
    classes = {top: labels.is_pathological(top) for top in {name.parts[0] for name in names}}
    if set(classes.values()) == {None}:  # it may be one class's folder, given alone
        own_class = labels.is_pathological(root.resolve().name)
        classes = dict.fromkeys(classes, False if own_class is None and unlabelled_are_normal else own_class)
    for name in names:
        pathological = classes[name.parts[0]]
        if pathological is None:
            raise CorpusError(
                f"{root / name.parts[0]}: each recording must be in a folder named for its class. "
                f"{labels.LABEL_ADVICE}"
            )
        yield Entry(root / name, name.as_posix(), pathological)


def _manifest(manifest: Path, unlabelled_are_normal: bool) -> Iterator[Entry]:
    finder = _Finder(manifest.parent)
    first_seen: dict[Path, tuple[int, Entry]] = {}
    required = ["path"] if unlabelled_are_normal else ["path", "label"]
    _, columns, rows = read_table(manifest, HEADINGS, required)
    for row, cells in rows:
        try:
            entry = _entry({field: cells[column] for field, column in columns.items()}, finder)
            first_row, first = first_seen.setdefault(entry.path, (row, entry))
            if first.name != entry.name and PureWindowsPath(first.name) != PureWindowsPath(entry.name):
                raise ValueError(f"{entry.name!r} leads to the same file as row {first_row}. Mend one path.")
            if first.pathological != entry.pathological:
                raise ValueError(f"{entry.name!r} has the opposite label in row {first_row}.")
        except ValueError as error:
            raise CorpusError(f"{manifest}, row {row}: {error}") from None
        yield entry


def _entry(cells: dict[str, str], finder: "_Finder") -> Entry:
    if not cells["path"]:
        raise ValueError("the path is empty.")
    pathological = labels.parse_label(cells.get("label", "normal"))
    speaker = cells.get("speaker")
    if speaker == "":
        raise ValueError("the speaker is empty. Name every row's speaker, so that no one is counted twice.")
    return Entry(
        finder.find(cells["path"]),
        cells["path"],
        pathological,
        # P01 and p01 are one person, who must not land on both sides of a split.
        speaker and " ".join(unicodedata.normalize("NFKC", speaker).upper().split()),
        labels.parse_sex(cells.get("sex", "")),
        labels.parse_number(cells.get("age", ""), "age", 130),
        labels.parse_number(cells.get("severity", ""), "severity", 100),
    )


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


class _Finder:
    """Finds a path that was written on another system, where case and the coding of accents differ."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._listings: dict[Path, dict[str, list[str]]] = {}

    def find(self, written: str) -> Path:
        """A file that is not there keeps its written path, and is reported when it is read."""
        path = self._folder / written.strip('"').replace("\\", "/")
        if os.path.exists(path):  # noqa: PTH110 (Path.exists raises on a name that is too long)
            return path
        windows = PureWindowsPath(written.strip('"'))
        if not windows.anchor:
            return self._match(self._folder, windows.parts) or path
        # The corpus has moved. The path must go through the manifest's folder or one of its subfolders:
        # a file's name alone could be another recording's.
        parts, own_name = windows.parts, _folded(self._folder.resolve().name)
        for start in range(1, len(parts)):
            if (start < len(parts) - 1 or _folded(parts[start - 1]) == own_name) and (
                found := self._match(self._folder, parts[start:])
            ):
                return found
        return path

    def _match(self, folder: Path, parts: tuple[str, ...]) -> Path | None:
        for part in parts:
            names = self._listing(folder).get(_folded(part), [])
            if part != ".." and part not in names and len(names) != 1:
                return None
            folder /= names[0] if len(names) == 1 else part
        return folder

    def _listing(self, folder: Path) -> dict[str, list[str]]:
        if folder not in self._listings:
            listing = self._listings.setdefault(folder, {})
            for child in folder.iterdir() if folder.is_dir() else ():
                listing.setdefault(_folded(child.name), []).append(child.name)
        return self._listings[folder]
