"""Gives every recording of a corpus a score from a model that has not heard its speaker."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from edgevoice.arrays import Flags, Float64, Indices
from edgevoice.errors import CorpusError
from edgevoice.text import csv_line
from edgevoice_export.corpus import Entry, Example
from edgevoice_export.corpus.recordings import Recording, usable_examples
from edgevoice_export.corpus.splits import CLASS_NAMES, Split, labels_of
from edgevoice_export.training import Trainer
from edgevoice_export.training.folds import in_parallel


class Verdicts(NamedTuple):
    """An unusable take counts as an error, and takes the worst rank for its class."""

    scores: Float64
    referred: Flags

    @classmethod
    def of(cls, recordings: Sequence[Recording], usable_scores: Float64, threshold: float) -> "Verdicts":
        scores = np.where(labels_of(entries_of(recordings)), -np.inf, np.inf)
        scores[[not recording.refusal for recording in recordings]] = usable_scores
        return cls(scores, scores >= threshold)

    @classmethod
    def pooled(cls, parts: Sequence["Verdicts"]) -> "Verdicts":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def at(self, chosen: Indices | Flags) -> "Verdicts":
        return Verdicts(self.scores[chosen], self.referred[chosen])


class Trial(NamedTuple):
    """One split of a corpus, as a worker needs it."""

    train: list[Example[Any]]
    test: list[Recording]

    @classmethod
    def of(cls, recordings: Sequence[Recording], split: Split) -> "Trial":
        return cls(usable_examples([recordings[i] for i in split.train]), [recordings[i] for i in split.test])

    @property
    def test_features(self) -> list[Any]:
        return [features for _, features in usable_examples(self.test)]

    @property
    def test_labels(self) -> Flags:
        return labels_of(entries_of(self.test))


def entries_of(recordings: Sequence[Recording]) -> list[Entry]:
    return [recording.entry for recording in recordings]


def refuse_shared_audio(recordings: Sequence[Recording]) -> None:
    """Folds go by speaker, so one recording under two speakers' names could be trained on and then tested."""
    first_with: dict[str, Entry] = {}
    for recording in recordings:
        first = first_with.setdefault(recording.audio_hash, recording.entry)
        if not recording.refusal and first.speaker != recording.entry.speaker:
            raise CorpusError(
                f"{first.name!r} and {recording.entry.name!r} are the same audio under two speakers, "
                "so it could fall in two folds. Remove one."
            )


def _run_trial(trainer: Trainer[Any], trial: Trial) -> Verdicts:
    data = trainer.fit(trial.train)
    return Verdicts.of(trial.test, trainer.scores(data, trial.test_features), data.threshold)


def cross_validate(
    trainer: Trainer[Any], recordings: Sequence[Recording], folds: Sequence[Split]
) -> Verdicts:
    trials = [Trial.of(recordings, fold) for fold in folds]
    pooled = Verdicts.pooled(in_parallel(partial(_run_trial, trainer), trials, "folds"))
    return pooled.at(np.argsort(np.concatenate([fold.test for fold in folds])))


def scores_csv(recordings: Sequence[Recording], verdicts: Verdicts, folds: Sequence[Split]) -> bytes:
    fold_of = {int(index): number for number, fold in enumerate(folds, 1) for index in fold.test}
    lines = [csv_line(["path", "label", "speaker", "fold", "score", "decision", "reason"])]
    for index, (recording, score, referred) in enumerate(zip(recordings, *verdicts, strict=True)):
        entry, reason = recording.entry, recording.refusal
        outcome = (None, "unusable", reason) if reason else (float(score), CLASS_NAMES[int(referred)], None)
        lines.append(
            csv_line(
                [entry.name, CLASS_NAMES[entry.pathological], entry.speaker, fold_of.get(index), *outcome]
            )
        )
    return "".join(lines).encode()
