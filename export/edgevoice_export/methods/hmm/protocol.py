"""The second paper's experiments: accuracy and cost against the number of features, states and symbols."""

import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from edgevoice.features.dynamic import FEATURE_NAMES
from edgevoice_export.corpus.recordings import Recording, usable_examples
from edgevoice_export.corpus.splits import speaker_folds
from edgevoice_export.evaluation import figures
from edgevoice_export.evaluation.findings import Figure, Findings, Table, estimate_text
from edgevoice_export.evaluation.repeats import accuracy_text, mean_rates, repeated_trials, split_rates
from edgevoice_export.evaluation.scoring import Trial, Verdicts, cross_validate, entries_of
from edgevoice_export.methods.hmm.relevance import ranking_findings
from edgevoice_export.methods.hmm.trainer import (
    MAP_THRESHOLD,
    STATE_COUNTS,
    DiscreteHmmTrainer,
    HmmTrainer,
    Shape,
)
from edgevoice_export.statistics import metrics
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
) -> list[Table | Figure]:
    models = {
        (size, states): f"{size} {trainer.size_unit}, {states} states"
        for size, states in product(trainer.sizes, STATE_COUNTS)
    }
    shown, rows = (*TABLE_FEATURE_COUNTS, counts[-1]), []
    for model, name in models.items():
        rates = {count: sweep["descending", Shape(count, *model)] for count in counts}
        best = max(counts, key=lambda count: rates[count]["accuracy"])
        cells = (f"{accuracy_text(rates[count])} ({rates[count]['auc']:.3f})" for count in (*shown, best))
        rows.append([name, *cells, str(best)])
    header = ["", *(f"{count} features" for count in shown), "Best count", "which is"]
    note = (
        f"Means over {SPLIT_COUNT} random 70/30 splits by speaker. "
        "The best count was picked on these, so it flatters."
    )
    parts: list[Table | Figure] = [
        Table("Accuracy in % (and AUC), most relevant features first", header, rows, note)
    ]
    for order in orders:
        lines = {
            name: np.array([100 * sweep[order, Shape(count, *model)]["accuracy"] for count in counts])
            for model, name in models.items()
        }
        caption = f"Features added in {order} order of relevance."
        parts.append(figures.against_feature_count(caption, "Accuracy (%)", counts, lines))
    return parts


def _codebook_cost(trainer: HmmTrainer, recordings: Sequence[Recording], counts: Sequence[int]) -> Findings:
    examples = usable_examples(recordings)
    ranked = standardised(np.concatenate([contours for _, contours in examples], axis=1))[
        trainer.ranking(examples)
    ]
    seconds = dict.fromkeys(counts, 0.0)
    # The number of k-means passes depends on the seed, so several are averaged.
    for seed, count in product(range(TIMED_SEEDS), counts):
        start = time.perf_counter()
        train_codebook(ranked[:count], TIMED_SYMBOLS, np.random.default_rng(seed))
        seconds[count] += (time.perf_counter() - start) / TIMED_SEEDS
    rows = [
        [f"{count} features", f"{1000 * own:.0f}", f"{100 * (1 - own / seconds[counts[-1]]):.0f}"]
        for count, own in seconds.items()
        if count in (*TABLE_FEATURE_COUNTS, counts[-1])
    ]
    title = f"Time to train a codebook of {TIMED_SYMBOLS}"
    line = {"all recordings": 1000 * np.array(list(seconds.values()))}
    parts: list[Table | Figure] = [Table(title, ["", "Milliseconds", "Saving (%)"], rows)]
    parts.append(figures.against_feature_count(f"{title}.", "Milliseconds", counts, line))
    return Findings({str(count): value for count, value in seconds.items()}, parts)


def _nested(trainer: HmmTrainer, recordings: Sequence[Recording]) -> Findings:
    entries = entries_of(recordings)
    verdicts = cross_validate(
        replace(trainer, tune=True), recordings, speaker_folds(entries, INNER_FOLDS, trainer.seed)
    )
    facts = {
        "auc": metrics.auc_estimate(verdicts.scores, entries),
        "age_matched_auc": metrics.age_matched_auc(verdicts.scores, entries),
    }
    rows = [["Nested cross-validation", *map(estimate_text, facts.values())]]
    note = "Each fold's options were chosen by a sweep over the other folds alone, as --tune does."
    title = "The sweep's choice, on speakers that it did not see"
    return Findings(facts, [Table(title, ["", "AUC", "Age-matched AUC"], rows, note)])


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
