"""The second paper's experiments: accuracy and cost against the number of features, states and symbols."""

import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from edgevoice.features.dynamic import FEATURE_NAMES
from edgevoice_export.corpus.recordings import Recording, entries_of, usable_examples
from edgevoice_export.corpus.splits import speaker_folds
from edgevoice_export.evaluation import figures
from edgevoice_export.evaluation.findings import Cell, Findings, Part, Table
from edgevoice_export.evaluation.repeats import (
    accuracy_percent,
    mean_rates,
    protocol_heading,
    repeated_trials,
    split_rates,
)
from edgevoice_export.evaluation.scoring import Trial, Verdicts, cross_validate
from edgevoice_export.methods.hmm.relevance import ranking_findings
from edgevoice_export.methods.hmm.trainer import (
    MAP_THRESHOLD,
    STATE_COUNTS,
    DiscreteHmmTrainer,
    HmmTrainer,
    Shape,
)
from edgevoice_export.statistics.estimates import Sample, estimate_of
from edgevoice_export.training.codebook import standardised, train_codebook
from edgevoice_export.training.folds import INNER_FOLDS, in_parallel

SPLIT_COUNT = 11
ORDERS = ("descending", "ascending", "random")
TABLE_FEATURE_COUNTS = (13, 25)
TIMED_SYMBOLS, TIMED_SEEDS = 64, 5

Sweep = dict[tuple[str, Shape], dict[str, Any]]


def _run_trial(
    trainer: HmmTrainer, shapes: Sequence[Shape], job: tuple[str, int, Trial]
) -> list[dict[str, float]]:
    order_name, number, trial = job
    if order_name == "random":
        order = np.random.default_rng([trainer.seed, number]).permutation(len(FEATURE_NAMES))
    else:
        order = trainer.ranking(trial.train)[:: 1 if order_name == "descending" else -1]
    scores = trainer.sweep_scores(trial.train, trial.test_features, shapes, order)
    return [split_rates(Verdicts.of(trial.test, own, MAP_THRESHOLD), trial.test_labels) for own in scores]


def _sweep(
    trainer: HmmTrainer, recordings: Sequence[Recording], orders: Sequence[str], counts: Sequence[int]
) -> Sweep:
    trials = repeated_trials(recordings, SPLIT_COUNT, trainer.seed)
    shapes = trainer.sweep_shapes(counts)
    jobs = [(order, number, trial) for order in orders for number, trial in enumerate(trials)]
    outcomes = in_parallel(partial(_run_trial, trainer, shapes), jobs, "splits")
    return {
        (order, shape): mean_rates(splits)
        for index, order in enumerate(orders)
        for shape, *splits in zip(
            shapes, *outcomes[index * SPLIT_COUNT : (index + 1) * SPLIT_COUNT], strict=True
        )
    }


def _sweep_parts(
    trainer: HmmTrainer, sweep: Sweep, orders: Sequence[str], counts: Sequence[int]
) -> list[Part]:
    models = {
        (size, states): f"{size} {trainer.size_unit}, {states} states"
        for size, states in product(trainer.sizes, STATE_COUNTS)
    }
    shown = sorted({*TABLE_FEATURE_COUNTS, counts[-1]})
    accuracies, aucs = list[list[Cell]](), list[list[Cell]]()
    for model, name in models.items():
        rates = {count: sweep["descending", Shape(count, *model)] for count in counts}
        best = max(counts, key=lambda count: rates[count]["accuracy"])
        accuracies.append([name, *(accuracy_percent(rates[count]) for count in (*shown, best)), best])
        aucs.append([name, *(rates[count]["auc"] for count in shown)])
    header = ["", *(f"With {count} features" for count in shown)]
    best_header = [*header, "With the best number", "Best number of features"]
    note = "Most relevant features first. The best number was picked on these same splits, so it flatters."
    parts: list[Part] = [
        protocol_heading(SPLIT_COUNT),
        Table("sweep_accuracy", "Accuracy in %, by the number of features", best_header, accuracies, note),
        Table("sweep_auc", "Mean AUC, by the number of features", header, aucs),
    ]
    for order in orders:
        lines = {
            name: np.array([100 * sweep[order, Shape(count, *model)]["accuracy"] for count in counts])
            for model, name in models.items()
        }
        caption = f"Features added in {order} order of relevance."
        parts.append(figures.against_feature_count(f"sweep_{order}", caption, "Accuracy (%)", counts, lines))
    return parts


def _codebook_cost(trainer: HmmTrainer, recordings: Sequence[Recording], counts: Sequence[int]) -> Findings:
    examples = usable_examples(recordings)
    ranked = standardised(np.concatenate([contours for _, contours in examples], axis=1))[
        trainer.ranking(examples)
    ]
    seconds = dict.fromkeys(counts, 0.0)
    # The number of k-means passes depends on the seed, so several are averaged.
    for seed, count in product(range(TIMED_SEEDS), counts):
        start = time.process_time()
        train_codebook(ranked[:count], TIMED_SYMBOLS, np.random.default_rng(seed))
        seconds[count] += (time.process_time() - start) / TIMED_SEEDS
    rows: list[list[Cell]] = [
        [f"{count} features", round(1000 * own), round(100 * (1 - own / seconds[counts[-1]]))]
        for count, own in seconds.items()
        if count in (*TABLE_FEATURE_COUNTS, counts[-1])
    ]
    title = f"Time to train a codebook of {TIMED_SYMBOLS}"
    line = {"all recordings": 1000 * np.array(list(seconds.values()))}
    parts: list[Part] = [Table("codebook_time", title, ["", "Milliseconds", "Saving (%)"], rows)]
    parts.append(figures.against_feature_count("codebook_time", f"{title}.", "Milliseconds", counts, line))
    return Findings({str(count): value for count, value in seconds.items()}, parts)


def _nested(trainer: HmmTrainer, recordings: Sequence[Recording]) -> Findings:
    entries = entries_of(recordings)
    verdicts = cross_validate(
        replace(trainer, tune=True), recordings, speaker_folds(entries, INNER_FOLDS, trainer.seed)
    )
    sample = Sample(entries)
    facts = {
        "auc": estimate_of(sample.auc(verdicts.scores)),
        "age_matched_auc": estimate_of(sample.age_matched_auc(verdicts.scores)),
    }
    rows: list[list[Cell]] = [["Nested cross-validation", *facts.values()]]
    note = (
        "This is another system than the one above: each fold's options were chosen by a sweep over the "
        "other folds alone, as --tune does."
    )
    title = "The sweep's choice, on speakers that it did not see"
    return Findings(facts, [Table("nested", title, ["", "AUC", "Age-matched AUC"], rows, note)])


def run_protocol(trainer: HmmTrainer, recordings: Sequence[Recording], full: bool) -> Findings:
    """In full it tries every number of features, and in brief a few."""
    counts = range(1, trainer.feature_counts[-1] + 1) if full else trainer.feature_counts
    is_discrete = isinstance(trainer, DiscreteHmmTrainer)
    orders = ORDERS if is_discrete else ORDERS[:1]  # as in the paper
    sweep = _sweep(trainer, recordings, orders, counts)
    points = [{"order": order, **shape._asdict(), **rates} for (order, shape), rates in sweep.items()]
    findings = Findings({"sweep": points}, _sweep_parts(trainer, sweep, orders, counts))
    if not trainer.tune:  # or the main result is this one already
        findings = findings.joined("nested", _nested(trainer, recordings))
    if is_discrete:
        findings = findings.joined("codebook_seconds", _codebook_cost(trainer, recordings, counts))
    takes = [contours for _, contours in usable_examples(recordings)]
    return findings.joined("relevance", ranking_findings(takes, trainer.variance_share))
