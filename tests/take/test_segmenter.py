import tracemalloc
from itertools import cycle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgevoice.audio import Audio
from edgevoice.take.segmenter import LIVE, RECORDED, Segmenter
from not_vowels import RATE, cough, tones, with_room
from synthetic import vowel

VOWEL = vowel(2.0)
SCENE = with_room(cough(), VOWEL, vowel(0.5) / 4, gap_s=1.2)


def cut(*channels, sizes=(2500,), caps=LIVE, **options):
    """Each segment, with the time at which it was given."""
    segmenter, given_at, at = Segmenter(RATE, caps, **options), [], 0
    sizes = cycle(sizes)
    while at < len(channels[0]):
        size = next(sizes)
        block = Audio(tuple(samples[at : at + size] for samples in channels), RATE)
        given_at += [(segment, segmenter.now_s) for segment in segmenter.feed(block)]
        at += size
    return given_at + [(segment, segmenter.now_s) for segment in segmenter.finish()]


def plain(given_at):
    return [(segment[1:], [each.tolist() for each in segment.audio.channels]) for segment, _ in given_at]


def test_a_whole_vowel_is_given_at_once_and_a_short_sound_waits_for_what_follows():
    waits_s = [at_s - segment.end_s for segment, at_s in cut(SCENE, sizes=[250])]
    assert waits_s == pytest.approx([1, 0.2, 1], abs=0.02)
    waits_s = [at_s - segment.end_s for segment, at_s in cut(SCENE, sizes=[250], room_after_s=1)]
    assert waits_s == pytest.approx([1, 1, 1], abs=0.02)


def test_a_segment_is_the_recording_itself_with_a_second_of_room_before():
    segment, _ = cut(SCENE)[1]
    (samples,), first = segment.audio.channels, round(segment.origin_s * RATE)
    assert np.array_equal(samples, SCENE[first : first + len(samples)])
    assert (segment.sound.start, segment.start_s) == (RATE, pytest.approx(2.8, abs=0.04))


@given(st.lists(st.integers(2, 30000), min_size=1, max_size=4), st.sampled_from([1, 0.03, 0.004]))
def test_block_sizes_change_nothing_even_for_a_faint_recording(sizes, gain):
    scene = np.pad(with_room(VOWEL, gap_s=0.5, noise_db=-60) * np.float32(gain), 4321)
    assert plain(cut(scene, sizes=[*sizes, 997])) == plain(cut(scene, sizes=[len(scene)]))


@pytest.mark.parametrize(("caps", "kept_s"), [(LIVE, 8), (RECORDED, 15)])
def test_only_the_start_of_a_long_sound_is_kept(caps, kept_s):
    ((segment, _),) = cut(with_room(np.tile(VOWEL, 10)), caps=caps)
    assert (segment.sound.stop - segment.sound.start, segment.duration_s) == (
        kept_s * RATE,
        pytest.approx(20),
    )


@pytest.mark.parametrize("balance", [0.69, 0.7, 0.707, 0.71, 0.72])
def test_a_sound_on_two_channels_is_given_once(balance):
    assert len(cut(balance * SCENE, np.roll(SCENE, 300))) == 3


def test_loud_hum_on_another_channel_hides_nothing():
    found = cut(np.resize(3 * tones(50), len(SCENE)), SCENE)
    assert [(each.start_s, each.by_voice) for each, _ in found] == [
        (each.start_s, (1, 0)) for each, _ in cut(SCENE)
    ]


def test_memory_stays_flat():
    segmenter, used = Segmenter(RATE, LIVE), []
    tracemalloc.start()
    for _ in range(3):
        for block in np.array_split(np.tile(SCENE, 5), 400):
            segmenter.feed(Audio((block.copy(),), RATE), follows_loss=True)
        del block
        used.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert used[2] - used[1] < 20000
