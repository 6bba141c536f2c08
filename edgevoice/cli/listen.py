"""edgevoice listen"""

import argparse
import os
import queue
import signal
import sys
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np

from edgevoice.cli.values import between
from edgevoice.errors import EdgevoiceError
from edgevoice.limits import MAX_CHANNELS
from edgevoice.listen.daemon import Kiosk
from edgevoice.listen.events import Command, View
from edgevoice.listen.outputs.archive import Archive
from edgevoice.listen.outputs.console import Console
from edgevoice.listen.outputs.tones import Speaker
from edgevoice.listen.settings import Config, GpioSettings, load_config
from edgevoice.listen.sound.microphone import Microphone
from edgevoice.listen.sound.portaudio import SoundThread, silence_libraries
from edgevoice.listen.visit import Listener
from edgevoice.model import Model, load_model

SIGNALS: dict[str, Command] = {"SIGINT": "interrupt", "SIGTERM": "stop", "SIGHUP": "reload"}
CONFIGURED_PORT = -1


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
    return load_config(arguments.config).changed(
        {
            "model": arguments.model,
            "store": arguments.store,
            "microphone.name": arguments.device,
            "microphone.channel": arguments.channel,
        }
    )


def ready_model(config: Config) -> Model:
    """Screens a made-up vowel, so that a broken model fails now and the first visitor waits for no import."""
    model = load_model(config.model)
    rate = 48000
    harmonics_hz = np.arange(150, 16000, 150)
    gains = sum(1 / (1 + ((harmonics_hz - centre_hz) / 200) ** 2) for centre_hz in (700, 1200, 2600))
    cycle = np.sin(2 * np.pi * np.outer(np.arange(rate // 150) / rate, harmonics_hz)) * gains
    samples = np.tile(0.02 * cycle.sum(axis=1), 90)
    model.screen(samples, rate, measures=True)
    return model


def run(arguments: argparse.Namespace) -> int:
    commands: queue.SimpleQueue[Command] = queue.SimpleQueue()
    for name, command in SIGNALS.items():
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), partial(_send, commands, command))
    config = configure(arguments)
    if arguments.ui is not None:
        port = None if arguments.ui == CONFIGURED_PORT else arguments.ui
        config = config.changed({"page.enabled": True, "page.port": port})
    model = ready_model(config)
    console = Console(as_json=arguments.json, file=arguments.input)
    with ExitStack() as cleanup:
        displays, has_touch = _open_displays(arguments, config, commands, console, cleanup)
        archive = Archive(config, console.fault)
        cleanup.callback(archive.close)
        assemble = partial(
            Kiosk,
            Listener(model, config.visit, starts_by_voice=config.visit.start_by_voice or not has_touch),
            config.visit,
            commands=commands,
            console=console,
            archive=archive,
            load_model=lambda: ready_model(configure(arguments)),
            displays=displays,
        )
        if arguments.input is None:
            stderr = silence_libraries()
            sound = SoundThread()
            microphone = Microphone(config.microphone, sound)
            cleanup.callback(microphone.close)
            speaker = Speaker(config.speaker, sound, partial(console.fault, "speaker"))
            kiosk = assemble(
                read=microphone.read,
                speaker=speaker if config.speaker.tones else None,
                is_hung=lambda: sound.is_hung,
            )
        else:
            from edgevoice.listen.sound.replay import Replay

            kiosk = assemble(read=Replay(arguments.input, config.microphone.channel).read)
        ending = kiosk.run()
    if ending == "interrupt":
        raise KeyboardInterrupt
    if ending == "hung":  # a thread that hangs in PortAudio ends only with its process
        console.status("restart", "The sound system has hung. Starting again.")
        os.dup2(stderr, 2)
        os.execv(sys.executable, sys.orig_argv)
    return 0


def _send(commands: "queue.SimpleQueue[Command]", command: Command, *_: object) -> None:
    commands.put(command)


def _open_displays(
    arguments: argparse.Namespace,
    config: Config,
    commands: "queue.SimpleQueue[Command]",
    console: Console,
    cleanup: ExitStack,
) -> tuple[list[Callable[[View], None]], bool]:
    """The page and the lights, and whether anybody can start a visit by touch."""
    displays: list[Callable[[View], None]] = []
    has_touch = config.page.enabled
    if config.page.enabled:
        from edgevoice.listen.outputs.touchscreen import Page

        page = Page(config, commands.put)
        cleanup.callback(page.close)
        displays.append(page.show)
        console.status("page", f"The page is at {page.url}", url=page.url)
    if config.gpio != GpioSettings():
        from edgevoice.listen.outputs.lights import Panel

        try:
            panel = Panel(config.gpio, lambda: commands.put("start"))
        except EdgevoiceError as error:
            console.fault("panel", str(error))
        else:
            cleanup.callback(panel.close)
            displays.append(panel.show)
            has_touch = has_touch or config.gpio.button is not None
    # A file is over before anybody could touch anything.
    is_file = arguments.input not in (None, "-") and Path(arguments.input).is_file()
    return displays, has_touch and not is_file
