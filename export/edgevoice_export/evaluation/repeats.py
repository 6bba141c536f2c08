"""The papers' repeated 70/30 splits, and averages over them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from edgevoice.arrays import Flags
from edgevoice_export.corpus.recordings import Recording, entries_of
from edgevoice_export.corpus.splits import random_splits
from edgevoice_export.evaluation.findings import Heading, Rounded
from edgevoice_export.evaluation.scoring import Trial, Verdicts
from edgevoice_export.statistics.metrics import Estimate, auc, equal_error_point


def repeated_trials(recordings: Sequence[Recording], count: int, seed: int) -> list[Trial]:
    return [Trial.of(recordings, split) for split in random_splits(entries_of(recordings), count, seed)]


def split_rates(verdicts: Verdicts, labels: Flags) -> dict[str, float]:
    right = verdicts.referred == labels
    return {
        "accuracy": float(right.mean()),
        "sensitivity": float(right[labels].mean()),
        "specificity": float(right[~labels].mean()),
        "auc": auc(verdicts.scores, labels),
        "eer": equal_error_point(verdicts.scores, labels)[1],
    }


def mean_rates(splits: Sequence[dict[str, float]]) -> dict[str, Any]:
    """`accuracy_margin` is Student's 95 % margin. The splits overlap, so it is narrower than the truth."""
    from scipy.special import stdtrit

    deviation = float(np.std([split["accuracy"] for split in splits], ddof=1))
    margin = float(stdtrit(len(splits) - 1, 0.975)) * deviation / len(splits) ** 0.5
    means = {name: float(np.mean([split[name] for split in splits])) for name in splits[0]}
    return {**means, "accuracy_margin": margin}


def accuracy_percent(rates: dict[str, Any]) -> Rounded:
    mean, margin = 100 * rates["accuracy"], 100 * rates["accuracy_margin"]
    return Rounded(Estimate(mean, max(mean - margin, 0), min(mean + margin, 100)))


def protocol_heading(split_count: int) -> Heading:
    return Heading(
        "The paper's protocol",
        f"From here on, figures are means over {split_count} random splits, each of which trains on 70 % of "
        "the speakers and tests on the rest. So an AUC here differs from the cross-validated one above, "
        "which is the one to quote. The splits share speakers, so these intervals are too narrow.",
    )
