"""Synthetic sounds at 8 kHz, for the kinds of which there are few real recordings or none.

Vowels, buzzes and instruments share one source, so that being synthetic tells the judge nothing.
"""

import numpy as np
from numpy.random import Generator
from scipy import signal

from edgevoice.arrays import Float64
from edgevoice.core.resample import resample
from edgevoice_export.training.channels import coloured_noise

RATE = 8000
_CYCLE_POINTS = 2048
# The ranges of the first three formants, from a man's to a child's.
FORMANTS_HZ = {
    "a": ((600, 1000), (1000, 1650), (2350, 3150)),
    "i": ((240, 400), (2000, 2900), (2800, 3500)),
    "u": ((260, 400), (600, 950), (2150, 2900)),
}


def spread(rng: Generator, low: float, high: float) -> float:
    """A random value whose logarithm is uniform."""
    return float(low * (high / low) ** rng.random())


def times_s(count: int) -> Float64:
    return np.arange(count) / RATE


def wander(count: int, turns_hz: float, rng: Generator) -> Float64:
    """A random contour of about unit size."""
    knots = rng.standard_normal(int(count / RATE * turns_hz) + 3)
    return np.interp(times_s(count) * turns_hz + rng.random(), np.arange(len(knots)), knots)


def tremor(count: int, rng: Generator) -> Float64:
    """From -1 to 1, a few times a second."""
    hz = rng.uniform(3, 8) * (1 + rng.uniform(0, 0.15) * wander(count, 2, rng))
    return np.sin(2 * np.pi * (np.cumsum(hz) / RATE + rng.random()))


def unit(sound: Float64) -> Float64:
    return sound / (float(sound.std()) + 1e-12)


def _periodic(cycles: Float64, amplitudes: Float64, phases: Float64 | float = 0.0) -> Float64:
    cycle = np.fft.irfft(np.append(0, -1j * amplitudes * np.exp(1j * phases)), _CYCLE_POINTS)
    return unit(
        np.interp(cycles % 1 * _CYCLE_POINTS, np.arange(_CYCLE_POINTS + 1), np.append(cycle, cycle[0]))
    )


def _harmonics(f0_hz: float) -> Float64:
    return np.arange(1.0, max(2, 0.49 * RATE / f0_hz))


def _pulses(count: int, f0_hz: float, slope: float, roughness: float, rng: Generator) -> Float64:
    """A glottal source. `roughness` is its jitter, and its shimmer goes with it. With none, it is exact."""
    semitones = spread(rng, 0.003, 0.3) * wander(count, 3, rng) * (rng.random() < 0.7)
    semitones += spread(rng, 0.03, 0.8) * tremor(count, rng) * (rng.random() < 0.4)
    smooth = np.cumsum(f0_hz * 2 ** (semitones * (roughness > 0) / 12)) / RATE
    each = np.arange(int(1.3 * smooth[-1]) + 3)
    alternation = (each % 2 - 0.5) * rng.uniform(0, 1.2) * (rng.random() < (0.15 if roughness else 0.3))
    periods = 1 + roughness * rng.standard_normal(len(each)) + rng.uniform(0, 0.1) * alternation
    cycles = np.interp(smooth, np.cumsum(periods) - periods[0], each)
    heights = 1 + roughness * rng.uniform(2, 7) * rng.standard_normal(len(each)) + alternation
    amplitudes = _harmonics(f0_hz) ** -slope
    amplitudes[0] *= spread(rng, 0.6, 2)
    pulses: Float64 = _periodic(cycles - 0.5, amplitudes) * heights[cycles.astype(int)]
    return pulses


def _resonate(sound: Float64, formants: list[tuple[float, float]]) -> Float64:
    """Through analogue resonances, each a centre and a bandwidth in Hz."""
    size = 1 << len(sound).bit_length()
    hz, spectrum = np.fft.rfftfreq(size, 1 / RATE), np.fft.rfft(sound, size)
    for centre_hz, width_hz in formants:
        spectrum *= centre_hz**2 / (centre_hz**2 - hz**2 + 1j * hz * width_hz)
    return unit(np.fft.irfft(spectrum, size)[: len(sound)])


def vowel(
    count: int, rng: Generator, letter: str = "a", breath_db: float | None = None, *, is_exact: bool = False
) -> Float64:
    """Source and filter, from clear to all breath. An exact one repeats at a round pitch, as in a test."""
    size = rng.random()
    centres_hz = [
        low + (high - low) * np.clip(size + rng.normal(0, 0.25), 0, 1) for low, high in FORMANTS_HZ[letter]
    ]
    centres_hz += [rng.uniform(3300, 4200), 4500, 5500][: rng.integers(4)]
    damping = spread(rng, 0.7, 1.8)
    formants = [(hz, damping * rng.uniform(0.8, 1.2) * (55 + hz / 22)) for hz in centres_hz]
    is_usual = rng.random() < 0.75 or letter != "a"
    f0_hz = (
        spread(rng, 75, 320) if is_usual else spread(rng, *((40, 75) if rng.random() < 0.6 else (320, 750)))
    )
    f0_hz, roughness = (round(f0_hz, -1), 0.0) if is_exact else (f0_hz, spread(rng, 0.0003, 0.05))
    voiced = _pulses(count, f0_hz, rng.uniform(0.6, 1.7), roughness, rng)
    if breath_db is None:
        breath_db = rng.uniform(-50, 0) if rng.random() < 0.9 else rng.uniform(0, 30)
    breath = _resonate(coloured_noise(count, RATE, rng.uniform(0, 0.6), rng), formants)
    level_db = spread(rng, 0.01, 1.5) * wander(count, 3, rng) * (not is_exact)
    sound: Float64 = (_resonate(voiced, formants) + breath * 10 ** (breath_db / 20)) * 10 ** (level_db / 20)
    return sound


def buzz(count: int, rng: Generator) -> Float64:
    """A pitch with no formants, as an electroglottograph, a buzzer or an oscillator gives."""
    f0_hz, shape = spread(rng, 50, 500), rng.random()
    if shape < 0.6:
        return _pulses(count, f0_hz, rng.uniform(0.6, 2.6) * (shape > 0.04), spread(rng, 0.0002, 0.015), rng)
    # The vocal folds' contact rises fast and falls slowly.
    closed, turn = rng.uniform(0.3, 0.7), np.arange(_CYCLE_POINTS) / _CYCLE_POINTS
    rise = closed * spread(rng, 0.05, 0.5)
    contact = np.interp(turn, [0, rise, rng.uniform(rise, closed), closed], [0, 1, rng.uniform(0.4, 1), 0])
    contact = contact if shape < 0.8 else np.sin(np.pi / 2 * contact) ** 2
    amplitudes = np.abs(np.fft.rfft(contact)[1 : len(_harmonics(f0_hz)) + 1])
    change = spread(rng, 0.001, 0.02) * tremor(count, rng) + spread(rng, 0.001, 0.02) * wander(count, 40, rng)
    return _periodic(np.cumsum(f0_hz * (1 + change)) / RATE, amplitudes)


def tone(count: int, rng: Generator) -> Float64:
    """A beep, a pair of tones, mains hum, a whistle or a siren."""
    shape, time_s = rng.random(), times_s(count)
    if shape < 0.15:  # as a program makes them at its own rate, aliased
        rate, wave = rng.choice([RATE, 16000, 44100]), (signal.square, signal.sawtooth)[rng.integers(2)]
        turns = round(spread(rng, 60, 1000)) * np.arange(count * rate // RATE) / rate
        return unit(resample(wave(2 * np.pi * turns).astype(np.float32), int(rate), RATE).astype(np.float64))
    if shape < 0.2:
        return unit(np.sin(2 * np.pi * rng.choice([50, 60, 100, 120]) * time_s))
    if shape < 0.28:  # a telephone's key
        return unit(np.sin(2 * np.pi * np.outer(rng.uniform((650, 1150), (1000, 1650)), time_s)).sum(0))
    if shape < 0.42:
        return unit(
            np.sin(
                2 * np.pi * np.outer([spread(rng, 45, 3500) for _ in range(rng.integers(1, 3))], time_s)
            ).sum(0)
        )
    if shape < 0.75:
        f0_hz = rng.choice([50, 60, 100, 120]) if shape < 0.55 else spread(rng, 200, 1500)
        harmonics = _harmonics(f0_hz)[: rng.integers(3, 40)]
        amplitudes = harmonics ** -rng.uniform(0.7, 2) * np.where(harmonics % 2, 1, rng.choice([0.02, 1, 1]))
        return _periodic(f0_hz * time_s, amplitudes)
    hz = spread(rng, 500, 2500) * np.exp(spread(rng, 0.005, 0.2) * wander(count, spread(rng, 0.5, 8), rng))
    return _periodic(
        np.cumsum(hz) / RATE, spread(rng, 0.003, 0.3) ** np.arange(3.0 if hz.max() < 1300 else 1.0)
    )


def humming(count: int, rng: Generator) -> Float64:
    """A voice with the mouth closed."""
    closed_mouth = signal.butter(rng.integers(3, 6), rng.uniform(220, 380), fs=RATE, output="sos")
    return unit(signal.sosfilt(closed_mouth, vowel(count, rng, "u" if rng.random() < 0.3 else "a", -35)))


def noise(count: int, rng: Generator) -> Float64:
    """Hiss, a fan, wind or surf."""
    sound = coloured_noise(count, RATE, rng.uniform(-0.3, 2.2), rng)
    if rng.random() < 0.5:
        sound = _resonate(sound, [(hz := spread(rng, 100, 2500), hz * rng.uniform(0.7, 2))])
    return sound * 10 ** (spread(rng, 0.05, 4) * wander(count, spread(rng, 0.5, 4), rng) / 20)


def engine(count: int, rng: Generator) -> Float64:
    """A motor out of doors: uneven harmonics of a speed that may change, over broad noise."""
    speed = spread(rng, 0.002, 0.2) * wander(count, spread(rng, 0.5, 4), rng)
    hz = spread(rng, 20, 400) if rng.random() < 0.4 else rng.uniform(90, 240)
    cycles = np.cumsum(hz * np.exp(speed + spread(rng, 0.001, 0.02) * wander(count, 60, rng))) / RATE
    harmonics = _harmonics(hz * np.exp(speed.max()))
    amplitudes = harmonics ** -rng.uniform(0.1, 1.2) * np.exp(rng.normal(0, 0.7, len(harmonics)))
    whine = _periodic(cycles, amplitudes, rng.uniform(0, 2 * np.pi, len(harmonics)))
    sound = whine + spread(rng, 0.15, 1.5) * coloured_noise(count, RATE, rng.uniform(0, 1.2), rng)
    if rng.random() < 0.6:
        sound = _resonate(sound, [(casing_hz := spread(rng, 400, 2500), casing_hz * rng.uniform(0.6, 1.5))])
    sound *= np.exp(rng.uniform(0, 3) * speed + spread(rng, 0.02, 0.3) * wander(count, 5, rng))
    return sound


def cry(count: int, rng: Generator) -> Float64:
    """A baby's or an animal's: high, arched in pitch, and from a short throat."""
    time_s = times_s(round(RATE * spread(rng, 0.35, 2)))
    arch = np.sin(np.pi * (time_s / time_s[-1]) ** spread(rng, 0.4, 1.5))
    octaves = rng.uniform(0.08, 0.5) * arch + spread(rng, 0.005, 0.05) * wander(len(time_s), 8, rng)
    hz = spread(rng, 300, 650) * 2**octaves
    voiced = _periodic(np.cumsum(hz) / RATE, _harmonics(hz.max()) ** -rng.uniform(0, 1.2))
    formants = [
        (rng.uniform(*between_hz), rng.uniform(150, 500)) for between_hz in ((900, 1600), (1900, 3500))
    ]
    sound: Float64 = _resonate(voiced + spread(rng, 0.01, 0.5) * rng.standard_normal(len(hz)), formants)
    sound *= (arch + 0.01) ** rng.uniform(0.1, 0.7)
    return sound


def music(count: int, rng: Generator) -> Float64:
    """One to four parts in a major key, held or plucked, sometimes with drums."""
    sound, key_hz, beat = np.zeros(count), spread(rng, 100, 200), round(RATE * spread(rng, 0.15, 0.7))
    for part in range(rng.integers(1, 5)):
        length, slope = beat * int(rng.choice([1, 1, 2, 4, 16])), rng.uniform(0.7, 2.5)
        decay_s, octave = spread(rng, 0.15, 20), rng.integers(-1 if part else 0, 3)
        partials = rng.choice([1, 3, 5, 8, 40])
        for start in range(-int(rng.integers(length)), count, length):
            time_s = times_s(min(length, count - start))
            f0_hz = key_hz * 2 ** (octave + rng.choice([0, 2, 4, 5, 7, 9, 11]) / 12)
            note = _periodic(f0_hz * time_s + rng.random(), _harmonics(f0_hz)[:partials] ** -slope)
            note *= np.exp(-time_s / decay_s) * np.minimum(1, np.minimum(time_s, time_s[::-1]) / 0.01)
            sound[max(0, start) : start + length] += note[max(0, -start) :]
    drums = coloured_noise(count, RATE, rng.uniform(0, 2), rng) * np.exp(
        -(np.arange(count) % beat) / (0.04 * RATE)
    )
    return unit(unit(sound) + drums * rng.uniform(0, 2) * (rng.random() < 0.4))


def cough(count: int, rng: Generator) -> Float64:
    """Bursts of breath through an open mouth, each of which starts at once and dies away."""
    time_s = times_s(round(RATE * rng.uniform(0.2, 0.7)))
    shape = np.minimum(1, time_s / 0.015) * np.exp(-rng.uniform(2.5, 5) * time_s / time_s[-1])
    envelope = np.tile(shape, rng.choice([1, 1, 2, 3, 4]))
    envelope *= vowel(len(envelope), rng, "a", rng.uniform(5, 30))
    return envelope


def bang(count: int, rng: Generator) -> Float64:
    """A knock, or something that rings."""
    rings = rng.random() < 0.5
    decay_s = spread(rng, 0.02, 0.6) if rings else spread(rng, 0.008, 0.25)
    time_s = times_s(round(6 * decay_s * RATE))
    if rings:
        body = np.sin(
            2 * np.pi * np.outer([spread(rng, 100, 3000) for _ in range(rng.integers(1, 4))], time_s)
        ).sum(0)
    else:
        body = coloured_noise(len(time_s), RATE, rng.uniform(0, 1.5), rng)
    return unit(body * np.exp(-time_s / decay_s))
