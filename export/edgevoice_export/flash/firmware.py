"""Turning on optional hardware in the Pi's config.txt, each in a marked block that can be taken out again."""

import re
from collections.abc import Mapping

from edgevoice.listen.settings import GpioSettings
from edgevoice_export.flash import FlashError
from edgevoice_export.flash.partition import Partition

I2S_MICROPHONE, CLOCK_BATTERY = "i2s-microphone", "charge-clock-battery"
BLOCKS = {
    # This overlay serves any I2S microphone that needs no set-up, such as an INMP441 or ICS-43434.
    I2S_MICROPHONE: "[all]\ndtoverlay=googlevoicehat-soundcard\n",
    CLOCK_BATTERY: "[pi5]\ndtparam=rtc_bbat_vchg=3000000\n[all]\n",
}
I2S_PINS = {16, 18, 19, 20, 21}  # the first is the overlay's line to an amplifier


def with_hardware(boot: Partition, wanted: Mapping[str, bool | None]) -> bytes:
    """The new config.txt. None leaves a block as it is."""
    text = boot.read("config.txt") or b""
    for name, is_wanted in wanted.items():
        block = f"\n# edgevoice flash --{name}\n{BLOCKS[name]}".encode()
        pattern = re.escape(block).replace(b"\\\n", b"\r?\n")  # an editor may have changed the line ends
        if is_wanted is False:
            text = re.sub(pattern, b"", text)
        elif is_wanted and not re.search(pattern, text):
            text += block
    return text


def require_free_pins(config_txt: bytes, gpio: GpioSettings) -> None:
    if f"--{I2S_MICROPHONE}".encode() in config_txt and (taken := I2S_PINS.intersection(gpio)):
        raise FlashError(f"The I2S microphone takes pin {min(taken)}. Choose another under [gpio].")
