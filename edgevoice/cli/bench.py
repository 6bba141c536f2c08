"""`edgevoice bench`: times the installed product on this machine, on a synthetic voice."""

import argparse
import platform
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np

from edgevoice import __version__
from edgevoice.audio import Audio
from edgevoice.core import library
from edgevoice.demo_voice import demo_speech, demo_vowel
from edgevoice.listen.events import Block
from edgevoice.listen.listener import Listener
from edgevoice.listen.settings import VisitSettings
from edgevoice.listen.sound.microphone import BLOCK_S
from edgevoice.model import load_model
from edgevoice.text import json_line, printable

RATE_HZ, VOWEL_S, SPEECH_S, IDLE_S = 48000, 3, 8, 4
FEWEST_RUNS, BUDGET_S = 3, 0.3
MODELS = ("measures", "gmm-hos", "hmm")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", metavar="M", help="time this model, in place of the built-in ones")
    parser.add_argument("--json", action="store_true", help="print one JSON object a line")


def run(arguments: argparse.Namespace) -> int:
    names = [arguments.model] if arguments.model else MODELS
    software = f"edgevoice {__version__} ({library.instruction_set}), Python {platform.python_version()}"
    about = f"{software}, {_computer()}"
    if not arguments.json:
        print(
            printable(about), f"The fastest of several runs on one core, at {RATE_HZ // 1000} kHz:", sep="\n"
        )
    for work, elapsed_s in _timings(list(names)):
        row = {"work": work, "ms": round(1000 * elapsed_s, 3), "machine": about}
        sys.stdout.write(
            json_line(row) if arguments.json else f"{1000 * elapsed_s:9.2f} ms  {printable(work)}\n"
        )
        sys.stdout.flush()
    return 0


def _timings(names: list[str]) -> Iterator[tuple[str, float]]:
    vowel, models = demo_vowel(RATE_HZ, VOWEL_S), [load_model(name) for name in names]
    for model in models:
        work = f"A verdict on a {VOWEL_S} s vowel, by {model.name}"
        yield work, _fastest_s(partial(model.screen, vowel, RATE_HZ))
        if model is models[0]:
            yield (
                "The same, with all measures",
                _fastest_s(partial(model.screen, vowel, RATE_HZ, measures=True)),
            )
        if model.reads_speech:
            with_speech = partial(model.screen, vowel, RATE_HZ, speech=demo_speech(SPEECH_S))
            yield f"The vowel and {SPEECH_S} s of speech at 16 kHz, with AVQI", _fastest_s(with_speech)
    listener = Listener(models[0], VisitSettings(), starts_by_voice=True)
    room = np.random.default_rng(0).standard_normal(IDLE_S * RATE_HZ, np.float32) / np.float32(1000)
    blocks = [Block(Audio((samples,), RATE_HZ)) for samples in np.split(room, round(IDLE_S / BLOCK_S))]
    yield "Listening to a quiet room for 1 s", _fastest_s(lambda: list(map(listener.feed, blocks))) / IDLE_S
    start_up = f"import sys; sys.path[:] = {sys.path!r}; import edgevoice; edgevoice.load_model({names[0]!r})"
    yield (
        "Starting Python and loading the model",
        _fastest_s(partial(subprocess.run, [sys.executable, "-c", start_up], check=True)),
    )


def _fastest_s(work: Callable[[], object]) -> float:
    times_s: list[float] = []
    while len(times_s) < FEWEST_RUNS or sum(times_s) < BUDGET_S:
        start_s = time.perf_counter()
        work()
        times_s.append(time.perf_counter() - start_s)
    return min(times_s)


def _computer() -> str:
    with suppress(OSError):
        return Path("/sys/firmware/devicetree/base/model").read_text("ascii").rstrip("\0")
    return f"{platform.system()} {platform.machine()}"
