"""Overload and lost blocks: what is refused, what is spared, and what only looks like damage."""

import numpy as np
import pytest

from edgevoice.audio import Audio
from edgevoice.limits import Limits
from edgevoice.take.faults import damage
from edgevoice.take.recording import cut_take
from synthetic import HOARSE, vowel

RATE = 16000


def cut(samples, rate=RATE):
    return cut_take(Audio((np.asarray(samples, np.float32),), rate), Limits())


def full_scale(duration_s, rate=RATE, **voice):
    return vowel(duration_s, rate, **voice) / 0.3


def by_telephone(samples):
    """Through the 8-bit mu-law of a telephone line, whose top steps are 4 % of full scale apart."""
    codes = np.round(127 * np.log1p(255 * np.abs(samples).clip(0, 1)) / np.log(256))
    return np.sign(samples) * np.expm1(codes / 127 * np.log(256)) / 255


@pytest.mark.parametrize("rate", [8000, 16000, 44100])
@pytest.mark.parametrize("gain", [1.3, 1.6])
@pytest.mark.parametrize("voice", [{"f0_hz": 200}, HOARSE])
def test_wrapped_samples_are_clipping(rate, gain, voice):
    loud = full_scale(1.2, rate, **voice) * gain
    assert cut(0.2 * ((loud + 1) % 2 - 1), rate).reason == "clipping"


def test_a_telephones_coarse_top_step_is_no_clipping():
    take = cut(by_telephone(full_scale(2, 8000)), 8000)
    assert take.duration_s > 1.9
    assert cut(by_telephone(2 * full_scale(2, 8000)), 8000).reason == "clipping"


def test_an_overloaded_start_is_left_out():
    take = cut((full_scale(3.5) * np.interp(np.arange(56000), [24000, 25600], [2, 0.8])).clip(-1, 1))
    assert take.span_s == pytest.approx((1.6, 3.5), abs=0.1)
    assert take.doubts == ("clipping",)


@pytest.mark.parametrize(("duration_s", "at_s", "span_s"), [(3, 2.5, (0, 2.5)), (8, 3, (3, 8)), (4, 2, None)])
def test_a_lost_block_spares_only_most_of_a_vowel_or_plenty(duration_s, at_s, span_s):
    samples = vowel(duration_s, RATE)
    samples[round(at_s * RATE) :][:128] = 0
    outcome = cut(samples)
    if span_s:
        assert outcome.span_s == pytest.approx(span_s, abs=0.1)
        assert outcome.doubts == ("dropout",)
        assert not (outcome.samples[1:] == outcome.samples[:-1]).any()
    else:
        assert (outcome.reason, outcome.is_attempt) == ("dropout", True)


def test_a_break_that_a_noise_gate_silences_is_no_dropout():
    from_middle_s = np.abs(np.arange(3 * RATE) / RATE - 1.5)
    assert cut(vowel(3, RATE) * ((from_middle_s - 0.04) / 0.03).clip(0, 1)).doubts == ()


def test_the_held_part_may_lie_apart_from_the_longest_body():
    knots_s = [0, 0.75, 0.8, 0.9, 0.95, 1.7, 1.75, 2.05, 2.1]
    gains_db = np.interp(np.arange(3.4 * RATE) / RATE, knots_s, [0, 0, -17, -17, 0, 0, -17, -17, 0])
    assert cut(vowel(3.4, RATE) * 10 ** (gains_db / 20)).span_s == pytest.approx((2.1, 3.4), abs=0.06)


def test_bare_samples_can_be_checked():
    samples = vowel(1, RATE)
    assert damage(samples, RATE) is None
    assert damage(samples.clip(-0.1, 0.1), RATE) == "clipping"
    assert damage(np.round(samples * 20) / 128, RATE) == "silence"
