import numpy as np
import pytest
import soundfile

import edgevoice
import synthetic
from edgevoice.assessment import ScoredTake
from edgevoice.audio import Audio
from edgevoice.limits import Limits
from edgevoice.listen.events import Block, TakeJudged, VisitEnded, VisitStarted
from edgevoice.listen.settings import VisitSettings
from edgevoice.listen.visit import Listener
from edgevoice.model import Model
from edgevoice.scorers import Score
from edgevoice.take import Take
from edgevoice.take.reasons import refuse
from kiosk_rig import spoken

RATE = 16000
VOWEL = spoken(rate=RATE, duration_s=1.2)


def room(seconds, rate=RATE, level=3e-4):
    return (np.random.default_rng(0).standard_normal(round(seconds * rate)) * level).astype(np.float32)


def fed(listener, samples, rate=RATE, size=1600, lost_block=None):
    frames, events = samples.reshape(len(samples), -1), []
    for index, first in enumerate(range(0, len(frames), size)):
        if index != lost_block:
            events += listener.feed(
                Block(Audio(tuple(frames[first : first + size].T.copy()), rate), index - 1 == lost_block)
            )
    return events


def only(kind, events):
    return [event for event in events if isinstance(event, kind)]


class Scripted(Model):
    """A model that gives each sound the next score or reason, to test the rules of a visit alone."""

    def __init__(self, *script, name="scripted"):
        self.script, self.name, self.limits = list(script), name, Limits()
        self.data = edgevoice.load_model("gmm-hos").data._replace(threshold=0, uncertain_band=(-1, 1))

    def assess_takes(self, judged):
        (take,), verdict = judged, self.script.pop(0)
        if isinstance(verdict, str):
            return super().assess_takes([refuse(verdict)])
        if isinstance(take, Take):
            take.snr_db = 30 + verdict
        return super().assess_takes([take])

    def score_take(self, take):
        return ScoredTake(take, None, Score(take.snr_db - 30, "scripted"))


def scripted(*script, by_voice=True):
    listener = Listener(Scripted(*script), VisitSettings(), starts_by_voice=by_voice)
    assert not fed(listener, room(1))
    return listener


@pytest.mark.parametrize(
    ("script", "decision", "score", "takes"),
    [
        ([-2], "normal", -2, 1),
        ([0.5, 3], "pathological", 1.75, 2),
        ([0.5, -2, -0.25], "normal", -0.25, 3),
        (["too_noisy", "clipping", 2], "pathological", 2, 1),
        ([0.5, "too_noisy", "clipping", "noise"], "pathological", 0.5, 1),
        (["too_noisy", "clipping", "too_noisy"], "unusable", None, 0),
    ],
)
def test_a_visit_goes_on_while_uncertain_and_gives_the_median(script, decision, score, takes):
    events = fed(scripted(*script), np.tile(VOWEL, len(script)))
    started, *judged, ended = events
    assert started == VisitStarted("voice")
    assert [take.asks_again for take in judged] == [True] * (len(script) - 1) + [False]
    assert (ended.result.decision, ended.result.score, len(ended.recordings)) == (decision, score, takes)
    assert ended.result.measures.get("snr_db") == (30 + score if takes else None)
    assert ended.result.reason == (None if takes else script[-1])


@pytest.mark.parametrize("size", [800, 10**7])
@pytest.mark.parametrize(("gap_s", "scores"), [(9.9, [1.75]), (10.2, [0.5, 3])])
def test_after_the_silence_the_next_person_has_a_visit_of_their_own(gap_s, scores, size):
    events = fed(scripted(0.5, 3), np.concatenate([VOWEL, room(gap_s - 1.4), VOWEL]), size=size)
    assert [ended.result.score for ended in only(VisitEnded, events)] == scores


def test_talk_neither_starts_a_visit_nor_keeps_one_open():
    assert fed(scripted("speech", "cough", "noise", "too_short"), np.tile(VOWEL, 4)) == []
    events = fed(scripted(0.5, *["speech"] * 4), np.tile(VOWEL, 5))
    assert [type(event) for event in events] == [VisitStarted, TakeJudged, VisitEnded]


def test_loud_talk_that_passes_for_one_spoiled_vowel_leaves_no_record():
    listener = scripted("clipping")
    assert not only(VisitEnded, fed(listener, np.concatenate([VOWEL, room(11)])) + listener.end_input())


def test_a_drawn_out_syllable_in_a_sentence_is_not_a_take():
    syllable = spoken(rate=RATE, duration_s=0.6, room_s=0.15)
    assert fed(scripted("speech", 3), np.concatenate([syllable, syllable, room(1)])) == []


def test_with_touch_a_vowel_alone_does_nothing_and_silence_gets_a_result():
    listener = scripted(by_voice=False)
    assert fed(listener, VOWEL) == []
    assert listener.start_visit() == [VisitStarted("touch")]
    assert fed(listener, room(9.9)) == []
    (ended,) = fed(listener, room(0.6))
    assert (ended.result.decision, ended.result.reason) == ("unusable", "silence")


def test_bystanders_can_neither_use_up_a_visit_nor_hold_it_for_ever():
    listener = scripted(*["speech"] * 4, -2, *["speech"] * 8, by_voice=False)
    listener.start_visit()
    assert fed(listener, np.tile(VOWEL, 5))[-1].result.decision == "normal"
    listener.start_visit()
    assert fed(listener, np.tile(VOWEL, 8))[-1].result.reason == "speech"


def test_a_touch_never_continues_another_persons_visit():
    listener = scripted(0.5, 3, by_voice=False)
    listener.start_visit()
    assert listener.start_visit() == [VisitStarted("touch")]
    fed(listener, VOWEL)
    assert listener.start_visit()[0].result.score == 0.5
    assert fed(listener, VOWEL)[-1].result.score == 3


def test_a_new_model_waits_for_the_next_visit():
    listener = scripted(0.5, 3)
    fed(listener, VOWEL)
    listener.model = Scripted(-2, name="new")
    assert [ended.result.model for ended in only(VisitEnded, fed(listener, np.tile(VOWEL, 2)))] == [
        "scripted",
        "new",
    ]


@pytest.mark.parametrize(("lost_block", "reason"), [(13, "dropout"), (2, None), (24, None)])
def test_a_block_lost_inside_the_vowel_voids_the_take(lost_block, reason):
    (take,) = only(TakeJudged, fed(scripted(-2), VOWEL, lost_block=lost_block))
    assert take.result.reason == reason


def test_no_take_is_joined_across_a_tone_or_a_lost_microphone():
    listener = scripted(-2)
    fed(listener, VOWEL[:16000])
    listener.skip(0.3)
    (heard,) = (fed(listener, VOWEL[20800:]) + listener.end_input())[-1].recordings
    assert np.array_equal(heard, VOWEL[20800:][: len(heard)])
    listener.start_visit()
    fed(listener, VOWEL[:26000])
    assert listener.lose_input()[0].result.reason == "dropout"


def replayed(samples, rate, size):
    listener = Listener(edgevoice.load_model(), VisitSettings(), starts_by_voice=True)
    events = fed(listener, samples, rate, size) + listener.end_input()
    return [
        event._replace(recordings=len(event.recordings)) if isinstance(event, VisitEnded) else event
        for event in events
    ]


def test_results_do_not_depend_on_the_size_of_the_blocks():
    rate = 44100
    long_vowel = np.tile(synthetic.vowel(1, rate, jitter=0), 11)
    parts = [spoken(), spoken(synthetic.HOARSE), room(11, rate), long_vowel, room(2, rate), spoken()[:60000]]
    samples = np.concatenate(parts)
    whole = replayed(samples, rate, len(samples))
    assert len(only(TakeJudged, whole)) >= 3
    for size in (127, 882, 4096, 100_001):
        assert replayed(samples, rate, size) == whole


def test_the_voice_is_found_on_any_channel_and_in_opposite_phase():
    voice = spoken()
    expected = replayed(voice, 44100, 4096)[-1]
    for pair in ([voice * 0, voice], [voice, -voice]):
        assert replayed(np.stack(pair, 1), 44100, 4096)[-1].result.score == pytest.approx(
            expected.result.score, abs=0.05
        )


def test_read_sentences_get_no_verdict_and_leave_no_record(data):
    paths = sorted((data / "speech").rglob("*.flac"))
    assert paths
    assert [path.name for path in paths if replayed(*soundfile.read(path, dtype="float32"), 4096)] == []
