import platform
import sys
from pathlib import Path

import numpy as np
import pytest

import oracles
from edgevoice.core import library
from edgevoice.core.cepstra import FilterBank
from edgevoice.core.contours import contour_means
from edgevoice.features.mfcc import MfccSettings, mfcc_and_moments
from edgevoice.take import Take
from synthetic import HOARSE, vowel

VOWEL = vowel(0.9, **HOARSE)


def test_each_library_has_the_width_that_its_name_says(instruction_set):
    assert library.kernels.ev_lane_count() == {"neon": 4, "sse2": 4, "avx2": 8, "avx512": 16}[instruction_set]


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc/cpuinfo")
def test_the_widest_instruction_set_is_found():
    flags = set(Path("/proc/cpuinfo").read_text().split())
    widest = (
        "avx512"
        if {"avx512f", "avx512dq", "avx512vl"} <= flags
        else "avx2"
        if {"avx2", "fma"} <= flags
        else "sse2"
    )
    assert library.supported_instruction_sets()[-1] == ("neon" if platform.machine() == "aarch64" else widest)


@pytest.mark.parametrize("size", [16, 32, 64, 128, 256, 512, 1024, 8192])
def test_power_spectra_match_numpy(instruction_set, size):
    samples = np.random.default_rng(size).standard_normal(size + 20).astype(np.float32)
    bins = np.arange(0, size // 2 + 1, max(1, size // 1000))
    bank = FilterBank(np.ones(size - 3), 5, 1.0 * (bins[:, None] == np.arange(size // 2 + 1)), None, 1e-10)
    found = np.empty((len(bins), bank.frame_count(len(samples))), np.float32)
    bank.analyse(samples, found)
    frames = np.lib.stride_tricks.sliding_window_view(samples.astype(float), size - 3)[::5]
    np.testing.assert_allclose(
        np.exp(found), np.abs(np.fft.rfft(frames, size)).T[bins] ** 2, rtol=1e-4, atol=1e-5 * size
    )


@pytest.mark.parametrize(
    "settings",
    [
        MfccSettings(),
        MfccSettings(16000, 401, 160, 26, 12, 2, False),
        MfccSettings(8000, 256, 77, 20, 19, 0, True),
    ],
)
def test_mfcc_match_the_oracle(instruction_set, settings):
    np.testing.assert_allclose(
        settings.contours(Take(VOWEL, settings.rate_hz)).T, oracles.mfcc(VOWEL, *settings), atol=1e-3
    )


@pytest.mark.parametrize("frame_count", [1, 2, 3, 5, 15, 16, 17, 33])
def test_any_number_of_frames_fills_the_lanes_correctly(instruction_set, frame_count):
    samples = VOWEL[: 500 * (frame_count + 1)].copy()
    np.testing.assert_allclose(
        MfccSettings().contours(Take(samples, 25000)).T, oracles.mfcc(samples), atol=1e-3
    )


@pytest.mark.parametrize("frame", [1000, 401])
def test_moments_match_scipy_despite_an_offset(instruction_set, frame):
    samples = VOWEL + np.float32(0.2)
    _, found = mfcc_and_moments(MfccSettings(frame_samples=frame), Take(samples, 25000))
    np.testing.assert_allclose(
        found, oracles.moments(oracles.windowed_frames(samples, frame)), rtol=1e-4, atol=1e-4
    )


def test_residual_moments_match_scipy(instruction_set):
    _, found = mfcc_and_moments(MfccSettings(), Take(VOWEL, 25000), lpc_order=24)
    expected = oracles.moments(oracles.lpc_residuals(oracles.windowed_frames(VOWEL), 24))
    # Single precision fits the filter less exactly, as the spectrum spans 50 dB.
    np.testing.assert_allclose(found, expected, rtol=0.02, atol=0.02)


@pytest.mark.parametrize("lpc_order", [0, 24])
@pytest.mark.parametrize("level", [0, 1e-42])
def test_silence_is_finite(instruction_set, level, lpc_order):
    found = mfcc_and_moments(MfccSettings(), Take(np.full(5000, level, np.float32), 25000), lpc_order)
    assert all(np.isfinite(part).all() for part in found)


def test_the_callers_denormals_survive_a_kernel(instruction_set):
    MfccSettings().contours(Take(VOWEL, 25000))
    assert np.float32(1e-30) * np.float32(1e-10) > 0


def test_means_of_long_contours_keep_their_precision(instruction_set):
    assert contour_means(np.full((1, 300_001), 0.1, np.float32)) == pytest.approx([0.1], rel=1e-5)


def test_frames_past_the_samples_are_refused(instruction_set):
    bank = FilterBank(np.ones(16), 8, np.eye(9), np.eye(9), 1e-10)
    with pytest.raises(ValueError, match="out of range"):
        bank.analyse(np.zeros(31, np.float32), np.empty((9, 3), np.float32))
