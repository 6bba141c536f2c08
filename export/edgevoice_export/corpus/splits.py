"""Splits of a corpus. A speaker is never on both sides, and each side keeps the balance of classes."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from edgevoice.arrays import Flags, Indices
from edgevoice.errors import CorpusError
from edgevoice_export.corpus import Entry

CLASS_NAMES = ("normal", "pathological")
MIN_TRAINING_SPEAKERS = 3


class Split(NamedTuple):
    train: Indices
    test: Indices


def labels_of(entries: Sequence[Entry]) -> Flags:
    return np.array([entry.pathological for entry in entries], bool)


def speaker_numbers(entries: Sequence[Entry]) -> Indices:
    return np.unique([entry.speaker or entry.name for entry in entries], return_inverse=True)[1]


def _speakers_by_class(entries: Sequence[Entry]) -> tuple[Indices, Indices]:
    """Someone recorded both before and after treatment counts as pathological."""
    speakers = speaker_numbers(entries)
    pathological = np.unique(speakers[labels_of(entries)])
    return np.setdiff1d(speakers, pathological), pathological


def require_speakers(entries: Sequence[Entry], least: int = MIN_TRAINING_SPEAKERS) -> int:
    """Returns the number of speakers in the smaller class."""
    counts = [len(group) for group in _speakers_by_class(entries)]
    if not any(counts):
        raise CorpusError("The corpus has no usable recording.")
    for name, count in zip(CLASS_NAMES, counts, strict=True):
        if not count:
            raise CorpusError(f"The corpus has only one class: there is no usable {name} recording.")
        if count < least:
            raise CorpusError(f"Too little data: this needs {least} {name} speakers, and there are {count}.")
    return min(counts)


def _split(entries: Sequence[Entry], test_speakers: Indices) -> Split:
    in_test = np.isin(speaker_numbers(entries), test_speakers)
    return Split(np.flatnonzero(~in_test), np.flatnonzero(in_test))


def speaker_folds(entries: Sequence[Entry], count: int, seed: int) -> list[Split]:
    """`count` folds, or as many as the smaller class has speakers. Each entry is tested exactly once."""
    count = min(count, require_speakers(entries))
    rng = np.random.default_rng(seed)
    dealt = np.concatenate([rng.permutation(group) for group in _speakers_by_class(entries)])
    return [_split(entries, dealt[fold::count]) for fold in range(count)]


def random_splits(entries: Sequence[Entry], count: int, seed: int, test_share: float = 0.3) -> list[Split]:
    """The papers' protocol: independent draws of 70 % for training and 30 % for testing."""
    require_speakers(entries)
    rng, groups = np.random.default_rng(seed), _speakers_by_class(entries)
    draws = ([rng.permutation(own)[: round(test_share * len(own))] for own in groups] for _ in range(count))
    return [_split(entries, np.concatenate(drawn)) for drawn in draws]


def group_folds(entries: Sequence[Entry], groups: Mapping[str, Indices]) -> list[Split]:
    """Tests each group on a model of the others. Someone recorded in two groups trains neither's model."""
    speakers = speaker_numbers(entries)
    return [Split(_split(entries, speakers[members]).train, members) for members in groups.values()]
