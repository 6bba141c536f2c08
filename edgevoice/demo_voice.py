"""A synthetic "aaah" and sentences, for warming up, checking and timing an installation."""

import random

import numpy as np

from edgevoice.arrays import Samples

FORMANTS_HZ = ((730, 90), (1150, 110), (2600, 160), (3500, 220), (4500, 300))  # centre and bandwidth
F0_HZ, ROOM_S, FADE_S = 120, 0.5, 0.05
SPEECH_RATE_HZ = 16000
_CYCLE_POINTS = 4096
_SYLLABLE_S, _SPEECH_ROOM_S = 0.2, 0.3
_SYLLABLE_FORMANTS_HZ = (
    (730, 1100),
    (300, 2250),
    (480, 850),
    (560, 1800),
    (400, 2000),
)  # of the vowels that take turns


def demo_vowel(rate: int, duration_s: float = 1.5) -> Samples:
    """With a little of the jitter and shimmer of a real vowel, and half a second of room each side."""
    harmonics = np.arange(1, min(0.45 * rate, 12000) // F0_HZ)
    spectrum, hertz = -1j / harmonics, harmonics * F0_HZ
    for centre_hz, width_hz in FORMANTS_HZ:
        spectrum *= centre_hz**2 / (centre_hz**2 - hertz**2 + 1j * hertz * width_hz)
    turns = np.exp(2j * np.pi * np.arange(_CYCLE_POINTS) / _CYCLE_POINTS)
    cycle = np.polyval([*spectrum[::-1], 0], turns).real
    cycles = np.arange(round(1.1 * duration_s * F0_HZ) + 2)
    starts_s = np.cumsum(1 + 0.002 * _white_noise(len(cycles), 1) + 0.003 * np.sin(cycles / 7)) / F0_HZ
    times_s = np.arange(round(duration_s * rate)) / rate
    phase = np.interp(times_s, starts_s - starts_s[0], cycles)
    voice = np.interp(phase % 1 * _CYCLE_POINTS, np.arange(_CYCLE_POINTS), cycle / np.abs(cycle).max())
    voice *= np.interp(phase, cycles, 0.3 + 0.003 * _white_noise(len(cycles), 2))
    voice *= np.minimum(np.minimum(times_s, times_s[::-1]) / FADE_S, 1)
    samples = np.pad(voice.astype(np.float32), round(ROOM_S * rate))
    samples += 5e-4 * _white_noise(len(samples), 3)
    return samples


def demo_sentence(duration_s: float = 2.0, breath: float = 0.003) -> Samples:
    """Syllables on a falling pitch, with some room around them. `breath` is the noise in them."""
    time_s = np.arange(round(duration_s * SPEECH_RATE_HZ)) / SPEECH_RATE_HZ
    syllables = time_s / _SYLLABLE_S + 0.25 * np.sin(7 * time_s)
    f0_hz = 135 - 25 * time_s / duration_s + 16 * np.sin(2.3 * syllables)
    f0_hz *= 1 + 0.012 * np.interp(100 * time_s, np.arange(len(time_s)), _white_noise(len(time_s), 4))
    phase = 2 * np.pi * np.cumsum(f0_hz) / SPEECH_RATE_HZ
    turns = np.arange(len(_SYLLABLE_FORMANTS_HZ)) + 0.5
    first_hz, second_hz = (
        np.interp(syllables, turns, own, period=len(turns))
        for own in zip(*_SYLLABLE_FORMANTS_HZ, strict=True)
    )
    voice = np.zeros(len(time_s))
    for harmonic in range(1, 52):
        peaks = sum(1 / (1 + ((harmonic * f0_hz - hz) / 70) ** 2) for hz in (first_hz, second_hz, 2700))
        voice += (peaks + 0.008) / harmonic * np.sin(harmonic * phase)
    noise, opening = _white_noise(len(voice), 1), np.abs(np.sin(np.pi * syllables)) ** 0.5
    hiss = 0.02 * np.diff(noise, prepend=0) * (opening < 0.4) * (np.rint(syllables) % 2)  # a consonant's
    voice = (voice / voice.std() + breath * noise) * opening * (0.85 + 0.15 * np.cos(2.1 * syllables)) + hiss
    padded: Samples = np.pad(0.1 * voice, round(_SPEECH_ROOM_S * SPEECH_RATE_HZ)).astype(np.float32)
    padded += 1e-4 * _white_noise(len(padded), 2)
    return padded


def demo_speech(duration_s: float = 3.6) -> list[tuple[Samples, int]]:
    """Three sentences that last so long together, as `Model.screen` takes them."""
    return [(demo_sentence(duration_s / 3), SPEECH_RATE_HZ)] * 3


def _white_noise(count: int, seed: int) -> Samples:
    """White, with a variance of 1. numpy's own generator would add 6 MiB to the daemon."""
    uniform = np.frombuffer(random.Random(seed).randbytes(2 * count), "<i2")
    noise: Samples = uniform * np.float32(3**0.5 / 2**15)
    return noise
