"""Recordings with labels, ratings or both."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Generic, Literal, NamedTuple, TypeVar

Features = TypeVar("Features")
Location = str | os.PathLike[str]

RATINGS = ("severity", "roughness", "breathiness")
HOARSE_FROM_GRADE = 1
HOARSE_FROM_SEVERITY = 23  # where there is no grade; about where raters start to give a grade of 1


class Entry(NamedTuple):
    """One row of a manifest, or one file in a class's folder."""

    path: Path
    name: str  # as the user wrote it, for messages and tables
    pathological: bool  # the label or, where there is none, `hoarse`
    speaker: str | None = None  # None in every entry when the corpus does not name its speakers
    sex: Literal["F", "M"] | None = None
    age: float | None = None  # for evaluation only: no model may see it
    severity: float | None = None  # these three are clinicians' CAPE-V ratings, 0 to 100
    roughness: float | None = None
    breathiness: float | None = None
    grade: float | None = None  # of GRBAS, 0 to 3
    labelled: bool = True
    task: str = "vowel"
    language: str | None = None
    site: str | None = None
    visit: str | None = None
    columns: Mapping[str, str] = {}  # every cell of the row, by its heading made plain
    speech: tuple["Entry", ...] = ()  # what the speaker read at the same visit

    @property
    def hoarse(self) -> bool | None:
        """What the ratings say, whatever the label. None if there are none."""
        if self.grade is not None:
            return self.grade >= HOARSE_FROM_GRADE
        return None if self.severity is None else self.severity >= HOARSE_FROM_SEVERITY


class Example(NamedTuple, Generic[Features]):
    """A usable recording, ready for training or scoring."""

    entry: Entry
    features: Features
