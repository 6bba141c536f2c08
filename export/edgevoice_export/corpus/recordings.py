"""Reads each recording of a corpus once, and keeps only what training and evaluation need of it."""

import hashlib
import sys
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from edgevoice.arrays import Samples
from edgevoice.audio.channels import ranked_by_voice
from edgevoice.audio.read import read_file
from edgevoice.batch import in_workers
from edgevoice.errors import AudioError
from edgevoice.limits import Limits
from edgevoice.model import Model
from edgevoice.progress import progress
from edgevoice.take import Refusal, Take
from edgevoice.take.recording import cut_take
from edgevoice.text import printable
from edgevoice_export.corpus import Entry, Example


class Recording(NamedTuple):
    entry: Entry  # always with a speaker
    audio_hash: str
    duration_s: float
    level_db: float
    rate: int
    refusal: str | None  # why the take is unusable
    features: Any  # None if it is


Outcome = Recording | AudioError


def _describe(entry: Entry, limits: Limits, extract: Callable[[Samples, Take], Any]) -> Outcome:
    try:
        audio = read_file(entry.path)
    except AudioError as error:
        return error
    take, rate = cut_take(audio, limits), audio.rate
    samples = audio.channels[
        take.channel if isinstance(take, Take) else ranked_by_voice(audio.channels, rate)[0]
    ]
    audio_hash = hashlib.sha256(samples.data).hexdigest()
    finite = samples[np.isfinite(samples)]
    level_db = 10 * np.log10(max(finite.var(dtype=np.float64) if len(finite) else 0, 1e-20))
    refusal, features = (take.reason, None) if isinstance(take, Refusal) else (None, extract(samples, take))
    # With no speaker named, copies of one recording are still one person.
    entry = entry._replace(speaker=entry.speaker or audio_hash[:12])
    return Recording(entry, audio_hash, len(samples) / rate, float(level_db), rate, refusal, features)


def _crashed(entry: Entry) -> Outcome:
    return AudioError(f"{entry.path}: Reading it crashed or ran out of memory. Save it again as WAV.")


def score_with(model: Model, recording: Samples, take: Take) -> float:
    """Bound to a model, this is an `extract` that workers can be sent."""
    return model.score_take(take).score.value


def load_recordings(
    entries: Sequence[Entry],
    limits: Limits,
    extract: Callable[[Samples, Take], Any],
    workers: int = 1,
) -> list[Recording]:
    """Unreadable files are listed on stderr and left out.

    With several worker processes, `extract` must be picklable.
    """
    work = partial(_describe, limits=limits, extract=extract)
    with closing(in_workers(work, entries, workers, _crashed, lambda entry: entry.path)) as described:
        outcomes = list(progress(described, "files", lambda: len(entries)))
    for error in outcomes:
        if isinstance(error, AudioError):
            print(f"Skipped {printable(str(error))}", file=sys.stderr)
    return [outcome for outcome in outcomes if isinstance(outcome, Recording)]


def list_unusable(recordings: Sequence[Recording]) -> None:
    for recording in recordings:
        if recording.refusal:
            print(
                printable(f"Left out {recording.entry.name}: unusable ({recording.refusal})"), file=sys.stderr
            )


def usable_examples(recordings: Sequence[Recording]) -> list[Example[Any]]:
    return [Example(recording.entry, recording.features) for recording in recordings if not recording.refusal]


def corpus_hash(recordings: Sequence[Recording]) -> str:
    """Depends on the audio and the labels, but not on names, order or file formats."""
    rows = sorted(f"{recording.audio_hash}{recording.entry.pathological:d}" for recording in recordings)
    return hashlib.sha256("".join(rows).encode()).hexdigest()
