"""Figures with 95 % intervals that count speakers, not recordings.

Redrawing speakers alone gives a small group too narrow an interval, and none at all if it is separated
perfectly. So each interval also covers the one that a formula gives for that many speakers.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from edgevoice.arrays import AnyArray, Flags, Float64
from edgevoice_export.corpus import Entry
from edgevoice_export.corpus.splits import labels_of, speaker_numbers
from edgevoice_export.statistics.metrics import Estimate, wins_and_pairs

Z_95 = 1.959964
AGE_MATCH_YEARS = 5
BOOTSTRAP_DRAWS = 1000
FEWEST_FOR_CORRELATION = 5  # speakers


class Drawn(NamedTuple):
    """An estimate, and its value in each redraw of the speakers: NaN where that leaves it undefined."""

    estimate: Estimate
    draws: Float64


def proportion(hits: float, total: float) -> Estimate:
    """With Wilson's interval, which stays honest near 0 and 1."""
    centre = hits + Z_95**2 / 2
    half_width = Z_95 * (max(hits * (total - hits), 0) / total + Z_95**2 / 4) ** 0.5
    low, high = ((centre + sign * half_width) / (total + Z_95**2) for sign in (-1, 1))
    return Estimate(hits / total, max(low, 0.0), min(high, 1.0))


def _auc_bounds(area: float, pathological_count: int, normal_count: int) -> tuple[float, float]:
    """Newcombe's score interval: every true AUC that lies within 1.96 of its own standard errors."""
    true = np.linspace(0, 1, 2001)
    extra = (pathological_count + normal_count) / 2 - 1
    spread = 1 + extra * ((1 - true) / (2 - true) + true / (1 + true))
    variances = true * (1 - true) * spread / (pathological_count * normal_count)
    plausible = np.append(true[(area - true) ** 2 <= Z_95**2 * variances], area)
    return float(plausible.min()), float(plausible.max())


def _ratio(numerators: AnyArray, denominators: AnyArray) -> Float64:
    ratios: Float64 = numerators / np.where(denominators > 0, denominators, np.nan)
    return ratios


def _drawn(draws: Float64, formula: Callable[[float], Sequence[float]]) -> Drawn | None:
    value = float(draws[0])
    if np.isnan(value):
        return None
    bounds = [value, *np.nanquantile(draws, [0.025, 0.975]), *formula(value)]
    return Drawn(Estimate(value, float(min(bounds)), float(max(bounds))), draws)


class Sample:
    """The entries on which figures are estimated. Each figure is None where they cannot give it."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self.entries, self.labels, self._speakers = entries, labels_of(entries), speaker_numbers(entries)

    @cached_property
    def _weights(self) -> AnyArray:
        """[draw, entry]: how often each counts when speakers are redrawn. Draw 0 is the sample itself."""
        count = self._speakers.max() + 1
        weights = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), BOOTSTRAP_DRAWS + 1)
        weights[0] = 1
        return weights.astype(np.float32)[:, self._speakers]

    def speaker_count(self, chosen: Flags) -> int:
        return len(np.unique(self._speakers[chosen]))

    def _effective_count(self, chosen: Flags) -> float:
        """How many independent recordings these are worth if each speaker's all come out alike (Kish)."""
        counts = np.bincount(self._speakers[chosen])
        return float(counts.sum() ** 2 / np.square(counts).sum())

    def _means(self, values: AnyArray, chosen: Flags) -> Float64:
        """For each draw. `values` are those of the chosen entries."""
        weights = self._weights[:, chosen].astype(np.float64)
        return _ratio(weights @ values, weights.sum(axis=1))

    def share(self, hits: Flags, among: Flags) -> Drawn | None:
        if not among.any():
            return None
        value, count = float(hits[among].mean()), self._effective_count(among)
        return Drawn(proportion(value * count, count)._replace(value=value), self._means(hits[among], among))

    def _auc_over(self, scores: Float64, pairings: Sequence[tuple[Flags, Flags]]) -> Drawn | None:
        pairings = [(ill, well) for ill, well in pairings if ill.any() and well.any()]
        if not pairings:
            return None
        wins, pairs = np.sum([wins_and_pairs(scores, self._weights, *own) for own in pairings], axis=0)
        ill_count, well_count = map(self.speaker_count, np.any(pairings, axis=0))
        return _drawn(_ratio(wins, pairs), lambda area: _auc_bounds(area, ill_count, well_count))

    def auc(self, scores: Float64) -> Drawn | None:
        known = ~np.isnan(scores)
        return self._auc_over(scores, [(self.labels & known, ~self.labels & known)])

    def age_matched_auc(self, scores: Float64) -> Drawn | None:
        """The AUC over pairs of the same sex (or both of unknown sex), at most five years apart."""
        ages = np.array([entry.age for entry in self.entries], float)
        sexes = np.array([entry.sex or "" for entry in self.entries])
        known = ~np.isnan(ages) & ~np.isnan(scores)
        ill, well = self.labels & known, ~self.labels & known
        pairings = [
            (
                ill & (sexes == sex) & (ages == age),
                well & (sexes == sex) & (abs(ages - age) <= AGE_MATCH_YEARS),
            )
            for sex, age in sorted(set(zip(sexes[ill], ages[ill], strict=True)))
        ]
        return self._auc_over(scores, pairings)

    def correlation(self, first: Float64, second: Float64) -> Drawn | None:
        """Pearson's r where both are finite. The formula is Fisher's."""
        known = np.isfinite(first) & np.isfinite(second)
        if self.speaker_count(known) < FEWEST_FOR_CORRELATION:
            return None
        x, y = (own[known] - own[known][0] for own in (first, second))
        mean_x, mean_y, mean_xx, mean_yy, mean_xy = (
            self._means(own, known) for own in (x, y, x * x, y * y, x * y)
        )
        spreads = np.sqrt(((mean_xx - mean_x**2) * (mean_yy - mean_y**2)).clip(0))
        half_width = Z_95 / max(self._effective_count(known) - 3, 0.1) ** 0.5
        return _drawn(
            _ratio(mean_xy - mean_x * mean_y, spreads).clip(-1, 1),
            lambda r: np.tanh(np.arctanh(0.999999 * r) + np.array([-half_width, half_width])).tolist(),
        )

    def rank_correlation(self, first: Float64, second: Float64) -> Drawn | None:
        """Spearman's rho where neither is NaN."""
        from scipy.stats import rankdata

        known = ~np.isnan(first) & ~np.isnan(second)
        ranks = np.full((2, len(known)), np.nan)
        ranks[:, known] = rankdata([first[known], second[known]], axis=1)
        return self.correlation(*ranks)

    def rms(self, errors: Float64) -> Drawn | None:
        """Of those that are finite. The formula is that of normal errors."""
        from scipy.special import chdtri

        known = np.isfinite(errors)
        if not known.any():
            return None
        count = self._effective_count(known)
        factors = np.sqrt(count / chdtri(count, [0.025, 0.975]))
        return _drawn(np.sqrt(self._means(errors[known] ** 2, known)), lambda value: value * factors)


def estimate_of(drawn: Drawn | None) -> Estimate | None:
    return drawn.estimate if drawn else None


def _combined(first: Estimate, second: Estimate, correlation: float) -> Estimate:
    """The first less the second, with an interval made from theirs (Zou and Donner's MOVER)."""

    def reach(one: float, other: float) -> float:
        return float(np.sqrt(max(one**2 + other**2 - 2 * correlation * one * other, 0)))

    value = first.value - second.value
    below = reach(first.value - first.low, second.high - second.value)
    return Estimate(value, value - below, value + reach(first.high - first.value, second.value - second.low))


def paired_difference(first: Drawn, second: Drawn) -> Estimate:
    """Of two figures from one Sample. What the same speakers do to both cancels."""
    both = np.array([first.draws, second.draws])
    both = both[:, ~np.isnan(both).any(axis=0)]
    varies = both.std(axis=1).min() > 1e-9
    return _combined(first.estimate, second.estimate, float(np.corrcoef(both)[0, 1]) if varies else 0.0)


def independent_mean(first: Estimate, second: Estimate) -> Estimate:
    total = _combined(first, Estimate(-second.value, -second.high, -second.low), 0.0)
    return Estimate(*(own / 2 for own in total))
