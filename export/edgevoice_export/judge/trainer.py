"""Fits the judge's network to the traits of scenes, which the device's own code cuts out and measures."""

import warnings
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from edgevoice.arrays import AnyArray, Float32
from edgevoice.audio import Audio
from edgevoice.limits import Limits
from edgevoice.take.judge import SHORTEST_S, SHORTEST_VOICE_S, Excerpt
from edgevoice.take.kinds import KINDS, TRAIT_REACH, Network
from edgevoice.take.recording import segments_of
from edgevoice.take.spectrum import HOP_S
from edgevoice_export.judge.scenes import Scene
from edgevoice_export.judge.synthesis import RATE

_MEMBERS, _UNITS = 6, 48
_PASSES, _DECAY = 30, 0.1
_MOST_SOUNDS = 3  # of a scene with no vowel; of one with a vowel, only the longest is known to be it


class Examples(NamedTuple):
    traits: Float32  # [example, trait]
    kinds: AnyArray  # indices into KINDS


def scene_traits(scene: Scene) -> Iterator[Float32]:
    """Of the longest sounds in it."""
    segments = sorted(segments_of(Audio((scene.samples,), RATE), Limits()), key=lambda each: -each.duration_s)
    others = [] if scene.kind in KINDS[:4] else segments[1:_MOST_SOUNDS]
    for segment in segments[:1] + [each for each in others if each.duration_s >= SHORTEST_S]:
        excerpt = Excerpt(segment, 0)
        if (excerpt.held.stop - excerpt.held.start) * HOP_S >= SHORTEST_VOICE_S:
            yield excerpt.traits(excerpt.held)


def examples_of(scenes: Iterator[Scene]) -> Examples:
    found = [(traits, KINDS.index(scene.kind)) for scene in scenes for traits in scene_traits(scene)]
    return Examples(*map(np.array, zip(*found, strict=True)))


def fit(parts: Sequence[Examples], members: int = _MEMBERS) -> Network:
    """Several small networks side by side, whose mean strays less on new sounds than any one of them."""
    traits, kinds = (np.concatenate(column) for column in zip(*parts, strict=True))
    centres, scales = traits.mean(axis=0), traits.std(axis=0)
    scaled = ((traits - centres) / scales).clip(-TRAIT_REACH, TRAIT_REACH)
    with warnings.catch_warnings(
        action="ignore", category=ConvergenceWarning
    ):  # it is stopped early on purpose
        fitted = [
            MLPClassifier(
                (_UNITS,), alpha=_DECAY, max_iter=_PASSES, learning_rate_init=0.002, random_state=seed
            ).fit(scaled, kinds)
            for seed in range(members)
        ]
    return Network(
        centres,
        scales,
        np.hstack([each.coefs_[0] for each in fitted]),
        np.hstack([each.intercepts_[0] for each in fitted]),
        np.vstack([each.coefs_[1] for each in fitted]) / members,
        np.mean([each.intercepts_[1] for each in fitted], axis=0),
    )
