"""A recording or a pipe in the microphone's place, as fast as the listener takes it and in flat memory."""

import queue
import threading
from collections.abc import Iterator
from contextlib import ExitStack

from edgevoice.audio import Audio
from edgevoice.audio.formats import open_source
from edgevoice.audio.samples import split_channels
from edgevoice.errors import AudioError
from edgevoice.limits import check_audio
from edgevoice.listen.events import Block, Input, InputEnded, MicrophoneReady

POLL_S = 0.2


class Replay:
    """Reads on a thread of its own, so that a silent pipe does not hold up signals or the page."""

    def __init__(self, name: str, channel: int | None) -> None:
        self._items: queue.Queue[Input | Exception] = queue.Queue(1)
        threading.Thread(target=self._fill, args=(name, channel), name="replay", daemon=True).start()

    def read(self) -> Input:
        try:
            item = self._items.get(timeout=POLL_S)
        except queue.Empty:
            return None
        if isinstance(item, Exception):
            raise item
        return item

    def _fill(self, name: str, channel: int | None) -> None:
        try:
            for item in _items(name, channel):
                self._items.put(item)
        except (AudioError, OSError) as error:
            self._items.put(AudioError(f"{name}: {getattr(error, 'strerror', None) or error}"))
        except Exception as error:
            self._items.put(error)


def _items(name: str, channel: int | None) -> Iterator[Input]:
    with ExitStack() as cleanup:
        source = open_source(0 if name == "-" else name, channel, cleanup, live=True)
        check_audio(0, source.rate, source.channels)
        columns = source.columns(channel)
        yield MicrophoneReady(name, source.rate, source.channels)
        for frames in source.blocks():
            yield Block(Audio(split_channels(frames, columns), source.rate, source.coding))
    yield InputEnded()
