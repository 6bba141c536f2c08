"""The microphone: a stream of blocks that says when it is away, and comes back by itself."""

import os
import queue
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from edgevoice.audio import Audio
from edgevoice.audio.samples import split_channels
from edgevoice.listen.events import Block, Input, MicrophoneAway, MicrophoneReady, StillAway
from edgevoice.listen.settings import Config, MicrophoneSettings
from edgevoice.listen.sound import mixer, portaudio
from edgevoice.listen.sound.choice import Device, SoundError, choose_microphone
from edgevoice.listen.sound.portaudio import SoundThread
from edgevoice.listen.sound.pulse import SourceWatch

BLOCK_S = 0.08
# How late the callback may run. With only one block of slack, each overflow in ALSA leads to the next.
SLACK_S = 3 * BLOCK_S
BUFFER_S = 4.0
POLL_S = 0.2
STALL_S = 2.0
FIRST_BLOCK_S = 10.0
RETRY_S = 2.0
CARDS_FOLDER, LOOK_FOR_CARDS_S = Path("/dev/snd"), 2.0
CLOSE_LIMIT_S, OPEN_LIMIT_S = 15.0, 120.0
# Holds the name of the microphone first heard, and so outlasts the restart after a hang.
CHOSEN_VARIABLE = "EDGEVOICE_MICROPHONE"


class Capture:
    """One open stream. Make it and close it on the sound thread."""

    def __init__(self, settings: MicrophoneSettings, chosen_name: str | None = None) -> None:
        sounddevice = portaudio.library()
        found = portaudio.devices("input")
        device = choose_microphone(found, chosen_name or settings.name, exactly=bool(chosen_name))
        self.mixer_fault = _prepare_mixer(device, settings.gain_percent)
        self.cards = _sound_cards()
        self.rate = settings.rate_hz or device.rate_hz
        self.channels = max(device.channels, settings.channel or 1)
        has_twin = sum(other.lasting_name == device.lasting_name for other in found) > 1
        self.chosen_name = device.name if has_twin else device.lasting_name
        self.has_finished = False
        self._columns = [settings.channel - 1] if settings.channel else range(self.channels)
        self._buffer: queue.SimpleQueue[tuple[bytes, bool, float]] = queue.SimpleQueue()
        self._has_lost = False
        self._stream = None
        try:
            self._stream = sounddevice.RawInputStream(
                self.rate,
                round(BLOCK_S * self.rate),
                device.index,
                self.channels,
                "float32",
                latency=SLACK_S,
                callback=self._copy,
                finished_callback=lambda: setattr(self, "has_finished", True),
            )
            self._stream.start()
        except sounddevice.PortAudioError as error:
            if self._stream:
                self._stream.close()
            raise SoundError(f"The microphone {device.name!r} cannot be opened: {error.args[0]}.") from None
        self.watch = SourceWatch()
        self.name = f"{device.name} ({self.watch.name})" if self.watch.name else device.name

    def _copy(self, data: Any, _count: int, _times: Any, status: Any) -> None:
        if self._buffer.qsize() * BLOCK_S >= BUFFER_S:
            self._has_lost = True
        else:
            self._buffer.put((bytes(data), self._has_lost or bool(status), time.monotonic()))
            self._has_lost = False

    def read(self, timeout_s: float) -> Block | None:
        try:
            data, follows_loss, arrived_at = self._buffer.get(timeout=timeout_s)
        except queue.Empty:
            return None
        frames = np.frombuffer(data, np.float32).reshape(-1, self.channels)
        return Block(Audio(split_channels(frames, self._columns), self.rate), follows_loss, arrived_at)

    def close(self) -> None:
        self.watch.close()
        if self._stream:
            self._stream.close()


def _prepare_mixer(device: Device, gain_percent: int | None) -> str | None:
    """Returns the fault, if any. A sound server's own settings are left to its user."""
    try:
        if device.card is not None and gain_percent is not None:
            mixer.prepare_microphone(device.card, gain_percent)
    except SoundError as error:
        return str(error)
    return None


def _sound_cards() -> set[Path]:
    return set(CARDS_FOLDER.glob("pcm*p"))


class Microphone:
    """`read` never waits for PortAudio, so the kiosk stays responsive whatever the sound system does."""

    def __init__(self, config: Config, sound: SoundThread, report: Callable[[str, str | None], None]) -> None:
        """`report` gets the name of a part and its fault, or None when it worked."""
        self._config, self._sound, self._report = config, sound, report
        self._look_for_cards_at = 0.0
        self._capture: Capture | None = None
        self._opening: Future[Capture] | None = None
        self._first_block: Block | None = None
        self._is_ready = False
        self._is_known_away = CHOSEN_VARIABLE in os.environ
        # Counted in waits and not by the clock, so that a pause of this process is not the device's stall.
        self._waited_s = RETRY_S

    def read(self) -> Input:
        if self._first_block:
            block, self._first_block = self._first_block, None
            return block
        if self._capture:
            return self._read_from(self._capture)
        self._waited_s += POLL_S
        if self._opening:
            return self._await(self._opening)
        if self._waited_s < RETRY_S:
            time.sleep(POLL_S)
        else:
            self._opening, self._waited_s = self._sound.submit(self._open, OPEN_LIMIT_S), 0.0
        return None

    def close(self) -> None:
        if self._capture:
            self._capture.watch.close()
            with suppress(TimeoutError):
                self._sound.submit(self._capture.close, CLOSE_LIMIT_S).result(1)

    def _open(self) -> Capture:
        portaudio.rescan()
        settings = self._config.microphone._replace(gain_percent=mixer.gain_percent(self._config))
        capture = Capture(settings, os.environ.get(CHOSEN_VARIABLE))
        self._report("mixer", capture.mixer_fault)
        return capture

    def _await(self, opening: "Future[Capture]") -> Input:
        if not wait([opening], POLL_S).done:
            return self._away("The sound system does not answer.") if self._waited_s > FIRST_BLOCK_S else None
        self._opening, self._waited_s = None, 0.0
        try:
            self._capture = opening.result()
        except SoundError as error:
            return self._away(str(error)) or StillAway()
        return None

    def _read_from(self, capture: Capture) -> Input:
        block = capture.read(POLL_S)
        if capture.watch.has_moved:
            return self._lose(capture, "was replaced by another")
        if block and block.arrived_at > self._look_for_cards_at:
            self._look_for_cards_at = block.arrived_at + LOOK_FOR_CARDS_S
            if _sound_cards() - capture.cards:  # PortAudio sees a new speaker only if it starts again
                return self._lose(capture, "is being opened again, since a sound device was plugged in")
        if block is None:
            self._waited_s += POLL_S
            if capture.has_finished:
                return self._lose(capture, "went away")
            is_stalled = self._waited_s > (STALL_S if self._is_ready else FIRST_BLOCK_S)
            return self._lose(capture, "stopped sending audio") if is_stalled else None
        self._waited_s = 0.0
        if self._is_ready:
            return block
        self._is_ready, self._is_known_away, self._first_block = True, False, block
        os.environ[CHOSEN_VARIABLE] = capture.chosen_name
        if capture.watch.name:
            os.environ["PULSE_SOURCE"] = capture.watch.name
        return MicrophoneReady(capture.name, capture.rate, capture.channels)

    def _lose(self, capture: Capture, how: str) -> Input:
        self._capture, self._is_ready, self._waited_s = None, False, 0.0
        self._sound.submit(capture.close, CLOSE_LIMIT_S)
        return self._away(f"The microphone {capture.name!r} {how}.")

    def _away(self, message: str) -> MicrophoneAway | None:
        was_known, self._is_known_away = self._is_known_away, True
        return None if was_known else MicrophoneAway(message)
