"""Every figure of docs/reading.md but the timings: python -m benchmarks.reading_accuracy

Each sentence is rated by a model that was trained, with every choice, on other people and other sentences.
"""

import csv
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import joblib
import numpy as np

from benchmarks import praat_avqi
from benchmarks.timing import DATA
from edgevoice import load_model
from edgevoice.arrays import Float64, Samples
from edgevoice.audio import Audio
from edgevoice.audio.read import read_file
from edgevoice.batch import core_count
from edgevoice.scorers.reading import SpeechWeights
from edgevoice.speech.reading import ENOUGH_S, ScoredSpeech
from edgevoice.take import Take
from edgevoice.take.recording import cut_take
from edgevoice_export.corpus import Entry, Example
from edgevoice_export.corpus.manifest import read_corpus
from edgevoice_export.corpus.recordings import load_recordings, usable_examples
from edgevoice_export.corpus.splits import Split, group_folds, speaker_folds
from edgevoice_export.methods.reading.trainer import Analysis, ReadingTrainer, pooled
from edgevoice_export.statistics.estimates import Drawn, Sample
from edgevoice_export.training import channels
from edgevoice_export.training.folds import in_parallel

TEXTS = "blue", "hard", "away", "egg", "lemon", "peter"
TRIPLES = np.array([np.isin(TEXTS, chosen) for chosen in combinations(TEXTS, 3)])
ROOMS_LEFT_OUT = "office", "corridor", "bathroom"
CHANNELS = (
    "Rooms left out",
    "The reference kiosk",
    "Colouring microphones",
    "AAC, 64 kbit/s",
    "Opus, 24 kbit/s",
    "Noise 20 dB down",
)


class Person(NamedTuple):
    analysis: Analysis
    elsewhere: list[Analysis | None]  # for each of CHANNELS; None if the judges refuse it
    avqi: float  # of the first three sentences


class Estimates(NamedTuple):
    """[channel, person, triple of sentences, ...], the studio first. NaN where there is no verdict."""

    ratings: Float64
    of_vowel: Float64
    threshold: Float64  # as a severity


def copy_rooms(folder: Path) -> None:
    for row in csv.DictReader((DATA / "rooms" / "manifest.csv").read_text().splitlines()):
        own = folder / ("left-out" if row["room"] in ROOMS_LEFT_OUT else "trained")
        own.mkdir(exist_ok=True)
        shutil.copy(DATA / "rooms" / row["path"], own)


def analyse(
    trainer: ReadingTrainer, rooms: str, recording: Samples, take: Take, speech: Sequence[tuple[Entry, Audio]]
) -> Person | None:
    if (analysis := trainer.extract(recording, take, speech)) is None:
        return None
    rng, responses = np.random.default_rng(len(recording)), channels.read_rooms(rooms)
    kiosks = (
        channels.Kiosk(room=responses[rng.integers(len(responses))]),
        channels.REFERENCE,
        channels.random_microphone(rng),
        channels.Kiosk(coding=("AAC", 64), room_s=0),
        channels.Kiosk(coding=("Opus", 24), room_s=0),
        channels.Kiosk(noise_db=20),
    )

    def heard(kiosk: channels.Kiosk, samples: Samples, rate: int) -> Audio:
        return Audio((channels.record_in(kiosk, samples, rate, rng),), rate)

    elsewhere = []
    for kiosk in kiosks:
        vowel = cut_take(heard(kiosk, recording, take.rate), trainer.limits)
        sentences = [(entry, heard(kiosk, audio.channels[0], audio.rate)) for entry, audio in speech]
        elsewhere.append(
            replace(trainer, copies=0).extract(recording, vowel, sentences)
            if isinstance(vowel, Take)
            else None
        )
    assessment = load_model().assess(Audio((recording,), take.rate), None, [audio for _, audio in speech[:3]])
    avqi = assessment.speech_measures()["avqi"]
    return Person(analysis, elsewhere, np.nan if avqi is None else avqi)


def rate_unheard(
    trainer: ReadingTrainer, people: Sequence[Example[Person]], trial: tuple[Split, str]
) -> Float64:
    """[channel, tested person, column]: seconds of that text, its 3 ratings, the vowel's, and the threshold."""
    (train, test), text = trial

    def only(analysis: Analysis, wanted: bool) -> Analysis:
        return analysis._replace(
            sentences=[own for own in analysis.sentences if (own.text == text) == wanted]
        )

    data = trainer.fit([Example(people[i].entry, only(people[i].features.analysis, False)) for i in train])
    weights, rows = SpeechWeights(data), np.zeros((1 + len(CHANNELS), len(test), 6))
    for place, number in enumerate(test):
        person = people[number].features
        for row, analysis in zip(rows[:, place], [person.analysis, *person.elsewhere], strict=True):
            if analysis and (own := only(analysis, True)).sentences:
                (of_vowel,) = trainer.vowel_trainer.ratings(data, [own.vowel])  # type: ignore[misc]
                ratings = weights.rate(pooled(own)) + weights.vowel_shares * of_vowel
                duration_s = sum(sentence.duration_s for sentence in own.sentences)
                row[:] = duration_s, *ratings, of_vowel[0], weights.scale.rating(data.threshold)
    return rows


def cross_validate(
    trainer: ReadingTrainer, people: Sequence[Example[Person]], folds: Sequence[Split]
) -> Estimates:
    trials = [(fold, text) for fold in folds for text in TEXTS]
    table = np.zeros((1 + len(CHANNELS), len(people), len(TEXTS), 6))
    for (fold, text), rows in zip(
        trials, in_parallel(partial(rate_unheard, trainer, people), trials, "folds"), strict=True
    ):
        table[:, fold.test, TEXTS.index(text)] = rows
    seconds = table[:, :, None, :, 0] * TRIPLES
    totals_s = seconds.sum(axis=-1, keepdims=True)
    means = (seconds / np.where(totals_s >= ENOUGH_S, totals_s, np.nan) @ table[..., 1:]).clip(0, 100)
    return Estimates(means[..., :3], means[..., 3], means[..., 4])


def shown(drawn: Drawn | None, decimals: int) -> str:
    return "{:.{d}f} ({:.{d}f} to {:.{d}f})".format(*drawn.estimate, d=decimals) if drawn else ""


def without_age(values: Float64, entries: Sequence[Entry]) -> Float64:
    ages = np.array([entry.age for entry in entries], float)
    known = ~np.isnan(ages + values)
    return values - np.polyval(np.polyfit(ages[known], values[known], 1), ages)


def agreement(
    name: str, entries: Sequence[Entry], estimates: Float64, truths: Float64, with_auc: bool = True
) -> str:
    sample = Sample(entries)
    cells = (
        shown(sample.correlation(estimates, truths), 3),
        shown(sample.rms(estimates - truths), 1),
        shown(sample.auc(estimates) if with_auc else None, 3),
        shown(sample.correlation(without_age(estimates, entries), without_age(truths, entries)), 2),
        shown(sample.age_matched_auc(estimates) if with_auc else None, 2),
    )
    return f"| {name} | {' | '.join(cells)} |"


def one_clinician(entries: Sequence[Entry]) -> str:
    """Each rating at one sitting, against the mean of the other raters."""
    rows = list(csv.DictReader((DATA / "rated" / "raters.csv").read_text().splitlines()))
    found = []
    for entry in entries:
        own = [
            (row["rater"], float(row["capev_severity"])) for row in rows if row["speaker"] == entry.speaker
        ]
        found += [
            (entry, rating, np.mean([other for name, other in own if name != rater])) for rater, rating in own
        ]
    rated, ratings, others = zip(*found, strict=True)
    return agreement(
        "One clinician, against the others", rated, np.array(ratings), np.array(others), with_auc=False
    )


def tables(trainer: ReadingTrainer, people: Sequence[Example[Person]]) -> Iterator[str]:
    entries = [entry for entry, _ in people]
    sites = np.array([entry.site for entry in entries])
    folds = speaker_folds(entries, 5, 0)
    by_speaker = cross_validate(trainer, people, folds)
    by_site = cross_validate(
        trainer, people, group_folds(entries, {own: np.flatnonzero(sites == own) for own in np.unique(sites)})
    )
    severity, avqi = np.array([(entry.severity, person.avqi) for entry, person in people], float).T
    from_avqi = np.empty(len(avqi))
    for train, test in folds:
        known = train[~np.isnan(avqi[train])]
        from_avqi[test] = np.polyval(np.polyfit(avqi[known], severity[known], 1), avqi[test])
    each = [entry for entry in entries for _ in TRIPLES]
    truths = np.array([(entry.severity, entry.roughness, entry.breathiness) for entry in each], float)
    estimates = by_speaker.ratings[0].reshape(-1, 3)

    yield f"{len(people)} people; {np.isnan(estimates[:, 0]).mean():.1%} of their triples hold under {ENOUGH_S:g} s.\n"
    yield "| Severity by | r | RMSE | AUC | r without age | Age-matched AUC |\n|---|---|---|---|---|---|"
    yield agreement("`reading`", each, estimates[:, 0], truths[:, 0])
    yield agreement("`reading`, each site left out", each, by_site.ratings[0, ..., 0].ravel(), truths[:, 0])
    yield agreement("The vowel alone", each, by_speaker.of_vowel[0].ravel(), truths[:, 0])
    yield agreement("AVQI, taken to 8 kHz", entries, from_avqi, severity)
    yield one_clinician(entries)
    for number, name in (1, "Roughness"), (2, "Breathiness"):
        yield agreement(f"{name} by `reading`", each, estimates[:, number], truths[:, number], with_auc=False)

    sample, known = Sample(each), ~np.isnan(estimates[:, 0])
    referred = (by_speaker.ratings[..., 0] >= by_speaker.threshold).reshape(len(by_speaker.threshold), -1)
    yield f"\nPasses {shown(sample.share(~referred[0], known & ~sample.labels), 2)} of those graded under 1."
    yield f"Refers {shown(sample.share(referred[0], known & sample.labels), 2)} of the others,"
    yield f"and {shown(sample.share(referred[0], known & (truths[:, 0] >= 35)), 2)} of those rated 35 or over."
    biases = np.nanmean(by_speaker.ratings[0, ..., 0] - severity[:, None], axis=0)
    yield f"The choice of three sentences biases severity by {biases.min():+.1f} to {biases.max():+.1f}.\n"
    yield "| Recorded through | Mean shift | Mean size of the change | Decisions changed | No verdict from speech |\n|---|---|---|---|---|"
    for number, name in enumerate(CHANNELS, 1):
        shifts = by_speaker.ratings[number, ..., 0].ravel() - estimates[:, 0]
        both = ~np.isnan(shifts)
        changed = np.mean(referred[number, both] != referred[0, both])
        yield f"| {name} | {shifts[both].mean():+.1f} | {np.abs(shifts[both]).mean():.1f} | {changed:.1%} | {1 - both[known].mean():.1%} |"

    is_like_svd = [not entry.pathological and (entry.age or 99) < 40 for entry in entries]
    gaps = (by_speaker.ratings[0, ..., 0] - by_speaker.of_vowel[0])[is_like_svd]
    yield f"\nIn English, reading moves clear voices under 40 by {np.nanmean(gaps):+.1f} (SD {np.nanstd(gaps):.1f}) from the vowel's severity."


def german() -> Iterator[str]:
    """The built-in model on SVD's one sentence, which is too short for a verdict, as if it were English."""
    model, rows = load_model("reading"), []
    weights = SpeechWeights(model.data)
    vowels = {entry.speaker: entry for entry in read_corpus(DATA / "svd-more" / "manifest.csv")}
    for row in csv.DictReader((DATA / "svd-more" / "other-tasks.csv").read_text().splitlines()):
        if (
            row["task"] != "speech"
            or (entry := vowels.get(row["speaker"])) is None
            or entry.pathological != (row["label"] != "normal")
        ):
            continue
        speech, vowel = (
            model.score_speech(read_file(DATA / "svd-more" / row["path"])),
            model.assess(read_file(entry.path)),
        )
        if isinstance(speech, ScoredSpeech) and speech.ratings is not None and vowel.takes:
            rows.append(
                (
                    entry,
                    weights.blend(speech.ratings.mean(axis=0), vowel.typical.score.ratings),
                    vowel.typical.score,
                )
            )
    sample = Sample([entry for entry, _, _ in rows])
    gaps = [
        both.ratings.severity - alone.ratings.severity
        for entry, both, alone in rows
        if not entry.pathological and entry.age < 40
    ]  # type: ignore[operator,union-attr]
    yield f"In German, it moves {len(gaps)} healthy voices under 40 by {np.mean(gaps):+.1f} (SD {np.std(gaps):.1f})."
    for name, column in ("with the sentence", 1), ("by the vowel alone", 2):
        scores = np.array([row[column].value for row in rows])  # type: ignore[attr-defined]
        passed = sample.share(scores < model.data.threshold, ~sample.labels)
        yield f"SVD's {len(rows)} speakers {name}: AUC {shown(sample.auc(scores), 2)}, age-matched {shown(sample.age_matched_auc(scores), 2)}, healthy passed {shown(passed, 2)}."


def read_people(folder: Path) -> tuple[ReadingTrainer, list[Example[Person]]]:
    copy_rooms(folder)
    trainer = ReadingTrainer(rooms=str(folder / "trained"))
    entries = [
        own._replace(pathological=bool(own.hoarse)) for own in read_corpus(DATA / "rated" / "manifest.csv")
    ]
    extract = partial(analyse, trainer, str(folder / "left-out"))
    return trainer, usable_examples(
        load_recordings(entries, trainer.limits, extract, core_count(), with_speech=True)
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary, joblib.parallel_config(n_jobs=core_count()):
        print(*tables(*read_people(Path(temporary))), *german(), "", *praat_avqi.comparison(), sep="\n")
