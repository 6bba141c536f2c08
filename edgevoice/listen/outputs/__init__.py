"""Where the kiosk's events go. Each output has a thread of its own, so none can hold up or break a visit.

To add one, write a subclass of `Output` in a file of this folder, and give it a line in `OPTIONAL`.
"""

import os
import queue
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from edgevoice.errors import EdgevoiceError
from edgevoice.listen.events import Block, Command, Notice, Status
from edgevoice.listen.settings import Config, GpioSettings

if TYPE_CHECKING:
    from edgevoice.listen.health import Health
    from edgevoice.listen.sound.portaudio import SoundThread


class Wiring(NamedTuple):
    """What an output is built from."""

    config: Config
    send_command: Callable[[Command], None]
    outputs: "Outputs"  # for its `status` and `fault`
    health: "Health"
    sound: "SoundThread | None" = None  # None in a replay


# By file and class, with when each is wanted. A file is imported only then.
OPTIONAL: dict[str, Callable[[Wiring], bool]] = {
    "touchscreen.Touchscreen": lambda wiring: wiring.config.page.enabled,
    "lights.Lights": lambda wiring: wiring.config.gpio != GpioSettings(),
    "tones.Tones": lambda wiring: wiring.config.speaker.tones and wiring.sound is not None,
    "mqtt.Mqtt": lambda wiring: bool(wiring.config.mqtt.host),
}


class UnavailableError(EdgevoiceError):
    """An output cannot be opened, and the kiosk can do without it."""


class Output:
    """Shows or passes on what happens. A subclass is built from a `Wiring`."""

    part: ClassVar[str]  # its name in a `fault` event
    notices: ClassVar[tuple[type, ...]]  # the kinds that it is given
    patience_s: ClassVar[float | None] = 2.0  # how long the kiosk waits for it when stopping
    starts_visits = False  # it has something to touch

    def handle(self, notice: Notice) -> None:
        """Called in order, on the output's own thread. It may block. What it raises becomes a fault."""
        raise NotImplementedError

    def withholds(self, block: Block) -> bool:
        """Whether no visit may hear this block, as when it holds a tone. It must answer at once."""
        return False

    def close(self) -> None:
        """Called once, after the last notice."""


class Outputs:
    """Hands each notice to the outputs that take its kind. Any thread may send one."""

    def __init__(self) -> None:
        self._running: list[tuple[Output, queue.SimpleQueue[Notice | None], threading.Thread]] = []
        self._failing: set[str] = set()

    @property
    def starts_visits(self) -> bool:
        return any(output.starts_visits for output, _, _ in self._running)

    def add(self, output: Output) -> None:
        waiting: queue.SimpleQueue[Notice | None] = queue.SimpleQueue()
        thread = threading.Thread(target=self._serve, args=(output, waiting), name=output.part, daemon=True)
        thread.start()
        self._running.append((output, waiting, thread))

    def add_wanted(self, wiring: Wiring) -> None:
        for name, is_wanted in OPTIONAL.items():
            if is_wanted(wiring):
                module, _, class_name = name.partition(".")
                with _no_authorities():
                    kind = getattr(import_module(f"{__name__}.{module}"), class_name)
                try:
                    self.add(kind(wiring))
                except UnavailableError as error:
                    self.fault(kind.part, str(error))

    def send(self, notice: Notice) -> None:
        for output, waiting, _ in self._running:
            if isinstance(notice, output.notices):
                waiting.put(notice)

    def status(self, event: str, message: str, **details: Any) -> None:
        self.send(Status(event, message, details))

    def fault(self, part: str, message: str | None) -> None:
        """Says once that a part has failed, and once (given None) that it works again."""
        if message and part not in self._failing:
            self._failing.add(part)
            self.status("fault", message, part=part)
        elif not message and part in self._failing:
            self._failing.discard(part)
            self.status("mended", f"The {part} works again.", part=part)

    def withholds(self, block: Block) -> bool:
        return any(output.withholds(block) for output, _, _ in self._running)

    def close(self) -> None:
        """The first one added is closed last, so that it can still tell of the others' faults."""
        for output, waiting, thread in reversed(self._running):
            waiting.put(None)
            thread.join(output.patience_s)

    def _serve(self, output: Output, waiting: "queue.SimpleQueue[Notice | None]") -> None:
        while (notice := waiting.get()) is not None:
            try:
                output.handle(notice)
            except Exception as error:  # its text is left out, since it could quote a result
                self.fault(
                    output.part, f"The {output.part} failed ({type(error).__name__}). Screening goes on."
                )
        with suppress(Exception):
            output.close()


@contextmanager
def _no_authorities() -> Iterator[None]:
    """As aiohttp is imported it loads every certificate authority, for a client that we never use: 2 MiB."""
    before = os.environ.get("SSL_CERT_FILE")
    os.environ["SSL_CERT_FILE"] = os.devnull
    try:
        yield
    finally:
        del os.environ["SSL_CERT_FILE"]
        os.environ.update({} if before is None else {"SSL_CERT_FILE": before})
