"""The figures that every evaluation gives, whatever gave the scores."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from edgevoice.arrays import Float64, Indices
from edgevoice.table import plain
from edgevoice_export.corpus import RATINGS, Entry
from edgevoice_export.corpus.groups import EMPTY, STANDARD_COLUMNS, grouped
from edgevoice_export.corpus.recordings import entries_of
from edgevoice_export.corpus.splits import CLASS_NAMES, labels_of
from edgevoice_export.evaluation import figures
from edgevoice_export.evaluation.findings import Cell, Findings, Part, Rounded, Table
from edgevoice_export.evaluation.scoring import Tested
from edgevoice_export.statistics.estimates import Drawn, Sample, estimate_of, independent_mean
from edgevoice_export.statistics.metrics import equal_error_point

HEADLINES = {
    "auc": "AUC",
    "age_matched_auc": "AUC, matched for age and sex",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "balanced_accuracy": "Balanced accuracy",
    "accuracy": "Accuracy",
    "eer": "Equal error rate",
    "severity_correlation": "Rank correlation of the score with rated severity",
}
GROUP_FIGURES = {
    "auc": "AUC",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "severity_r": "Severity r",
    "severity_rmse": "Severity RMSE",
}


def _rated(entries: Sequence[Entry], rating: str) -> Float64:
    return np.array([getattr(entry, rating) for entry in entries], float)


def cell_of(key: str, figure: Any) -> Cell:
    return Rounded(figure) if key.endswith("_rmse") else figure


def core_figures(sample: Sample, tested: Tested) -> dict[str, Drawn | None]:
    """Those that are also given for each group, and compared between two systems."""
    scores, referred, estimated, _ = tested.verdicts
    found = {"auc": sample.auc(scores)}
    for key, own_class in ("sensitivity", sample.labels), ("specificity", ~sample.labels):
        found[key] = sample.share(referred == sample.labels, own_class) if tested.decides else None
    for rating, estimates in zip(RATINGS, estimated.T, strict=True):
        rated = _rated(sample.entries, rating)
        if rmse := sample.rms(estimates - rated):
            found |= {f"{rating}_r": sample.correlation(estimates, rated), f"{rating}_rmse": rmse}
    return found


def _counts_and_figures(sample: Sample, tested: Tested) -> dict[str, Any]:
    return {
        "normal": int((~sample.labels).sum()),
        "pathological": int(sample.labels.sum()),
        "speakers": len({entry.speaker for entry in sample.entries}),
        **{key: estimate_of(own) for key, own in core_figures(sample, tested).items()},
    }


def _headline(sample: Sample, tested: Tested, title: str) -> Findings:
    facts, labels, (scores, referred, _, _) = (
        _counts_and_figures(sample, tested),
        sample.labels,
        tested.verdicts,
    )
    both = facts["sensitivity"], facts["specificity"]
    facts |= {
        "recordings": len(labels),
        "age_matched_auc": estimate_of(sample.age_matched_auc(scores)),
        "balanced_accuracy": independent_mean(*both) if all(both) else None,
        "accuracy": estimate_of(sample.share(referred == labels, np.full(len(labels), tested.decides))),
        "severity_correlation": estimate_of(
            sample.rank_correlation(scores, _rated(sample.entries, "severity"))
        ),
        "eer": facts["auc"] and equal_error_point(scores, labels)[1],
    }
    rows = [[name, facts[key]] for key, name in HEADLINES.items() if facts[key] is not None]
    note = "{normal} normal and {pathological} pathological recordings of {speakers} speakers.".format(
        **facts
    )
    if facts["auc"] and facts["auc"].high < 0.5:
        note += " Normal voices score higher. A higher score must mean more pathological."
    return Findings(facts, [Table("results", title, ["", "Value (95 % interval)"], rows, note)])


def _ratings(entries: Sequence[Entry], tested: Tested, facts: Mapping[str, Any]) -> Findings:
    rows: list[list[Cell]] = []
    scatters: list[Part] = []
    for rating, estimates in zip(RATINGS, tested.verdicts.ratings.T, strict=True):
        if rmse := facts.get(f"{rating}_rmse"):
            rated = _rated(entries, rating)
            known = np.isfinite(estimates - rated)
            bias, spread = Rounded((estimates - rated)[known].mean(), "+.1f"), Rounded(rated[known].std())
            rows.append(
                [rating.capitalize(), int(known.sum()), facts[f"{rating}_r"], Rounded(rmse), bias, spread]
            )
            scatters.append(figures.estimates_against_ratings(rating, estimates[known], rated[known]))
    header = ["", "Recordings", "r", "RMSE", "Mean error", "RMSE of always guessing the mean"]
    note = "On the CAPE-V scale of 0 to 100. Unusable takes have no estimate, and so are left out here."
    table = Table("ratings", "Estimates against the clinicians' ratings", header, rows, note)
    return Findings({}, [table, *scatters] if rows else [])


def _confusion(tested: Tested) -> Findings:
    outcomes = (*(CLASS_NAMES if tested.decides else ["scored"]), "unusable")
    counts = {name: dict.fromkeys(outcomes, 0) for name in CLASS_NAMES}
    for recording, referred in zip(tested.recordings, tested.verdicts.referred, strict=True):
        outcome = outcomes[-1 if recording.refusal else int(referred and tested.decides)]
        counts[CLASS_NAMES[recording.entry.pathological]][outcome] += 1
    reasons = Counter(recording.refusal for recording in tested.recordings if recording.refusal)
    listed = ", ".join(f"{count} {reason}" for reason, count in reasons.most_common())
    note = f"Unusable takes ({listed}) count as errors, and rank worst for their class." if reasons else ""
    rows: list[list[Cell]] = [[f"Truly {name}", *row.values()] for name, row in counts.items()]
    facts = {"confusion": counts, "unusable": reasons.total(), "unusable_reasons": dict(reasons)}
    return Findings(facts, [Table("decisions", "Decisions", ["", *outcomes], rows, note)])


def by_groups(tested: Tested, heading: str, groups: Mapping[str, Indices]) -> Findings:
    facts = {}
    for name, members in groups.items():
        own = tested.at(members)
        facts[name] = _counts_and_figures(Sample(entries_of(own.recordings)), own)
    shown = [key for key in GROUP_FIGURES if any(found.get(key) for found in facts.values())]
    rows = [
        [
            name,
            *(found[key] for key in ("speakers", *CLASS_NAMES)),
            *(cell_of(key, found.get(key)) for key in shown),
        ]
        for name, found in facts.items()
    ]
    header = ["", "Speakers", "Normal", "Pathological", *(GROUP_FIGURES[key] for key in shown)]
    key = "by_" + "_".join(plain(heading).split())
    return Findings({key: facts}, [Table(key, f"By {heading}", header, rows)] if rows else [])


def _by_columns(tested: Tested, asked: Sequence[str]) -> Findings:
    """The standard columns leave out empty cells, and site and language are shown only where they vary."""
    entries, sections = entries_of(tested.recordings), {}
    for column in STANDARD_COLUMNS:
        groups = {name: members for name, members in grouped(entries, column).items() if name != EMPTY}
        if column not in ("site", "language") or len(groups) > 1:
            sections[column] = by_groups(tested, column, groups)
    for heading in asked:
        sections[plain(heading)] = by_groups(tested, heading, grouped(entries, heading))
    return Findings.merged(*sections.values())


def _site_shares(entries: Sequence[Entry]) -> Float64:
    """For each entry, the share of its site's recordings that are pathological."""
    shares, labels, sites = np.full(len(entries), np.nan), labels_of(entries), grouped(entries, "site")
    for members in sites.values() if len(sites) > 1 else ():
        shares[members] = labels[members].mean()
    return shares


def _baselines(sample: Sample, tested: Tested) -> Findings:
    """How far one can get without listening to the voice."""
    shortcuts = {
        "age": [entry.age for entry in sample.entries],
        "duration": [recording.duration_s for recording in tested.recordings],
        "level": [recording.level_db for recording in tested.recordings],
        "sample_rate": [recording.rate or None for recording in tested.recordings],
        "site": _site_shares(sample.entries),
    }
    facts = {}
    for name, shortcut in shortcuts.items():
        values = np.array(shortcut, float)
        if overall := sample.auc(values):
            facts[name] = {
                "auc": overall.estimate,
                "age_matched_auc": estimate_of(sample.age_matched_auc(values)),
            }
    rows: list[list[Cell]] = [
        [f"{name.replace('_', ' ').capitalize()} alone", *own.values()] for name, own in facts.items()
    ]
    note = (
        "An AUC far from 0.5, on either side, is a way to tell this corpus's classes apart without the voice."
    )
    table = Table("baselines", "Baselines", ["", "AUC", "Age-matched AUC"], rows, note)
    return Findings({"baselines": facts}, [table] if rows else [])


def summarise(tested: Tested, title: str, by: Sequence[str] = ()) -> Findings:
    sample = Sample(entries_of(tested.recordings))
    headline, scores = _headline(sample, tested, title), tested.verdicts.scores
    curves = [
        figures.roc_curves("roc", "ROC curve of the results above.", {tested.name: scores}, sample.labels),
        figures.histogram(scores, sample.labels, "Score"),
    ]
    return Findings.merged(
        headline,
        _ratings(sample.entries, tested, headline.facts),
        _confusion(tested),
        Findings({}, curves if headline.facts["auc"] else []),
        _by_columns(tested, by),
        _baselines(sample, tested),
    )
