"""Pitch that misleads a tracker: alternating pulses, a pitch out of range, vibrato, and no pitch at all."""

import numpy as np
import pytest
from scipy import signal

import edgevoice
from edgevoice.measures.clinical import why_null
from edgevoice.take import Take
from synthetic import FORMANTS_HZ, in_room, vowel

RATE = 16000


@pytest.fixture(scope="module")
def model():
    return edgevoice.load_model()


def pulsed(f0_hz, weak_pulse=1.0, delay=0.0, jitter=0.002, vibrato=0.0, vibrato_hz=5.5, breath_db=-35):
    """Every second pulse is `weak_pulse` as strong, and late by `delay` periods. Vibrato is in semitones."""
    rng, time_s = np.random.default_rng(0), np.arange(2 * RATE) / RATE
    cycles = np.arange(round(2.5 * f0_hz))
    starts = np.cumsum(1 + jitter * rng.standard_normal(len(cycles))) - 1 + delay * (cycles % 2)
    swung = np.cumsum(f0_hz * 2 ** (vibrato / 12 * np.sin(2 * np.pi * vibrato_hz * time_s))) / RATE
    phase = np.interp(swung, starts, cycles)
    source = sum(np.sin(2 * np.pi * k * (phase - 0.5)) / k for k in range(1, int(7000 / f0_hz)))
    parts = np.array(
        [source * np.where(phase.astype(int) % 2, weak_pulse, 1), rng.standard_normal(len(phase))]
    )
    for centre_hz, width_hz in FORMANTS_HZ:
        radius = np.exp(-np.pi * width_hz / RATE)
        parts = signal.lfilter([1], [1, -2 * radius * np.cos(2 * np.pi * centre_hz / RATE), radius**2], parts)
    voice = parts[0] / parts[0].std() + parts[1] / parts[1].std() * 10 ** (breath_db / 20)
    return in_room(0.3 * voice / np.abs(voice).max(), RATE)


@pytest.mark.parametrize("f0_hz", [105, 150, 200, 260])
@pytest.mark.parametrize("alternation", [{"weak_pulse": 0.4}, {"weak_pulse": 0.45, "delay": -0.04}], ids=str)
def test_period_doubling_is_measured_and_counts_against_a_voice(model, f0_hz, alternation):
    result = model.screen(pulsed(f0_hz, **alternation), RATE, measures=True)
    assert result.decision == "pathological" and result.roughness > result.breathiness
    assert result.measures["f0_hz"] == pytest.approx(f0_hz, rel=0.05)
    assert result.measures["period_doubling_percent"] > 90


@pytest.mark.parametrize("f0_hz", [125, 180, 240])
def test_a_faint_subharmonic_does_not_halve_f0(model, f0_hz):
    result = model.screen(samples := pulsed(f0_hz, weak_pulse=0.75, jitter=0.001), RATE, measures=True)
    assert np.median(Take(samples[RATE:-RATE], RATE).pitch(8000).f0_hz) == pytest.approx(f0_hz / 2, rel=0.01)
    assert result.measures["f0_hz"] == pytest.approx(f0_hz, rel=0.01)
    assert (result.decision, result.measures["period_doubling_percent"]) == ("normal", 0)


@pytest.mark.parametrize("f0_hz", [65, 90, 183, 365, 550])
def test_a_formant_on_an_even_harmonic_does_not_double_f0(model, f0_hz):
    result = model.screen(pulsed(f0_hz), RATE, measures=True)
    assert result.decision == "normal" and result.measures["f0_hz"] == pytest.approx(f0_hz, rel=0.01)


@pytest.mark.parametrize("f0_hz", [42, 48, 57, 640, 700])
def test_a_clean_voice_out_of_range_is_asked_for_its_usual_pitch(model, f0_hz):
    result = model.screen(pulsed(f0_hz, jitter=0.001), RATE)
    assert result.reason == "pitch_range" and "usual" in result.message


@pytest.mark.parametrize(
    "voice",
    [{"f0_hz": 50, "jitter": 0.05}, {"f0_hz": 55, "breath_db": -5}, {"f0_hz": 107, "weak_pulse": 0.3}],
    ids=str,
)
def test_a_creaky_patient_is_referred_and_not_refused(model, voice):
    assert model.screen(pulsed(**voice), RATE).decision == "pathological"


@pytest.mark.parametrize(("f0_hz", "vibrato_hz"), [(110, 4.5), (210, 6.5)])
def test_vibrato_is_reported_as_tremor_and_kept_out_of_severity(model, f0_hz, vibrato_hz):
    steady, swung = (
        model.screen(pulsed(f0_hz, jitter=0.004, vibrato=own, vibrato_hz=vibrato_hz), RATE, measures=True)
        for own in (0, 0.5)
    )
    assert swung.decision == "normal" and swung.severity == pytest.approx(steady.severity, abs=4)
    assert swung.measures["tremor_semitones"] == pytest.approx(0.5, rel=0.1)
    assert swung.measures["tremor_hz"] == pytest.approx(vibrato_hz, abs=0.2)
    assert steady.measures["tremor_semitones"] < 0.1 and steady.measures["tremor_hz"] is None


def test_a_whisper_has_no_f0_though_its_formants_ring():
    take = Take(vowel(breath_db=30), 25000)
    assert take.pitch(8000).voiced.mean() > 0.2
    reasons = why_null(take)
    assert [reasons[key] for key in ("f0_hz", "jitter_percent", "shimmer_percent")] == ["aperiodic"] * 3
    assert "hnr_db" not in reasons


def test_real_voices_that_once_misled_it(model, data):
    aphonic, strained = (
        model.screen(*edgevoice.read_audio(data / name), measures=True)
        for name in ("pvqd/audio/PT050.flac", "voiced/audio/voice163.flac")
    )
    assert aphonic.decision == strained.decision == "pathological"
    assert aphonic.measures["f0_hz"] is None
