"""Checks of a kiosk's parts. Each finding that is not ok carries its remedy."""

import os
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from edgevoice import machine
from edgevoice.audio import Audio
from edgevoice.errors import EdgevoiceError
from edgevoice.listen.events import Block
from edgevoice.listen.settings import Config
from edgevoice.listen.sound import mixer, portaudio
from edgevoice.listen.sound.check import Finding, check_sound
from edgevoice.listen.sound.choice import SoundError, choose_microphone, choose_speaker, may_be_unheard
from edgevoice.listen.sound.microphone import CLOSE_LIMIT_S, FIRST_BLOCK_S, Capture
from edgevoice.listen.sound.portaudio import SoundThread
from edgevoice.listen.words import load_words
from edgevoice.model import Model, built_in_names, load_model
from edgevoice.results.database import StoreError
from edgevoice.results.store import Store
from edgevoice.take.recording import voice_of

ANSWER_S = 20.0
QUIET_S = 2.0
LOW_DISK_BYTES = 50_000_000


def check_setup(config: Config) -> tuple[Model | None, list[Finding]]:
    """All but the sound. Gives the model too, if it loads."""
    model, findings = None, []
    try:
        model = load_model(config.model_source)
        is_own = config.model_source not in (None, *built_in_names())
        findings.append(
            Finding("model", "ok", model.name + ", your own: updates leave it as it is." * is_own)
        )
    except (EdgevoiceError, OSError) as error:
        remedy = "Export or copy it again, or name no model to use the default."
        findings.append(Finding("model", "problem", str(error), remedy))
    if warning := load_words(config.page.words).warning:
        findings.append(Finding("words", "warning", warning, "Add them to the translation."))
    return model, [*findings, check_store(config.store_path), check_clock()]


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
    remedy = "Set it on the staff page, or connect it to a network. A battery-backed clock then keeps it."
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


def check_devices(config: Config) -> Iterator[Finding]:
    """Every sound device, and those that the kiosk would choose. Call it on the sound thread."""
    microphone, inputs, outputs = None, portaudio.devices("input"), portaudio.devices("output")
    for check, found in ("found", inputs), ("found output", outputs):
        for device in found:
            yield Finding(check, "ok", f"{device.name} ({device.rate_hz} Hz, {device.channels} ch)")
    with suppress(SoundError):  # opening it says why
        microphone = choose_microphone(inputs, config.microphone.name)
    name = microphone.name if microphone else ""
    yield Finding("chosen", "ok" if name else "warning", name or "No microphone.")
    if microphone and microphone.card is not None:
        try:
            yield Finding(
                "mixer", "ok", mixer.prepare_microphone(microphone.card, mixer.gain_percent(config))
            )
        except SoundError as error:
            yield Finding("mixer", "warning", str(error))
    if not config.speaker.tones:
        return
    remedy = "Without a screen, people need the tones. Plug in a USB speaker, or set speaker.name."
    try:
        speaker = choose_speaker(outputs, config.speaker.name, name)
    except SoundError as error:
        yield Finding("speaker", "warning", str(error), remedy)
        return
    if config.speaker.name is None and may_be_unheard(speaker, name):
        yield Finding("speaker", "warning", f"{speaker.name}, where nothing may be plugged in.", remedy)
    else:
        yield Finding("speaker", "ok", speaker.name)


def check_sound_system(
    config: Config, model: Model | None, seconds: float, prompt: Callable[[str], None]
) -> Iterator[Finding]:
    """The devices and, unless `seconds` is 0, a recording from the microphone."""
    sound = SoundThread()
    try:
        yield from sound.submit(lambda: list(check_devices(config)), ANSWER_S).result(ANSWER_S)
        if not seconds:
            return
        capture = sound.submit(
            lambda: Capture(config.microphone._replace(gain_percent=None)), ANSWER_S
        ).result(ANSWER_S)
    except SoundError as error:
        yield explain_absence(str(error))
        return
    except TimeoutError:
        yield Finding("microphone", "problem", "The sound system does not answer.", "Restart it, or reboot.")
        return
    try:
        blocks = record(capture.read, seconds, prompt)
    finally:
        with suppress(TimeoutError):
            sound.submit(capture.close, CLOSE_LIMIT_S).result(1)
    yield from check_blocks(blocks, capture.name, model)


def record(
    read: Callable[[float], Block | None], seconds: float, prompt: Callable[[str], None] = lambda _: None
) -> list[Block] | None:
    """Quiet, "aaah" and quiet. None if the microphone stops before the end."""
    prompt("Keep quiet...")
    blocks, heard_s = [], 0.0
    while heard_s < seconds:
        if not (block := read(FIRST_BLOCK_S)):
            return None
        blocks.append(block)
        before_s, heard_s = heard_s, heard_s + block.audio.duration_s
        if before_s < QUIET_S <= heard_s:
            prompt("Now say 'aaah' for three seconds, then keep quiet again.")
    return blocks


def check_blocks(blocks: Sequence[Block] | None, name: str, model: Model | None) -> Iterator[Finding]:
    if not blocks:
        yield Finding("microphone", "problem", f"{name} stopped sending audio.", "Plug it in again.")
        return
    if any(block.follows_loss for block in blocks[1:]):
        remedy = "Stop other busy programs, and try another USB port."
        yield Finding("microphone", "warning", f"{name} lost some audio.", remedy)
    else:
        yield Finding("microphone", "ok", f"Recorded from {name}.")
    channels = zip(*(block.audio.channels for block in blocks), strict=True)
    yield from check_recording(blocks[0].audio._replace(channels=tuple(map(np.concatenate, channels))), model)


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
