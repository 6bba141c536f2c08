"""Listing a corpus: a CSV manifest, or a folder with one subfolder a class."""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

from edgevoice.audio.folders import recordings_in
from edgevoice.errors import CorpusError, TableError
from edgevoice.table import plain, read_table
from edgevoice.text import printable
from edgevoice_export.corpus import RATINGS, Entry, Location, exports, labels
from edgevoice_export.corpus.paths import PathFinder

# Of several headings for one field, the first listed is used.
HEADINGS = {
    "path": ("path", "file path", "filepath", "file", "file name", "filename", "datei", exports.SVD_SESSION),
    "label": ("label", "class", "aufnahmetyp"),
    "speaker": (
        *("speaker", "speaker id", "subject", "subject id", "participant", "participant id"),
        *("speakerid", "subjectid", "participantid", "patient id", "patientid", "person id"),
        *("sprecherid", "sprecher id", "sprecher", "record id"),
    ),
    "sex": ("sex", "gender", "geschlecht"),
    "age": ("age", "age (years)", "alter"),
    **{rating: (f"capev {rating}", f"cape v {rating}", rating) for rating in RATINGS},
    "grade": ("grbas grade", "grbas g", "grbas"),  # a bare "grade" may be a pupil's
    "task": ("task",),
    "language": ("language",),
    "site": ("site", "centre", "center", "clinic", "redcap data access group", "data access group"),
    "visit": ("visit", "session", *exports.REDCAP_EVENTS),
}
# An odd cell of these counts as empty.
OPTIONAL_CELLS: dict[str, Callable[[str], Any]] = {
    "sex": labels.parse_sex,
    "age": partial(labels.parse_number, lowest=0, highest=130),
    **dict.fromkeys(RATINGS, partial(labels.parse_number, lowest=0, highest=100)),
    "grade": partial(labels.parse_number, lowest=0, highest=3),
}
SVD_FIELDS = {field: field for field in ("path", "task", "visit", "language", "age")}


class Corpus(NamedTuple):
    source: Path
    entries: list[Entry]  # the vowels, each with its speech
    notes: list[str]  # what the user should know of how it was read
    ignored_columns: list[str]

    def remarks(self, columns_in_use: Sequence[str] = ()) -> list[str]:
        ignored = [name for name in self.ignored_columns if plain(name) not in map(plain, columns_in_use)]
        remarks = [*self.notes]
        if ignored:
            remarks.append(f"Ignored columns: {', '.join(ignored)}.")
            if self.entries[0].speaker is None:
                remarks.append("No column names the speakers. If one of those does, head it 'speaker'.")
        return remarks


def warn(lines: Iterable[str]) -> None:
    for line in lines:
        print(printable(line), file=sys.stderr)


def read_corpus(path: Location, *, unlabelled_are_normal: bool = False) -> list[Entry]:
    """The corpus's vowels. What was ignored or odd is said on stderr."""
    corpus = list_corpus(path, unlabelled_are_normal=unlabelled_are_normal)
    warn(corpus.remarks())
    return corpus.entries


def list_corpus(path: Location, *, unlabelled_are_normal: bool = False) -> Corpus:
    """Lists the recordings without opening them. A folder that holds a manifest stands for that."""
    source = Path(path)
    try:
        source = next(filter(Path.is_file, (source / "manifest.csv", *_svd_tables(source))), source)
        if source.is_dir():
            corpus = Corpus(source, list(_class_folders(source, unlabelled_are_normal)), [], [])
        else:
            corpus = _manifest(source, unlabelled_are_normal)
    except OSError as error:
        raise CorpusError(f"{error.filename or source}: {error.strerror}.") from None
    except TableError as error:
        raise CorpusError(str(error)) from None
    if not corpus.entries:
        raise CorpusError(" ".join([f"{source} holds no recordings of a vowel.", *corpus.notes[-1:]]))
    return corpus


def _svd_tables(folder: Path) -> Iterator[Path]:
    """By their first heading too, since these are common names."""
    for table in filter(Path.is_file, (folder / name for name in exports.SVD_TABLES)):
        with table.open("rb") as stream:
            if exports.SVD_SESSION.encode() in stream.read(100).lower():
                yield table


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


def _is_short_scale(cells: set[str]) -> bool:
    """As GRBAS's 0 to 3 is. Read as CAPE-V, it would make every voice a clear one."""
    numbers = set()
    for cell in cells:
        with suppress(ValueError):
            numbers.add(labels.parse_number(cell))
    known = [number for number in numbers if number is not None]
    return len(known) > 1 and max(known) <= 5


def _manifest(manifest: Path, unlabelled_are_normal: bool) -> Corpus:
    header, columns, cell_lists = read_table(manifest, HEADINGS, ["path"])
    names, notes = [plain(heading) for heading in header], list[str]()
    fields = {field: names[column] for field, column in columns.items()}
    rows: Iterable[exports.Row] = [(row, dict(zip(names, cells, strict=True))) for row, cells in cell_lists]
    for rating in RATINGS:
        if fields.get(rating) == rating and _is_short_scale({cells[rating] for _, cells in rows}):
            del fields[rating]
            notes.append(
                f"The {rating} column stays within 0 to 5, so it is not taken for CAPE-V's 0 to 100."
            )
    if not (unlabelled_are_normal or fields.keys() & {"label", "severity", "grade"}):
        lacking = f"{manifest} has no row of headings with 'path' and 'label', 'severity' or 'grbas_grade'."
        raise CorpusError(" ".join([lacking, *notes]))
    used = set(fields.values())
    if fields["path"] == exports.SVD_SESSION:
        rows, fields = exports.svd_rows(rows, manifest.parent, notes), fields | SVD_FIELDS
        used |= {"geburtsdatum", "aufnahmedatum"}
    elif "record id" in names or any(name.startswith("redcap ") for name in names):
        rows = exports.redcap_rows(rows, fields["path"], "record id" if "record id" in names else names[0])
        used |= {*exports.REDCAP_FORMS}
    reader = _RowReader(manifest, fields, unlabelled_are_normal)
    vowels, lone_speech = _with_speech([reader.entry(*row) for row in rows])
    notes += reader.notes()
    if lone_speech:
        notes.append(f"{lone_speech:,} rows of speech are left out: no vowel has their speaker and visit.")
    ignored = [heading for heading, name in zip(header, names, strict=True) if name and name not in used]
    return Corpus(manifest, vowels, notes, ignored)


class _RowReader:
    """Makes entries of one manifest's rows. `fields` gives the heading of each field that it has."""

    def __init__(self, manifest: Path, fields: Mapping[str, str], unlabelled_are_normal: bool) -> None:
        self._manifest, self._fields, self._unlabelled_are_normal = manifest, fields, unlabelled_are_normal
        self._finder = PathFinder(manifest.parent)
        self._first_seen: dict[Path, tuple[int, Entry]] = {}
        self._odd_cells: dict[str, dict[int, str]] = defaultdict(dict)

    def entry(self, row: int, columns: dict[str, str]) -> Entry:
        try:
            entry = self._parsed(row, columns)
            first_row, first = self._first_seen.setdefault(entry.path, (row, entry))
            if first.name != entry.name and PureWindowsPath(first.name) != PureWindowsPath(entry.name):
                raise ValueError(f"{entry.name!r} leads to the same file as row {first_row}. Mend one path.")
            if first.pathological != entry.pathological:
                raise ValueError(f"{entry.name!r} has the opposite label in row {first_row}.")
        except ValueError as error:
            raise CorpusError(f"{self._manifest}, row {row}: {error}") from None
        return entry

    def _parsed(self, row: int, columns: dict[str, str]) -> Entry:
        cells = defaultdict(str, {field: columns[heading] for field, heading in self._fields.items()})
        if not cells["path"]:
            raise ValueError("the path is empty.")
        if "speaker" in self._fields and not cells["speaker"]:
            raise ValueError("the speaker is empty. Name every row's speaker, so that no one counts twice.")
        label = labels.parse_label(cells["label"])
        entry = Entry(
            self._finder.find(cells["path"]),
            cells["path"],
            pathological=False,
            speaker=labels.parse_name(cells["speaker"]) or None,
            labelled=label is not None,
            task=labels.parse_task(cells["task"]),
            language=cells["language"].lower() or None,
            site=cells["site"] or None,
            visit=labels.parse_name(cells["visit"]) or None,
            columns=columns,
            **{field: self._optional(row, field, cells[field]) for field in OPTIONAL_CELLS},
        )
        if label is None and self._unlabelled_are_normal and "label" not in self._fields:
            return entry._replace(labelled=True)
        if label is None and entry.hoarse is None and entry.task == "vowel":
            raise ValueError(self._why_no_class(row))
        return entry._replace(pathological=bool(entry.hoarse if label is None else label))

    def _why_no_class(self, row: int) -> str:
        for field in "severity", "grade":
            if fault := self._odd_cells.get(field, {}).get(row):
                return f"the {field} {fault}, and there is no label."
        if "label" in self._fields:
            return f"the label is empty, and there is no rating. {labels.LABEL_ADVICE}"
        return "the rating is empty, and there is no label."

    def _optional(self, row: int, field: str, cell: str) -> Any:
        try:
            return OPTIONAL_CELLS[field](cell) if cell else None
        except ValueError as error:
            self._odd_cells[field][row] = str(error)
            return None

    def notes(self) -> Iterator[str]:
        for field, faults in self._odd_cells.items():
            (row, fault), *others = faults.items()
            likewise = f" So do odd cells in {len(others):,} more of its rows." if others else ""
            yield f"{self._manifest}, row {row}: the {field} {fault}, so it counts as empty.{likewise}"


def _with_speech(entries: Sequence[Entry]) -> tuple[list[Entry], int]:
    """Each vowel with the speech that belongs to it, and the number of speech rows that belong to none."""

    def agree(vowel: Entry, speech: Entry) -> bool:
        """With no visit column, this keeps apart someone's recordings from before and after treatment."""
        same_label = not (vowel.labelled and speech.labelled) or vowel.pathological == speech.pathological
        return same_label and (vowel.visit is not None or speech.severity in (None, vowel.severity))

    spoken = defaultdict(list)
    for entry in entries:
        if entry.task == "speech" and entry.speaker:
            spoken[entry.speaker, entry.visit].append(entry)
    vowels = [
        entry._replace(
            speech=tuple(own for own in spoken[entry.speaker or "", entry.visit] if agree(entry, own))
        )
        for entry in entries
        if entry.task == "vowel"
    ]
    used = {own.path for vowel in vowels for own in vowel.speech}
    return vowels, sum(entry.task == "speech" and entry.path not in used for entry in entries)
