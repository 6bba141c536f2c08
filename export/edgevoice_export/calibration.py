"""A threshold from a site's own scores. Each speaker counts once, however many recordings they gave."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from edgevoice.arrays import Float64
from edgevoice.errors import CorpusError
from edgevoice.model_data import ModelData
from edgevoice_export.corpus import Example
from edgevoice_export.corpus.splits import CLASS_NAMES, speaker_numbers
from edgevoice_export.statistics.metrics import Estimate
from edgevoice_export.training.thresholds import CLEARLY_HOARSE_FROM, with_threshold

Goal = Literal["specificity", "sensitivity"]
GOALS: tuple[Goal, Goal] = ("specificity", "sensitivity")
MIN_SPEAKERS = 20
MOST_EXTRA_MISSES = 0.05  # of the clearly hoarse voices, beyond those that the trained threshold passes
ROUNDING = 1e-9


def _beta_quantile(share: float, a: float, b: float) -> float:
    """Summed over log-odds, where the density is smooth for any a and b. A kiosk has no SciPy."""
    log_odds = np.linspace(-40, 40, 8001)
    log_density = a * log_odds - (a + b) * np.logaddexp(0, log_odds)
    density = np.exp(log_density - log_density.max())
    below = (np.cumsum(density) - density / 2) / density.sum()
    return 1 / (1 + math.exp(-np.interp(share, below, log_odds)))


class ClassScores:
    """The scores of the class on which a goal is measured: normal for specificity, else pathological."""

    def __init__(self, examples: Sequence[Example[float]], goal: Goal) -> None:
        self.goal, self.pathological = goal, goal == "sensitivity"
        own = [example for example in examples if example.entry.pathological == self.pathological]
        speakers = speaker_numbers([entry for entry, _ in own])
        recordings_of = np.bincount(speakers)
        self.speakers, self.recordings = len(recordings_of), len(own)
        self._scores: Float64 = np.array([score for _, score in own], float)
        self._weights = 1 / recordings_of[speakers]

    def share_right(self, threshold: float) -> Estimate | None:
        """With Clopper and Pearson's interval, which holds though these scores chose the threshold."""
        if not self.speakers:
            return None
        is_right = (self._scores >= threshold) == self.pathological
        right, wrong = (float(self._weights[chosen].sum()) for chosen in (is_right, ~is_right))
        low = _beta_quantile(0.025, right, wrong + 1) if right else 0.0
        high = _beta_quantile(0.975, right + 1, wrong) if wrong else 1.0
        return Estimate(right / (right + wrong), low, high)

    def threshold_for(self, target: float) -> float:
        """Meets the target on these speakers and, on average, on new ones.

        A new speaker falls under the kth of n scores with probability k / (n + 1), not k / n.
        """
        needed = max(MIN_SPEAKERS, math.ceil(target / (1 - target) - ROUNDING))
        if self.speakers < needed:
            raise CorpusError(
                f"Too few speakers: a {self.goal} of {target:g} needs usable recordings of at least {needed} "
                f"{CLASS_NAMES[self.pathological]} speakers, and there are {self.speakers}."
            )
        sign = -1 if self.pathological else 1
        order = np.argsort(sign * self._scores)
        scores, ranks = sign * self._scores[order], np.cumsum(self._weights[order])
        for_new = np.interp(target * (self.speakers + 1), ranks, scores)
        for_these = scores[np.searchsorted(ranks, target * self.speakers - ROUNDING)]
        # The margin keeps the speaker at the edge on the right side, whichever processor scores them.
        return sign * float(max(for_new, for_these + 1e-4 * np.ptp(scores) + ROUNDING))


class Misses(NamedTuple):
    """The share of some clearly hoarse voices that a threshold passes."""

    source: str
    voices: int
    share: float
    share_as_trained: float


def trained_threshold(data: ModelData) -> float:
    """That before any calibration, so that small steps cannot add up unnoticed."""
    earlier = data.provenance.get("calibration", {})
    return float(earlier.get("trained_threshold", earlier.get("previous_threshold", data.threshold)))


def clearly_hoarse_misses(
    data: ModelData, examples: Sequence[Example[float]], threshold: float
) -> list[Misses]:
    """Among the voices that the model's training held out, and among the site's own, where they are rated."""
    groups = {
        "training": data.settings.get("hoarse_scores", []),
        "site": [score for entry, score in examples if (entry.severity or 0) >= CLEARLY_HOARSE_FROM],
    }
    return [
        Misses(
            source,
            len(scores),
            *(float(np.less(scores, own).mean()) for own in (threshold, trained_threshold(data))),
        )
        for source, scores in groups.items()
        if scores
    ]


def objection(data: ModelData, threshold: float, misses: Sequence[Misses], patients: int) -> str | None:
    """Why this threshold is not safe, if it is not."""
    for own in misses:
        if own.share - own.share_as_trained > MOST_EXTRA_MISSES + ROUNDING:
            return (
                f"This threshold would pass {own.share:.0%} of clearly hoarse voices, where the trained one "
                f"passes {own.share_as_trained:.0%}. Mend the room or the microphone, or ask for less."
            )
    sure_from = data.uncertain_band[1] - data.threshold + trained_threshold(data)
    if not misses and patients < MIN_SPEAKERS and threshold > max(sure_from, trained_threshold(data)):
        return (
            "This threshold would pass voices that the model is sure of, and nothing shows how many patients "
            f"that would miss. Add recordings of {MIN_SPEAKERS} people with a voice disorder."
        )
    return None


def calibrated(data: ModelData, threshold: float, record: dict[str, object]) -> ModelData:
    record = {**record, "previous_threshold": data.threshold, "trained_threshold": trained_threshold(data)}
    return with_threshold(data, threshold)._replace(provenance={**data.provenance, "calibration": record})
