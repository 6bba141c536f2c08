"""What a reader must know before trusting an evaluation's figures: how it was run, and what it left out."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from edgevoice import __version__
from edgevoice_export.corpus.groups import RATED_RULE, Truth
from edgevoice_export.corpus.manifest import Corpus
from edgevoice_export.corpus.overlap import Overlap
from edgevoice_export.corpus.recordings import Skipped, corpus_hash
from edgevoice_export.evaluation.findings import Findings, Table
from edgevoice_export.evaluation.scoring import Tested
from edgevoice_export.evaluation.summary import by_groups
from edgevoice_export.statistics.estimates import BOOTSTRAP_DRAWS

CLASSES = {
    "label": "The manifest's labels.",
    "ratings": f"From the ratings. Pathological means {RATED_RULE}.",
    None: f"The labels. Where there is none, pathological means {RATED_RULE}.",
}


def overlap_text(name: str, overlap: Overlap) -> str:
    if overlap.answer is None:
        return f"It is unknown whether {name} was trained or calibrated on any of these recordings."
    if not overlap.answer:
        return (
            f"{name} was neither trained nor calibrated on these recordings. "
            "Other recordings of the same people, and other cuts, cannot be detected."
        )
    uses = {"trained": overlap.training, "calibrated": overlap.calibration}
    counts = " and ".join(f"{use} on {heard.sum():,}" for use, heard in uses.items() if heard.any())
    return f"{name} was {counts} of these {len(overlap.training):,} recordings, which flatters it."


def overlap_findings(tested: Tested, overlap: Overlap) -> Findings:
    """Where a model has heard only some of the speakers, the others are the fair test."""
    counts = {"training": int(overlap.training.sum()), "calibration": int(overlap.calibration.sum())}
    facts = {"trained_on_this_corpus": overlap.answer, "overlap": None if overlap.answer is None else counts}
    speakers = np.array([recording.entry.speaker for recording in tested.recordings])
    heard = np.isin(speakers, speakers[overlap.training | overlap.calibration])
    if heard.all() or not heard.any():
        return Findings(facts, [])
    groups = {"new speakers": np.flatnonzero(~heard), "speakers it has heard": np.flatnonzero(heard)}
    return Findings.merged(Findings(facts, []), by_groups(tested, "overlap", groups))


def _threshold_text(tested: Tested, fold_thresholds: Sequence[float]) -> str:
    if fold_thresholds:
        return (
            "Chosen in each fold's training part: " + ", ".join(f"{own:.4g}" for own in fold_thresholds) + "."
        )
    if not np.isnan(threshold := tested.verdicts.thresholds[0]):
        return f"{threshold:.4g}. A score at or over it is referred."
    if tested.decides:
        return "None. The decisions are the file's own."
    return "None. Give --threshold, or a decision column, for sensitivity and specificity."


def setup_findings(
    corpus: Corpus,
    tested: Tested,
    truth: Truth | None,
    options: Mapping[str, Any],
    seed: int,
    fold_thresholds: Sequence[float],
    notes: Sequence[str],
) -> Findings:
    digest, threshold = corpus_hash(tested.recordings), float(tested.verdicts.thresholds[0])
    source = "/".join(corpus.source.resolve().parts[-2:])  # the rest of the path may name its owner
    rows = [
        ["System", tested.name],
        ["Options", ", ".join(f"{name} {value}" for name, value in options.items() if name != "seed")],
        ["Threshold", _threshold_text(tested, fold_thresholds)],
        ["Corpus", f"{source}, SHA-256 {digest[:16]}"],
        ["Classes", CLASSES[truth]],
        ["Seed", f"{seed}" if fold_thresholds else ""],
        [
            "Intervals",
            f"95 %, by speaker, from {BOOTSTRAP_DRAWS:,} redraws with seed 0; wider for small groups.",
        ],
        ["Version", f"edgevoice {__version__}"],
        *(["Note", note] for note in notes),
    ]
    facts = {
        "corpus": source,
        "corpus_sha256": digest,
        "truth": truth or "both",
        "seed": seed,
        "threshold": None if fold_thresholds or np.isnan(threshold) else threshold,
        "fold_thresholds": list(fold_thresholds),
        "edgevoice_version": __version__,
        "ignored_columns": corpus.ignored_columns,
        "notes": list(notes),
    }
    return Findings(facts, [Table("setup", "What was run", ["", ""], [row for row in rows if row[1]])])


def left_out_findings(skipped: Sequence[Skipped], tested: Tested) -> Findings:
    facts = {
        "unreadable": len(skipped),
        "skipped": [{"path": own.name, "cause": why} for own, why in skipped],
    }
    skipped_rows = [[entry.name, cause] for entry, cause in skipped]
    unusable_rows = [[own.entry.name, own.refusal] for own in tested.recordings if own.refusal]
    tables = [
        Table("skipped", "Skipped files, which no figure counts", ["File", "Cause"], skipped_rows),
        Table("unusable", "Unusable takes, which count as errors", ["File", "Reason"], unusable_rows),
    ]
    return Findings(facts, [table for table in tables if table.rows])
