"""Training fully connected HMMs: a start from clusters or segmental k-means, then Baum-Welch."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from edgevoice.arrays import Contours, Float64, Int32
from edgevoice.core.markov import Chain, Sequences
from edgevoice.core.mixtures import Mixtures, finite_log
from edgevoice_export.training.codebook import cluster
from edgevoice_export.training.mixtures import converge, normalised, reestimate_mixtures, start_mixtures

# Added to every count, so that no path and no symbol is impossible.
PRIOR_COUNT = 1.0
SEGMENTAL_ROUNDS = 3


class Takes(NamedTuple):
    """Several takes' contours, laid end to end."""

    contours: Contours
    lengths: Int32

    @classmethod
    def join(cls, takes: Sequence[Contours]) -> "Takes":
        return cls(np.concatenate(takes, axis=1), np.array([take.shape[1] for take in takes], np.int32))


class DiscreteHmm(NamedTuple):
    chain: Chain
    emissions: Float64  # [state, symbol]


class ContinuousHmm(NamedTuple):
    chain: Chain
    mixtures: Mixtures


def _chain_from_counts(starts: Float64, moves: Float64, prior_count: float) -> Chain:
    return Chain(normalised(starts + prior_count), normalised(moves + prior_count))


def _pair_counts(rows: Int32, columns: Int32, shape: tuple[int, int]) -> Float64:
    return (
        np.bincount(rows * shape[1] + columns, minlength=shape[0] * shape[1])
        .reshape(shape)
        .astype(np.float64)
    )


def _chain_from_path(states: Int32, lengths: Int32, state_count: int) -> Chain:
    firsts = np.cumsum(lengths) - lengths
    later = np.delete(np.arange(len(states)), firsts)
    starts = np.bincount(states[firsts], minlength=state_count).astype(np.float64)
    return _chain_from_counts(
        starts, _pair_counts(states[later - 1], states[later], (state_count,) * 2), PRIOR_COUNT
    )


def reestimate_discrete(
    hmm: DiscreteHmm, symbols: Int32, lengths: Int32, prior_count: float = PRIOR_COUNT
) -> tuple[DiscreteHmm, float]:
    """One Baum-Welch step. Also returns the log-likelihood before it."""
    found = hmm.chain.statistics(Sequences(lengths, finite_log(hmm.emissions).astype(np.float32), symbols))
    chain = _chain_from_counts(found.start_counts, found.transition_counts, prior_count)
    return DiscreteHmm(chain, normalised(found.occupancy + prior_count)), found.log_likelihood


def reestimate_continuous(
    hmm: ContinuousHmm, takes: Takes, floors: Float64, prior_count: float = PRIOR_COUNT
) -> tuple[ContinuousHmm, float]:
    """One Baum-Welch step. Also returns the log-likelihood before it."""
    found = hmm.chain.statistics(Sequences(takes.lengths, hmm.mixtures.log_likelihoods(takes.contours)))
    chain = _chain_from_counts(found.start_counts, found.transition_counts, prior_count)
    mixtures, _ = reestimate_mixtures(hmm.mixtures, takes.contours, floors, found.occupancy)
    return ContinuousHmm(chain, mixtures), found.log_likelihood


def train_discrete(
    takes: Takes, symbols: Int32, state_count: int, symbol_count: int, rng: np.random.Generator
) -> DiscreteHmm:
    states = cluster(takes.contours, state_count, rng)
    emissions = normalised(_pair_counts(states, symbols, (state_count, symbol_count)) + PRIOR_COUNT)
    start = DiscreteHmm(_chain_from_path(states, takes.lengths, state_count), emissions)
    return converge(lambda hmm: reestimate_discrete(hmm, symbols, takes.lengths), start, len(symbols))


def _segmental_k_means(
    takes: Takes, state_count: int, component_count: int, floors: Float64, rng: np.random.Generator
) -> ContinuousHmm:
    """Alternates between clustering each state's frames and giving the frames to states by Viterbi."""

    def from_path(states: Int32) -> ContinuousHmm:
        mixtures = start_mixtures(takes.contours, states, state_count, component_count, floors, rng)
        return ContinuousHmm(_chain_from_path(states, takes.lengths, state_count), mixtures)

    hmm = from_path(cluster(takes.contours, state_count, rng))
    for _ in range(SEGMENTAL_ROUNDS):
        hmm = from_path(
            hmm.chain.best_states(Sequences(takes.lengths, hmm.mixtures.log_likelihoods(takes.contours)))
        )
    return hmm


def train_continuous(
    takes: Takes, state_count: int, component_count: int, floors: Float64, rng: np.random.Generator
) -> ContinuousHmm:
    start = _segmental_k_means(takes, state_count, component_count, floors, rng)
    return converge(lambda hmm: reestimate_continuous(hmm, takes, floors), start, takes.contours.shape[1])
