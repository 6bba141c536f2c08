"""The figures of the default model in docs/model-card.md: python -m benchmarks.model_card

On rated/, each verdict comes from a model that was trained, and given its threshold, without that speaker,
and without the rooms that it is tested in. Figures are means over five draws of five folds. The other corpora
get the built-in model. A recording with no verdict counts as an error, and as a changed decision.
"""

import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks.rated import rated_people, shown, single_ratings, site_folds, split_rooms, table
from benchmarks.timing import DATA
from edgevoice import load_model
from edgevoice.arrays import Flags, Float64, Samples
from edgevoice.audio import Audio
from edgevoice.audio.read import read_file
from edgevoice.limits import DEFAULT_LIMITS
from edgevoice.model import Model
from edgevoice.result import Result
from edgevoice.take import Refusal, Take
from edgevoice.take.recording import find_takes, voice_of
from edgevoice_export.corpus import RATINGS, Entry, Example
from edgevoice_export.corpus.manifest import read_corpus
from edgevoice_export.corpus.recordings import load_recordings, usable_examples
from edgevoice_export.corpus.splits import labels_of, speaker_folds
from edgevoice_export.methods.measures.trainer import MeasuresTrainer
from edgevoice_export.statistics.estimates import Drawn, Sample
from edgevoice_export.training import channels
from edgevoice_export.training.channels import REFERENCE, Kiosk, Room

DRAWS, FOLDS = 5, 5
FEWEST_OF_A_DIAGNOSIS = 15
BARE = Kiosk(room_s=0)  # the recordings hold their own room

Change = Callable[[Samples, int, np.random.Generator], Samples]


class Verdicts(NamedTuple):
    """One value for each recording. Scores and ratings are NaN where there is no verdict."""

    decisions: Any
    scores: Float64
    ratings: Float64  # [recording, rating]
    uncertain: Flags
    borderline: Flags

    @classmethod
    def of(cls, results: Sequence[Result]) -> "Verdicts":
        def column(name: str, kind: type) -> Any:
            return np.array([getattr(result, name) for result in results], kind)

        ratings = np.transpose([column(name, float) for name in RATINGS])
        flags = column("uncertain", bool), column("borderline", bool)
        return cls(column("decision", str), column("score", float), ratings, *flags)

    def ranks(self, labels: Flags) -> Float64:
        return np.where(np.isnan(self.scores), np.where(labels, -1e9, 1e9), self.scores)


def changes(rooms: Sequence[Room]) -> dict[str, Change]:
    def drawn(draw: Callable[[np.random.Generator], Kiosk]) -> Change:
        return lambda samples, rate, rng: channels.record_in(draw(rng), samples, rate, rng)

    kiosks = {
        "The reference kiosk": REFERENCE,
        "Hum 20 dB down": Kiosk(hum_db=20),
        "Rumble 20 dB down": Kiosk(rumble_db=20),
        "Pink noise 20 dB down": Kiosk(noise_db=20),
        "Soft clipping": BARE._replace(drive=1.5),
    }
    for coding in ("AAC", 64), ("AAC", 54), ("Opus", 24), ("Opus", 20), ("MP3", 56):
        kiosks["{}, {} kbit/s".format(*coding)] = BARE._replace(coding=coding)
    return {
        "Measured rooms": drawn(lambda rng: BARE._replace(room=rooms[int(rng.integers(len(rooms)))])),
        "Colouring microphones": drawn(lambda rng: channels.random_microphone(rng)._replace(room_s=0)),
        **{name: partial(channels.record_in, kiosk) for name, kiosk in kiosks.items()},
        "Vibrato of half a semitone": lambda samples, rate, _: channels.with_vibrato(samples, rate, 0.5, 5.5),
    }


def screen_held_out(
    entries: Sequence[Entry], models: Sequence[dict[str | None, Model]], change: Change | None = None
) -> list[Verdicts]:
    """For each way of leaving speakers out, the verdicts of the models that left them out."""
    results, rng = [], np.random.default_rng(1)
    for entry in entries:
        audio = read_file(entry.path)
        if change:
            audio = Audio((change(voice_of(audio), audio.rate, rng),), audio.rate)
        judged: Sequence[Take | Refusal] = find_takes(audio, DEFAULT_LIMITS)
        results.append([own[entry.speaker].assess_takes(judged).result() for own in models])
    return [Verdicts.of(own) for own in zip(*results, strict=True)]


def print_accuracy(entries: Sequence[Entry], by_speaker: list[Verdicts], by_site: list[Verdicts]) -> None:
    sample, hoarse = Sample(entries), labels_of(entries)
    truths = np.array([[getattr(entry, name) for name in RATINGS] for entry in entries])
    figures: dict[str, Callable[[Verdicts], Drawn | None]] = {}
    for at, name in enumerate(RATINGS):
        figures[f"{name.title()}: r"] = partial(
            lambda at, own: sample.correlation(own.ratings[:, at], truths[:, at]), at
        )
        figures[f"{name.title()}: RMSE"] = partial(
            lambda at, own: sample.rms(own.ratings[:, at] - truths[:, at]), at
        )
    figures |= {
        "AUC, grade 1 or more against under 1": lambda own: sample.auc(own.ranks(hoarse)),
        "AUC, matched for age and sex": lambda own: sample.age_matched_auc(own.ranks(hoarse)),
        "Passed, of those graded under 1": lambda own: sample.share(own.decisions == "normal", ~hoarse),
        "Referred, of the others": lambda own: sample.share(own.decisions == "pathological", hoarse),
        "Referred, of those rated 35 or over": lambda own: sample.share(
            own.decisions == "pathological", truths[:, 0] >= 35
        ),
        "Uncertain": lambda own: sample.share(own.uncertain, own.decisions != "unusable"),
        "Borderline": lambda own: sample.share(own.borderline, own.decisions != "unusable"),
    }
    rows = (
        (
            name,
            *(shown(*map(figure, own), digits=1 if "RMSE" in name else 3) for own in (by_speaker, by_site)),
        )
        for name, figure in figures.items()
    )
    table(f"rated/: {len(entries)} people, {hoarse.sum()} hoarse", " | By speaker | Each site left out", rows)
    print("\nNo verdict:", np.sum(by_speaker[0].decisions == "unusable"))


def print_rated() -> None:
    entries = rated_people()
    with tempfile.TemporaryDirectory() as scratch:
        trained_rooms, other_rooms = split_rooms(Path(scratch))
        trainer, rooms = MeasuresTrainer(rooms=trained_rooms), channels.read_rooms(other_rooms)
        examples: list[Example[Any]] = usable_examples(
            load_recordings(entries, trainer.limits, trainer.extract)
        )

    def without_each(groups: Iterable[Sequence[Entry]]) -> dict[str | None, Model]:
        models: dict[str | None, Model] = {}
        for group in groups:
            speakers = {entry.speaker for entry in group}
            data = trainer.fit([own for own in examples if own.entry.speaker not in speakers])
            models |= dict.fromkeys(speakers, Model(data, "fold"))
        return models

    draws = [
        without_each([entries[at] for at in fold.test] for fold in speaker_folds(entries, FOLDS, seed))
        for seed in range(DRAWS)
    ]
    sites = without_each([entries[at] for at in fold.test] for fold in site_folds(entries))
    *originals, by_site = screen_held_out(entries, [*draws, sites])
    print_accuracy(entries, originals, [by_site])
    rated, ratings, others = single_ratings(entries)
    r, rmse = Sample(rated).correlation(ratings, others), Sample(rated).rms(ratings - others)
    print(f"One clinician against the others: r {shown(r)}, RMSE {shown(rmse, digits=1)}")

    def row(name: str, change: Change) -> tuple[str, ...]:
        before, after = originals, screen_held_out(entries, draws, change)
        changed = np.array([own.decisions for own in before]) != [own.decisions for own in after]
        refused = np.array([own.decisions == "unusable" for own in after])
        shifts = np.array([own.ratings[:, 0] for own in after]) - [own.ratings[:, 0] for own in before]
        shares = (f"{100 * own.mean():.1f} %" for own in (changed, changed & refused))
        return name, *shares, f"{np.nanmean(shifts):+.1f}", f"{np.nanmedian(np.abs(shifts)):.1f}"

    headings = "Change | Decisions changed | Of which to no verdict | Mean shift | Median size of shift"
    table("Rooms and microphones", headings, (row(*own) for own in changes(rooms).items()))


def print_corpus(name: str) -> None:
    entries, model = read_corpus(DATA / name / "manifest.csv"), load_model()
    own = Verdicts.of([model.assess(read_file(entry.path)).result() for entry in entries])
    sample, labels, referred = Sample(entries), labels_of(entries), own.decisions == "pathological"
    ages, sexes = (
        np.array([entry.age for entry in entries], float),
        np.array([entry.sex for entry in entries]),
    )
    groups = {"All": np.ones(len(entries), bool), "Women": sexes == "F", "Men": sexes == "M"}
    groups |= {"Under 40": ages < 40, "40 to 59": (ages >= 40) & (ages < 60), "60 and over": ages >= 60}
    rows = (
        (
            group,
            f"{np.sum(chosen & ~labels)}, {np.sum(chosen & labels)}",
            shown(sample.share(own.decisions == "normal", chosen & ~labels)),
            shown(sample.share(referred, chosen & labels)),
        )
        for group, chosen in groups.items()
    )
    table(f"{name}/", "Group | Healthy, patients | Healthy passed | Patients referred", rows)
    print(f"\nNo verdict: {np.sum(own.decisions == 'unusable')}. Uncertain: {own.uncertain.mean():.2f}.")
    if not labels.any():
        return
    print(
        "AUC",
        shown(sample.auc(own.ranks(labels)), digits=3),
        "matched",
        shown(sample.age_matched_auc(own.ranks(labels)), digits=3),
    )
    diagnoses = [entry.columns["diagnosis"].split(", ") for entry in entries]
    counts = Counter(one for each in diagnoses for one in each if one)
    by_diagnosis = (
        (one, count, shown(sample.share(referred, np.array([one in each for each in diagnoses]))))
        for one, count in counts.most_common()
        if count >= FEWEST_OF_A_DIAGNOSIS
    )
    table(f"{name}/ by diagnosis", "Diagnosis | Recordings | Referred", by_diagnosis)


if __name__ == "__main__":
    print_rated()
    for corpus in "svd-more", "telephone", "voiced":
        print_corpus(corpus)
