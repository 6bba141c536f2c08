"""What the accuracy benchmarks share: the rated people, their clinicians, rooms left out, and tables."""

import csv
import shutil
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from benchmarks.timing import DATA
from edgevoice.arrays import Float64
from edgevoice_export.corpus import Entry
from edgevoice_export.corpus.manifest import read_corpus
from edgevoice_export.corpus.splits import Split, group_folds
from edgevoice_export.statistics.estimates import Drawn, estimate_of

ROOMS_LEFT_OUT = "office", "corridor", "bathroom"


def read_rows(name: str) -> list[dict[str, str]]:
    return list(csv.DictReader((DATA / name).read_text("utf-8").splitlines()))


def rated_people() -> list[Entry]:
    """Classed by their grade, and not by their label."""
    return [own._replace(pathological=bool(own.hoarse)) for own in read_corpus(DATA / "rated/manifest.csv")]


def site_folds(entries: Sequence[Entry]) -> Sequence[Split]:
    sites = np.array([entry.site for entry in entries])
    return group_folds(entries, {site: np.flatnonzero(sites == site) for site in np.unique(sites)})


def split_rooms(folder: Path) -> tuple[str, str]:
    """Copies the measured rooms into two subfolders: those for training, and those left out."""
    folders = folder / "trained", folder / "left-out"
    for row in read_rows("rooms/manifest.csv"):
        (own := folders[row["room"] in ROOMS_LEFT_OUT]).mkdir(exist_ok=True)
        shutil.copy(DATA / "rooms" / row["path"], own)
    return str(folders[0]), str(folders[1])


def single_ratings(entries: Sequence[Entry]) -> tuple[Sequence[Entry], Float64, Float64]:
    """Each rating of severity at one sitting: whose voice, the rating, and the other clinicians' mean."""
    by_speaker = defaultdict(list)
    for row in read_rows("rated/raters.csv"):
        by_speaker[row["speaker"]].append((row["rater"], float(row["capev_severity"])))
    found = [
        (entry, rating, np.mean([other for who, other in by_speaker[entry.speaker or ""] if who != rater]))
        for entry in entries
        for rater, rating in by_speaker[entry.speaker or ""]
    ]
    rated, ratings, others = zip(*found, strict=True)
    return rated, np.array(ratings), np.array(others)


def table(title: str, headings: str, rows: Iterable[Sequence[object]]) -> None:
    print(f"\n## {title}\n\n| {headings} |\n" + "|---" * (headings.count("|") + 1) + "|")
    for row in rows:
        print("|", " | ".join(map(str, row)), "|", flush=True)


def shown(*draws: Drawn | None, digits: int = 2) -> str:
    """The mean estimate, with the mean ends of its 95 % interval by speaker."""
    value, low, high = np.mean([estimate_of(drawn) or [np.nan] * 3 for drawn in draws], axis=0)
    return f"{value:.{digits}f} ({low:.{digits}f} to {high:.{digits}f})"
