"""Runs under qemu, as guest.py does, on the self-contained `reading` model that its argument names."""

import os
import sys
from collections.abc import Callable
from functools import partial

import edgevoice
from benchmarks.timing import real_reading
from edgevoice.audio import Audio

RATE = 48000

if __name__ == "__main__":
    model = edgevoice.load_model(sys.argv[1])
    vowel, sentences = real_reading(RATE)
    works: dict[str, Callable[[], object]] = {
        "`reading`: a vowel and 8 s of speech, with AVQI, 48 kHz": partial(
            model.screen, vowel, RATE, speech=[(own, RATE) for own in sentences]
        ),
        f"`reading`: one sentence of {len(sentences[0]) / RATE:.1f} s, 48 kHz": partial(
            model.score_speech, Audio((sentences[0],), RATE)
        ),
    }
    for name, work in works.items():
        work()  # fills the caches
        print(name, flush=True)
        os.getppid()
        work()
        os.getppid()
