"""The recordings that edgevoice accepts at all, and those that one model can screen."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from edgevoice.errors import AudioError

if TYPE_CHECKING:
    from edgevoice.audio import Coding

MIN_RATE_HZ = 8_000
MAX_RATE_HZ = 192_000
MAX_CHANNELS = 32
MAX_DURATION_S = 20 * 60
MAX_PIPED_BYTES = 256 << 20


class Limits(NamedTuple):
    """What a model asks of the audio that it screens."""

    min_rate_hz: int = MIN_RATE_HZ
    # The real kbit/s a channel from which each lossy coding leaves its decisions alone. None admits any.
    lossy_from_kbps: Mapping[str, float] | None = {}
    room_after_s: float = 0.2  # how much of the room after a vowel it must hear
    admits_any_vowel: bool = False  # and not only /a/, which is all that a verdict may rest on

    def admits(self, coding: "Coding | None") -> bool:
        if coding is None or self.lossy_from_kbps is None:
            return True
        return coding.name in self.lossy_from_kbps and coding.kbps >= self.lossy_from_kbps[coding.name]


# Of the default model, and of `measures` models trained like it. An ordinary memo's real rate can lie 15 %
# under its nominal one, which for these limits is 64 kbit/s in MP3 and AAC, and 24 in Opus.
DEFAULT_LIMITS = Limits(lossy_from_kbps={"MP3": 54, "AAC": 54, "Opus": 20})

# For models that state none of their own. From these bit rates, at most 1 % of decisions change.
_LIMITS_BY_METHOD = {
    "measures": Limits(lossy_from_kbps={"MP3": 64, "AAC": 180, "Opus": 79}, room_after_s=1.0),
    "gmm-hos": Limits(lossy_from_kbps={"MP3": 192}),
    "hmm-continuous": Limits(lossy_from_kbps={"MP3": 192, "Opus": 143}),
}


def method_limits(method: str | None, min_rate_hz: int = MIN_RATE_HZ) -> Limits:
    return _LIMITS_BY_METHOD.get(method or "", Limits())._replace(min_rate_hz=min_rate_hz)


def check_audio(frames: int, rate: int, channels: int = 1) -> None:
    """Refuses a recording that is past a limit. Call it before the recording is in memory."""
    if not MIN_RATE_HZ <= rate <= MAX_RATE_HZ:
        raise AudioError(
            f"The sample rate is {rate:,} Hz. It must be from {MIN_RATE_HZ:,} to {MAX_RATE_HZ:,} Hz."
        )
    if channels > MAX_CHANNELS:
        raise AudioError(f"The recording has {channels:,} channels, and the limit is {MAX_CHANNELS}.")
    if frames > MAX_DURATION_S * rate:
        raise AudioError(
            f"The recording is longer than the limit of {MAX_DURATION_S // 60} minutes. Cut it to the vowel."
        )
