"""Tells one person's held /a/ from other sounds, by a small network over the sound's traits.

Periodicity is never demanded: a steady, nearly aperiodic sound with the formants of /a/ is a voice, and
the most disordered kind. `python -m edgevoice_export.judge` trains the network.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from edgevoice.arrays import AnyArray, Float32

# Three hold the vowel: alone, with a second voice or music, or in noise. All but the first are reason codes.
KINDS = (
    "vowel",
    "other_sound",
    "too_noisy",
    "other_vowel",
    "hum",
    "speech",
    "unsteady",
    "cough",
    "bang",
    "tone",
    "noise",
)
WEIGHTS_PATH = Path(__file__).with_name("kinds.npy")
TRAIT_REACH = 4.0  # standard deviations, so that one odd trait cannot outvote the rest

# The vowel's chance against that of the sounds which hold none. Answering a patient comes first.
_LEAST_ODDS, _SURE_ODDS = 0.35, 0.7
# The chance that the vowel is alone.
_LEAST_ALONE, _SURE_ALONE = 0.001, 0.45
_NEAR_MISS = 0.1


class Network(NamedTuple):
    """One hidden layer of rectifiers."""

    centres: Float32  # [trait]
    scales: Float32
    hidden: Float32  # [trait, unit]
    hidden_bias: Float32
    output: Float32  # [unit, kind]
    output_bias: Float32

    def chances(self, traits: Float32) -> Float32:
        """[..., kind] for [..., trait]."""
        scaled = ((traits - self.centres) / self.scales).clip(-TRAIT_REACH, TRAIT_REACH)
        scores = np.maximum(scaled @ self.hidden + self.hidden_bias, 0) @ self.output + self.output_bias
        odds: Float32 = np.exp(scores - scores.max(axis=-1, keepdims=True))
        odds /= odds.sum(axis=-1, keepdims=True)
        return odds

    def record(self) -> AnyArray:
        """As it is saved: one record with an array in each field."""
        return np.array(tuple(self), [(name, "<f4", array.shape) for name, array in self._asdict().items()])


class Opinion(NamedTuple):
    """What a sound seems to be."""

    reason: str | None  # why it is no vowel to screen
    doubt: str | None  # or, of a vowel, why a verdict on it cannot be sure
    is_attempt: bool  # somebody tried to hold a vowel
    noise_chance: float

    @property
    def is_voice_alone(self) -> bool:
        return not self.reason and self.noise_chance < _NEAR_MISS


@cache
def built_in_network() -> Network:
    record = np.load(WEIGHTS_PATH)
    return Network(*(record[name] for name in Network._fields))


def chance_of(kind: str, traits: Float32) -> float:
    return float(built_in_network().chances(traits)[KINDS.index(kind)])


def recognise(traits: Float32) -> Opinion:
    chances = dict(zip(KINDS, built_in_network().chances(traits).tolist(), strict=True))
    alone, noise = chances.pop("vowel"), chances["too_noisy"]
    likeliest, mixed = max(chances, key=chances.__getitem__), noise + chances["other_sound"]
    odds = alone / (alone + sum(chances[kind] for kind in KINDS[3:]) + 1e-30)
    if odds < _LEAST_ODDS or alone < _LEAST_ALONE:
        is_voice = alone + mixed + chances["other_vowel"] + chances["hum"] > 0.5
        return Opinion(likeliest, None, is_voice or alone > _NEAR_MISS, noise)
    if odds > _SURE_ODDS and alone > _SURE_ALONE:
        return Opinion(None, None, True, noise)
    return Opinion(None, likeliest if likeliest in KINDS[1:4] else "unsteady", True, noise)
