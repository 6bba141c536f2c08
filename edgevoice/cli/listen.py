"""edgevoice listen"""

import argparse
import ctypes
import os
import queue
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

from edgevoice.cli.values import between
from edgevoice.demo_voice import demo_speech, demo_vowel
from edgevoice.limits import MAX_CHANNELS
from edgevoice.listen.daemon import Daemon
from edgevoice.listen.events import Command, Input
from edgevoice.listen.health import Health
from edgevoice.listen.listener import Listener
from edgevoice.listen.outputs import Outputs, Wiring
from edgevoice.listen.outputs.archive import Archive
from edgevoice.listen.outputs.console import Console
from edgevoice.listen.settings import Config, load_config
from edgevoice.listen.sound.microphone import Microphone
from edgevoice.listen.sound.portaudio import SoundThread, silence_libraries
from edgevoice.listen.words import load_words
from edgevoice.model import Model, load_model

SIGNALS: dict[str, Command] = {"SIGINT": "interrupt", "SIGTERM": "stop", "SIGHUP": "reload"}
CONFIGURED_PORT = -1
M_ARENA_MAX = -8
WARM_UP_RATE_HZ = 48000


def add_setup_arguments(parser: argparse.ArgumentParser) -> "argparse._MutuallyExclusiveGroup":
    """Those that `doctor` takes too. Returns the group that chooses the input."""
    parser.add_argument("--config", metavar="FILE", help="settings, as TOML; these options override them")
    parser.add_argument("--model", metavar="M", help="a model file, or the name of a built-in model")
    parser.add_argument("--store", type=Path, metavar="DB", help="the results (default: in the state folder)")
    parser.add_argument(
        "--channel", type=between(1, MAX_CHANNELS), metavar="N", help="use this channel, counted from 1"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object a line")
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--device", metavar="NAME", help="any part of the microphone's name")
    return source


def add_arguments(parser: argparse.ArgumentParser) -> None:
    source = add_setup_arguments(parser)
    source.add_argument("--input", metavar="FILE", help="replay a recording, or - for a pipe, then exit")
    parser.add_argument(
        "--ui",
        nargs="?",
        type=between(0, 65535),
        const=CONFIGURED_PORT,
        metavar="PORT",
        help=f"serve the kiosk page on loopback (default port: {Config().page.port})",
    )


def configure(arguments: argparse.Namespace) -> Config:
    ui_port = getattr(arguments, "ui", None)
    return load_config(arguments.config).changed(
        {
            "page.enabled": None if ui_port is None else True,
            "page.port": None if ui_port == CONFIGURED_PORT else ui_port,
            "model": arguments.model,
            "store": arguments.store,
            "microphone.name": arguments.device,
            "microphone.channel": arguments.channel,
        }
    )


def ready_model(config: Config) -> Model:
    """Screens a made-up voice, so that a broken model fails now and the first visitor waits for no import."""
    model = load_model(config.model_source)
    speech = demo_speech() if model.reads_speech else None
    model.screen(demo_vowel(WARM_UP_RATE_HZ, 0.5), WARM_UP_RATE_HZ, measures=True, speech=speech)
    return model


def run(arguments: argparse.Namespace) -> int:
    commands: queue.SimpleQueue[Command] = queue.SimpleQueue()
    for name, command in SIGNALS.items():
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), partial(_send, commands, command))
    _share_one_heap()
    config = configure(arguments)
    model = ready_model(config)
    stderr = silence_libraries() if arguments.input is None else 2
    sound = SoundThread() if arguments.input is None else None
    outputs = Outputs()
    health = Health(config, model.name, keeps_file=sound is not None)
    wiring = Wiring(config, commands.put, outputs, health, sound)
    console = Console(wiring, as_json=arguments.json, file=arguments.input)
    with closing(outputs):
        outputs.add(console)
        outputs.add(health)
        outputs.add_wanted(wiring)
        listener = _listener(config, model, outputs, arguments.input)
        archive = Archive(config, outputs.fault)
        try:
            with _open_input(arguments.input, wiring) as read:
                ending = Daemon(
                    listener,
                    config.visit,
                    read,
                    commands,
                    archive,
                    outputs,
                    load_model=lambda: ready_model(configure(arguments)),
                    is_hung=lambda: sound is not None and sound.is_hung,
                ).run()
        finally:
            is_all_saved = archive.close()
        if ending == "hung":
            outputs.status("restart", "The sound system has hung. Starting again.")
    if console.has_lost_reader:
        raise BrokenPipeError
    if ending == "interrupt":
        raise KeyboardInterrupt
    if ending == "hung":  # a thread that hangs in PortAudio ends only with its process
        os.dup2(stderr, 2)
        os.execv(sys.executable, sys.orig_argv)
    return 1 if arguments.input is not None and not is_all_saved else 0


@contextmanager
def _open_input(source: str, wiring: Wiring) -> Iterator[Callable[[], Input]]:
    if wiring.sound:
        with closing(Microphone(wiring.config, wiring.sound, wiring.outputs.fault)) as microphone:
            yield microphone.read
    else:
        from edgevoice.listen.sound.replay import Replay

        yield Replay(source, wiring.config.microphone.channel).read


def _listener(config: Config, model: Model, outputs: Outputs, source: str | None) -> Listener:
    # A file is over before anybody could touch anything.
    is_file = source is not None and source != "-" and Path(source).is_file()
    has_page, language = config.page.enabled and not is_file, None
    if has_page and config.visit.reading:
        words = load_words(config.page.words)
        if model.reads_speech and words.has_sentences:
            language = words.language
        else:
            cause = (
                "the translation lacks its sentences" if model.reads_speech else "the model rates no speech"
            )
            outputs.status("warning", f"Reading is left out, because {cause}.")
    by_voice = config.visit.start_by_voice or is_file or not outputs.starts_visits
    return Listener(model, config.visit, starts_by_voice=by_voice, has_page=has_page, language=language)


def _share_one_heap() -> None:
    """glibc would give each thread a heap of its own, whose freed memory no other thread can use."""
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(M_ARENA_MAX, 1)


def _send(commands: "queue.SimpleQueue[Command]", command: Command, *_: object) -> None:
    commands.put(command)
