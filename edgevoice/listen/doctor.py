"""Checks of a kiosk's parts. Each finding that is not ok carries its remedy."""

import os
import re
import shutil
import sys
from collections.abc import Generator, Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from edgevoice import machine
from edgevoice.audio import Audio
from edgevoice.listen.settings import Config
from edgevoice.listen.sound import portaudio
from edgevoice.listen.sound.check import Finding, check_sound
from edgevoice.listen.sound.microphone import CLOSE_LIMIT_S, FIRST_BLOCK_S, Capture
from edgevoice.listen.sound.portaudio import SoundError, SoundThread
from edgevoice.model import Model
from edgevoice.results.database import StoreError
from edgevoice.results.store import Store
from edgevoice.take.recording import voice_of

ANSWER_S = 20.0
QUIET_S = 2.0
LOW_DISK_BYTES = 50_000_000


def check_store(path: Path) -> Finding:
    """Makes nothing: a store made by root would lock the service out."""
    try:
        folder = next(folder for folder in path.absolute().parents if folder.exists())
        if path.exists():
            Store(path).check()
        elif not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise StoreError(f"{path}: it cannot be made in {folder}.")
        free_bytes = shutil.disk_usage(folder).free
    except (StoreError, OSError) as error:
        remedy = "Free some space, run as its owner (sudo for the service's), or name another with --store."
        return Finding("store", "problem", str(error), remedy)
    message = f"{path}, with {free_bytes / 1e6:,.0f} MB free."
    if free_bytes < LOW_DISK_BYTES:
        return Finding("store", "warning" if free_bytes else "problem", message, "Free some space.")
    return Finding("store", "ok", message)


def check_clock() -> Finding:
    if machine.clock_is_set():
        return Finding("clock", "ok", f"It is {machine.utc_now()}.")
    remedy = "Connect it to a network, or fit a battery-backed clock."
    return Finding("clock", "warning", "It has not been set, so times are marked unverified.", remedy)


def explain_absence(message: str, root: Path = machine.ROOT) -> Finding:
    """PortAudio leaves out a device that it cannot open, so ALSA's own files must say why."""
    for node in sorted((root / "dev/snd").glob("pcmC*D*c")):
        if not os.access(node, os.R_OK | os.W_OK):
            remedy = "Run `sudo usermod -aG audio $USER`, then log in again."
            return Finding("microphone", "problem", f"Forbidden: this user may not open {node}.", remedy)
    for status in sorted((root / "proc/asound").glob("card*/pcm*c/sub*/status")):
        with suppress(OSError):
            if owner := re.search(r"owner_pid\s*:\s*(\d+)", status.read_text("ascii")):
                remedy = "Stop that program. If it is the kiosk: sudo systemctl stop edgevoice"
                text = f"Busy: process {owner[1]} is recording from {status.parents[2].name}."
                return Finding("microphone", "problem", text, remedy)
    remedy = "Plug it in, or give --device a part of one listed name."
    return Finding("microphone", "problem", f"Missing: {message}", remedy)


def check_microphone(config: Config, model: Model | None, seconds: float) -> Iterator[Finding]:
    sound = SoundThread()
    try:
        found = sound.submit(lambda: portaudio.devices("input"), ANSWER_S).result(ANSWER_S)
        for device in found:
            yield Finding("found", "ok", f"{device.name} ({device.rate_hz} Hz, {device.channels} ch)")
        capture = sound.submit(lambda: Capture(config.microphone), ANSWER_S).result(ANSWER_S)
    except SoundError as error:
        yield explain_absence(str(error))
        return
    except TimeoutError:
        yield Finding("microphone", "problem", "The sound system does not answer.", "Restart it, or reboot.")
        return
    try:
        blocks = yield from _record(capture, seconds)
    finally:
        with suppress(TimeoutError):
            sound.submit(capture.close, CLOSE_LIMIT_S).result(1)
    if blocks:
        channels = zip(*(block.channels for block in blocks), strict=True)
        yield from check_recording(Audio(tuple(map(np.concatenate, channels)), capture.rate), model)


def _record(capture: Capture, seconds: float) -> Generator[Finding, None, list[Audio]]:
    print("Keep quiet...", file=sys.stderr, flush=True)
    blocks, heard_s = [], 0.0
    while heard_s < seconds and (block := capture.read(FIRST_BLOCK_S)):
        blocks.append(block)
        before_s, heard_s = heard_s, heard_s + block.audio.duration_s
        if before_s < QUIET_S <= heard_s:
            print("Now say 'aaah' for three seconds, then keep quiet again.", file=sys.stderr, flush=True)
    if heard_s < seconds:
        yield Finding("microphone", "problem", f"{capture.name} stopped sending audio.", "Plug it in again.")
        return []
    if any(block.follows_loss for block in blocks[1:]):
        remedy = "Stop other busy programs, and try another USB port."
        yield Finding("microphone", "warning", f"{capture.name} lost some audio.", remedy)
    else:
        yield Finding("microphone", "ok", f"Recorded from {capture.name}.")
    return [block.audio for block in blocks]


def check_recording(audio: Audio, model: Model | None) -> Iterator[Finding]:
    yield from check_sound(voice_of(audio), audio.rate)
    if model is not None:
        result = model.assess(audio).result()
        if result.reason is None:
            yield Finding("take", "ok", "The model can screen this vowel.")
        elif result.reason == "narrow_band":
            message = f"The model needs the band of {model.limits.min_rate_hz} Hz audio, and this lacks it."
            yield Finding("take", "problem", message, "Use a better microphone, or the default model.")
        else:
            yield Finding("take", "warning", f"It would be refused as {result.reason}.", result.message)
