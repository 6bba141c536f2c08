"""Reads each recording of a corpus once, and keeps only what training and evaluation need of it."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from edgevoice.arrays import Samples
from edgevoice.audio import Audio
from edgevoice.audio.read import read_file
from edgevoice.batch import in_workers
from edgevoice.errors import AudioError
from edgevoice.limits import Limits
from edgevoice.model import Model
from edgevoice.progress import progress
from edgevoice.take import Refusal, Take
from edgevoice.take.recording import cut_take, voice_of
from edgevoice_export.corpus import Entry, Example
from edgevoice_export.corpus.fingerprint import fingerprint
from edgevoice_export.corpus.manifest import warn

NO_SPEECH = "no_speech"


class Recording(NamedTuple):
    entry: Entry  # always with a speaker
    audio_hash: str
    duration_s: float
    level_db: float
    rate: int
    refusal: str | None  # why the take is unusable
    features: Any  # None if it is
    fingerprint: int = 0


class Skipped(NamedTuple):
    """A row that takes no part."""

    entry: Entry
    cause: str


# Gives why a recording is unusable, or else None and its features.
Analyse = Callable[[Entry, Audio], tuple[str | None, Any]]


def _describe(analyse: Analyse, entry: Entry) -> Recording | Skipped:
    try:
        audio = read_file(entry.path)
        refusal, features = analyse(entry, audio)
    except AudioError as error:
        return Skipped(entry, str(error).removeprefix(f"{entry.path}: "))
    samples, rate = voice_of(audio), audio.rate
    audio_hash = hashlib.sha256(samples.data).hexdigest()
    finite = samples[np.isfinite(samples)]
    level_db = float(10 * np.log10(max(finite.var(dtype=np.float64) if len(finite) else 0, 1e-20)))
    # With no speaker named, copies of one recording are still one person.
    entry = entry._replace(speaker=entry.speaker or audio_hash[:12])
    known_by = fingerprint(samples, rate)
    return Recording(entry, audio_hash, audio.duration_s, level_db, rate, refusal, features, known_by)


def _crashed(entry: Entry) -> Skipped:
    return Skipped(entry, "Reading it crashed or ran out of memory. Save it again as WAV.")


def describe_recordings(
    entries: Sequence[Entry], analyse: Analyse, workers: int
) -> list[Recording | Skipped]:
    """One outcome for each entry. With several worker processes, `analyse` must be picklable."""
    described = in_workers(partial(_describe, analyse), entries, workers, _crashed, lambda entry: entry.path)
    with closing(described):
        return list(progress(described, "files", lambda: len(entries)))


def readable(outcomes: Iterable[Recording | Skipped]) -> list[Recording]:
    """The others are listed on stderr."""
    outcomes = list(outcomes)
    warn(f"Skipped {own.entry.path}: {own.cause}" for own in outcomes if isinstance(own, Skipped))
    return [own for own in outcomes if isinstance(own, Recording)]


def extract_from_take(
    limits: Limits, extract: Callable[..., Any], with_speech: bool, entry: Entry, audio: Audio
) -> tuple[str | None, Any]:
    """Bound to its first three arguments, an Analyse that calls a trainer's `extract`."""
    take = cut_take(audio, limits)
    if isinstance(take, Refusal):
        return take.reason, None
    if not with_speech:
        return None, extract(audio.channels[take.channel], take)
    speech = [(own, read_file(own.path)) for own in entry.speech]
    features = extract(audio.channels[take.channel], take, speech) if speech else None
    return NO_SPEECH if features is None else None, features


def load_recordings(
    entries: Sequence[Entry],
    limits: Limits,
    extract: Callable[..., Any],
    workers: int = 1,
    *,
    with_speech: bool = False,
) -> list[Recording]:
    """Calls `extract(recording, take)` on each usable vowel, and lists unreadable files on stderr.

    `with_speech` adds a third argument: each of the vowel's speech entries with its Audio. `extract` then
    gives None if it can use none of them.
    """
    analyse = partial(extract_from_take, limits, extract, with_speech)
    return readable(describe_recordings(entries, analyse, workers))


def score_with(model: Model, recording: Samples, take: Take) -> float:
    """Bound to a model, this is an `extract` that workers can be sent."""
    return model.score_take(take).score.value


def list_unusable(recordings: Sequence[Recording]) -> None:
    warn(f"Left out {own.entry.name}: unusable ({own.refusal})" for own in recordings if own.refusal)


def entries_of(recordings: Iterable[Recording]) -> list[Entry]:
    return [recording.entry for recording in recordings]


def usable_examples(recordings: Sequence[Recording]) -> list[Example[Any]]:
    return [Example(recording.entry, recording.features) for recording in recordings if not recording.refusal]


def corpus_hash(recordings: Sequence[Recording]) -> str:
    """Depends on the audio and the labels, but not on names, order or file formats."""
    rows = sorted(f"{recording.audio_hash}{recording.entry.pathological:d}" for recording in recordings)
    return hashlib.sha256("".join(rows).encode()).hexdigest()
