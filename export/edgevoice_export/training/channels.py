"""Simulated rooms, microphones, noise and codecs, to train and test models for use away from the studio."""

import io
import zlib
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import fft

from edgevoice.arrays import AnyArray, Float64, Samples
from edgevoice.core.resample import resample
from edgevoice.core.warp import BLOCK_SAMPLES, warp

_FIRST_ECHO_S = 0.003
_LONGEST_ECHO_S = 1.0
_LOWEST_NOISE_HZ = 20.0
_RUMBLE_CORNER_HZ = 100.0
_FADE_S = 0.01
_CODEC_RATE_HZ = 48000
_CODEC_PEAK = 0.5
_ENCODERS = {"AAC": ("aac", "mp4"), "Opus": ("libopus", "ogg"), "MP3": ("libmp3lame", "mp3")}


class Room(NamedTuple):
    """A measured impulse response."""

    response: Samples
    rate: int


class Resonance(NamedTuple):
    """A peak or, with a negative gain, a dip in a microphone's response."""

    hz: float
    gain_db: float
    q: float = 1.0


class Kiosk(NamedTuple):
    """All that lies between a mouth and a file. None leaves a part out. Noises are in dB under the voice."""

    reverb_s: float | None = None  # the time in which simulated echoes fall by 60 dB
    direct_db: float = 10.0  # the direct sound over all of its echoes
    high_pass_hz: float | None = None  # second order
    peak_hz: float = 3000.0
    peak_db: float = 0.0
    noise_db: float | None = None
    noise_slope: float = 1.0  # power falls as frequency ** -slope: 0 is white, 1 pink, 2 brown
    hum_db: float | None = None
    mains_hz: float = 50.0
    room_s: float = 0.5  # heard before and after the voice
    room: Room | None = None  # in place of simulated echoes; its own are turned down to `direct_db`
    resonances: tuple[Resonance, ...] = ()
    low_pass_hz: float | None = None  # second order
    rumble_db: float | None = None
    drive: float | None = None  # soft clipping: the peak's argument to tanh
    coding: tuple[str, int] | None = None  # "AAC", "Opus" or "MP3", and kbit/s


REFERENCE = Kiosk(reverb_s=0.4, direct_db=10, high_pass_hz=200, peak_db=6, noise_db=30, hum_db=30)


@cache
def read_rooms(folder: str) -> tuple[Room, ...]:
    """The impulse responses in a folder and those under it."""
    from edgevoice import read_audio

    paths = sorted(path for path in Path(folder).rglob("*") if path.suffix.lower() in (".wav", ".flac"))
    return tuple(Room(*read_audio(path, 1)) for path in paths)


def random_microphone(rng: np.random.Generator) -> Kiosk:
    """One that colours strongly, as a cheap capsule behind a grille does, and nothing else."""
    resonances = tuple(
        Resonance(200 * 20 ** rng.random(), rng.uniform(-12, 12), 0.5 * 8 ** rng.random()) for _ in range(4)
    )
    return Kiosk(
        high_pass_hz=50 * 10 ** rng.random(), low_pass_hz=2500 * 4 ** rng.random(), resonances=resonances
    )


def random_kiosk(rng: np.random.Generator, rooms: Sequence[Room] = ()) -> Kiosk:
    """A kiosk for training: anything from a booth to a hard room, with the microphone fairly close.

    Each fault comes and goes by itself, or a model would learn to take hum as a sign of echo.
    """

    def sometimes(share: float, low: float, high: float) -> float | None:
        return rng.uniform(low, high) if rng.random() < share else None

    microphone = random_microphone(rng) if rng.random() < 0.5 else Kiosk(high_pass_hz=sometimes(0.7, 50, 250))
    reverb_s = sometimes(0.6, 0.15, 0.6)
    is_measured = reverb_s and rooms and rng.random() < 0.6
    codings = ("AAC", 48), ("AAC", 64), ("Opus", 20), ("Opus", 24), ("Opus", 32)
    return microphone._replace(
        reverb_s=reverb_s,
        room=rooms[int(rng.integers(len(rooms)))] if is_measured else None,
        direct_db=rng.uniform(6, 18),
        peak_hz=rng.uniform(2000, 3800),
        peak_db=rng.uniform(-3, 8),
        noise_db=sometimes(0.55, 20, 45),
        noise_slope=rng.uniform(0.3, 1.7),
        hum_db=sometimes(0.35, 18, 40),
        mains_hz=rng.choice([50.0, 60.0]),
        rumble_db=sometimes(0.35, 15, 35),
        drive=sometimes(0.2, 0.5, 2),
        coding=codings[rng.integers(len(codings))] if rng.random() < 0.25 else None,
        room_s=0.5 if rng.random() < 0.7 else 0.0,
    )


def random_telephone(rng: np.random.Generator) -> Kiosk:
    """A handset and its line."""
    return Kiosk(
        high_pass_hz=rng.uniform(200, 350),
        low_pass_hz=3000,
        noise_db=rng.uniform(25, 35),
        noise_slope=rng.uniform(0, 0.7),
        coding=("Opus", int(rng.integers(12, 17))),
    )


def degraded_copies(
    voice: Samples, rate: int, count: int, seed: int, rooms: Sequence[Room] = ()
) -> Iterator[Samples]:
    """A held vowel as `count` random kiosks and telephones would record it, now and then with vibrato.

    Seeding by the audio makes them the same in any order and in any process.
    """
    rng = np.random.default_rng([seed, zlib.crc32(voice.tobytes())])
    for number in range(1, count + 1):
        kiosk = random_kiosk(rng, rooms) if number % 8 else random_telephone(rng)
        sung = voice if number % 6 else with_vibrato(voice, rate, rng.uniform(0.3, 0.8), rng.uniform(4, 7))
        yield record_in(kiosk._replace(room_s=0), sung, rate, rng)


def with_vibrato(voice: Samples, rate: int, semitones: float, rate_hz: float) -> Samples:
    """The voice with its pitch swung that far either way."""
    times_s = np.arange(len(voice) // BLOCK_SAMPLES) * BLOCK_SAMPLES / rate
    return warp(voice, np.exp2(semitones / 12 * np.sin(2 * np.pi * rate_hz * times_s)))


def coloured_noise(count: int, rate: int, slope: float, rng: np.random.Generator) -> Float64:
    """Of unit power."""
    hz = fft.rfftfreq(fft.next_fast_len(count, real=True), 1 / rate)
    return _shaped_noise(
        count, (hz >= _LOWEST_NOISE_HZ) * np.maximum(hz, _LOWEST_NOISE_HZ) ** (-slope / 2), rng
    )


def rumble(count: int, rate: int, rng: np.random.Generator) -> Float64:
    """Of unit power: traffic, ventilation or a hand on the microphone."""
    hz = fft.rfftfreq(fft.next_fast_len(count, real=True), 1 / rate)
    return _shaped_noise(count, (hz >= _LOWEST_NOISE_HZ) / np.sqrt(1 + (hz / _RUMBLE_CORNER_HZ) ** 4), rng)


def _shaped_noise(count: int, gains: Float64, rng: np.random.Generator) -> Float64:
    spectrum = gains * rng.standard_normal(2 * len(gains)).view(np.complex128)
    noise: Float64 = fft.irfft(spectrum, fft.next_fast_len(count, real=True))[:count]
    return noise / float(noise.std())


def mains_hum(count: int, rate: int, mains_hz: float, rng: np.random.Generator) -> Float64:
    """Of unit power, with two weaker harmonics."""
    phase = 2 * np.pi * mains_hz / rate * np.arange(count)
    hum: Float64 = np.sum([np.sin(k * phase + rng.uniform(0, 2 * np.pi)) / k**2 for k in (1, 2, 3)], axis=0)
    return hum / float(hum.std())


def _room_response(kiosk: Kiosk, rate: int, rng: np.random.Generator) -> Float64:
    first_echo = round(_FIRST_ECHO_S * rate)
    if kiosk.room:
        measured = resample(kiosk.room.response, kiosk.room.rate, rate).astype(np.float64)
        arrival = int(np.argmax(np.abs(measured) > 0.5 * np.abs(measured).max()))
        response = measured[max(0, arrival - first_echo) : arrival + round(_LONGEST_ECHO_S * rate)]
        first_echo += min(arrival, first_echo)
        response /= np.linalg.norm(response[:first_echo])
    elif kiosk.reverb_s:
        time_s = np.arange(round(kiosk.reverb_s * rate)) / rate
        response = rng.standard_normal(len(time_s)) * 10 ** (-3 * time_s / kiosk.reverb_s)
        response[:first_echo] = np.arange(first_echo) == 0
    else:
        return np.ones(1)
    echoes = response[first_echo:]
    echoes /= max(1.0, float(np.linalg.norm(echoes)) * 10 ** (kiosk.direct_db / 20))
    return response


def _microphone_gains(kiosk: Kiosk, hz: Float64) -> AnyArray:
    """Those of analogue filters, so that a microphone is the same at every sample rate."""
    gains: AnyArray = np.ones(len(hz), complex)
    for resonance in Resonance(kiosk.peak_hz, kiosk.peak_db), *kiosk.resonances:
        s, boost = 1j * hz / resonance.hz, 10 ** (resonance.gain_db / 40)
        gains *= (s * s + s * boost / resonance.q + 1) / (s * s + s / boost / resonance.q + 1)
    for corner_hz, power in (kiosk.high_pass_hz, 2), (kiosk.low_pass_hz, 0):
        if corner_hz:
            s = 1j * hz / corner_hz
            gains *= s**power / (s * s + np.sqrt(2) * s + 1)
    return gains


def through_codec(samples: Samples, rate: int, name: str, kbps: int) -> Samples:
    """Coded at 48 kHz, as a phone does, and decoded again to the same rate, level and length."""
    import av

    encoder, container = _ENCODERS[name]
    gain = np.float32(_CODEC_PEAK / np.abs(samples).max())
    frame = av.AudioFrame.from_ndarray(resample(samples * gain, rate, _CODEC_RATE_HZ)[None], "flt", "mono")
    frame.sample_rate, frame.pts, memo = _CODEC_RATE_HZ, 0, io.BytesIO()
    with av.open(memo, "w", container) as file:
        stream = file.add_stream(encoder, _CODEC_RATE_HZ, layout="mono")
        assert isinstance(stream, av.AudioStream)
        stream.codec_context.bit_rate = 1000 * kbps
        file.mux([*stream.encode(frame), *stream.encode(None)])
    memo.seek(0)
    with av.open(memo, "r") as file:
        decoded = np.concatenate([part.to_ndarray()[0] for part in file.decode(audio=0)], dtype=np.float32)
    return resample(decoded / gain, _CODEC_RATE_HZ, rate)[: len(samples)]


def record_in(kiosk: Kiosk, voice: Samples, rate: int, rng: np.random.Generator) -> Samples:
    """What the kiosk would record of a voice that has no silence around it."""
    margin, response = round(kiosk.room_s * rate), _room_response(kiosk, rate, rng)
    count = len(voice) + 2 * margin
    size = fft.next_fast_len(count + len(response) + rate // 10, real=True)
    fade = np.minimum(1, np.arange(1, len(voice) + 1) / (_FADE_S * rate))
    spectrum = fft.rfft(np.pad((voice - voice.mean()) * fade * fade[::-1], (margin, 0)), size)
    spectrum *= _microphone_gains(kiosk, fft.rfftfreq(size, 1 / rate)) * fft.rfft(response, size)
    heard: Float64 = fft.irfft(spectrum, size)[:count]
    voice_rms = heard[margin : margin + len(voice)].std()
    if kiosk.noise_db is not None:
        heard += (
            voice_rms * 10 ** (-kiosk.noise_db / 20) * coloured_noise(count, rate, kiosk.noise_slope, rng)
        )
    if kiosk.hum_db is not None:
        heard += voice_rms * 10 ** (-kiosk.hum_db / 20) * mains_hum(count, rate, kiosk.mains_hz, rng)
    if kiosk.rumble_db is not None:
        heard += voice_rms * 10 ** (-kiosk.rumble_db / 20) * rumble(count, rate, rng)
    if kiosk.drive:
        scale = kiosk.drive / np.abs(heard).max()
        heard = np.tanh(scale * heard) / scale
    recorded = heard.astype(np.float32)
    return through_codec(recorded, rate, *kiosk.coding) if kiosk.coding else recorded
