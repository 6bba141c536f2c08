"""Finished systems under test: a model of ours, or a file of anyone's scores."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from edgevoice.audio import Audio
from edgevoice.audio.read import read_file
from edgevoice.model import Model
from edgevoice_export.corpus import RATINGS, Entry
from edgevoice_export.corpus.manifest import Corpus
from edgevoice_export.corpus.recordings import Recording, Skipped, describe_recordings
from edgevoice_export.evaluation.score_files import Answer, read_scores
from edgevoice_export.evaluation.scoring import Tested, Verdicts


class Answered(NamedTuple):
    """What a system said of a corpus. Each usable recording's features are its Answer."""

    name: str
    outcomes: list[Recording | Skipped]
    threshold: float | None
    provenance: Any  # empty for a file of scores
    notes: Sequence[str] = ()

    @property
    def recordings(self) -> list[Recording]:
        return [own for own in self.outcomes if isinstance(own, Recording)]

    @property
    def rates(self) -> bool:
        return any(not own.refusal and own.features.ratings[0] is not None for own in self.recordings)

    def on(self, entries: Sequence[Entry]) -> Tested:
        """Judged by the classes of these entries, or of as many of them as it answered."""
        by_path = {own.entry.path: own for own in self.recordings}
        recordings = [
            own._replace(entry=entry._replace(speaker=entry.speaker or own.entry.speaker))
            for entry in entries
            if (own := by_path.get(entry.path))
        ]
        answers = [own.features for own in recordings if not own.refusal]
        scores, ratings = (
            np.array([getattr(own, key) for own in answers], float) for key in ("score", "ratings")
        )
        referred = np.array([own.referred for own in answers], bool)
        threshold = math.nan if self.threshold is None else self.threshold
        verdicts = Verdicts.of(recordings, scores, threshold, ratings, referred)
        return Tested(self.name, recordings, verdicts, all(own.referred is not None for own in answers))


def _screen(model: Model, entry: Entry, audio: Audio) -> tuple[str | None, Answer | None]:
    """Just as `screen` would."""
    language = entry.speech[0].language if entry.speech else None
    speech = (read_file(own.path) for own in entry.speech if model.reads_speech and own.language == language)
    result = model.assess(audio, None, speech, language).result()
    if result.score is None:
        return result.reason, None
    ratings = tuple(getattr(result, rating) for rating in RATINGS)
    return None, Answer(result.score, result.decision == "pathological", ratings)


def model_answers(model: Model, corpus: Corpus, jobs: int) -> Answered:
    outcomes = describe_recordings(corpus.entries, partial(_screen, model), jobs)
    return Answered(model.name, outcomes, model.data.threshold, model.data.provenance)


def _no_analysis(entry: Entry, audio: Audio) -> tuple[None, None]:
    return None, None


def _repeats_ratings(answers: Mapping[Path, Answer | str], entries: Sequence[Entry]) -> bool:
    """A manifest with a score column added holds the clinicians' severity, which is no estimate of itself."""
    return all(
        answer.ratings[0] == entry.severity
        for entry in entries
        if isinstance(answer := answers.get(entry.path), Answer)
    )


def file_answers(path: Path, corpus: Corpus, threshold: float | None, jobs: int) -> Answered:
    """The audio is read only for the baselines, so a corpus may come without it."""
    answers, strangers = read_scores(path, corpus.entries, corpus.source.parent)
    if _repeats_ratings(answers, corpus.entries):
        blank = (None,) * len(RATINGS)
        answers = {
            key: own if isinstance(own, str) else own._replace(ratings=blank) for key, own in answers.items()
        }
    outcomes: list[Recording | Skipped] = [
        Skipped(entry, f"{path.name} has no row for it.")
        for entry in corpus.entries
        if entry.path not in answers
    ]
    unread = 0
    for own in describe_recordings(
        [own for own in corpus.entries if own.path in answers], _no_analysis, jobs
    ):
        answer = answers[own.entry.path]
        if isinstance(own, Skipped):
            entry = own.entry._replace(speaker=own.entry.speaker or own.entry.name)
            own, unread = Recording(entry, "", math.nan, math.nan, 0, None, None), unread + 1
        if isinstance(answer, Answer) and threshold is not None:
            answer = answer._replace(referred=answer.score >= threshold)
        outcomes.append(
            own._replace(refusal=answer) if isinstance(answer, str) else own._replace(features=answer)
        )
    notes = {
        f"{strangers:,} rows of {path.name} name no vowel of the corpus, and are left out.": strangers,
        f"{unread:,} recordings cannot be read, so some baselines leave them out.": unread,
    }
    return Answered(path.name, outcomes, threshold, {}, [note for note, count in notes.items() if count])
