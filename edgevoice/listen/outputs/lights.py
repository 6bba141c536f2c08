"""A button and lights on the board's GPIO pins."""

import os
import warnings
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from edgevoice.listen.events import Notice, View
from edgevoice.listen.outputs import Output, UnavailableError, Wiring

BOUNCE_S = 0.05
DEVICES = Path("/dev")
# The light and whether it blinks, by phase or outcome.
SIGNALS = {
    "away": ("listening_light", True),
    "listening": ("listening_light", False),
    "reading": ("listening_light", False),
    "normal": ("normal_light", False),
    "borderline": ("normal_light", True),
    "pathological": ("check_light", False),
    "lasting_change": ("check_light", False),
    "unusable": ("check_light", True),
}


def _header_pins() -> Any:
    """The header's chip, whose number differs among kernels. None leaves the choice to gpiozero."""
    if "GPIOZERO_PIN_FACTORY" in os.environ:
        return None
    with suppress(ImportError):
        import lgpio
        from gpiozero.pins.lgpio import LGPIOFactory

        for chip in sorted(int(path.name.removeprefix("gpiochip")) for path in DEVICES.glob("gpiochip*")):
            with suppress(lgpio.error):
                handle = lgpio.gpiochip_open(chip)
                label = lgpio.gpio_get_chip_info(handle)[3]
                lgpio.gpiochip_close(handle)
                if label.startswith("pinctrl-"):
                    return LGPIOFactory(chip=chip)
    return None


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
                pins = _header_pins()
                self._lights = {
                    name: devices.enter_context(gpiozero.LED(pin, pin_factory=pins))
                    for name, pin in settings._asdict().items()
                    if name != "button" and pin is not None
                }
                if settings.button is not None:
                    button = devices.enter_context(
                        gpiozero.Button(settings.button, bounce_time=BOUNCE_S, pin_factory=pins)
                    )
                    button.when_pressed = lambda: wiring.send_command("start")
                self._devices = devices.pop_all()
        except Exception as error:  # each pin library has exceptions of its own
            raise UnavailableError(f"The button and lights cannot be used: {error}") from None

    def close(self) -> None:
        self._devices.close()

    def handle(self, notice: Notice) -> None:
        assert isinstance(notice, View)
        state = notice.outcome or notice.phase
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
