"""The coarse spectrogram by which a sound is judged."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from edgevoice.arrays import Float32, Float64, Floats, Samples
from edgevoice.core.cepstra import FilterBank
from edgevoice.take.contour import decibels, median

WINDOW_S = 0.04
HOP_S = 0.02
FINE_HZ = 50  # the width of the bands under 4 kHz
_COARSE_HZ = 400
VOICE_TOP_HZ = 4000
_TOP_HZ = 24000
EMPTY_DB = 65.0  # upsampled audio lies over 70 dB down; real recordings reach 52


class Spectrogram(NamedTuple):
    powers: Float32  # [band, frame], as shares of the mean square
    edges_hz: Float64  # [band + 1]

    @property
    def frame_count(self) -> int:
        return int(self.powers.shape[1])

    def between(self, low_hz: float, high_hz: float) -> Float32:
        """Each frame's power in the bands that start in this range."""
        first, end = np.searchsorted(self.edges_hz, (low_hz, high_hz))
        total: Float32 = self.powers[first:end].sum(axis=0)
        return total

    def density_db(self, low_hz: int, high_hz: int) -> float:
        """The mean over time and over a range under 4 kHz."""
        powers = self.powers[low_hz // FINE_HZ : high_hz // FINE_HZ]
        return 10 * math.log10(float(powers.sum()) / powers.size)

    def arch_db(self) -> float:
        """How far the first two formants of /a/ rise over both sides. About 0 for noise of any colour."""
        return 2 * self.density_db(600, 1400) - self.density_db(200, 500) - self.density_db(1800, 3800)

    def fine(self) -> Float32:
        """[band, frame] for the bands of FINE_HZ."""
        return self.powers[: VOICE_TOP_HZ // FINE_HZ]

    def vowel_levels_db(self) -> Floats:
        """In the band where a vowel stands clearest of rumble and hiss."""
        return decibels(self.between(200, 3000))

    def during(self, frames: slice) -> "Spectrogram":
        return Spectrogram(self.powers[:, frames], self.edges_hz)


@lru_cache(maxsize=8)
def _filter_bank(rate: int) -> tuple[FilterBank, Float64]:
    length = round(WINDOW_S * rate)
    size = 1 << (length - 1).bit_length()
    edges_hz: Float64 = np.concatenate(
        [np.arange(0.0, VOICE_TOP_HZ, FINE_HZ), np.arange(VOICE_TOP_HZ, _TOP_HZ + 1, _COARSE_HZ)], dtype=float
    )
    edges_hz = edges_hz[edges_hz <= rate / 2]
    # A bin that straddles an edge is shared, so that the bands are the same at every rate.
    bins = np.arange(size // 2 + 1, dtype=np.float32)
    below = np.clip((edges_hz * size / rate + 0.5).astype(np.float32)[:, None] - bins, 0, 1)
    window = np.sin(np.pi * (np.arange(length) + 0.5) / length) ** 2
    window *= np.sqrt(2 / (size * np.sum(window**2)))
    bands = below[1:] - below[:-1]
    return FilterBank(window, round(HOP_S * rate), bands, None, 1e-20, is_linear=True), edges_hz


def spectrogram(samples: Samples, rate: int) -> Spectrogram:
    """Of at least WINDOW_S of samples that hold no DC."""
    bank, edges_hz = _filter_bank(rate)
    powers = np.empty((bank.row_count, bank.frame_count(len(samples))), np.float32)
    bank.analyse(samples, powers)
    return Spectrogram(powers, edges_hz)


def fills_band(
    spectra: Spectrogram,
    low_hz: float,
    high_hz: float,
    empty_db: float = EMPTY_DB,
    cliff_db: float = -math.inf,
) -> bool:
    """Whether anything was recorded in this range, which in upsampled audio lies `empty_db` under the voice.

    A soft voice may be that faint up there too, but it fades out with no cliff. With `cliff_db`, a range is
    empty only if it also lies that far under the top of the telephone's band.
    """
    voice, top = (median(spectra.between(from_hz, VOICE_TOP_HZ)) for from_hz in (FINE_HZ, 2400))
    empty = voice * 10 ** (-empty_db / 10)
    return median(spectra.between(low_hz, high_hz)) > min(empty, top * 10 ** (-cliff_db / 10))
