"""The default model's `screen`, against only extracting eGeMAPS, and the vowel finder in a quiet room."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import opensmile

from benchmarks.timing import Row, duration_text, fastest_s, race, real_vowel
from edgevoice import load_model
from edgevoice.arrays import Samples
from edgevoice.take.endpointer import Endpointer
from edgevoice_export.training.channels import REFERENCE, record_in

STREAM_RATE = 48000


def _room(duration_s: int) -> Samples:
    return np.random.default_rng(0).standard_normal(duration_s * STREAM_RATE, np.float32) * np.float32(1e-4)


def _find(blocks: list[Samples]) -> None:
    finder = Endpointer(STREAM_RATE)
    for block in blocks:
        finder.feed(block)


def rows() -> Iterator[Row]:
    model = load_model("measures")
    smile = opensmile.Smile(opensmile.FeatureSet.eGeMAPSv02, opensmile.FeatureLevel.Functionals)
    rng = np.random.default_rng(0)
    takes = {
        f"{duration_s} s at {rate / 1000:g} kHz": (real_vowel(duration_s, rate), rate)
        for duration_s, rate in ((1, 16000), (3, 25000), (3, 48000), (10, 48000))
    }
    takes["3 s at 48 kHz, with 1 s of room"] = record_in(REFERENCE, *takes["3 s at 48 kHz"], rng), 48000
    for name, take in takes.items():
        assert model.screen(*take).decision != "unusable"
        ours, peer = partial(model.screen, *take), partial(smile.process_signal, *take)
        yield race(f"Default `model.screen`, {name}", ours, "openSMILE eGeMAPS, extraction alone", peer)
        with_measures = partial(ours, measures=True)
        yield race(f"The same with all measures, {name}", with_measures, "openSMILE eGeMAPS", peer)

    recording, voice = _room(600), real_vowel(3, STREAM_RATE)
    recording[400 * STREAM_RATE :][: len(voice)] += voice
    assert model.screen(recording, STREAM_RATE).decision != "unusable"
    (screen_s,) = fastest_s(partial(model.screen, recording, STREAM_RATE))
    yield Row("Default `model.screen`, one vowel in 10 min at 48 kHz", duration_text(screen_s))
    (find_s,) = fastest_s(partial(_find, np.split(_room(60), 600)))
    yield Row("Vowel finder, 1 min of room at 48 kHz in 100 ms blocks", duration_text(find_s))
