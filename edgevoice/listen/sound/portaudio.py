"""PortAudio is not thread-safe, and any of its calls can hang. So they all run on one thread of their own."""

import atexit
import os
import queue
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

from edgevoice.errors import EdgevoiceError
from edgevoice.listen.sound.choice import Device, SoundError

T = TypeVar("T")

# ALSA's plugins and sound servers claim 32 channels or more, whatever lies behind them.
PLUGIN_CHANNELS = 32


class SoundThread:
    def __init__(self) -> None:
        self._jobs: queue.SimpleQueue[tuple[Callable[[], Any], float, Future[Any]]] = queue.SimpleQueue()
        self._overdue_at: float | None = None
        threading.Thread(target=self._work, name="sound", daemon=True).start()

    def submit(self, job: Callable[[], T], limit_s: float) -> "Future[T]":
        future: Future[T] = Future()
        self._jobs.put((job, limit_s, future))
        return future

    @property
    def is_hung(self) -> bool:
        overdue_at = self._overdue_at
        return overdue_at is not None and time.monotonic() > overdue_at

    def _work(self) -> None:
        while True:
            job, limit_s, future = self._jobs.get()
            self._overdue_at = time.monotonic() + limit_s
            try:
                future.set_result(job())
            except Exception as error:
                future.set_exception(error)
            self._overdue_at = None


def library() -> Any:
    """The sounddevice module. Importing it starts PortAudio."""
    try:
        import sounddevice
    except OSError:
        raise EdgevoiceError(
            "The PortAudio library is missing. Install it with: sudo apt install libportaudio2"
        ) from None
    except ImportError:
        raise
    except Exception as error:  # its own exception class is out of reach when the import fails
        raise SoundError(f"The sound system cannot be started: {error}.") from None
    atexit.unregister(sounddevice._exit_handler)  # it would hang the exit if the sound system has hung
    return sounddevice


def rescan() -> None:
    """PortAudio lists the devices only as it starts, and sounddevice has no public way to restart it."""
    if sounddevice := sys.modules.get("sounddevice"):
        try:
            if sounddevice._initialized:
                sounddevice._terminate()
            sounddevice._initialize()
        except sounddevice.PortAudioError as error:
            raise SoundError(f"The sound system cannot be started: {error}.") from None


def devices(kind: str) -> list[Device]:
    """Those for "input" or "output"."""
    sounddevice = library()
    return [
        Device(
            entry["index"],
            entry["name"],
            round(entry["default_samplerate"]),
            count if count < PLUGIN_CHANNELS else 2,
            entry["index"] == sounddevice.default.device[kind],
        )
        for entry in sounddevice.query_devices()
        if (count := entry[f"max_{kind}_channels"]) and entry["hostapi"] == sounddevice.default.hostapi
    ]


def silence_libraries() -> int:
    """ALSA and PortAudio print on every failed try. Returns the descriptor that sys.stderr now uses."""
    kept = os.dup(2)
    sys.stderr = os.fdopen(kept, "w", 1, sys.stderr.encoding, "backslashreplace")
    with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
        os.dup2(nowhere.fileno(), 2)
    return kept
