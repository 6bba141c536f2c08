"""From a corpus and a method, a model or a file of scores, to an evaluation."""

import dataclasses
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

import joblib
import numpy as np

from edgevoice.batch import core_count
from edgevoice.errors import CorpusError, UsageError
from edgevoice.model import Model, load_model
from edgevoice_export.corpus import Entry, Location
from edgevoice_export.corpus.groups import EMPTY, Truth, choose_truth, classed, grouped
from edgevoice_export.corpus.manifest import Corpus, list_corpus, warn
from edgevoice_export.corpus.overlap import Overlap, find_overlap
from edgevoice_export.corpus.recordings import Recording, Skipped, entries_of, readable, usable_examples
from edgevoice_export.corpus.splits import Split, group_folds, require_speakers, speaker_folds
from edgevoice_export.evaluation.comparison import compare
from edgevoice_export.evaluation.findings import Findings
from edgevoice_export.evaluation.outputs import Evaluation
from edgevoice_export.evaluation.scoring import Tested, Trial, cross_validate, refuse_shared_audio
from edgevoice_export.evaluation.summary import summarise
from edgevoice_export.methods import method_module
from edgevoice_export.study import context
from edgevoice_export.study.systems import Answered, file_answers, model_answers
from edgevoice_export.study.trainers import check_options, make_trainer, read_for
from edgevoice_export.training import RatingTrainer

MIN_SPEAKERS = 5
PROTOCOLS = ("none", "brief", "full")


class _Run(NamedTuple):
    """One system's test, before its figures are worked out."""

    tested: Tested
    title: str
    truth: Truth | None
    outcomes: Sequence[Recording | Skipped]
    notes: Sequence[str]
    facts: dict[str, Any]
    options: dict[str, Any]
    folds: Sequence[Split] = ()
    overlap: Overlap | None = None


def _overlap(answered: Answered, tested: Tested) -> Overlap:
    """With the manifest's own labels, on which the hash of a corpus depends."""
    as_listed = {own.entry.path: own for own in answered.recordings}
    return find_overlap(answered.provenance, [as_listed[own.entry.path] for own in tested.recordings])


def _test_finished(answered: Answered, corpus: Corpus, truth: Truth | None) -> _Run:
    if not readable(answered.outcomes):
        raise CorpusError("None of the corpus's recordings could be read.")
    truth = choose_truth(corpus.entries, truth, answered.rates)
    entries, notes = classed(corpus.entries, truth)
    tested = answered.on(entries)
    if not tested.recordings:
        raise CorpusError(f"None of the recordings with {truth} has a score.")
    overlap = _overlap(answered, tested)
    title = f"{tested.name} on " + (
        "recordings that it has heard, which flatters it" if overlap.answer else "this corpus"
    )
    options = answered.provenance.get("options")
    options = options if isinstance(options, dict) else {}
    notes += answered.notes
    return _Run(tested, title, truth, answered.outcomes, notes, {"model": tested.name}, options, (), overlap)


def _left_out_folds(recordings: Sequence[Recording], column: str) -> list[Split]:
    groups = grouped(entries_of(recordings), column)
    folds = group_folds(entries_of(recordings), groups)
    for name, fold in zip(groups, folds, strict=True):
        try:
            require_speakers([entry for entry, _ in Trial.of(recordings, fold).train], MIN_SPEAKERS)
        except CorpusError as error:
            raise CorpusError(f"With {column} {name!r} left out: {error}") from None
    return folds


def _test_method(
    method: str, trainer: Any, entries: Sequence[Entry], truth: Truth | None, folds_by: int | str, jobs: int
) -> _Run:
    """`folds_by` is a number of folds, or the column whose groups are left out in turn."""
    truth = choose_truth(entries, truth, isinstance(trainer, RatingTrainer))
    entries, notes = classed(entries, truth)
    require_speakers(entries, MIN_SPEAKERS)
    if isinstance(folds_by, str) and (EMPTY in (groups := grouped(entries, folds_by)) or len(groups) < 2):
        raise CorpusError(f"--leave-out needs a {folds_by} in every row, and at least two different ones.")
    outcomes = read_for(method, trainer, entries, jobs)
    recordings = readable(outcomes)
    refuse_shared_audio(recordings)
    require_speakers([entry for entry, _ in usable_examples(recordings)], MIN_SPEAKERS)
    if isinstance(folds_by, str):
        folds, title = (
            _left_out_folds(recordings, folds_by),
            f"{method}, leaving out one {folds_by} at a time",
        )
    else:
        folds = speaker_folds(entries_of(recordings), folds_by, trainer.seed)
        title = f"{method}, {len(folds)}-fold cross-validation by speaker"
    tested, options = (
        Tested(method, recordings, cross_validate(trainer, recordings, folds)),
        dataclasses.asdict(trainer),
    )
    left_out = folds_by if isinstance(folds_by, str) else None
    facts = {"method": method, "options": options, "folds": len(folds), "left_out": left_out}
    return _Run(tested, title, truth, outcomes, notes, facts, options, folds)


def _named_speakers(entries: list[Entry], one_speaker_per_file: bool) -> list[Entry]:
    if entries[0].speaker is None and not one_speaker_per_file:
        raise CorpusError(
            "The corpus names no speakers, so one person could be in both training and test. "
            "Add a speaker column, or pass --one-speaker-per-file if each file is another person."
        )
    return [entry._replace(speaker=entry.speaker or entry.name) for entry in entries]


def _system(source: Model | Location) -> Model | Path:
    """A path stands for a file of scores."""
    if isinstance(source, Model):
        return source
    return Path(source) if Path(source).suffix.lower() in (".csv", ".tsv", ".txt") else load_model(source)


def _answers(system: Model | Path, corpus: Corpus, jobs: int, threshold: float | None = None) -> Answered:
    if isinstance(system, Model):
        return model_answers(system, corpus, jobs)
    return file_answers(system, corpus, threshold, jobs)


def _comparison(first: Tested, other: Answered) -> Findings:
    second = other.on(entries_of(first.recordings))
    if not second.recordings:
        raise CorpusError(f"{first.name} and {other.name} have no recording in common.")
    shared = {own.entry.path for own in second.recordings}
    first = first.at(np.flatnonzero([own.entry.path in shared for own in first.recordings]))
    overlap = _overlap(other, second)
    facts, parts = compare(first, second, context.overlap_text(other.name, overlap))
    return Findings({**facts, "trained_on_this_corpus": overlap.answer}, parts)


def _findings(run: _Run, corpus: Corpus, by: Sequence[str], seed: int) -> Findings:
    tested, skipped = run.tested, [own for own in run.outcomes if isinstance(own, Skipped)]
    notes = [*corpus.remarks(by), *run.notes]
    if run.overlap:
        notes.insert(0, context.overlap_text(tested.name, run.overlap))
    if corpus.entries[0].speaker is None:
        notes.append("Each file counts as another speaker. If people repeat, the intervals are too narrow.")
    if skipped:
        notes.append(f"{len(skipped):,} of {len(run.outcomes):,} files were skipped. They are listed below.")
    thresholds = [float(tested.verdicts.thresholds[fold.test[0]]) for fold in run.folds]
    return Findings.merged(
        Findings(run.facts, []),
        context.setup_findings(corpus, tested, run.truth, run.options, seed, thresholds, notes),
        summarise(tested, run.title, by),
        *[context.overlap_findings(tested, run.overlap)] if run.overlap else [],
        context.left_out_findings(skipped, tested),
    )


def evaluate(
    corpus: Location,
    *,
    method: str | None = None,
    model: Model | Location | None = None,
    from_scores: Location | None = None,
    against: Model | Location | None = None,
    threshold: float | None = None,
    truth: Truth | None = None,
    by: str | Sequence[str] = (),
    leave_out: str | None = None,
    folds: int = 5,
    protocol: Literal["none", "brief", "full"] = "brief",
    one_speaker_per_file: bool = False,
    seed: int = 0,
    jobs: int | None = None,
    **options: Any,
) -> Evaluation:
    """Tests a method, a model or a file of scores. The arguments are the flags of `edgevoice evaluate`."""
    if [method, model, from_scores].count(None) != 2:
        raise UsageError("Give exactly one of method, model and from_scores.")
    if threshold is not None and not (from_scores and math.isfinite(threshold)):
        raise UsageError("--threshold takes a number, and applies only to --from-scores.")
    if leave_out and not method:
        raise UsageError(
            f"--leave-out trains, so it needs --method. For a finished system, use --by {leave_out}."
        )
    if folds < 2 or protocol not in PROTOCOLS:
        raise UsageError(
            f"There must be at least two folds, and the protocol one of: {', '.join(PROTOCOLS)}."
        )
    trainer = make_trainer(method, seed, options) if method else None
    check_options(method, options)
    other = None if against is None else _system(against)
    by, jobs = [*([by] if isinstance(by, str) else by), *filter(None, [leave_out])], jobs or core_count()
    listed = list_corpus(corpus)
    warn(listed.remarks(by))
    for column in by:  # a mistyped one is found before the long work
        grouped(listed.entries, column)
    other_answers = other and _answers(other, listed, jobs)

    with joblib.parallel_config(n_jobs=jobs):
        if method:
            entries = _named_speakers(listed.entries, one_speaker_per_file)
            run = _test_method(method, trainer, entries, truth, leave_out or folds, jobs)
        else:
            system = (
                Path(from_scores) if from_scores else model if isinstance(model, Model) else load_model(model)
            )
            run = _test_finished(_answers(system, listed, jobs, threshold), listed, truth)
        findings = _findings(run, listed, by, seed)
        if other_answers:
            findings = findings.joined("comparison", _comparison(run.tested, other_answers))
        if method and protocol != "none" and (paper := method_module(method, "protocol")):
            findings = findings.joined(
                "protocol", paper.run_protocol(trainer, run.tested.recordings, protocol == "full")
            )
    return Evaluation(run.tested, run.folds, findings)
