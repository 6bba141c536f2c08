"""Runs under qemu. Prints each work's name, and marks its start and end for the plugin."""

import os
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

import edgevoice
from benchmarks.timing import real_vowel
from edgevoice.audio import Audio
from edgevoice.listen.events import Block, VisitEnded
from edgevoice.listen.listener import Listener
from edgevoice.listen.settings import VisitSettings
from edgevoice.listen.sound.microphone import BLOCK_S
from edgevoice_export.training.channels import Kiosk, record_in

MICROPHONE_RATE, IDLE_S = 48000, 2


def works() -> Iterator[tuple[str, Callable[[], object]]]:
    recording = real_vowel(3, MICROPHONE_RATE)
    for name in "gmm-hos", "hmm", "measures":
        model = edgevoice.load_model(name)
        rate = model.scorer.min_rate_hz
        yield (
            f"`{name}`: `model.score`, 3 s at {rate // 1000} kHz",
            partial(model.score, real_vowel(3, rate), rate),
        )
        yield f"`{name}`: `model.screen`, 3 s at 48 kHz", partial(model.screen, recording, MICROPHONE_RATE)
    with_measures = partial(model.screen, recording, MICROPHONE_RATE, measures=True)
    yield "`measures`: the same with all measures", with_measures

    listener = Listener(edgevoice.load_model(), VisitSettings(), starts_by_voice=True)
    shape = round(IDLE_S / BLOCK_S), round(MICROPHONE_RATE * BLOCK_S)
    room = [
        Block(Audio((frames,), MICROPHONE_RATE))
        for frames in np.random.default_rng(0).standard_normal(shape, np.float32) / 1000
    ]
    yield f"The listener, {IDLE_S} idle seconds at 48 kHz", lambda: [listener.feed(block) for block in room]

    heard = record_in(Kiosk(noise_db=45), recording, MICROPHONE_RATE, np.random.default_rng(0))
    visit = [Block(Audio((frames,), MICROPHONE_RATE)) for frames in heard.reshape(-1, shape[1])]

    def hear_visit() -> None:
        own = Listener(model, VisitSettings(max_takes=1), starts_by_voice=True)
        assert any(isinstance(event, VisitEnded) for block in visit for event in own.feed(block))

    yield "The listener, a whole visit: 3 s of vowel and 1 s of room at 48 kHz", hear_visit


if __name__ == "__main__":
    for work_name, work in works():
        for _ in range(10):  # fills the caches, and lets Python specialise its bytecode
            work()
        print(work_name, flush=True)
        os.getppid()
        work()
        os.getppid()
