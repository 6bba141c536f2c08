"""The takes of a whole recording, from a file or an array."""

import os
from collections.abc import Sequence

import numpy as np

from edgevoice.arrays import Samples
from edgevoice.audio import Audio
from edgevoice.audio.channels import ranked_by_voice
from edgevoice.audio.read import read_file
from edgevoice.audio.samples import marked
from edgevoice.limits import Limits
from edgevoice.take import Refusal, Take
from edgevoice.take.judge import SHORTEST_S, judge, refuse_outright, refuse_without_sounds
from edgevoice.take.segmenter import RECORDED, WHOLE_VOWEL_S, Segment, Segmenter

MOST_SOUNDS = 200


def segments_of(audio: Audio, limits: Limits) -> list[Segment]:
    segmenter = Segmenter(audio.rate, RECORDED, limits.room_after_s)
    return segmenter.feed(audio) + segmenter.finish()


def find_takes(audio: Audio, limits: Limits) -> Sequence[Take | Refusal]:
    """Every usable vowel in order or, if there is none, the one refusal that is most worth mending."""
    if refusal := refuse_outright(audio, limits):
        return [refusal]
    by_length = sorted(segments_of(audio, limits), key=lambda segment: -segment.duration_s)
    if not by_length:
        return [refuse_without_sounds(audio)]
    takes: list[Take] = []
    refusals: list[Refusal] = []
    for segment in by_length[:MOST_SOUNDS]:
        is_brief = segment.duration_s < WHOLE_VOWEL_S
        if is_brief and any(each.reason == "speech" for each in refusals):  # beside talk, it is a word
            break
        if segment.duration_s < SHORTEST_S and (takes or refusals):
            break
        outcome = judge(segment, limits)
        if isinstance(outcome, Take):
            takes.append(outcome)
        elif not (is_brief and refusals):
            refusals.append(outcome)
    if takes:
        return sorted(takes, key=lambda take: take.start_s)
    return [min(refusals, key=lambda each: (not each.is_attempt, each.reason == "silence"))]


def cut_take(audio: Audio, limits: Limits) -> Take | Refusal:
    """The longest usable vowel, for work that wants one a recording."""
    return max(find_takes(audio, limits), key=lambda each: each.duration_s if isinstance(each, Take) else 0)


def voice_of(audio: Audio) -> Samples:
    """The channel that screening would use."""
    first, *others = audio.channels
    if all(np.array_equal(first, other) for other in others):
        return first
    take = cut_take(audio._replace(coding=None), Limits())
    return audio.channels[
        take.channel if isinstance(take, Take) else ranked_by_voice(audio.channels, audio.rate)[0]
    ]


def whole_take(audio: Audio) -> Take:
    """All of the voice's channel as it is, neither trimmed nor judged."""
    return Take(audio.channels[0] if len(audio.channels) == 1 else voice_of(audio), audio.rate)


def read_audio(path: str | os.PathLike[str], channel: int | None = None) -> tuple[Samples, int]:
    """The voice's channel, or the given one (from 1), as float32 with full scale at 1, and the rate.

    Samples from a lossy format carry a mark, by which screening may refuse them. numpy.asarray() drops it.
    """
    audio = read_file(path, channel)
    samples = voice_of(audio)
    return marked(samples, audio.coding) if audio.coding else samples, audio.rate
