"""Which of the sound devices to record from and to play on, as an operator would expect.

PortAudio's own default, with no sound server, is whichever card comes first: on a Pi, its jack or HDMI.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from edgevoice.errors import EdgevoiceError

_CARD = re.compile(r" \(hw:(\d+),\d+\)$")
_SPEAKERPHONE = re.compile("speak|conference|headset|phonum|powerconf", re.IGNORECASE)
_JACK = re.compile("bcm2835", re.IGNORECASE)
_NO_LOUDSPEAKER = re.compile("hdmi|iec958|digital|loopback|voicehat", re.IGNORECASE)
_SERVERS = ("pulse", "pipewire")


class SoundError(EdgevoiceError):
    """A sound device cannot be used just now."""


class Device(NamedTuple):
    index: int  # type: ignore[assignment]
    name: str
    rate_hz: int
    channels: int
    is_default: bool = False

    @property
    def card(self) -> int | None:
        return card_of(self.name)

    @property
    def lasting_name(self) -> str:
        """Without the card's number, which changes when it is plugged in again."""
        return _CARD.sub("", self.name)


def card_of(device_name: str) -> int | None:
    """ALSA's number for its card. None for a sound server or a plugin, and on other systems."""
    found = _CARD.search(device_name)
    return int(found[1]) if found else None


def choose_microphone(found: Sequence[Device], name: str | None, *, exactly: bool = False) -> Device:
    """The named one, the sound server's default, or the first card that is not a speakerphone."""
    if name is not None:
        return _named(found, name, "microphone", exactly)
    if not found:
        raise SoundError("No microphone was found.")
    cards = _cards(found)
    if not cards:
        return _default(found)
    return min(cards, key=lambda device: bool(_SPEAKERPHONE.search(device.name)))


def choose_speaker(found: Sequence[Device], name: str | None, microphone_name: str) -> Device:
    """The named one, the sound server's default, or the card that is likeliest to be heard."""
    if name is not None:
        return _named(found, name, "speaker", False)
    if not found:
        raise SoundError("No speaker was found.")
    cards = _cards(found)
    return min(cards, key=lambda device: _doubt(device, microphone_name)) if cards else _default(found)


def may_be_unheard(speaker: Device, microphone_name: str) -> bool:
    """Whether it is only a socket, in which nothing may be plugged."""
    return speaker.card is not None and _doubt(speaker, microphone_name) > 1


def _doubt(device: Device, microphone_name: str) -> int:
    """0 for a card that somebody plugged in for no other reason than to hear it."""
    if _NO_LOUDSPEAKER.search(device.name):
        return 4
    if device.card == card_of(microphone_name):
        return 1 if _SPEAKERPHONE.search(device.name) else 3
    return 2 if _JACK.search(device.name) else 0


def _cards(found: Sequence[Device]) -> list[Device]:
    """None where a sound server runs, since the user has chosen there."""
    has_server = any(device.name in _SERVERS for device in found)
    return [] if has_server else [device for device in found if device.card is not None]


def _default(found: Sequence[Device]) -> Device:
    return max(found, key=lambda device: device.is_default)


def _named(found: Sequence[Device], name: str, noun: str, exactly: bool) -> Device:
    matches = [device for device in found if name in (device.name, device.lasting_name)]
    if not matches and not exactly:
        matches = [device for device in found if name.casefold() in device.name.casefold()]
    if not matches:
        raise SoundError(f"No {noun} named {name!r} was found.")
    if len(matches) > 1:
        raise SoundError(f"{name!r} fits more than one {noun}: {', '.join(repr(d.name) for d in matches)}.")
    return matches[0]
