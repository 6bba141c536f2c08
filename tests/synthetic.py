"""Synthetic vowels for tests and demonstrations. They say nothing about accuracy."""

import numpy as np
from scipy import signal

FORMANTS_HZ = ((730, 90), (1150, 110), (2600, 160), (3500, 220), (4500, 300))  # centre and bandwidth of /a/
HEALTHY = {"jitter": 0.002, "shimmer": 0.01, "breath_db": -35}
HOARSE = {"jitter": 0.03, "shimmer": 0.12, "breath_db": -8}


def vowel(duration_s=2.0, rate=25000, f0_hz=120.0, jitter=0.002, shimmer=0.01, breath_db=-35, seed=0):
    """Glottal pulses and breath noise through the formants of /a/, peaking at 0.3."""
    rng = np.random.default_rng(seed)
    count = round(duration_s * rate)
    cycles = int(duration_s * f0_hz * 1.5) + 3
    periods_s = (1 + jitter * rng.standard_normal(cycles)) / f0_hz
    phase = np.interp(np.arange(count) / rate, np.cumsum(periods_s) - periods_s[0], np.arange(cycles))
    harmonics = np.arange(1, int(min(0.45 * rate, 12000) / f0_hz))
    source = sum(np.sin(2 * np.pi * k * (phase - 0.5)) / k for k in harmonics)
    source *= (1 + shimmer * rng.standard_normal(cycles))[phase.astype(int)]
    voiced, breath = source, rng.standard_normal(count)
    for centre_hz, width_hz in FORMANTS_HZ:
        if centre_hz < 0.45 * rate:
            radius = np.exp(-np.pi * width_hz / rate)
            poles = [1, -2 * radius * np.cos(2 * np.pi * centre_hz / rate), radius**2]
            voiced, breath = (signal.lfilter([sum(poles)], poles, part) for part in (voiced, breath))
    mixed = voiced / voiced.std() + breath / breath.std() * 10 ** (breath_db / 20)
    mixed += 10 ** (-50 / 20) * rng.standard_normal(count)  # a real microphone fills the whole band
    return (0.3 * mixed / np.abs(mixed).max()).astype(np.float32)


def in_room(samples, rate, room_s=0.5, noise_db=-45, seed=0):
    """The sound faded in and out, with room noise before, under and after it."""
    quiet = np.zeros(round(room_s * rate))
    fade = signal.windows.tukey(len(samples), min(1.0, 0.1 * rate / len(samples)))
    padded = np.concatenate([quiet, samples * fade, quiet])
    noise = np.random.default_rng(seed).standard_normal(len(padded)) * samples.std() * 10 ** (noise_db / 20)
    return (padded + noise).astype(np.float32)


if __name__ == "__main__":  # rewrites examples/
    import soundfile

    for name, voice in {"clear": HEALTHY, "hoarse": HOARSE}.items():
        samples = in_room(vowel(1.5, 25000, **voice), 25000, room_s=0.3)
        soundfile.write(f"examples/synthetic-{name}.flac", samples, 25000)
