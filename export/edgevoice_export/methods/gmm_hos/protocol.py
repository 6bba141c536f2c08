"""The first paper's experiments: the GMM alone, each statistic alone, and the two stages together."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy.stats import mannwhitneyu

from edgevoice.scorers.gmm_hos import STATISTICS
from edgevoice_export.corpus.recordings import Recording, usable_examples
from edgevoice_export.corpus.splits import labels_of
from edgevoice_export.evaluation import figures
from edgevoice_export.evaluation.findings import Cell, Findings, Part, Rounded, Table
from edgevoice_export.evaluation.repeats import (
    accuracy_percent,
    mean_rates,
    protocol_heading,
    repeated_trials,
    split_rates,
)
from edgevoice_export.evaluation.scoring import Trial, Verdicts
from edgevoice_export.methods.gmm_hos.trainer import MIXTURE_COUNTS, GmmHosTrainer, statistic_threshold
from edgevoice_export.statistics.metrics import uncertain_band
from edgevoice_export.training.folds import in_parallel

SPLIT_COUNT = 5
RATES = {"specificity": "Specificity", "sensitivity": "Sensitivity", "auc": "Mean AUC", "eer": "Mean EER"}
NOTE = "Percentages. Specificity and sensitivity are the diagonal of the paper's confusion matrix."

# The number of mixtures, or None for no GMM; and the statistic, or "none".
System = tuple[int | None, str]


def _run_trial(trainer: GmmHosTrainer, trial: Trial) -> dict[System, Verdicts]:
    verdicts: dict[System, Verdicts] = {}
    for mixtures in sorted({*MIXTURE_COUNTS, trainer.mixtures}):
        first_stage = replace(trainer, mixtures=mixtures).fit_first_stage(trial.train)
        for statistic in ("none", *STATISTICS):
            variant = replace(trainer, second_stage=statistic)
            data = variant.add_second_stage(first_stage, trial.train)
            verdicts[mixtures, statistic] = Verdicts.of(
                trial.test, variant.scores(data, trial.test_features), data.threshold
            )
    for name, statistic_kind in STATISTICS.items():
        values = np.array([analysis.statistics[name] for analysis in trial.test_features])
        margins = statistic_kind.direction * (values - statistic_threshold(name, trial.train))
        verdicts[None, name] = Verdicts.of(trial.test, margins, 0.0)
    return verdicts


def _system_name(mixtures: int | None, statistic: str) -> str:
    if mixtures is None:
        return statistic
    return f"{mixtures} mixtures" + ("" if statistic == "none" else f" + {statistic}")


def _table(number: int, title: str, systems: Sequence[dict[str, Any]]) -> Table:
    rows: list[list[Cell]] = []
    for rates in systems:
        name = _system_name(rates["mixtures"], rates["statistic"])
        rows.append([name, accuracy_percent(rates), *(Rounded(100 * rates[key]) for key in RATES)])
    return Table(f"table_{number}", f"Table {number}. {title}", ["", "Accuracy", *RATES.values()], rows, NOTE)


def _statistics_by_class(recordings: Sequence[Recording]) -> Findings:
    # The test assumes independent samples, so each speaker gives one recording.
    examples = list({example.entry.speaker: example for example in usable_examples(recordings)}.values())
    labels = labels_of([entry for entry, _ in examples])
    facts, rows, histograms = {}, list[list[Cell]](), []
    for name in STATISTICS:
        values = np.array([analysis.statistics[name] for _, analysis in examples])
        normal, pathological = float(np.median(values[~labels])), float(np.median(values[labels]))
        p_value = float(mannwhitneyu(values[~labels], values[labels]).pvalue)
        facts[name] = {"normal_median": normal, "pathological_median": pathological, "p": p_value}
        rows.append([name, normal, pathological, Rounded(p_value, ".2g")])
        histograms.append(figures.histogram(values, labels, f"Mean {name.replace('-', ' ')}"))
    header = ["", "Normal median", "Pathological median", "p"]
    return Findings(
        facts,
        [
            Table("mann_whitney", "Mann-Whitney tests", header, rows, "One recording of each speaker."),
            *histograms,
        ],
    )


def run_protocol(trainer: GmmHosTrainer, recordings: Sequence[Recording], full: bool) -> Findings:
    """It is quick, so it is always run in full."""
    trials = repeated_trials(recordings, SPLIT_COUNT, trainer.seed)
    outcomes = in_parallel(partial(_run_trial, trainer), trials, "splits")
    tables: dict[str, list[dict[str, Any]]] = {"gmm": [], "statistics": [], "two_stage": []}
    for mixtures, statistic in outcomes[0]:
        splits = [
            split_rates(own[mixtures, statistic], trial.test_labels)
            for own, trial in zip(outcomes, trials, strict=True)
        ]
        kind = "statistics" if mixtures is None else "gmm" if statistic == "none" else "two_stage"
        tables[kind].append({"mixtures": mixtures, "statistic": statistic, **mean_rates(splits)})

    statistic = "kurtosis" if trainer.second_stage == "none" else trainer.second_stage
    shown: list[System] = [(trainer.mixtures, "none"), (trainer.mixtures, statistic), (None, statistic)]
    curves = {
        _system_name(*system): np.concatenate([own[system].scores for own in outcomes]) for system in shown
    }
    labels = np.concatenate([trial.test_labels for trial in trials])
    ratios = curves[_system_name(*shown[0])]
    band = uncertain_band(
        ratios[np.isfinite(ratios)], labels[np.isfinite(ratios)], trainer.band_percent / 100
    )
    parts: list[Part] = [
        protocol_heading(SPLIT_COUNT),
        _table(1, "The MFCC-GMM", tables["gmm"]),
        figures.histogram(ratios, labels, "The GMM's log-likelihood ratio"),
        figures.error_rates(ratios, labels, band),
        _table(2, "Each statistic alone", tables["statistics"]),
        _table(3, "The two stages together", tables["two_stage"]),
        figures.roc_curves(
            "roc_splits", "ROC curves, from the scores of all splits together.", curves, labels
        ),
        figures.det_curves(curves, labels),
    ]
    return Findings({**tables}, parts).joined("mann_whitney", _statistics_by_class(recordings))
