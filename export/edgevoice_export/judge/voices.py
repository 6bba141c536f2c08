"""Changes to a real voice at 8 kHz, which make it the kind that is hardest to recognise."""

import numpy as np
from numpy.random import Generator
from scipy import linalg, signal

from edgevoice.arrays import Float64
from edgevoice.core.pitch import track_pitch
from edgevoice.core.resample import resample
from edgevoice_export.judge.synthesis import RATE, spread, times_s, tremor, unit, wander

_JOIN = RATE // 20
_OVERSAMPLING = 4
_POLES = 10


def played_at(sound: Float64, speed: Float64 | float) -> Float64:
    """Faster or slower, which moves the pitch and the formants alike."""
    fine = resample(sound.astype(np.float32), RATE, _OVERSAMPLING * RATE)
    steps = np.full(int(len(sound) / speed), speed) if isinstance(speed, float) else speed
    positions = _OVERSAMPLING * np.cumsum(steps)
    fractions, wholes = np.modf(positions[positions < len(fine) - 1])
    at = wholes.astype(np.intp)
    played: Float64 = fine[at] + fractions * (fine[at + 1] - fine[at])
    return played


def repeated(voice: Float64, count: int, rng: Generator) -> Float64:
    """Made as long as `count`, either forwards and backwards or with crossfades."""
    if len(voice) >= count:
        return voice[:count]
    if rng.random() < 0.5 or len(voice) < 4 * _JOIN:
        return np.pad(voice, (0, count - len(voice)), "symmetric")
    rise = np.linspace(0, 1, _JOIN)
    loop = np.concatenate([voice[:_JOIN] * rise + voice[-_JOIN:] * rise[::-1], voice[_JOIN:-_JOIN]])
    return np.resize(np.roll(loop, -_JOIN), count)


def drawn_out(voice: Float64, duration_s: float, rng: Generator, share: float = 1.0) -> Float64:
    """Held for this long, with tremor, drift, fading and breaks. Each comes with a chance of `share`."""
    count = round(duration_s * RATE)
    shakes, drifts, fades, breaks = rng.random(4) < share
    shake = shakes * tremor(count, rng)
    semitones = rng.uniform(0.2, 1.2) * shake + drifts * rng.uniform(0.3, 1.2) * wander(count, 0.4, rng)
    held = played_at(repeated(voice, round(1.3 * count), rng), 2 ** (semitones / 12))
    level_db = rng.uniform(0.5, 5) * shake - fades * rng.uniform(5, 25) * np.linspace(0, 1, count) ** spread(
        rng, 0.7, 3
    )
    for _ in range(breaks * rng.integers(1, 2 + int(duration_s / 2))):
        from_middle_s = np.abs(times_s(count) - rng.uniform(0.3, duration_s))
        depth = np.clip((spread(rng, 0.03, 0.2) - from_middle_s) / spread(rng, 0.01, 0.05), 0, 1)
        level_db -= rng.uniform(15, 50) * depth
    held *= 10 ** (level_db[: len(held)] / 20)
    return held


def _mouth(voice: Float64) -> Float64:
    """The filter that takes the formants out of the voice."""
    bright = np.diff(voice)
    lags = np.array([bright[: len(bright) - lag] @ bright[lag:] for lag in range(_POLES + 1)])
    lags[0] *= 1.0001
    inverse: Float64 = np.append(1, -linalg.solve_toeplitz(lags[:-1], lags[1:]))
    inverse *= 0.98 ** np.arange(_POLES + 1)
    return inverse


def at_other_pitch(voice: Float64, ratio: float) -> Float64:
    """With the same formants."""
    mouth = _mouth(voice)
    return unit(signal.lfilter([1], mouth, played_at(signal.lfilter(mouth, [1], voice), ratio)))


def with_subharmonics(voice: Float64, rng: Generator) -> Float64:
    """With every second or third pulse weaker, as in diplophonia, which is still one voice."""
    pitch = track_pitch(voice.astype(np.float32), RATE)
    cycles = np.cumsum(np.interp(np.arange(len(voice)), pitch.grid.centres(), 1 / pitch.period_samples))
    depth = (rng.uniform(0.1, 0.7) + rng.uniform(0, 0.3) * wander(len(voice), 2, rng)).clip(0, 0.9)
    uneven: Float64 = voice * (1 + depth * np.sin(2 * np.pi * cycles / rng.choice([2, 2, 2, 3])))
    return uneven


def with_breath(voice: Float64, breath_db: float, rng: Generator) -> Float64:
    """With noise through the voice's own formants, as when the folds do not close."""
    poles = np.convolve(_mouth(voice), [1, -rng.uniform(0, 0.7)])
    breath = unit(signal.lfilter([1], poles, rng.standard_normal(len(voice))))
    loudness = np.sqrt(signal.sosfiltfilt(signal.butter(1, 8, fs=RATE, output="sos"), voice**2).clip(0))
    mixed: Float64 = voice + breath * loudness * 10 ** (breath_db / 20)
    return mixed


def softened(voice: Float64, rng: Generator) -> Float64:
    """With the first harmonic ruling the rest, as in a weak voice."""
    low = signal.sosfiltfilt(signal.butter(2, rng.uniform(180, 320), fs=RATE, output="sos"), voice)
    soft: Float64 = voice + spread(rng, 0.5, 5) * low
    return soft


def laughing(voice: Float64, rng: Generator) -> Float64:
    """Chopped into even bursts."""
    time_s = times_s(round(rng.uniform(1, 3) * RATE))
    bursts = spread(rng, 0.01, 0.08) + np.sin(np.pi * rng.uniform(3.5, 6) * time_s) ** rng.choice([4, 6])
    chopped: Float64 = repeated(voice, len(time_s), rng) * bursts
    return chopped


def with_ends(voice: Float64, rng: Generator) -> Float64:
    """With an onset and an offset, which a recording cut from the middle of a vowel lacks."""
    time_s = times_s(len(voice))
    rise, fall = time_s / spread(rng, 0.01, 0.15), time_s[::-1] / spread(rng, 0.01, 0.3)
    return voice * np.minimum(1, np.minimum(rise, fall))
