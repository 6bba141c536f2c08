"""The figures of `reading` in the docs: python -m benchmarks.reading_accuracy

Each sentence is rated by a model that was trained, with every choice, on other people and other sentences.
"""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import joblib
import numpy as np

from benchmarks import praat_avqi
from benchmarks.rated import rated_people, read_rows, shown, single_ratings, site_folds, split_rooms, table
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
from edgevoice_export.corpus.splits import Split, speaker_folds
from edgevoice_export.methods.reading.trainer import Analysis, ReadingTrainer, pooled
from edgevoice_export.statistics.estimates import Sample
from edgevoice_export.training import channels
from edgevoice_export.training.folds import in_parallel

TEXTS = "blue", "hard", "away", "egg", "lemon", "peter"
TRIPLES = np.array([np.isin(TEXTS, chosen) for chosen in combinations(TEXTS, 3)])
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
    """[channel, tested person, column]: that text's seconds and 3 ratings, the vowel's, the threshold."""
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
    cells = np.zeros((1 + len(CHANNELS), len(people), len(TEXTS), 6))
    for (fold, text), rows in zip(
        trials, in_parallel(partial(rate_unheard, trainer, people), trials, "folds"), strict=True
    ):
        cells[:, fold.test, TEXTS.index(text)] = rows
    seconds = cells[:, :, None, :, 0] * TRIPLES
    totals_s = seconds.sum(axis=-1, keepdims=True)
    means = (seconds / np.where(totals_s >= ENOUGH_S, totals_s, np.nan) @ cells[..., 1:]).clip(0, 100)
    return Estimates(means[..., :3], means[..., 3], means[..., 4])


def without_age(values: Float64, entries: Sequence[Entry]) -> Float64:
    ages = np.array([entry.age for entry in entries], float)
    known = ~np.isnan(ages + values)
    return values - np.polyval(np.polyfit(ages[known], values[known], 1), ages)


def agreement(
    entries: Sequence[Entry], estimates: Float64, truths: Float64, with_auc: bool = True
) -> list[str]:
    sample = Sample(entries)
    return [
        shown(sample.correlation(estimates, truths), digits=3),
        shown(sample.rms(estimates - truths), digits=1),
        shown(sample.auc(estimates), digits=3) if with_auc else "",
        shown(sample.correlation(without_age(estimates, entries), without_age(truths, entries))),
        shown(sample.age_matched_auc(estimates)) if with_auc else "",
    ]


def severity_from_avqi(people: Sequence[Example[Person]], folds: Sequence[Split]) -> Float64:
    severity, avqi = np.array([(entry.severity, person.avqi) for entry, person in people], float).T
    estimates = np.empty(len(avqi))
    for train, test in folds:
        known = train[~np.isnan(avqi[train])]
        estimates[test] = np.polyval(np.polyfit(avqi[known], severity[known], 1), avqi[test])
    return estimates


def print_agreement(
    entries: Sequence[Entry], by_speaker: Estimates, by_site: Estimates, from_avqi: Float64
) -> None:
    each = [entry for entry in entries for _ in TRIPLES]
    truths = np.array([(entry.severity, entry.roughness, entry.breathiness) for entry in each], float).T
    estimates, severity = by_speaker.ratings[0].reshape(-1, 3).T, truths[0, :: len(TRIPLES)]
    rows = {
        "`reading`": agreement(each, estimates[0], truths[0]),
        "`reading`, each site left out": agreement(each, by_site.ratings[0, ..., 0].ravel(), truths[0]),
        "The vowel alone": agreement(each, by_speaker.of_vowel[0].ravel(), truths[0]),
        "AVQI, taken to 8 kHz": agreement(entries, from_avqi, severity),
        "One clinician, against the others": agreement(*single_ratings(entries), with_auc=False),
        "Roughness by `reading`": agreement(each, estimates[1], truths[1], with_auc=False),
        "Breathiness by `reading`": agreement(each, estimates[2], truths[2], with_auc=False),
    }
    headings = "Severity by | r | RMSE | AUC | r without age | Age-matched AUC"
    table(f"{len(entries)} people", headings, ([name, *cells] for name, cells in rows.items()))
    sample, known = Sample(each), ~np.isnan(estimates[0])
    referred = estimates[0] >= by_speaker.threshold[0].ravel()
    biases = np.nanmean(by_speaker.ratings[0, ..., 0] - severity[:, None], axis=0)
    print(f"\nTriples of sentences under {ENOUGH_S:g} s: {1 - known.mean():.1%}")
    print("Passed, of those graded under 1:", shown(sample.share(~referred, known & ~sample.labels)))
    print("Referred, of the others:", shown(sample.share(referred, known & sample.labels)))
    print("Referred, of those rated 35 or over:", shown(sample.share(referred, known & (truths[0] >= 35))))
    print(f"Bias by the choice of three sentences: {biases.min():+.1f} to {biases.max():+.1f}")
    is_like_svd = [not entry.pathological and (entry.age or 99) < 40 for entry in entries]
    gaps = (by_speaker.ratings[0, ..., 0] - by_speaker.of_vowel[0])[is_like_svd]
    print(f"English moves clear voices under 40 by {np.nanmean(gaps):+.1f} (SD {np.nanstd(gaps):.1f})")


def print_channels(found: Estimates) -> None:
    severities = found.ratings[..., 0]
    referred, rows = severities >= found.threshold, []
    for number, name in enumerate(CHANNELS, 1):
        both = ~np.isnan(shifts := severities[number] - severities[0])
        shares = np.mean((referred[number] != referred[0])[both]), 1 - both[~np.isnan(severities[0])].mean()
        sizes = f"{shifts[both].mean():+.1f}", f"{np.abs(shifts[both]).mean():.1f}"
        rows.append([name, *sizes, *(f"{100 * share:.1f} %" for share in shares)])
    headings = "Recorded through | Mean shift | Mean size of the change | Decisions changed | Speech not used"
    table("Rooms and microphones", headings, rows)


def print_german() -> None:
    """The built-in model on SVD's one sentence, which is too short for a verdict, as if it were English."""
    model, entries, scores = load_model("reading"), [], []
    weights = SpeechWeights(model.data)
    vowels = {(own.speaker, own.pathological): own for own in read_corpus(DATA / "svd-more/manifest.csv")}
    for row in read_rows("svd-more/other-tasks.csv"):
        if row["task"] == "speech" and (entry := vowels.get((row["speaker"], row["label"] != "normal"))):
            speech = model.score_speech(read_file(DATA / "svd-more" / row["path"]))
            vowel = model.assess(read_file(entry.path))
            if isinstance(speech, ScoredSpeech) and speech.ratings is not None and vowel.takes:
                alone = vowel.typical.score
                entries.append(entry)
                scores.append((weights.blend(speech.ratings.mean(axis=0), alone.ratings).value, alone.value))
    sample, columns = Sample(entries), np.transpose(scores)
    rows = (
        (
            name,
            shown(sample.auc(own)),
            shown(sample.age_matched_auc(own)),
            shown(sample.share(own < model.data.threshold, ~sample.labels)),
        )
        for name, own in zip(("With the sentence", "The vowel alone"), columns, strict=True)
    )
    table(f"German: {len(entries)} speakers", " | AUC | Age-matched AUC | Healthy passed", rows)
    is_young = [not entry.pathological and (entry.age or 99) < 40 for entry in entries]
    gaps = np.subtract(*np.vectorize(weights.scale.rating)(columns[:, is_young]))
    print(f"\nGerman moves {len(gaps)} healthy voices under 40 by {gaps.mean():+.1f} (SD {gaps.std():.1f})")


def print_rated(scratch: Path) -> None:
    trained_rooms, other_rooms = split_rooms(scratch)
    trainer = ReadingTrainer(rooms=trained_rooms)
    extract = partial(analyse, trainer, other_rooms)
    recordings = load_recordings(rated_people(), trainer.limits, extract, core_count(), with_speech=True)
    people = usable_examples(recordings)
    entries = [entry for entry, _ in people]
    folds = speaker_folds(entries, 5, 0)
    by_speaker, by_site = (cross_validate(trainer, people, own) for own in (folds, site_folds(entries)))
    print_agreement(entries, by_speaker, by_site, severity_from_avqi(people, folds))
    print_channels(by_speaker)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary, joblib.parallel_config(n_jobs=core_count()):
        print_rated(Path(temporary))
    print_german()
    print("", *praat_avqi.comparison(), sep="\n")
