"""The figures that every evaluation gives, whatever the method."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from edgevoice.arrays import Float64
from edgevoice_export.corpus import Entry
from edgevoice_export.corpus.recordings import Recording
from edgevoice_export.corpus.splits import CLASS_NAMES, labels_of
from edgevoice_export.evaluation import figures
from edgevoice_export.evaluation.findings import Findings, Table, estimate_text
from edgevoice_export.evaluation.scoring import Verdicts, entries_of
from edgevoice_export.statistics import metrics
from edgevoice_export.statistics.metrics import Estimate

# Each group's name, and the value from which it starts.
BANDS = {
    "age": {"under 40": 0, "40 to 59": 40, "60 and over": 60},
    "severity": {"under 15": 0, "15 to 35": 15, "35 and over": 35},
}
HEADLINES = {
    "auc": "AUC",
    "age_matched_auc": "AUC, matched for age and sex",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "balanced_accuracy": "Balanced accuracy",
    "accuracy": "Accuracy",
    "severity_correlation": "Rank correlation with severity",
}


def _rates(entries: Sequence[Entry], verdicts: Verdicts) -> dict[str, Any]:
    labels = labels_of(entries)
    right = verdicts.referred == labels
    return {
        "normal": int((~labels).sum()),
        "pathological": int(labels.sum()),
        "auc": metrics.auc_estimate(verdicts.scores, entries),
        "sensitivity": metrics.proportion(int(right[labels].sum()), int(labels.sum())),
        "specificity": metrics.proportion(int(right[~labels].sum()), int((~labels).sum())),
    }


def _balanced(sensitivity: Estimate | None, specificity: Estimate | None) -> Estimate | None:
    """The two intervals combine as those of independent errors do (Newcombe's method)."""
    if sensitivity is None or specificity is None:
        return None
    value = (sensitivity.value + specificity.value) / 2
    below, above = (
        float(np.hypot(sensitivity[end] - sensitivity.value, specificity[end] - specificity.value)) / 2
        for end in (1, 2)
    )
    return Estimate(value, value - below, value + above)


def _severity_correlation(entries: Sequence[Entry], scores: Float64) -> Estimate | None:
    """Spearman's rho, with Bonett and Wright's interval."""
    rated = [
        (entry.severity, score)
        for entry, score in zip(entries, scores, strict=True)
        if entry.severity is not None
    ]
    if len(rated) < 5 or any(len(set(column)) < 2 for column in zip(*rated, strict=True)):
        return None
    from scipy.stats import spearmanr

    rho = float(spearmanr(*zip(*rated, strict=True)).statistic)
    half_width = metrics.Z_95 * ((1 + rho**2 / 2) / (len(rated) - 3)) ** 0.5
    low, high = np.tanh(np.arctanh(np.clip(rho, -0.999999, 0.999999)) + np.array([-half_width, half_width]))
    return Estimate(rho, float(low), float(high))


def _headline(entries: Sequence[Entry], verdicts: Verdicts, title: str) -> Findings:
    labels, facts = labels_of(entries), _rates(entries, verdicts)
    facts |= {
        "recordings": len(entries),
        "speakers": len({entry.speaker for entry in entries}),
        "age_matched_auc": metrics.age_matched_auc(verdicts.scores, entries),
        "balanced_accuracy": _balanced(facts["sensitivity"], facts["specificity"]),
        "accuracy": metrics.proportion(int((verdicts.referred == labels).sum()), len(labels)),
        "severity_correlation": _severity_correlation(entries, verdicts.scores),
        "eer": facts["auc"] and metrics.equal_error_point(verdicts.scores, labels)[1],
    }
    rows = [[name, estimate_text(facts[key])] for key, name in HEADLINES.items() if facts[key]]
    rows += [["Equal error rate", f"{facts['eer']:.3f}"]] if facts["auc"] else []
    note = "{normal} normal and {pathological} pathological recordings of {speakers} speakers.".format(
        **facts
    )
    return Findings(facts, [Table(title, ["", "Value (95 % interval)"], rows, note)])


def _confusion(recordings: Sequence[Recording], verdicts: Verdicts) -> Findings:
    outcomes = (*CLASS_NAMES, "unusable")
    counts = {name: dict.fromkeys(outcomes, 0) for name in CLASS_NAMES}
    for recording, referred in zip(recordings, verdicts.referred, strict=True):
        counts[CLASS_NAMES[recording.entry.pathological]][
            outcomes[2 if recording.refusal else int(referred)]
        ] += 1
    reasons = Counter(recording.refusal for recording in recordings if recording.refusal)
    listed = ", ".join(f"{count} {reason}" for reason, count in reasons.most_common())
    note = f"Unusable takes ({listed}) count as errors, and rank worst for their class." if reasons else ""
    rows = [[f"Truly {name}", *map(str, row.values())] for name, row in counts.items()]
    facts = {"confusion": counts, "unusable": reasons.total(), "unusable_reasons": dict(reasons)}
    return Findings(facts, [Table("Decisions", ["", *outcomes], rows, note)])


def _group_of(entry: Entry, kind: str) -> str | None:
    value = getattr(entry, kind)
    if value is None or isinstance(value, str):
        return value
    return [name for name, lowest in BANDS[kind].items() if value >= lowest][-1]


def _groups(entries: Sequence[Entry], verdicts: Verdicts) -> Findings:
    facts: dict[str, dict[str, Any]] = {}
    rows = []
    for kind, names in {"sex": "FM", **BANDS}.items():
        groups = facts[f"by_{kind}"] = {}
        for name in names:
            if members := [index for index, entry in enumerate(entries) if _group_of(entry, kind) == name]:
                found = groups[name] = _rates([entries[i] for i in members], verdicts.at(np.array(members)))
                counts = (str(found[key]) for key in CLASS_NAMES)
                estimates = (estimate_text(found[key]) for key in ("auc", "sensitivity", "specificity"))
                rows.append([f"{kind.capitalize()} {name}", *counts, *estimates])
    header = ["", "Normal", "Pathological", "AUC", "Sensitivity", "Specificity"]
    return Findings(facts, [Table("By group", header, rows)] if rows else [])


def _baselines(recordings: Sequence[Recording]) -> Findings:
    """How far one can get without listening to the voice."""
    shortcuts: dict[str, list[float | None]] = {
        "age": [recording.entry.age for recording in recordings],
        "duration": [recording.duration_s for recording in recordings],
        "level": [recording.level_db for recording in recordings],
        "sample_rate": [recording.rate for recording in recordings],
    }
    facts, rows = {}, []
    for name, values in shortcuts.items():
        entries = [
            recording.entry for recording, value in zip(recordings, values, strict=True) if value is not None
        ]
        known = np.array([value for value in values if value is not None], np.float64)
        if overall := metrics.auc_estimate(known, entries):
            facts[name] = {"auc": overall, "age_matched_auc": metrics.age_matched_auc(known, entries)}
            rows.append(
                [f"{name.replace('_', ' ').capitalize()} alone", *map(estimate_text, facts[name].values())]
            )
    note = (
        "An AUC far from 0.5, on either side, is a way to tell this corpus's classes apart without the voice."
    )
    return Findings(
        {"baselines": facts}, [Table("Baselines", ["", "AUC", "Age-matched AUC"], rows, note)] if rows else []
    )


def summarise(recordings: Sequence[Recording], verdicts: Verdicts, title: str) -> Findings:
    entries = entries_of(recordings)
    sections = (
        _headline(entries, verdicts, title),
        _confusion(recordings, verdicts),
        _groups(entries, verdicts),
        _baselines(recordings),
    )
    findings = Findings({}, [])
    for facts, parts in sections:
        findings.facts.update(facts)
        findings.parts.extend(parts)
    if findings.facts["auc"]:
        labels, systems = labels_of(entries), {"score": verdicts.scores}
        findings.parts.extend(
            [figures.roc_curves(systems, labels), figures.histogram(verdicts.scores, labels, "Score")]
        )
    return findings
