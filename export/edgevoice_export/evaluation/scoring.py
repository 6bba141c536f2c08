"""Gives every recording of a corpus a score from a model that has not heard its speaker."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from edgevoice.arrays import Flags, Float64, Indices
from edgevoice.errors import CorpusError
from edgevoice_export.corpus import RATINGS, Entry, Example
from edgevoice_export.corpus.recordings import Recording, entries_of, usable_examples
from edgevoice_export.corpus.splits import Split, labels_of
from edgevoice_export.training import RatingTrainer, Trainer
from edgevoice_export.training.folds import in_parallel


class Verdicts(NamedTuple):
    """For each recording. An unusable take counts as an error, and takes the worst rank for its class."""

    scores: Float64
    referred: Flags
    ratings: Float64  # [recording, rating], as estimated; NaN where there is none
    thresholds: Float64

    @classmethod
    def of(
        cls,
        recordings: Sequence[Recording],
        scores: Float64,
        threshold: float,
        ratings: Float64 | None = None,
        referred: Flags | None = None,
    ) -> "Verdicts":
        """From what the usable recordings were given."""
        labels = labels_of(entries_of(recordings))
        usable = np.array([not recording.refusal for recording in recordings], bool)
        unknown = np.full((len(labels), len(RATINGS)), np.nan)
        verdicts = cls(np.where(labels, -np.inf, np.inf), ~labels, unknown, np.full(len(labels), threshold))
        verdicts.scores[usable] = scores
        verdicts.referred[usable] = scores >= threshold if referred is None else referred
        if ratings is not None and usable.any():
            verdicts.ratings[usable] = ratings
        return verdicts

    @classmethod
    def pooled(cls, parts: Sequence["Verdicts"]) -> "Verdicts":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def at(self, chosen: Indices | Flags) -> "Verdicts":
        return Verdicts(
            self.scores[chosen], self.referred[chosen], self.ratings[chosen], self.thresholds[chosen]
        )


class Tested(NamedTuple):
    """What one system made of a corpus."""

    name: str
    recordings: list[Recording]
    verdicts: Verdicts
    decides: bool = True  # False for scores that came with no threshold

    def at(self, chosen: Indices) -> "Tested":
        return self._replace(
            recordings=[self.recordings[i] for i in chosen], verdicts=self.verdicts.at(chosen)
        )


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
    features = trial.test_features
    ratings = trainer.ratings(data, features) if isinstance(trainer, RatingTrainer) and features else None
    return Verdicts.of(trial.test, trainer.scores(data, features), data.threshold, ratings)


def cross_validate(
    trainer: Trainer[Any], recordings: Sequence[Recording], folds: Sequence[Split]
) -> Verdicts:
    trials = [Trial.of(recordings, fold) for fold in folds]
    pooled = Verdicts.pooled(in_parallel(partial(_run_trial, trainer), trials, "folds"))
    return pooled.at(np.argsort(np.concatenate([fold.test for fold in folds])))
