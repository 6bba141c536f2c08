"""Finding the vowel in a recording, and judging whether it can be screened."""

from typing import NamedTuple

from edgevoice.arrays import Floats, Samples


class RoomSpectrum(NamedTuple):
    """The mean power in each band of `band_hz`, from 0 Hz up."""

    band_hz: int
    without_voice: Floats
    with_voice: Floats

    def noise_share(self, low_hz: int, high_hz: int) -> float:
        """How much of the take's power in this range is the room's."""
        bands = slice(low_hz // self.band_hz, high_hz // self.band_hz)
        return float(self.without_voice[bands].sum() / self.with_voice[bands].sum())


class Take(NamedTuple):
    """The stretch of a recording that is analysed."""

    samples: Samples
    rate: int
    start_s: float = 0.0  # within the recording
    snr_db: float | None = None  # None when the recording holds no room around the vowel
    room: RoomSpectrum | None = None  # likewise

    @property
    def span_s(self) -> tuple[float, float]:
        return self.start_s, self.start_s + len(self.samples) / self.rate


class Refusal(NamedTuple):
    """Why a recording cannot be judged."""

    reason: str  # a stable code
    message: str  # what to do
