"""Labelled recordings."""

from pathlib import Path
from typing import Generic, Literal, NamedTuple, TypeVar

Features = TypeVar("Features")


class Entry(NamedTuple):
    """One row of a manifest, or one file in a class's folder."""

    path: Path
    name: str  # as the user wrote it, for messages and tables
    pathological: bool
    speaker: str | None = None  # None in every entry when the corpus does not name its speakers
    sex: Literal["F", "M"] | None = None
    age: float | None = None  # for evaluation only: no model may see it
    severity: float | None = None  # a clinician's rating, 0 to 100


class Example(NamedTuple, Generic[Features]):
    """A usable recording, ready for training or scoring."""

    entry: Entry
    features: Features
