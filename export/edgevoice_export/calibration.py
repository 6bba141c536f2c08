"""A threshold from a site's own scores. Each speaker counts once, however many recordings they gave."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np

from edgevoice.arrays import Float64
from edgevoice.errors import CorpusError
from edgevoice.model_data import ModelData
from edgevoice_export.corpus import Example
from edgevoice_export.corpus.splits import CLASS_NAMES, speaker_numbers
from edgevoice_export.statistics.metrics import Estimate

Goal = Literal["specificity", "sensitivity"]
GOALS: tuple[Goal, Goal] = ("specificity", "sensitivity")
MIN_SPEAKERS = 20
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


def with_threshold(data: ModelData, threshold: float, record: dict[str, object]) -> ModelData:
    """The uncertain band moves with the threshold, and keeps its width."""
    low, high = (edge - data.threshold + threshold for edge in data.uncertain_band)
    provenance = {**data.provenance, "calibration": {**record, "previous_threshold": data.threshold}}
    return data._replace(threshold=threshold, uncertain_band=(low, high), provenance=provenance)
