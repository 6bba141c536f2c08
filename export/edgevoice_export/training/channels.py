"""Simulated rooms, microphones and noise, to train and test models that must work away from the studio."""

from typing import NamedTuple

import numpy as np
from scipy import fft

from edgevoice.arrays import AnyArray, Float64, Samples

_FIRST_ECHO_S = 0.003
_LOWEST_NOISE_HZ = 20.0
_FADE_S = 0.01


class Kiosk(NamedTuple):
    """None leaves a part out. Noise and hum are given in dB under the voice."""

    reverb_s: float | None = None  # the time in which echoes fall by 60 dB
    direct_db: float = 10.0  # the direct sound over all of its echoes
    high_pass_hz: float | None = None  # second order
    peak_hz: float = 3000.0
    peak_db: float = 0.0
    noise_db: float | None = None
    noise_slope: float = 1.0  # power falls as frequency ** -slope: 0 is white, 1 pink, 2 brown
    hum_db: float | None = None
    mains_hz: float = 50.0
    room_s: float = 0.5  # heard before and after the voice


REFERENCE = Kiosk(reverb_s=0.4, direct_db=10, high_pass_hz=200, peak_db=6, noise_db=30, hum_db=30)


def random_kiosk(rng: np.random.Generator) -> Kiosk:
    """A kiosk for training: anything from a booth to a hard room, with the microphone fairly close.

    Each fault comes and goes by itself, or a model would learn to take hum as a sign of echo.
    """

    def sometimes(low: float, high: float) -> float | None:
        return rng.uniform(low, high) if rng.random() < 0.7 else None

    return Kiosk(
        reverb_s=sometimes(0.15, 0.6),
        direct_db=rng.uniform(6, 18),
        high_pass_hz=sometimes(50, 250),
        peak_hz=rng.uniform(2000, 3800),
        peak_db=rng.uniform(-3, 8),
        noise_db=sometimes(20, 40),
        noise_slope=rng.uniform(0.3, 1.7),
        hum_db=sometimes(25, 50),
        mains_hz=rng.choice([50.0, 60.0]),
        room_s=0.5 if rng.random() < 0.7 else 0.0,
    )


def coloured_noise(count: int, rate: int, slope: float, rng: np.random.Generator) -> Float64:
    """Of unit power."""
    size = fft.next_fast_len(count, real=True)
    hz = fft.rfftfreq(size, 1 / rate)
    gains = (hz >= _LOWEST_NOISE_HZ) * np.maximum(hz, _LOWEST_NOISE_HZ) ** (-slope / 2)
    noise: Float64 = fft.irfft(gains * rng.standard_normal(2 * len(hz)).view(np.complex128), size)[:count]
    return noise / float(noise.std())


def mains_hum(count: int, rate: int, mains_hz: float, rng: np.random.Generator) -> Float64:
    """Of unit power, with two weaker harmonics."""
    phase = 2 * np.pi * mains_hz / rate * np.arange(count)
    hum: Float64 = np.sum([np.sin(k * phase + rng.uniform(0, 2 * np.pi)) / k**2 for k in (1, 2, 3)], axis=0)
    return hum / float(hum.std())


def _room_response(reverb_s: float, direct_db: float, rate: int, rng: np.random.Generator) -> Float64:
    time_s = np.arange(round(reverb_s * rate)) / rate
    response: Float64 = rng.standard_normal(len(time_s)) * 10 ** (-3 * time_s / reverb_s)
    response[time_s < _FIRST_ECHO_S] = 0
    response *= 10 ** (-direct_db / 20) / np.sqrt(np.sum(response**2))
    response[0] = 1
    return response


def _microphone_gains(kiosk: Kiosk, hz: Float64) -> AnyArray:
    """Those of analogue filters, so that a microphone is the same at every sample rate."""
    s, boost = 1j * hz / kiosk.peak_hz, 10 ** (kiosk.peak_db / 40)
    gains: AnyArray = (s * s + s * boost + 1) / (s * s + s / boost + 1)
    if kiosk.high_pass_hz:
        s = 1j * hz / kiosk.high_pass_hz
        gains *= s * s / (s * s + np.sqrt(2) * s + 1)
    return gains


def record_in(kiosk: Kiosk, voice: Samples, rate: int, rng: np.random.Generator) -> Samples:
    """What the kiosk would record of a voice that has no silence around it."""
    margin = round(kiosk.room_s * rate)
    count = len(voice) + 2 * margin
    size = fft.next_fast_len(count + round(((kiosk.reverb_s or 0) + 0.1) * rate), real=True)
    fade = np.minimum(1, np.arange(1, len(voice) + 1) / (_FADE_S * rate))
    spectrum = fft.rfft(np.pad((voice - voice.mean()) * fade * fade[::-1], (margin, 0)), size)
    spectrum *= _microphone_gains(kiosk, fft.rfftfreq(size, 1 / rate))
    if kiosk.reverb_s:
        spectrum *= fft.rfft(_room_response(kiosk.reverb_s, kiosk.direct_db, rate, rng), size)
    heard: Float64 = fft.irfft(spectrum, size)[:count]
    voice_rms = heard[margin : margin + len(voice)].std()
    if kiosk.noise_db is not None:
        heard += (
            voice_rms * 10 ** (-kiosk.noise_db / 20) * coloured_noise(count, rate, kiosk.noise_slope, rng)
        )
    if kiosk.hum_db is not None:
        heard += voice_rms * 10 ** (-kiosk.hum_db / 20) * mains_hum(count, rate, kiosk.mains_hz, rng)
    return heard.astype(np.float32)
