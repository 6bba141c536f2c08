"""A sound card's own controls, set through ALSA's `amixer`. Percentages are those that alsamixer shows.

USB microphones tend to arrive with automatic gain on and their gain near its top, which flattens and clips
the voice, and ALSA starts many speakers 20 dB down.
"""

import os
import re
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from edgevoice.files import write_atomically
from edgevoice.listen.settings import Config
from edgevoice.listen.sound.choice import SoundError

DEFAULT_GAIN_PERCENT = 70  # 7 to 9 dB under the top, for a mouth 10 cm away
SPEAKER_PERCENT = 80
GAIN_FILE_NAME = "microphone-gain"

_AUTOMATIC_GAIN = re.compile(r"auto(matic)? gain|\bagc\b", re.IGNORECASE)


class Control(NamedTuple):
    name: str  # as amixer wants it, such as 'Mic',0
    capabilities: frozenset[str]

    @property
    def is_automatic_gain(self) -> bool:
        return bool(
            _AUTOMATIC_GAIN.search(self.name) and self.capabilities & {"pswitch", "cswitch", "switch"}
        )


def prepare_microphone(card: int, gain_percent: int) -> str:
    """Switches automatic gain off, unmutes and sets the gain. Returns what was done, in words."""
    controls = _controls(card)
    automatic = [control for control in controls if control.is_automatic_gain]
    gains = [control for control in controls if "cvolume" in control.capabilities]
    for control in automatic:
        _amixer(card, "sset", control.name, "nocap" if "cswitch" in control.capabilities else "off")
    # A second control lies in series with the first, and would apply the gain twice.
    for control in gains[:1]:
        _amixer(
            card,
            "sset",
            control.name,
            "capture",
            f"{gain_percent}%",
            *["cap"] * ("cswitch" in control.capabilities),
        )
    gain = f"Its gain is {gain_percent} %" if gains else "It has no gain control"
    return f"{gain}, and {'automatic gain is off' if automatic else 'it has no switch for automatic gain'}."


def prepare_speaker(card: int) -> None:
    """Unmutes it at a known volume, so that `speaker.volume` alone says how loud the tones are."""
    for control in _controls(card):
        if "pvolume" in control.capabilities and re.match("'(Master|PCM|Speaker)'", control.name):
            unmute = ["unmute"] * ("pswitch" in control.capabilities)
            _amixer(card, "sset", control.name, "playback", f"{SPEAKER_PERCENT}%", *unmute)


def gain_percent(config: Config) -> int:
    """What the staff last chose, unless the configured gain has changed since."""
    configured = config.microphone.gain_percent
    with suppress(OSError, ValueError):
        then_configured, chosen = _gain_file(config).read_text("ascii").split()
        if then_configured == str(configured) and 0 <= int(chosen) <= 100:
            return int(chosen)
    return DEFAULT_GAIN_PERCENT if configured is None else configured


def remember_gain(config: Config, percent: int) -> None:
    write_atomically(_gain_file(config), f"{config.microphone.gain_percent} {percent}".encode())


def _gain_file(config: Config) -> Path:
    return config.store_path.with_name(GAIN_FILE_NAME)


def _controls(card: int) -> list[Control]:
    found = re.findall(
        r"^Simple mixer control (.*)\n +Capabilities:(.*)", _amixer(card, "scontents"), re.MULTILINE
    )
    return [Control(name, frozenset(capabilities.split())) for name, capabilities in found]


def _amixer(card: int, *words: str) -> str:
    command = ["amixer", "--mapped-volume", "--card", str(card), *words]
    try:
        done = subprocess.run(
            command, capture_output=True, timeout=10, check=True, env=os.environ | {"LC_ALL": "C"}
        )
    except FileNotFoundError:
        raise SoundError("The mixer cannot be set without amixer. Run: sudo apt install alsa-utils") from None
    except (OSError, subprocess.SubprocessError):
        raise SoundError(f"The mixer of card {card} cannot be set. Try alsamixer.") from None
    return done.stdout.decode(errors="replace")
