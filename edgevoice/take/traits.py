"""The numbers by which the judge knows one kind of sound from another.

All come from under 3.6 kHz, where every recording has the same band, and none depends on level or polarity.
Powers are taken as natural logarithms. After any change here, the judge must be trained again.
"""

import math
from functools import lru_cache

import numpy as np

from edgevoice.arrays import AnyArray, Float32, Floats, Samples
from edgevoice.take.spectrum import FINE_HZ, HOP_S, Spectrogram

_TOP_HZ = 3600
_NARROW_EDGES_HZ = (
    50,
    100,
    200,
    300,
    400,
    500,
    600,
    750,
    900,
    1050,
    1200,
    1400,
    1650,
    1950,
    2300,
    2700,
    3100,
    3600,
)
_WIDE_EDGES_HZ = (100, 500, 900, 1400, 2000, 2800, 3600)
_HARMONIC_EDGES_HZ = (60, 300, 600, 900, 1250, 1700, 2300, 2900, 3600)
_FEWEST_FRAMES, _STEADY_FRAMES = 16, round(1.5 / HOP_S)
_LAG_FRAMES = round(0.1 / HOP_S)  # half a syllable, and whole cycles of both 50 and 60 Hz mains
_LOUD = 3.5  # 15 dB

# A few long frames show each harmonic apart, and what lies between them.
_LONG_S, _LONG_FRAMES = 0.12, 12
_BINS = np.arange(round(_TOP_HZ * _LONG_S), dtype=np.float32)
_LAG_POINTS = 1024
_LAGS = np.arange(int(_LAG_POINTS / _LONG_S / 800), int(_LAG_POINTS / _LONG_S / 50))
_CLEAR_PITCH = 0.5
_EACH = np.arange(_LONG_FRAMES)


def _band_means(edges_hz: tuple[int, ...], centres_hz: Floats) -> Float32:
    """[band, bin]"""
    edges = np.array(edges_hz)[:, None]
    inside = ((centres_hz >= edges[:-1]) & (centres_hz < edges[1:])).astype(np.float32)
    means: Float32 = inside / inside.sum(axis=1, keepdims=True)
    return means


def _hann_correlation(lags: Floats) -> Float32:
    """Of the window with itself, for lags as shares of its length."""
    turns = 2 * np.pi * lags
    own: Float32 = ((1 - lags) * (2 + np.cos(turns)) / 3 + np.sin(turns) / (2 * np.pi)).astype(np.float32)
    return own


_FINE_CENTRES_HZ, _BINS_HZ = np.arange(FINE_HZ / 2, _TOP_HZ, FINE_HZ), _BINS / np.float32(_LONG_S)
_NARROW, _WIDE = (_band_means(edges, _FINE_CENTRES_HZ) for edges in (_NARROW_EDGES_HZ, _WIDE_EDGES_HZ))
_LONG_NARROW, _LONG_WIDE = (
    _band_means(edges, _BINS_HZ).T for edges in (_NARROW_EDGES_HZ, _HARMONIC_EDGES_HZ)
)
_PITCH_BAND = np.interp(_BINS_HZ, (60, 120, 1200, 2200), (0, 1, 1, 0)).astype(np.float32)
_WINDOW_CORRELATION = _hann_correlation(np.arange(2 * _LAGS[-1] + 1) / _LAG_POINTS)
_OCTAVE_COSTS = (0.02 * np.log2(_LAGS / _LAGS[0])).astype(np.float32)


def traits(samples: Samples, rate: int, spectra: Spectrogram) -> Float32:
    """Of one sound of any length, from its samples and their spectra."""
    fine = spectra.powers[: len(_FINE_CENTRES_HZ)]
    if fine.shape[1] < _FEWEST_FRAMES:
        fine = np.pad(fine, ((0, 0), (0, _FEWEST_FRAMES - fine.shape[1])), "symmetric")
    fine = fine * ((len(fine) - 2) / _row_means(fine[2:]).sum()) + np.float32(1e-5)
    levels = np.log(_column_means(fine[4:60]))
    levels -= _quantiles(levels, 0.8)
    bands = _WIDE @ fine
    shapes = np.log(bands[:, 2:] + bands[:, 1:-1] + bands[:, :-2])
    shapes -= _column_means(shapes)
    changes = np.array(
        [np.sqrt(_column_means(_change(shapes, _LAG_FRAMES) ** 2)), _change(levels[1:-1], _LAG_FRAMES)]
    )
    steady = _steadiest(changes, levels)
    found = [
        *_harmonics(_long_spectra(samples, rate, levels)),
        *_course(levels, changes, spectra.frame_count),
        *_steadiness(
            shapes[:, steady], levels[steady], changes[:, steady.start : steady.stop - _LAG_FRAMES - 2]
        ),
        *_texture(fine[:, steady], levels[steady]),
    ]
    return np.concatenate(found, axis=None, dtype=np.float32)


def rough_pitch_hz(traits: Float32) -> float | None:
    """That of the long frames, which the first two traits hold. None unless most frames show it clearly."""
    octaves, strength = traits[:2].tolist()
    return _LAG_POINTS / _LONG_S / 2.0**octaves if strength > _CLEAR_PITCH else None


def _quantiles(contours: Floats, *shares: float) -> Floats:
    """The nearest values along the last axis."""
    return np.sort(contours)[..., [round(share * (contours.shape[-1] - 1)) for share in shares]]


def _change(contours: Floats, lag: int) -> Floats:
    return np.abs(contours[..., lag:] - contours[..., :-lag])


def _row_means(values: Floats) -> Floats:
    """On ARM, einsum takes a third of the instructions of mean()."""
    means: Floats = np.einsum("ij->i", values) / values.shape[1]
    return means


def _column_means(values: Floats) -> Floats:
    return _row_means(values.T)


def _steadiest(changes: Floats, levels: Floats) -> slice:
    """The frames in which a long sound is loud and changes least. A patient's may falter anywhere else."""
    if len(levels) <= _STEADY_FRAMES:
        return slice(0, len(levels))
    faintness = np.maximum(-3 - levels[3:-4], 0)
    costs = np.cumsum(np.minimum(changes[0], 1.5) + 0.3 * (np.minimum(changes[1], 2) + faintness))
    reach = _STEADY_FRAMES - _LAG_FRAMES - 3
    start = int((costs[reach:] - costs[:-reach]).argmin())
    return slice(start, start + _STEADY_FRAMES)


def _course(levels: Floats, changes: Floats, frame_count: int) -> list[AnyArray]:
    """How long the whole sound is, how much it changes in 0.1 s, and how it starts and dies away."""
    third = len(levels) // 3
    fall = (levels[:third].sum() - levels[-third:].sum()) / third
    length = math.log(min(frame_count, 5 / HOP_S))
    return [
        np.array([length, fall, levels.argmax() / len(levels), levels[:3].sum(), levels[-3:].sum()]),
        np.log(_quantiles(changes, 0.25, 0.5, 0.75, 0.9) + 0.05),
        _quantiles(levels, 0.1, 0.5, 1),
    ]


def _steadiness(shapes: Floats, levels: Floats, changes: Floats) -> list[AnyArray]:
    """How much the spectrum's shape and the level move, where they move least."""
    steps = levels[1:] - levels[:-1]
    wobble = np.array([levels.std(), np.abs(steps).mean(), _change(steps, 1).mean()])
    return [
        np.log(each + 0.02) for each in (_quantiles(changes, 0.25, 0.5, 0.85), shapes.std(axis=1), wobble)
    ]


def _texture(fine: Floats, levels: Floats) -> list[AnyArray]:
    """The formants, and how much the fine detail flickers: fully in noise, and not at all in a beep."""
    mean, detail = _row_means(fine), np.log(fine) - levels
    usual = _row_means(detail)
    flickers = np.array([_row_means(_change(detail, lag)) for lag in (2, 10)])
    ripple = (2 * detail[2:40] - detail[1:39] - detail[3:41]).T.copy()
    depth = np.vdot(ripple, ripple) + 1e-6
    lasting = [np.vdot(ripple[lag:], ripple[:-lag]) / (len(ripple) - lag) for lag in (2, 5, 12)]
    return [
        np.log(_NARROW @ mean / mean[2:].mean()),
        _NARROW @ usual - usual[4:60].mean(),
        np.log(flickers @ _WIDE.T + 0.02),
        np.log(flickers[:, np.argsort(usual)[-4:]].mean(axis=1) + 0.005),
        np.array(lasting) * len(ripple) / depth,
        np.log([depth / ripple.size]),
    ]


@lru_cache(maxsize=8)
def _long_window(rate: int) -> Float32:
    length = round(_LONG_S * rate)
    window: Float32 = np.sin(np.arange(0.5, length, dtype=np.float32) * np.float32(np.pi / length)) ** 2
    return window


def _long_spectra(samples: Samples, rate: int, levels: Floats) -> AnyArray:
    """[frame, bin], spread over all that is loud, since a second sound may come at any time."""
    window = _long_window(rate)
    if len(samples) < len(window):
        samples = np.pad(samples, (0, len(window) - len(samples)))
    quietest = np.minimum(np.minimum(levels[:-4], levels[4:]), levels[2:-2])
    loud = np.flatnonzero(quietest >= min(-_LOUD, quietest.max()))
    starts = loud[(2 * _EACH + 1) * len(loud) // (2 * _LONG_FRAMES)] * round(HOP_S * rate)
    frames = np.empty((_LONG_FRAMES, len(window)), np.float32)
    for frame, start in zip(frames, np.minimum(starts, len(samples) - len(window)).tolist(), strict=True):
        np.multiply(samples[start : start + len(window)], window, out=frame)
    return np.fft.rfft(frames, norm="forward")[:, : len(_BINS)]  # unscaled, numpy works in double precision


def _harmonics(spectra: AnyArray) -> list[AnyArray]:
    """The pitch, how far its harmonics stand out, and what lies between them.

    Breath lies there with the formants' shape, a room's noise with its own, and a second voice as peaks.
    """
    powers = spectra.real**2 + spectra.imag**2
    scale = 1 / (_row_means(powers[:, 10:])[:, None] + np.float32(1e-20))
    powers = powers * scale + np.float32(1e-6)
    logs, sizes = np.log(powers), np.sqrt(powers)
    periods, pitch = _pitch(sizes)
    comb = np.cos(periods[:, None] * np.float32(2 * np.pi / _LAG_POINTS) * _BINS)
    between = (1 - comb) ** 2
    weights, logs_between = between @ _LONG_WIDE + np.float32(1e-6), logs * between
    whole, usual = np.log(powers @ _LONG_WIDE), logs @ _LONG_WIDE
    whole_between = np.log((powers * between) @ _LONG_WIDE / weights + np.float32(1e-9))
    usual_between = logs_between @ _LONG_WIDE / weights
    return [
        *pitch,
        _column_means(whole - usual),
        _column_means((logs * comb) @ _LONG_WIDE - usual * (comb @ _LONG_WIDE)),
        _quantiles((whole_between - whole).T, 0.2, 0.8),
        _column_means(whole_between - usual_between),
        _column_means(logs_between)
        @ _LONG_NARROW
        / (_column_means(between) @ _LONG_NARROW + np.float32(1e-4)),
        usual_between.std(axis=0),
        _quantiles(usual_between.T, 0.15),
        *_peaks_between(logs, between),
        _pulsing(spectra * np.sqrt(scale / sizes), periods),
    ]


def _pitch(sizes: Floats) -> tuple[Float32, list[AnyArray]]:
    """Each frame's period, in lags; and the pitch, its movement and its strength."""
    whole_band = np.zeros((_LONG_FRAMES, _LAG_POINTS // 2 + 1), np.complex64)  # numpy pads more slowly
    whole_band.real[:, : len(_BINS)] = sizes * _PITCH_BAND
    lags = np.fft.irfft(whole_band)[:, : len(_WINDOW_CORRELATION)]
    lags = lags / (lags[:, :1] * _WINDOW_CORRELATION)
    best = _LAGS[(lags[:, _LAGS[0] : _LAGS[-1] + 1] - _OCTAVE_COSTS).argmax(axis=1)]
    before, peak, after, twice, half = lags[_EACH, [best - 1, best, best + 1, 2 * best, best // 2]]
    offsets = (after - before) / np.maximum(4 * peak - 2 * (before + after), 1e-6)
    periods = (best + offsets.clip(-0.5, 0.5)).astype(np.float32)
    octaves = np.log2(periods)
    usual = _quantiles(octaves, 0.5)
    return periods, [
        usual,
        _quantiles(np.array([peak, twice, half]), 0.5, 0.1, 0.9),
        np.log(_quantiles(np.abs(octaves - usual), 0.3, 0.6, 0.9) + 0.001),
        np.log(_quantiles(_change(octaves, 1), 0.5) + 0.001),
    ]


def _peaks_between(logs: Floats, between: Floats) -> list[AnyArray]:
    """How sharp the peaks under 1.6 kHz are, with and without the harmonics, and whether they stay."""
    peaks = logs[:, 15:197] - 0.5 * (logs[:, 12:194] + logs[:, 18:200])
    strays = peaks * between[:, 15:197]
    found = [_quantiles(strays.max(axis=1), 0.2, 0.5, 0.8)]
    for each in peaks, strays:
        mean, size = _column_means(each), np.vdot(each, each) + 1e-3
        staying = _LONG_FRAMES * (mean @ mean) / size, np.vdot(each[1:], each[:-1]) / size
        found.append(np.array([math.log(size), *staying, np.sort(mean)[-6:].sum()]))
    return found


def _pulsing(spectra: AnyArray, periods: Floats) -> AnyArray:
    """How well neighbouring harmonics keep in step, as in a voice's pulses and not in an engine's drone."""
    shifts = np.rint(_LAG_POINTS / periods).astype(np.intp)
    pairs = np.zeros_like(spectra)
    for pair, spectrum, shift in zip(pairs, spectra, shifts.tolist(), strict=True):
        np.multiply(spectrum[shift:], spectrum[:-shift].conj(), out=pair[:-shift])
    parts = pairs.reshape(_LONG_FRAMES, 4, -1)
    in_step = np.abs(np.einsum("ijk->ij", parts)) / (np.einsum("ijk->ij", np.abs(parts)) + np.float32(1e-9))
    return _quantiles(in_step.T, 0.25, 0.75)
