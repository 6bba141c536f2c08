"""The hidden chain of an HMM. Discrete and continuous models differ only in the emissions that they pass."""

from typing import Any, NamedTuple

import numpy as np

from edgevoice.arrays import Float32, Float64, Floats, Int32
from edgevoice.core.library import NULL, Plan, call, ffi, pointer
from edgevoice.core.mixtures import finite_log

_SEQUENCES = ffi.typeof("ev_sequences *")


class Sequences(NamedTuple):
    """Sequences laid end to end."""

    lengths: Int32
    log_emissions: Float32  # [state, symbol] if there are symbols, or else [state, frame]
    symbols: Int32 | None = None


class ChainStatistics(NamedTuple):
    log_likelihood: float
    start_counts: Float64
    transition_counts: Float64
    occupancy: Float32  # expected visits, in the shape of the emissions


class Chain:
    def __init__(self, start: Floats, transitions: Floats) -> None:
        self.start, self.transitions = start, transitions.reshape(len(start), len(start))
        self._plan = Plan(
            "ev_chain",
            state_count=len(start),
            log_start=finite_log(start).astype(np.float32),
            log_transitions=finite_log(self.transitions).astype(np.float32, order="C"),
        )

    def _call(self, kernel_name: str, sequences: Sequences, *outputs: Any) -> None:
        lengths, log_emissions, symbols = sequences
        state_count, column_count = log_emissions.shape
        if state_count != len(self.start):
            raise ValueError("The emissions do not fit the chain.")
        frames = (column_count, NULL) if symbols is None else (len(symbols), pointer(symbols))
        fields = len(lengths), pointer(lengths), *frames, column_count, pointer(log_emissions)
        call(kernel_name, self._plan.struct, ffi.new(_SEQUENCES, fields), *outputs)

    def log_likelihoods(self, sequences: Sequences) -> Float64:
        """The forward algorithm, for each sequence."""
        out = np.empty(len(sequences.lengths))
        self._call("ev_hmm_log_likelihoods", sequences, pointer(out))
        return out

    def statistics(self, sequences: Sequences) -> ChainStatistics:
        """Forward-backward, summed over the sequences."""
        log_likelihoods = np.empty(len(sequences.lengths))
        occupancy = np.empty_like(sequences.log_emissions)
        starts, moves = np.zeros(self.start.shape), np.zeros(self.transitions.shape)
        self._call("ev_hmm_statistics", sequences, *map(pointer, (log_likelihoods, occupancy, starts, moves)))
        return ChainStatistics(log_likelihoods.sum(), starts, moves, occupancy)

    def best_states(self, sequences: Sequences) -> Int32:
        """Viterbi: each frame's state on the likeliest path."""
        states = np.empty(sequences.lengths.sum(), np.int32)
        self._call("ev_hmm_best_states", sequences, pointer(states))
        return states
