"""A button and lights on the board's GPIO pins."""

import warnings
from contextlib import ExitStack

from edgevoice.listen.events import Notice, View
from edgevoice.listen.outputs import Output, UnavailableError, Wiring

BOUNCE_S = 0.05
# The light and whether it blinks, by phase or decision.
SIGNALS = {
    "away": ("listening_light", True),
    "listening": ("listening_light", False),
    "normal": ("normal_light", False),
    "pathological": ("check_light", False),
    "unusable": ("check_light", True),
}


class Lights(Output):
    part = "panel"
    notices = (View,)

    def __init__(self, wiring: Wiring) -> None:
        settings = wiring.config.gpio
        self.starts_visits = settings.button is not None
        self._shown: str | None = None
        try:
            import gpiozero

            with ExitStack() as devices, warnings.catch_warnings():
                warnings.simplefilter("ignore")  # one for each pin library that it tries
                self._lights = {
                    name: devices.enter_context(gpiozero.LED(pin))
                    for name, pin in settings._asdict().items()
                    if name != "button" and pin is not None
                }
                if settings.button is not None:
                    button = devices.enter_context(gpiozero.Button(settings.button, bounce_time=BOUNCE_S))
                    button.when_pressed = lambda: wiring.send_command("start")
                self._devices = devices.pop_all()
        except Exception as error:  # each pin library has exceptions of its own
            raise UnavailableError(f"The button and lights cannot be used: {error}") from None

    def close(self) -> None:
        self._devices.close()

    def handle(self, notice: Notice) -> None:
        assert isinstance(notice, View)
        state = notice.decision or notice.phase
        if state == self._shown:
            return
        self._shown = state
        lit, blinks = SIGNALS.get(state, (None, False))
        for name, light in self._lights.items():
            if name != lit:
                light.off()
            elif blinks:
                light.blink(0.5, 0.5)
            else:
                light.on()
