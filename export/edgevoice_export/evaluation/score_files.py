"""The CSV of each recording's score: writing ours, and reading anyone's."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from edgevoice.errors import CorpusError, TableError
from edgevoice.table import plain, read_table
from edgevoice.text import csv_line
from edgevoice_export.corpus import RATINGS, Entry
from edgevoice_export.corpus.labels import parse_label, parse_number
from edgevoice_export.corpus.manifest import HEADINGS
from edgevoice_export.corpus.paths import PathFinder
from edgevoice_export.corpus.splits import CLASS_NAMES, Split
from edgevoice_export.evaluation.scoring import Tested

COLUMNS = ("path", "label", "speaker", "fold", "score", "decision", "reason")
READ_HEADINGS = {
    "path": HEADINGS["path"],
    **{name: [name] for name in ("score", "decision", "reason", *RATINGS)},
}
NO_SCORE = "no_score"


class Answer(NamedTuple):
    """What a finished system said of a usable recording."""

    score: float
    referred: bool | None
    ratings: tuple[float | None, ...]


def scores_csv(tested: Tested, folds: Sequence[Split]) -> bytes:
    fold_of = {int(index): number for number, fold in enumerate(folds, 1) for index in fold.test}
    scores, referred, ratings, _ = tested.verdicts
    lines = [csv_line([*COLUMNS, *RATINGS])]
    for index, recording in enumerate(tested.recordings):
        entry, reason = recording.entry, recording.refusal
        decision = CLASS_NAMES[int(referred[index])] if tested.decides else None
        outcome = (None, "unusable", reason) if reason else (float(scores[index]), decision, None)
        rated = (None if np.isnan(own) else round(own, 2) for own in ratings[index].tolist())
        label = CLASS_NAMES[entry.pathological]
        lines.append(csv_line([entry.name, label, entry.speaker, fold_of.get(index), *outcome, *rated]))
    return "".join(lines).encode()


def _answer(cells: Mapping[str, str]) -> Answer | str:
    """A reason, if the row has no score."""
    score, decision = parse_number(cells["score"]), cells.get("decision", "")
    if score is None or plain(decision) == "unusable":
        return cells.get("reason") or NO_SCORE
    return Answer(score, parse_label(decision), tuple(parse_number(cells.get(own, "")) for own in RATINGS))


def _rows(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    try:
        _, columns, rows = read_table(path, READ_HEADINGS, ["path", "score"])
        yield from ((row, {field: cells[at] for field, at in columns.items()}) for row, cells in rows)
    except TableError as error:
        raise CorpusError(str(error)) from None


def read_scores(
    path: Path, entries: Sequence[Entry], manifest_folder: Path
) -> tuple[dict[Path, Answer | str], int]:
    """The answer for each entry's path that the file has, and the number of its rows that fit no entry.

    A path may be as in the manifest, or relative to the current folder or to the file's own.
    """
    by_name = {entry.name: entry.path for entry in entries}
    by_real_path = {os.path.realpath(entry.path): entry.path for entry in entries}
    finders = [PathFinder(folder) for folder in (manifest_folder, Path(), path.parent)]
    answers: dict[Path, Answer | str] = {}
    strangers = 0
    for row, cells in _rows(path):
        try:
            answer = _answer(cells)
            written = (
                cells["path"],
                cells["path"].removeprefix("'"),
            )  # we mark a name that looks like a formula
            places = (by_real_path.get(os.path.realpath(own.find(written[0]))) for own in finders)
            found = next(filter(None, map(by_name.get, written)), None) or next(filter(None, places), None)
            if found and answers.setdefault(found, answer) != answer:
                raise ValueError(f"{cells['path']!r} has another score in an earlier row")
        except ValueError as error:
            raise CorpusError(f"{path}, row {row}: {str(error).rstrip('.')}.") from None
        strangers += not found
    if not answers:
        raise CorpusError(f"None of the paths in {path} is one of the corpus's, such as {entries[0].name!r}.")
    return answers, strangers
