"""Finding the vowel in a recording, and judging whether it can be screened."""

from typing import NamedTuple

from edgevoice.arrays import Floats, Samples


class Take(NamedTuple):
    """The stretch of a recording that is analysed."""

    samples: Samples
    rate: int
    start_s: float = 0.0  # within the recording
    snr_db: float | None = None  # None when the recording holds no room around the vowel
    noise_shares: Floats | None = None

    @property
    def span_s(self) -> tuple[float, float]:
        return self.start_s, self.start_s + len(self.samples) / self.rate


class Refusal(NamedTuple):
    """Why a recording cannot be judged."""

    reason: str  # a stable code
    message: str  # what to do
