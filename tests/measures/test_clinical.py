import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
import soxr
from scipy import signal

import edgevoice
from edgevoice.audio import Coding
from edgevoice.measures.clinical import measure_take, why_null
from edgevoice.measures.table import MEASURES, NULL_REASONS
from edgevoice.take import Take
from synthetic import HEALTHY, HOARSE, in_room, vowel

WIDE_BAND = {"cpps_db", "gne", "nne_db"}
VOICED = {"f0_hz", "f0_sd_semitones", "jitter_percent", "shimmer_percent"}
VOICED |= {"period_doubling_percent", "tremor_semitones"}


def absent(samples, rate):
    """The keys without a value, other than those that need room around the vowel, or a tremor."""
    found = edgevoice.measure(samples, rate, whole=True)
    assert list(found) == list(MEASURES)
    assert all(value is None or (type(value) is float and np.isfinite(value)) for value in found.values())
    return {key for key, value in found.items() if value is None} - {"snr_db", "tremor_hz"}


def values(samples, rate):
    return [value for value in edgevoice.measure(samples, rate, whole=True).values() if value is not None]


def test_a_hoarse_voice_is_worse_by_every_measure():
    clear, hoarse = (edgevoice.measure(vowel(1, **voice), 25000) for voice in (HEALTHY, HOARSE))
    assert clear["f0_hz"] == pytest.approx(120, rel=0.002)
    for key in ("f0_sd_semitones", "jitter_percent", "shimmer_percent", "nne_db"):
        assert hoarse[key] > clear[key]
    for key in ("hnr_db", "cpps_db", "gne", "harmonicity_low_db", "harmonicity_high_db"):
        assert hoarse[key] < clear[key]


def test_measure_takes_the_vowel_that_screen_finds():
    recording = in_room(vowel(1.5), 25000, noise_db=-30)
    found = edgevoice.measure(recording, 25000)
    assert found == edgevoice.load_model().screen(recording, 25000, measures=True).measures
    assert found["snr_db"] == pytest.approx(30, abs=2)
    assert edgevoice.measure(recording, 25000, whole=True)["cpps_db"] < found["cpps_db"] - 2


@pytest.mark.parametrize("rate", [11025, 16000, 25000, 44100, 96000])
def test_the_rate_hardly_matters(rate):
    samples = vowel(1, 48000, jitter=0.006, shimmer=0.04, breath_db=-20)
    assert values(soxr.resample(samples, 48000, rate), rate) == pytest.approx(
        values(samples, 48000), rel=0.02
    )


@pytest.mark.parametrize(("gain", "offset"), [(1e-20, 0), (-1, 0), (1e38, 0), (0.01, 0.5)])
def test_gain_polarity_and_offset_change_nothing(gain, offset):
    samples = vowel(1, **HOARSE)
    changed = samples * np.float32(gain) + np.float32(offset)
    assert values(changed, 25000) == pytest.approx(values(samples, 25000), rel=0.002)


@pytest.mark.parametrize("rate", [8000, 11025, 16000, 48000])
def test_telephone_audio_has_no_wide_band_measures_at_any_rate(rate):
    telephone = soxr.resample(vowel(1), 25000, 8000)
    assert absent(np.round(soxr.resample(telephone, 8000, rate) * 32767).astype(np.int16), rate) == WIDE_BAND


def test_a_short_resampling_filter_does_not_hide_telephone_audio():
    assert absent(signal.resample_poly(soxr.resample(vowel(1), 25000, 8000), 2, 1), 16000) == WIDE_BAND


def test_a_soft_voice_is_not_taken_for_telephone_audio():
    soft = signal.lfilter(*signal.butter(3, 400, fs=25000), vowel(1))
    microphone = np.random.default_rng(0).standard_normal(25000) * soft.std() * 10 ** (-70 / 20)
    assert not absent(soft + microphone, 25000)


def test_noise_has_no_pitch_or_cycles():
    assert absent(np.random.default_rng(0).standard_normal(25000), 25000) == VOICED


@pytest.mark.parametrize("whole", [False, True])
@pytest.mark.parametrize(
    "samples",
    [[], [0.5], np.zeros(25000), np.full(25000, 0.3), vowel(0.1), [*vowel(1), np.nan], [*vowel(1), np.inf]],
    ids=["empty", "one sample", "silence", "constant", "too short", "nan", "infinite"],
)
def test_nothing_to_measure_gives_nothing(samples, whole):
    assert edgevoice.measure(samples, 25000, whole=whole) == dict.fromkeys(MEASURES)


def test_memory_stays_in_proportion_to_a_long_recording():
    samples = np.tile(vowel(1, 48000), 60)
    tracemalloc.start()
    found = edgevoice.measure(samples, 48000, whole=True)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found["f0_hz"] == pytest.approx(120, rel=0.002)
    assert peak_bytes < 2.5 * samples.nbytes


def test_the_table_loads_without_numpy():
    program = "import sys, edgevoice.measures.table; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


def test_a_test_tone_is_measured_though_it_gets_no_verdict():
    phase = 2 * np.pi * 220 * np.arange(44100) / 44100
    sawtooth = 0.2 * sum(np.sin(k * phase) / k for k in range(1, 40))
    assert edgevoice.load_model().screen(sawtooth, 44100).decision == "unusable"
    assert edgevoice.measure(sawtooth, 44100)["f0_hz"] == pytest.approx(220, rel=1e-3)


@pytest.mark.parametrize(
    ("coding", "is_spoiled"),
    [
        (Coding("AAC", 64), True),
        (Coding("Opus", 24), True),
        (Coding("AAC", 128), False),
        (Coding("Opus", 96), False),
    ],
)
def test_measures_that_a_coding_spoils_are_null_and_say_so(coding, is_spoiled):
    take = Take(vowel(1), 25000, coding=coding)
    found, reasons = measure_take(take), why_null(take)
    assert found["f0_hz"] == pytest.approx(120, rel=0.002)
    for key in "shimmer_percent", "hnr_db", "cpps_db":
        assert (found[key] is None) == (reasons.get(key) == "lossy_coding") == is_spoiled
    assert reasons.keys() == {key for key, value in found.items() if value is None}
    assert set(reasons.values()) <= NULL_REASONS.keys()
