import tracemalloc
from itertools import cycle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgevoice.take.endpointer import Endpointer
from edgevoice_export.training.channels import REFERENCE, record_in
from not_vowels import RATE, cough, noise, with_room
from synthetic import vowel

VOWEL = vowel(2.0)
SCENE = with_room(cough(), VOWEL, vowel(1.0) / 10, gap_s=1.0)


def find(samples, sizes=(2500,), **options):
    endpointer, sounds, at = Endpointer(RATE, **options), [], 0
    sizes = cycle(sizes)
    while at < len(samples):
        size = next(sizes)
        sounds += endpointer.feed(samples[at : at + size].astype(np.float32))
        at += size
    return sounds + endpointer.finish()


def spans_s(sounds):
    return np.array([(sound.start / RATE, sound.end / RATE) for sound in sounds])


def room(duration_s, level_db):
    return np.random.default_rng(0).standard_normal(round(duration_s * RATE)) * 10 ** (level_db / 20)


def test_finds_each_sound():
    assert spans_s(find(SCENE)) == pytest.approx(np.array([(1, 1.4), (2.4, 4.4), (5.4, 6.4)]), abs=0.06)


@given(st.lists(st.integers(0, 30000), max_size=5))
def test_block_sizes_change_nothing(sizes):
    assert find(SCENE, [*sizes, 1, 997]) == find(SCENE, [len(SCENE)])


def test_ignores_dc():
    assert (spans_s(find(SCENE / 30 + 0.3)) == spans_s(find(SCENE / 30))).all()


def test_a_stream_that_is_all_vowel_is_one_sound():
    assert spans_s(find(VOWEL)).tolist() == [[0, 2]]


def test_reports_within_400_ms_despite_an_echo():
    heard = record_in(REFERENCE._replace(room_s=1, reverb_s=0.6), VOWEL, RATE, np.random.default_rng(0))
    endpointer = Endpointer(RATE)
    assert endpointer.feed(heard[: 2 * RATE]) == []
    assert endpointer.sounding_s == pytest.approx(1, abs=0.05)
    assert endpointer.level_db - endpointer.noise_db == pytest.approx(32, abs=4)
    assert len(endpointer.feed(heard[2 * RATE : round(3.4 * RATE)])) == 1
    assert endpointer.feed(heard[round(3.4 * RATE) :]) == []
    assert endpointer.sounding_s == 0


def test_a_brief_break_does_not_end_a_sound():
    broken = VOWEL.copy()
    broken[RATE : RATE + RATE // 8] = 0
    assert len(find(with_room(broken))) == 1


def test_follows_a_room_that_slowly_grows_louder():
    rising = room(120, -75) * np.logspace(0, 1.5, 120 * RATE)
    rising[110 * RATE : 112 * RATE] += VOWEL
    assert spans_s(find(rising)) == pytest.approx(np.array([(110, 112)]), abs=0.05)


def test_finds_a_vowel_over_a_fan_that_has_just_started():
    scene = room(45, -70)
    scene[35 * RATE :] += noise(1, 10) / 10
    scene[40 * RATE : 42 * RATE] += VOWEL
    assert spans_s(find(scene)) == pytest.approx(np.array([(40, 42)]), abs=0.05)


def test_an_endless_sound_is_reported_once_and_becomes_the_room():
    scene = np.concatenate([room(1, -70), VOWEL, room(1, -70), room(30, -40)])
    assert spans_s(find(scene, longest_sound_s=10)) == pytest.approx(np.array([(1, 3), (4, 14)]), abs=0.05)


@pytest.mark.parametrize("filler", [0, np.nan, np.inf])
def test_a_lost_block_does_not_make_the_room_a_sound(filler):
    scene = np.concatenate([SCENE, room(5, -70)])
    scene[9 * RATE : 9 * RATE + 5000] = filler
    assert find(scene) == find(SCENE)


def test_memory_stays_flat():
    endpointer = Endpointer(RATE)
    tracemalloc.start()
    used = []
    for _ in range(3):
        for _ in range(20):
            endpointer.feed(SCENE)
        used.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert used[2] - used[1] < 2000


@pytest.mark.parametrize("gate_s", [0, 0.6])
@pytest.mark.parametrize("lead_s", [0.1, 0.16, 0.4, 0.8, 1.5])
def test_a_fading_vowel_is_found_whole_however_soon_it_follows_the_room(gate_s, lead_s):
    fading = VOWEL * np.logspace(0, -0.6, len(VOWEL))
    scene = np.concatenate([room(gate_s, -140), room(lead_s, -70), fading, room(1, -70)])
    start_s, end_s = spans_s(find(scene))[-1]
    assert start_s <= gate_s + max(lead_s, 0.2) + 0.02
    assert end_s == pytest.approx(gate_s + lead_s + 2, abs=0.04)
