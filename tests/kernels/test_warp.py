"""Playback at a changing speed, against tones whose value is known at any instant."""

import numpy as np
import pytest

from edgevoice.core.warp import BLOCK_SAMPLES, warp

pytestmark = pytest.mark.usefixtures("instruction_set")


@pytest.mark.parametrize("share_of_band", [0.02, 0.4, 0.85])
def test_a_tone_is_read_at_the_right_instants(share_of_band):
    speeds = 1 + 0.06 * np.sin(np.arange(200) / 9)
    instants = np.cumsum(np.append(0, speeds.astype(np.float32).repeat(BLOCK_SAMPLES)[:-1]), dtype=float)
    tone = np.sin(np.pi * share_of_band * np.arange(4000)).astype(np.float32)
    errors = warp(tone, speeds) - np.sin(np.pi * share_of_band * instants)
    assert 20 * np.log10(errors[BLOCK_SAMPLES:].std() / tone.std()) < -45


@pytest.mark.parametrize("length", [0, 5, 40])
@pytest.mark.parametrize("speed", [np.nan, -1, 0, 1, np.inf])
def test_any_speed_is_safe_and_silence_follows_the_end(length, speed):
    warped = warp(np.ones(length, np.float32), np.full(30, speed))
    assert np.isfinite(warped).all() and not warped[-100:].any()
