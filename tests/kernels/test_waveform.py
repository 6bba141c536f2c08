"""The passes over the bare waveform, against numpy in double precision."""

import numpy as np
import pytest

from edgevoice.core.waveform import frame_levels_db, survey

NOISE = np.random.default_rng(0).standard_normal(9001).astype(np.float32)


@pytest.mark.parametrize("piece_samples", [2, 40, 220, 241])
@pytest.mark.parametrize(("gain", "offset"), [(1, 0), (1e-4, 0.3)])
def test_frame_levels(instruction_set, piece_samples, gain, offset):
    samples = gain * NOISE + np.float32(offset)
    pieces = samples[: len(samples) // (4 * piece_samples) * 4 * piece_samples].reshape(-1, 4, piece_samples)
    expected = 10 * np.log10(pieces.astype(float).var(axis=2).mean(axis=1))
    np.testing.assert_allclose(frame_levels_db(samples, piece_samples, 4, -130), expected, atol=1e-3)


def test_a_silent_or_broken_frame_lies_on_the_floor(instruction_set):
    frames = np.tile(NOISE[:100], (5, 1))
    frames[1], frames[2, 7], frames[3, 99], frames[4] = 0.5, np.nan, np.inf, 1e30 * frames[4]
    assert frame_levels_db(frames.ravel(), 50, 2, -130)[1:] == [-130] * 4
    assert frame_levels_db(NOISE[:99], 50, 2, -130) == []


@pytest.mark.parametrize("length", [1, 2, 5, 8, 19, 20, 21, 36, 9001])
@pytest.mark.parametrize("outlier_at", [0, 0.5, -1])
def test_a_survey_misses_no_sample(instruction_set, length, outlier_at):
    samples = NOISE[:length].copy()
    samples[int(outlier_at * length) if outlier_at >= 0 else -1] = 4.5
    found, wide = survey(samples, 0.05, 10), samples.astype(float)
    steps = np.append(np.diff(samples), 0)
    assert found[:4] == (samples.min(), samples.max(), steps.min(), steps.max())
    assert found.sharpest_at == (np.abs(np.diff(wide, 4)).argmax() if length > 4 else 0)
    for counts, peak in zip(found.crest_counts, (wide.max(), wide.min()), strict=True):
        if wide.min() < 0:
            assert counts.tolist() == np.histogram(1 - wide / peak, np.arange(11) * 0.05)[0].tolist()
