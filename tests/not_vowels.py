"""Synthetic sounds that are not held vowels, for testing the judge."""

import numpy as np
from scipy import signal

from edgevoice_export.training.channels import coloured_noise
from synthetic import vowel

RATE = 25000


def times_s(duration_s):
    return np.arange(round(duration_s * RATE)) / RATE


def scaled(samples):
    return (0.3 * samples / np.abs(samples).max()).astype(np.float32)


def noise(slope, duration_s=2.0, seed=0):
    return scaled(coloured_noise(round(duration_s * RATE), RATE, slope, np.random.default_rng(seed)))


def fan(corner_hz, seed=0):
    return scaled(signal.sosfilt(signal.butter(2, corner_hz, fs=RATE, output="sos"), noise(0, seed=seed)))


def tones(*frequencies_hz):
    return scaled(sum(np.sin(2 * np.pi * hz * times_s(2)) for hz in frequencies_hz))


def buzz(f0_hz, harmonics):
    return scaled(sum(np.sin(2 * np.pi * k * f0_hz * times_s(2)) / k for k in range(1, harmonics + 1)))


def whistle():
    return scaled(np.sin(2 * np.pi * np.cumsum(1400 + 60 * np.sin(9 * times_s(2))) / RATE))


def humming():
    closed_mouth = signal.butter(4, 280, fs=RATE, output="sos")
    return scaled(signal.sosfilt(closed_mouth, vowel(f0_hz=140, jitter=0.005, shimmer=0.03)))


def cough(duration_s=0.4, seed=0):
    """A burst of breath through an open mouth, which starts at once and dies away."""
    breath = vowel(duration_s, breath_db=30, seed=seed)
    return scaled(
        breath * np.minimum(1, times_s(duration_s) / 0.015) * np.exp(-3.5 * times_s(duration_s) / duration_s)
    )


def bang(decay_s, ring_hz=None, seed=0):
    time_s = times_s(6 * decay_s)
    body = np.sin(2 * np.pi * ring_hz * time_s) if ring_hz else noise(0.5, 6 * decay_s, seed)
    return scaled(body * np.exp(-time_s / decay_s))


def laugh():
    return scaled(vowel(f0_hz=200) * (0.05 + np.sin(2 * np.pi * 2.5 * times_s(2)) ** 4))


def with_room(*sounds, gap_s=0.6, noise_db=-70, seed=0):
    """The sounds in turn, with room noise throughout."""
    gap = np.zeros(round(gap_s * RATE))
    joined = np.concatenate([part for sound in sounds for part in (gap, sound)] + [gap])
    room = np.random.default_rng(seed).standard_normal(len(joined)) * 10 ** (noise_db / 20)
    return (joined + room).astype(np.float32)
