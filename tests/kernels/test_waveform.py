"""The passes over the bare waveform, against numpy in double precision."""

import numpy as np
import pytest

from edgevoice.core.waveform import frame_levels_db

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
