"""The resampler, against soxr and against tones whose value is known at any instant."""

import numpy as np
import pytest
import soxr

from edgevoice.core.resample import resample

pytestmark = pytest.mark.usefixtures("instruction_set")
RATES = [
    (48000, 8000),
    (48000, 25000),
    (44100, 16000),
    (50000, 25000),
    (16000, 10000),
    (8000, 25000),
    (192000, 8000),
    (22051, 8000),  # no short period
]


@pytest.mark.parametrize(("rate", "target_rate"), RATES)
def test_noise_comes_out_as_from_soxr(rate, target_rate):
    noise = np.pad(np.random.default_rng(0).standard_normal(rate // 2 + 7, np.float32), rate // 50)
    ours, theirs = resample(noise, rate, target_rate), soxr.resample(noise, rate, target_rate)
    assert ours.shape == theirs.shape
    assert (ours - theirs).std() < 3e-4 * theirs.std()


@pytest.mark.parametrize(("rate", "target_rate"), RATES[:5])
def test_a_tone_in_the_band_is_kept_and_one_above_it_is_gone(rate, target_rate):
    def tone(hz, at_rate):
        return np.sin(2 * np.pi * hz / at_rate * np.arange(at_rate // 4))

    kept_hz, dropped_hz = 0.43 * target_rate, 0.52 * target_rate
    both = (tone(kept_hz, rate) + tone(dropped_hz, rate)).astype(np.float32)
    errors = resample(both, rate, target_rate) - tone(kept_hz, target_rate)
    assert np.abs(errors[200:-200]).max() < 1e-3


@pytest.mark.parametrize(("rate", "target_rate"), RATES[:3])
@pytest.mark.parametrize("length", [0, 1, 5, 1023, 1024, 4099])
def test_any_length_is_as_if_silence_lay_around_it(rate, target_rate, length):
    noise = np.random.default_rng(length).standard_normal(length, np.float32)
    alone = resample(noise, rate, target_rate)
    padded = resample(np.pad(noise, rate // 10), rate, target_rate)[target_rate // 10 :]
    assert len(alone) == len(soxr.resample(noise, rate, target_rate))
    assert alone == pytest.approx(padded[: len(alone)], abs=2e-4)
