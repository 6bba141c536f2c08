"""From audio to takes: the segmenter cuts out each sound, and a judge makes it a Take or a Refusal."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

import numpy as np

from edgevoice.arrays import Floats, Samples
from edgevoice.audio import Coding
from edgevoice.core.contours import dc_offset
from edgevoice.core.pitch import Pitch, track_pitch
from edgevoice.core.resample import resample
from edgevoice.take.spectrum import Spectrogram

Value = TypeVar("Value")


class RoomSpectrum(NamedTuple):
    """The mean power in each band of `band_hz`, from 0 Hz up."""

    band_hz: int
    without_voice: Floats
    with_voice: Floats

    def noise_share(self, low_hz: int, high_hz: int) -> float:
        """How much of the take's power in this range is the room's."""
        bands = slice(low_hz // self.band_hz, high_hz // self.band_hz)
        return float(self.without_voice[bands].sum() / self.with_voice[bands].sum())


@dataclass(eq=False)
class Take:
    """The stretch of a recording that is analysed. What one part works out from it is kept for the others."""

    samples: Samples
    rate: int
    start_s: float = 0.0  # within the recording
    snr_db: float | None = None  # None when the recording holds no room around the vowel
    room: RoomSpectrum | None = None  # likewise
    spectra: Spectrogram | None = None  # the judge's; None for bare samples, which may also hold DC
    coding: Coding | None = None
    channel: int = 0  # of the Audio, from 0
    doubts: tuple[str, ...] = ()  # the judge's reasons not to be sure of a verdict on it
    recorded_rms: float = 0.1  # of the samples, before the judge set their level to this default
    _resampled: dict[int, Samples] = field(default_factory=dict, init=False, repr=False)
    _kept: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def duration_s(self) -> float:
        return len(self.samples) / self.rate

    @property
    def span_s(self) -> tuple[float, float]:
        return self.start_s, self.start_s + self.duration_s

    def once(self, analyse: Callable[..., Value], *settings: Hashable) -> Value:
        """`analyse(take, *settings)`, worked out on the first call only. Nobody may change what it gives."""
        key = analyse, settings
        if key not in self._kept:
            self._kept[key] = analyse(self, *settings)
        value: Value = self._kept[key]
        return value

    def centred(self) -> "Take":
        """The same take without DC, which a judge has already removed."""
        return self if self.spectra else self.once(_centred)

    def at(self, rate: int, via: int | None = None) -> Samples:
        """If they are yet to be made, `via` names a lower rate than the take's own to make them from."""
        if rate == self.rate:
            return self.samples
        if rate not in self._resampled:
            self._resampled[rate] = resample(self.at(via or self.rate), via or self.rate, rate)
        return self._resampled[rate]

    def pitch(self, rate: int) -> Pitch:
        return self.once(_pitch, rate)


class Refusal(NamedTuple):
    """Why a sound cannot be screened."""

    reason: str  # a stable code
    message: str  # what to do
    is_attempt: bool = False  # somebody tried to hold a vowel; otherwise it was a stray sound, or none


def _centred(take: Take) -> Take:
    with np.errstate(invalid="ignore", over="ignore"):
        return Take(take.samples - dc_offset(take.samples), take.rate, room=take.room)


def _pitch(take: Take, rate: int) -> Pitch:
    return track_pitch(take.at(rate), rate)
