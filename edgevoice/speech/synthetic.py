"""A made-up sentence, for warming up and for checking an installation. It is no one's voice."""

import numpy as np

from edgevoice.arrays import Samples
from edgevoice.demo_vowel import white_noise
from edgevoice.speech.judge import RATE_HZ

_SYLLABLE_S, _ROOM_S = 0.25, 0.3
_FORMANTS_HZ = (730, 1100), (300, 2250), (480, 850), (560, 1800)  # of the vowels that take turns


def synthetic_sentence(duration_s: float = 2.0, breath: float = 0.003) -> Samples:
    """Syllables on a falling pitch, with some room around them, at RATE_HZ. `breath` is the noise in them."""
    time_s = np.arange(round(duration_s * RATE_HZ)) / RATE_HZ
    f0_hz = 130 - 25 * time_s / duration_s
    phase = 2 * np.pi * np.cumsum(f0_hz) / RATE_HZ
    first_hz, second_hz = np.array(_FORMANTS_HZ)[(time_s / _SYLLABLE_S).astype(int) % len(_FORMANTS_HZ)].T
    voice = np.zeros(len(time_s))
    for harmonic in range(1, 56):
        peaks = sum(1 / (1 + ((harmonic * f0_hz - hz) / 120) ** 2) for hz in (first_hz, second_hz, 2700))
        voice += (peaks + 0.03) / harmonic * np.sin(harmonic * phase)
    voice = (voice / voice.std() + breath * white_noise(len(voice), 1)) * np.abs(
        np.sin(np.pi * time_s / _SYLLABLE_S)
    )
    padded: Samples = np.pad(0.1 * voice, round(_ROOM_S * RATE_HZ)).astype(np.float32)
    padded += 1e-4 * white_noise(len(padded), 2)
    return padded
