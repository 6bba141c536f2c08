"""The Acoustic Voice Quality Index 03.01 (Barsties and Maryn, 2015), as its authors compute it in Praat."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from edgevoice.arrays import AnyArray, Flags, Float32, Float64, Samples
from edgevoice.core.cpps import CEPSTRUM_RATE, cpps_contour
from edgevoice.core.fft import fft_size_for
from edgevoice.core.pitch import ratio_db, track_pitch
from edgevoice.core.pulses import find_pulses, shimmer_db, shimmer_percent
from edgevoice.core.resample import resample
from edgevoice.take.contour import runs

VOWEL_S = 3.0
_WEIGHTS = -0.177, -0.006, -0.037, 0.941, 0.01, 0.093  # for each of Parts
_RUMBLE_HZ, _SPLIT_HZ = 34, 1000
_PULSE_RANGE_HZ = 50, 400
_CPPS_HOP_S = 0.04
_INTENSITY_WINDOW_S, _INTENSITY_HOP_S, _INTENSITY_LOW_HZ = 0.128, 0.003, 80
_SILENCE_DB, _SHORTEST_STRETCH_S = 25, 0.1
_VOICING_WINDOW_S, _UNCOUNTED_EDGE_S = 0.03, 0.0025
_VOICED_POWER_SHARE, _VOICED_CROSSINGS_PER_S = 0.3, 3000


class Parts(NamedTuple):
    cpps_db: float
    hnr_db: float
    shimmer_percent: float
    shimmer_db: float
    slope_db: float
    tilt_db: float

    @property
    def avqi(self) -> float:
        return 2.8902 * (4.152 + float(np.dot(_WEIGHTS, self)))


def avqi_parts(vowel: Samples, speech: Samples, rate: int, band_hz: int) -> Parts | None:
    """Of the voiced parts of the speech joined to the vowel's end, both at the level they were recorded at.

    The spectrum is taken to `band_hz`. None if there are too few glottal cycles to compare.
    """
    speech, above_hum = _high_passed(speech, rate, (_RUMBLE_HZ, 0.1), (_INTENSITY_LOW_HZ, _INTENSITY_LOW_HZ))
    voiced = _voiced_windows(_without_silences(speech, above_hum, rate), rate)
    (vowel,) = _high_passed(vowel[-round(VOWEL_S * rate) :], rate, (_RUMBLE_HZ, 0.1))
    joined = np.concatenate([np.zeros(rate // 1000, np.float32), voiced, vowel])
    pitch = track_pitch(joined, rate, None, 1 / _PULSE_RANGE_HZ[0], *_PULSE_RANGE_HZ)
    pulses = find_pulses(joined, pitch)
    percent, decibels = shimmer_percent(pulses), shimmer_db(pulses)
    if percent is None or decibels is None:
        return None
    hnr_db = float(ratio_db(pitch.correlation[pitch.voiced]).mean())  # weighs too little for its own track
    cpps_db = float(cpps_frames(joined, rate)[1].mean())
    return Parts(cpps_db, hnr_db, percent, decibels, *_slope_and_tilt_db(joined, rate, band_hz))


def cpps_frames(samples: Samples, rate: int) -> tuple[Float64, Float32]:
    """Each frame's time and prominence in dB. Praat's frames, 2 ms apart, have nearly the same mean."""
    prominence_db = cpps_contour(resample(samples, rate, 2 * CEPSTRUM_RATE), 2 * CEPSTRUM_RATE, _CPPS_HOP_S)
    offsets_s = (np.arange(len(prominence_db)) - (len(prominence_db) - 1) / 2) * _CPPS_HOP_S
    return len(samples) / rate / 2 + offsets_s, prominence_db


def _high_passed(samples: Samples, rate: int, *edges_hz: tuple[float, float]) -> list[Samples]:
    """One copy for each edge: its middle, and how far its raised cosine reaches to either side."""
    size = _fast_size(len(samples) + rate // 10)
    spectrum = np.fft.rfft(samples, size)
    copies: list[AnyArray] = []
    for middle_hz, reach_hz in edges_hz:
        hz = np.arange(math.ceil((middle_hz + reach_hz) * size / rate)) * rate / size
        spectrum[: len(hz)] *= 0.5 + 0.5 * np.sin(np.pi / 2 * np.clip((hz - middle_hz) / reach_hz, -1, 1))
        copies.append(np.fft.irfft(spectrum, size)[: len(samples)])
    return copies


def _fast_size(count: int) -> int:
    return min(factor * fft_size_for(-(-count // factor)) for factor in (1, 3, 5))


@lru_cache(maxsize=1)
def _intensity_window() -> Float64:
    return np.kaiser(round(_INTENSITY_WINDOW_S * 1000) + 1, 2 * np.pi**2 + 0.5)


def _without_silences(speech: Samples, above_hum: Samples, rate: int) -> Samples:
    """Praat's silence detection: a smooth intensity contour, cut 25 dB under its peak."""
    count = math.floor((len(speech) / rate - _INTENSITY_WINDOW_S) / _INTENSITY_HOP_S) + 1
    if count < 2:
        return speech
    times_s = len(speech) / rate / 2 + (np.arange(count) - (count - 1) / 2) * _INTENSITY_HOP_S
    pieces = above_hum[: len(above_hum) // (rate // 1000) * (rate // 1000)].reshape(-1, rate // 1000)
    smooth = np.convolve(np.einsum("ij,ij->i", pieces, pieces), _intensity_window(), "same")
    intensity = np.interp(times_s * rate / (rate // 1000) - 0.5, np.arange(len(smooth)), smooth)
    shortest = math.ceil(_SHORTEST_STRETCH_S / _INTENSITY_HOP_S)
    edges = np.ceil(np.r_[0, times_s[1:] * rate - 0.5, len(speech)]).astype(np.intp)
    sounding: Flags = np.zeros(count, bool)
    for start, end in runs(intensity >= intensity.max() * 10 ** (-_SILENCE_DB / 10)):
        sounding[start:end] = edges[end] - edges[start] >= _SHORTEST_STRETCH_S * rate
    kept = [[int(edges[start]), int(edges[end])] for start, end in runs(sounding, bridge=shortest - 1)]
    if not kept:
        return speech
    kept[0][0] *= kept[0][0] >= _SHORTEST_STRETCH_S * rate
    if len(speech) - kept[-1][1] < _SHORTEST_STRETCH_S * rate:
        kept[-1][1] = len(speech)
    return np.concatenate([speech[start:end] for start, end in kept])


def _voiced_windows(loud: Samples, rate: int) -> Samples:
    """Those that are strong and cross zero seldom, end to end."""
    length, edge = round(_VOICING_WINDOW_S * rate), round(_UNCOUNTED_EDGE_S * rate)
    windows = loud[: max(0, (len(loud) - 1) // length - 1) * length].reshape(-1, length)
    is_strong = np.einsum("ij,ij->i", windows, windows) / length > _VOICED_POWER_SHARE * np.mean(loud**2)
    crossings = np.count_nonzero(np.diff(windows[:, edge:-edge] >= 0), axis=1)
    voiced: Float32 = windows[is_strong & (crossings * rate / (length - 2 * edge) < _VOICED_CROSSINGS_PER_S)]
    return voiced.ravel()


def _slope_and_tilt_db(samples: Samples, rate: int, band_hz: int) -> tuple[float, float]:
    """The mean energy above 1 kHz over that below, in the long-term spectrum and in its straight trend."""
    size = _fast_size(max(len(samples), rate))
    spectrum = np.fft.rfft(samples, size)[: band_hz * size // rate]
    starts = np.arange(band_hz) * size // rate
    energies = np.add.reduceat(spectrum.real**2 + spectrum.imag**2, starts) / np.diff(
        starts, append=len(spectrum)
    )
    hz = np.arange(band_hz) - (band_hz - 1) / 2
    nepers_per_hz = hz @ np.log(energies + 1e-30) / (hz @ hz)

    def above_over_below_db(curve: AnyArray) -> float:
        return 10 * math.log10(curve[_SPLIT_HZ:].mean() / curve[:_SPLIT_HZ].mean())

    return above_over_below_db(energies), above_over_below_db(np.exp(nepers_per_hz * hz))
