"""Pitch, harmonicity and pulses against plain float64 oracles and signals whose answers are known."""

import numpy as np
import pytest

from edgevoice.core.grid import Grid
from edgevoice.core.pitch import (
    band_harmonicity,
    best_correlation_at_full_band,
    match_cycles,
    ratio_db,
    track_pitch,
)
from edgevoice.core.pulses import Pulses, find_pulses, jitter_percent, shimmer_percent
from edgevoice.core.resample import resample
from synthetic import HOARSE, vowel

pytestmark = pytest.mark.usefixtures("instruction_set")
BANDS_HZ = (500, 1500), (2500, 4000)


def harmonic_tone(f0_hz, rate, duration_s=0.3, tilt=2):
    """Exactly periodic, with unit power and harmonics up to 3.6 kHz."""
    phase = 2 * np.pi * f0_hz * np.arange(round(duration_s * rate)) / rate
    tone = sum(np.sin(k * phase + k * k) / k**tilt for k in range(1, int(3600 / f0_hz) + 1))
    return (tone / tone.std()).astype(np.float32)


def white_noise(count):
    return np.random.default_rng(0).standard_normal(count).astype(np.float32)


def correlation_at(samples, start, window, lag):
    """With the later window read between the samples, by a long sinc."""
    taps = np.arange(-60, 61) - lag % 1
    near = samples[start + int(lag) - 60 : start + int(lag) + window + 60]
    later = np.correlate(near, np.sinc(taps) * np.cos(np.pi * taps / 122) ** 2, "valid")
    earlier = samples[start : start + window]
    return earlier @ later / np.sqrt((earlier @ earlier) * (later @ later))


@pytest.mark.parametrize("rate", [8000, 20000])
@pytest.mark.parametrize("f0_hz", [60, 83.7, 131.3, 257.1, 443.3, 600])
def test_pitch_is_exact_across_the_range(f0_hz, rate):
    pitch = track_pitch(harmonic_tone(f0_hz, rate), rate)
    assert pitch.voiced.all()
    np.testing.assert_allclose(pitch.f0_hz, f0_hz, rtol=3e-4)
    assert ratio_db(pitch.correlation).min() > 35


def test_correlation_is_the_top_of_the_exact_one():
    samples, window, frame_samples = vowel(0.4, 16000, 140, breath_db=-15), 267, 547
    pitch = track_pitch(samples, 16000, Grid(500, 160, 33))
    for centre, period, found in zip(
        pitch.grid.centres(), pitch.period_samples, pitch.correlation, strict=True
    ):
        start = centre - frame_samples // 2
        centred = samples - samples[start : start + frame_samples].mean(dtype=np.float64)
        before, at, after = (
            correlation_at(centred, start, window, float(period) + by) for by in (-0.05, 0, 0.05)
        )
        assert at == pytest.approx(found, abs=1e-4)
        assert at > max(before, after)


def test_the_path_holds_its_octave_where_single_frames_would_not():
    samples = harmonic_tone(200, 8000, 0.6)
    samples[2000:2400] += 0.2 * np.sin(2 * np.pi * 100 * np.arange(400) / 8000)
    pitch = track_pitch(samples, 8000)
    assert (pitch.best_correlation - pitch.correlation).max() > 0.02
    np.testing.assert_allclose(pitch.f0_hz, 200, rtol=0.02)


def test_noise_and_near_silence_are_unvoiced():
    tone = harmonic_tone(150, 8000)
    pitch = track_pitch(np.concatenate([tone, white_noise(2400), tone / 500, tone]), 8000)
    part, within = np.divmod(pitch.grid.centres(), 2400)
    clear = (within > 200) & (within < 2200)
    assert np.array_equal(pitch.voiced[clear], np.isin(part, (0, 3))[clear])


def harmonicity_oracle(samples, centre, period, length=256):
    whole = int(period + 0.5)
    start = np.clip(centre - (whole + length) // 2, 0, len(samples) - whole - length)
    pair = np.array([samples[start : start + length], samples[start + whole : start + whole + length]], float)
    windows = np.sin(np.pi * (np.arange(length) + 0.5 - np.array([[0], [period - whole]])) / length) ** 2
    early, late = np.fft.rfft((pair - pair.mean()) * windows)[:, 1:-1]
    angles = 2 * np.pi * np.arange(1, length // 2) / length
    cross = early.conj() * late * np.exp(1j * angles * (period - whole))
    cross *= np.exp(1j * angles * np.clip(-(angles @ cross.imag) / (angles**2 @ cross.real), -1, 1))
    hz = np.arange(1, length // 2) * 8000 / length
    bands = [(low <= hz) & (hz < high) for low, high in BANDS_HZ]
    return [cross[b].real.sum() / np.linalg.norm(early[b]) / np.linalg.norm(late[b]) for b in bands]


def test_harmonicity_matches_its_oracle():
    samples = vowel(0.4, 8000, 113, **HOARSE) + np.float32(0.2)
    pitch = track_pitch(samples, 8000)
    frames = zip(pitch.grid.centres(), pitch.period_samples.tolist(), strict=True)
    expected = np.transpose([harmonicity_oracle(samples, *frame) for frame in frames])
    np.testing.assert_allclose(band_harmonicity(samples, pitch, BANDS_HZ), expected, atol=2e-4)


@pytest.mark.parametrize("period", [40.0, 40.25, 40.5, 97.7])
def test_harmonicity_sees_noise_only_in_its_band_at_any_fraction_of_a_lag(period):
    tone, hz = harmonic_tone(8000 / period, 8000, 1, tilt=1), np.arange(4001)
    high_power = np.sum(np.abs(np.fft.rfft(tone)[2500:]) ** 2)
    hiss = np.fft.rfft(white_noise(8000)) * (hz > 2500)
    samples = tone + np.fft.irfft(hiss * np.sqrt(high_power / 10) / np.linalg.norm(hiss)).astype(np.float32)
    low_db, high_db = ratio_db(band_harmonicity(samples, track_pitch(samples, 8000), BANDS_HZ).mean(axis=1))
    assert low_db > 35
    assert high_db == pytest.approx(10, abs=1)


@pytest.mark.parametrize("f0_hz", [70, 140, 330])
def test_pulses_recover_known_cycles(f0_hz):
    rng, rate, count = np.random.default_rng(1), 20000, f0_hz // 2
    periods_s = (1 + 0.005 * rng.standard_normal(count)) / f0_hz
    times_s, sizes = np.cumsum(periods_s), 1 + 0.04 * rng.standard_normal(count)
    distance = (np.arange(times_s[0], times_s[-1], 1 / rate)[:, None] - times_s) * f0_hz * 16
    samples = (((1 - 2 * distance**2) * np.exp(-np.minimum(distance**2, 50))) @ sizes).astype(np.float32)
    pulses = find_pulses(samples, track_pitch(samples, rate))

    nearest = np.abs(pulses.times_s[:, None] + times_s[0] - times_s).argmin(axis=1)
    true_periods_s, true_sizes = np.diff(times_s[nearest]), sizes[nearest[1:-1]]
    assert len(nearest) >= count - 10
    assert (np.diff(nearest) == 1).all()
    np.testing.assert_allclose(np.diff(pulses.times_s), true_periods_s, atol=1e-6)
    gains = pulses.amplitudes[1:-1] / true_sizes
    np.testing.assert_allclose(gains, gains.mean(), rtol=0.01)
    for found, truth in ((jitter_percent(pulses), true_periods_s), (shimmer_percent(pulses), true_sizes)):
        assert found == pytest.approx(100 * np.abs(np.diff(truth)).mean() / truth.mean(), rel=0.02)


def test_cycles_beside_a_gap_or_a_leap_are_not_compared():
    periods_s = [0.01, 0.011] * 3 + [0.3] + [0.01, 0.011] * 3
    amplitudes = np.array([1, 1.1] * 7, np.float32)
    amplitudes[3] = 5
    pulses = Pulses(np.cumsum([0, *periods_s]), amplitudes)
    assert jitter_percent(pulses) == pytest.approx(100 * 0.001 / 0.0105)
    assert shimmer_percent(pulses) == pytest.approx(100 * 0.1 / 1.44, rel=1e-4)
    for count in range(4):
        few = Pulses(pulses.times_s[:count], amplitudes[:count])
        assert (jitter_percent(few), shimmer_percent(few)) == (None, None)


def test_the_peak_found_at_a_low_rate_is_measured_as_a_full_search_would():
    samples = vowel(0.5, 20000, 143, jitter=0.004, breath_db=-18)
    samples += np.diff(np.random.default_rng(0).standard_normal(len(samples) + 1, np.float32)) / 200  # hiss
    low = track_pitch(resample(samples, 20000, 8000), 8000).thinned(1, 20000)
    searched = track_pitch(samples, 20000, low.grid).best_correlation
    np.testing.assert_allclose(best_correlation_at_full_band(samples, low), searched, atol=0.003)
    assert low.best_correlation.mean() > searched.mean() + 0.003


def test_matching_cycles_corrects_a_period_that_is_a_little_off():
    samples = vowel(0.5, 8000, 8000 / 51.3, jitter=0, shimmer=0)
    guesses, centres = np.linspace(51, 51.6, 9, dtype=np.float32), np.full(9, 2000, np.int32)
    assert match_cycles(samples, 8000, centres, guesses, ((500, 1500),))[1] == pytest.approx(51.3, abs=0.02)
