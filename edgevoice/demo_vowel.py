"""A synthetic clear "aaah", for warming up, checking and timing an installation. It is nobody's voice."""

import random

import numpy as np

from edgevoice.arrays import Samples

FORMANTS_HZ = ((730, 90), (1150, 110), (2600, 160), (3500, 220), (4500, 300))  # centre and bandwidth
F0_HZ, ROOM_S, FADE_S = 120, 0.5, 0.05
_CYCLE_POINTS = 4096


def demo_vowel(rate: int, duration_s: float = 1.5) -> Samples:
    """With a little of the jitter and shimmer of a real vowel, and half a second of room each side."""
    harmonics = np.arange(1, min(0.45 * rate, 12000) // F0_HZ)
    spectrum, hertz = -1j / harmonics, harmonics * F0_HZ
    for centre_hz, width_hz in FORMANTS_HZ:
        spectrum *= centre_hz**2 / (centre_hz**2 - hertz**2 + 1j * hertz * width_hz)
    turns = np.exp(2j * np.pi * np.arange(_CYCLE_POINTS) / _CYCLE_POINTS)
    cycle = np.polyval([*spectrum[::-1], 0], turns).real
    cycles = np.arange(round(1.1 * duration_s * F0_HZ) + 2)
    starts_s = np.cumsum(1 + 0.002 * white_noise(len(cycles), 1) + 0.003 * np.sin(cycles / 7)) / F0_HZ
    times_s = np.arange(round(duration_s * rate)) / rate
    phase = np.interp(times_s, starts_s - starts_s[0], cycles)
    voice = np.interp(phase % 1 * _CYCLE_POINTS, np.arange(_CYCLE_POINTS), cycle / np.abs(cycle).max())
    voice *= np.interp(phase, cycles, 0.3 + 0.003 * white_noise(len(cycles), 2))
    voice *= np.minimum(np.minimum(times_s, times_s[::-1]) / FADE_S, 1)
    samples = np.pad(voice.astype(np.float32), round(ROOM_S * rate))
    samples += 5e-4 * white_noise(len(samples), 3)
    return samples


def white_noise(count: int, seed: int) -> Samples:
    """White, with a variance of 1. numpy's own generator would add 6 MiB to the daemon."""
    uniform = np.frombuffer(random.Random(seed).randbytes(2 * count), "<i2")
    noise: Samples = uniform * np.float32(3**0.5 / 2**15)
    return noise
