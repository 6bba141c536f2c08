"""Cutting speech at its pauses, and what is refused."""

import csv

import numpy as np
import pytest
import soxr
from scipy import signal

import edgevoice
import synthetic
from edgevoice.audio import Audio, Coding
from edgevoice.demo_voice import demo_sentence
from edgevoice.limits import Limits
from edgevoice.speech.judge import LONGEST_SENTENCE_S, MOST_S, judge_speech
from edgevoice.take import Take

RATE = 16000
SENTENCE = demo_sentence()


def judged(*channels, rate=RATE, coding=None):
    return judge_speech(Audio(tuple(np.asarray(own, np.float32) for own in channels), rate, coding), Limits())


def reasons(*channels, **options):
    return [None if isinstance(each, Take) else each.reason for each in judged(*channels, **options)]


def noise(count, rms):
    return np.random.default_rng(1).normal(0, rms, count)


def test_a_passage_is_split_at_its_pauses():
    sentences = judged(np.tile(SENTENCE, 3))
    np.testing.assert_allclose(
        [each.span_s for each in sentences], [(0.3, 2.3), (2.9, 4.9), (5.5, 7.5)], atol=0.07
    )


def test_speech_without_a_pause_is_cut_into_sentences_and_none_is_lost():
    durations_s = [each.duration_s for each in judged(demo_sentence(14))]
    assert max(durations_s) <= LONGEST_SENTENCE_S
    assert sum(durations_s) == pytest.approx(14, abs=0.15)


def test_words_said_one_breath_at_a_time_are_put_together():
    sentences = judged(np.tile(demo_sentence(0.5), 6))
    assert [each.duration_s for each in sentences] == [pytest.approx(3.4, abs=0.2)]


def test_a_soft_start_and_a_swell_are_kept():
    swell = np.interp(np.arange(len(SENTENCE)) / RATE, [1.5, 1.6], [0.2, 1])
    (sentence,) = judged((SENTENCE * swell)[round(0.3 * RATE) :])
    assert sentence.duration_s == pytest.approx(2, abs=0.1)


def test_gain_offset_padding_and_a_dead_channel_change_nothing():
    (plain,) = judged(SENTENCE)
    for channels in [SENTENCE * -0.05], [SENTENCE + 0.2], [np.pad(SENTENCE, RATE)], [0 * SENTENCE, SENTENCE]:
        (sentence,) = judged(*channels)
        np.testing.assert_allclose(np.abs(sentence.samples), np.abs(plain.samples), atol=1e-4)


def test_only_the_start_of_a_very_long_reading_is_used():
    assert MOST_S <= sum(each.duration_s for each in judged(np.tile(SENTENCE, 70))) < MOST_S + 3


@pytest.mark.parametrize(
    ("reason", "samples"),
    [
        ("silence", np.zeros(RATE)),
        ("too_short", SENTENCE[:0]),
        ("non_finite", np.append(SENTENCE, np.nan)),
        ("noise", noise(4 * RATE, 0.05)),
        ("noise", synthetic.in_room(synthetic.vowel(3, RATE), RATE)),
        ("too_noisy", SENTENCE + noise(len(SENTENCE), 0.022)),
        ("clipping", np.clip(SENTENCE * 10, -1, 1)),
        ("dropout", np.where(np.abs(np.arange(len(SENTENCE)) - 14800) < 160, 0, SENTENCE)),
        ("narrow_band", soxr.resample(soxr.resample(SENTENCE, RATE, 8000), 8000, RATE)),
    ],
    ids=lambda own: own if isinstance(own, str) else "",
)
def test_what_cannot_be_used_is_refused_with_advice_on_reading(reason, samples):
    refusal, *_ = judged(samples)
    assert refusal.reason == reason
    assert "aaah" not in refusal.message


def test_a_telephones_rate_and_lossy_coding_are_refused():
    assert reasons(SENTENCE, rate=8000) == ["narrow_band"]
    assert reasons(SENTENCE, coding=Coding("MP3", 32)) == ["lossy_coding"]


def test_damage_costs_only_its_own_sentence():
    assert reasons(np.concatenate([SENTENCE, np.clip(SENTENCE * 3, -0.2, 0.2), SENTENCE])) == [
        None,
        "clipping",
        None,
    ]


def whispered(samples):
    """Each frame's smoothed spectrum, excited by noise."""
    _, _, frames = signal.stft(samples, nperseg=256)
    envelope = np.sqrt(signal.convolve2d(np.abs(frames) ** 2, np.hanning(9)[:, None], "same"))
    _, _, hiss = signal.stft(noise(len(samples), 1), nperseg=256)
    whisper = signal.lfilter([1, -0.9], 1, signal.istft(envelope * hiss, nperseg=256)[1])
    return 0.1 * whisper / np.abs(whisper).max()


def test_real_sentences_are_accepted_however_hoarse_and_when_whispered(data):
    recordings = [edgevoice.read_audio(path) for path in sorted((data / "speech").iterdir())]
    for samples, rate in recordings:
        assert set(reasons(samples, rate=rate)) == {None}
        assert None in reasons(whispered(soxr.resample(samples, rate, RATE)))


def test_coughs_breaths_and_cries_are_seldom_taken_for_reading(data):
    rows = csv.DictReader((data / "not-vowels" / "manifest.csv").read_text("utf-8").splitlines())
    paths = [row["path"] for row in rows if row["sound"] in ("cough", "breathing", "baby cry", "rooster")]
    accepted = [None in reasons(edgevoice.read_audio(data / "not-vowels" / path)[0]) for path in paths]
    assert len(accepted) > 100 and np.mean(accepted) < 0.2
