"""The built-in network, on sounds that these tests build in other ways than its trainer does."""

import numpy as np
import pytest
from scipy import signal

import not_vowels as other
import synthetic
from edgevoice import load_model, measure, read_audio
from edgevoice.audio import Audio
from edgevoice.core.resample import resample
from edgevoice.demo_voice import demo_vowel
from edgevoice.features import DynamicSettings, extract
from edgevoice.limits import Limits
from edgevoice.take import Refusal
from edgevoice.take.recording import cut_take
from edgevoice.take.spectrum import spectrogram
from edgevoice.take.traits import traits
from not_vowels import RATE, scaled, times_s, with_room
from support import ROOT
from synthetic import HOARSE, vowel


def cut(samples, rate=RATE):
    return cut_take(Audio((np.asarray(samples, np.float32),), rate), Limits())


def objections(samples, rate=RATE):
    """The reason for a refusal, or else the doubts."""
    outcome = cut(samples, rate)
    return (outcome.reason,) if isinstance(outcome, Refusal) else outcome.doubts


def shaped(monkeypatch, *formants_hz, **voice):
    monkeypatch.setattr(
        synthetic, "FORMANTS_HZ", (*zip(formants_hz, (80, 100, 150), strict=True), (3700, 250))
    )
    return vowel(1.2, **voice)


@pytest.mark.parametrize("name", ["clear", "hoarse"])
def test_the_examples_leave_no_doubt(name):
    assert objections(*read_audio(ROOT / "examples" / f"synthetic-{name}.flac")) == ()


@pytest.mark.parametrize("rate", [8000, 16000, 44100, 48000])
def test_the_demonstration_vowel_leaves_no_doubt(rate):
    assert objections(demo_vowel(rate), rate) == ()


@pytest.mark.parametrize("voice", [{}, {"jitter": 0.006, "shimmer": 0.04, "breath_db": -22}, HOARSE])
@pytest.mark.parametrize(
    ("f0_hz", "formants_hz"),
    [(95, (650, 1080, 2500)), (130, (730, 1090, 2440)), (200, (850, 1220, 2810)), (260, (950, 1450, 3000))],
)
def test_anyones_a_leaves_no_doubt(monkeypatch, f0_hz, formants_hz, voice):
    assert objections(shaped(monkeypatch, *formants_hz, f0_hz=f0_hz, **voice)) == ()


@pytest.mark.parametrize(
    ("f0_hz", "formants_hz"),
    [(120, (270, 2290, 3010)), (210, (310, 2790, 3310)), (120, (300, 870, 2240)), (210, (370, 950, 2670))],
)
def test_i_and_u_are_tries_at_the_wrong_vowel(monkeypatch, f0_hz, formants_hz):
    refusal = cut(samples := with_room(shaped(monkeypatch, *formants_hz, f0_hz=f0_hz)))
    assert (refusal.reason, refusal.is_attempt) == ("other_vowel", True)
    assert measure(samples, RATE)["f0_hz"] == pytest.approx(f0_hz, rel=0.01)
    assert len(extract(samples, RATE, DynamicSettings(("mfcc1",)))) > 40


@pytest.mark.parametrize("f0_hz", [100, 170, 260])
@pytest.mark.parametrize("slope", [1, 1.5, 2])
def test_a_wavering_buzz_without_formants_is_no_voice(f0_hz, slope):
    phase = 2 * np.pi * np.cumsum(f0_hz * (1 + 0.01 * np.sin(2 * np.pi * 5 * times_s(1.5)))) / RATE
    refusal = cut(with_room(scaled(sum(np.sin(k * phase) / k**slope for k in range(1, 40)))))
    assert refusal.reason in ("hum", "tone")
    assert not refusal.is_attempt


@pytest.mark.parametrize("f0_hz", [100, 147, 220, 440])
@pytest.mark.parametrize("wave", [np.sin, signal.sawtooth, signal.square])
def test_a_test_tone_is_still_measured(wave, f0_hz):
    tone = 0.3 * wave(2 * np.pi * f0_hz * np.arange(44100) / 44100)
    assert objections(tone, 44100)[0] in ("hum", "tone")
    assert measure(tone, 44100)["f0_hz"] == pytest.approx(f0_hz, rel=0.01)


@pytest.mark.parametrize("second_hz", [137, 165, 205])
def test_a_second_voice_is_noticed(second_hz):
    assert objections(with_room(vowel(1.5) + vowel(1.5, f0_hz=second_hz, seed=1))) == ("other_sound",)


def test_a_chord_under_the_vowel_is_noticed():
    chord, voice = sum(other.buzz(hz, 6) for hz in (262, 330, 392)), vowel(f0_hz=145)
    assert objections(voice + chord * voice.std() / chord.std() / 2) == ("other_sound",)


@pytest.mark.parametrize("slope", [0, 1])
def test_noise_with_no_room_is_not_taken_for_breath(slope):
    voice, noise = vowel(), other.noise(slope)
    assert objections(voice + noise * voice.std() / noise.std() * 10 ** (-8 / 20)) == ("too_noisy",)


def test_a_scrap_of_a_vowel_is_doubted():
    assert objections(with_room(vowel(0.6))) == ("too_short",)
    assert objections(with_room(vowel(0.85))) == ()


def test_a_long_tremulous_fading_and_broken_vowel_is_a_vowel():
    time_s = times_s(15)
    shake = np.sin(2 * np.pi * 5.5 * time_s)
    positions = np.cumsum(2 ** ((0.8 * shake - time_s / 8) / 12))
    voice = np.interp(positions, np.arange(len(time_s)), vowel(15, f0_hz=190, **HOARSE))
    breaks = np.convolve(time_s % 2.3 < 2.15, signal.windows.hann(500) / 250, "same")
    assert cut(with_room(voice * 10 ** ((3 * shake - 1.4 * time_s) / 20) * breaks)).duration_s > 1


def test_the_loud_start_of_an_endless_vowel_is_not_the_room():
    gains_db = np.interp(times_s(16), [0, 0.5, 0.6, 16], [16, 16, 4, -3])
    take = cut(vowel(16, f0_hz=200) * 10 ** (gains_db / 20) / 8)
    assert (take.snr_db, take.doubts) == (None, ())


@pytest.mark.parametrize("f0_hz", [100, 125, 200])
def test_an_exactly_periodic_a_is_no_tone(f0_hz):
    assert objections(with_room(vowel(1.2, f0_hz=f0_hz, jitter=0, shimmer=0, breath_db=-60))) == ()


@pytest.mark.parametrize("sound", [other.cough(), other.noise(1), other.buzz(100, 30), other.bang(0.15)])
def test_a_stray_sound_is_nobodys_try(sound):
    assert not cut(with_room(sound)).is_attempt


@pytest.mark.parametrize("sound", [vowel(0.2), vowel().clip(-0.1, 0.1)])
def test_a_spoiled_vowel_is_somebodys_try(sound):
    assert cut(with_room(sound)).is_attempt


def test_the_traits_know_nothing_of_the_rate_or_of_what_lies_above_4_khz():
    def of(samples, rate):
        return traits(samples, rate, spectrogram(samples, rate))

    voice = vowel(1.2, 48000, **HOARSE)
    hiss = signal.sosfilt(signal.butter(12, 6000, "high", fs=48000, output="sos"), vowel(1.2, 48000, seed=1))
    assert of(voice + 10 * hiss.astype(np.float32), 48000) == pytest.approx(of(voice, 48000), abs=0.05)
    assert np.abs(of(resample(voice, 48000, 8000), 8000) - of(voice, 48000)).mean() < 0.03


@pytest.mark.parametrize("name", ["PT066", "NYU1015", "NYU1029"])
@pytest.mark.parametrize("room_db", [None, -35, -50])
def test_the_sickest_real_voices_are_referred(data, name, room_db):
    samples, rate = read_audio(data / "pvqd" / "audio" / f"{name}.flac")
    samples = synthetic.in_room(samples, rate, 1, room_db) if room_db else samples
    assert load_model().screen(samples, rate).decision == "pathological"
