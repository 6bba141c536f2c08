"""The real recordings that the judge learns from, in folds that share no site, speaker or source."""

import csv
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

FOLDS = 4
# Each of these is left out whole. SVD alone has /i/ and /u/, so it is split by speaker.
SITE_FOLDS = {"PT": 0, "SJ": 1, "italy": 1, "LA": 2, "NYU": 2, "telephone": 2, "BL": 3, "voiced": 3}
TASK_KINDS = {"vowel": "vowel", "high": "vowel", "low": "vowel", "i": "other_vowel", "u": "other_vowel"}
SOUND_KINDS = {
    "counting": "speech",
    "cough": "cough",
    "person sneeze": "cough",
    "clock tick": "bang",
}  # all others are noise
_TABLES = (
    "rated/manifest.csv",
    "svd-more/manifest.csv",
    "svd-more/other-tasks.csv",
    "telephone/manifest.csv",
    "parkinsons/manifest.csv",
    "voiced/manifest.csv",
    "not-vowels/manifest.csv",
)


class Source(NamedTuple):
    path: Path
    corpus: str
    task: str  # or, of a sound that is no voice, its name
    kind: str  # one of take.kinds.KINDS
    fold: int
    is_healthy: bool


def read_sources(data: Path) -> list[Source]:
    return [source for table in _TABLES for source in _sources_in(data / table)]


def _sources_in(table: Path) -> Iterator[Source]:
    corpus = table.parent.name
    with table.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            task = row.get("sound") or row.get("task", "vowel")
            kind = SOUND_KINDS.get(task, "noise") if "sound" in row else TASK_KINDS.get(task, "speech")
            site, group = row.get("site") or row.get("source", corpus), row.get("speaker") or row["source"]
            fold = SITE_FOLDS.get(site, zlib.crc32(group.encode()) % FOLDS)
            grade = row.get("grbas_grade")
            is_healthy = float(grade) < 1 if grade else row.get("label") == "normal"
            yield Source(table.parent / row["path"], corpus, task, kind, fold, is_healthy)
