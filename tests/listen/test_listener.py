"""The rules of a visit, fed directly. Sounds are synthetic, except where a test asks for `data`."""

import subprocess

import numpy as np
import pytest
import soundfile
import soxr

import edgevoice
import support
import synthetic
from edgevoice.assessment import ScoredTake
from edgevoice.listen.events import TakeJudged, VisitEnded, VisitStarted
from edgevoice.listen.listener import Listener
from edgevoice.listen.settings import VisitSettings
from edgevoice.listen.words import load_words
from edgevoice.model import Model
from edgevoice.results.codes import new_participant
from edgevoice.scorers import Score
from edgevoice.take import Take
from edgevoice.take.judge import judge
from edgevoice.take.reasons import refuse
from edgevoice.wording import wording
from kiosk_rig import OTHER_PERSON, fed, only, room, spoken

RATE = 16000
VOWEL = spoken(rate=RATE, duration_s=1.2)
OTHER_VOWEL = spoken(OTHER_PERSON, 1.2, RATE)
SCRAP = spoken(rate=RATE, duration_s=0.5, room_s=1.2)


def scores(events):
    return [ended.result.score for ended in only(VisitEnded, events)]


class Scripted(Model):
    """Its score is whatever the script left in the take's SNR, over 30."""

    def __init__(self, name="scripted"):
        data = edgevoice.load_model("gmm-hos").data
        super().__init__(data._replace(threshold=0, uncertain_band=(-1, 1)), name)

    def score_take(self, take):
        return ScoredTake(take, None, Score(take.snr_db - 30, "scripted"))


@pytest.fixture
def scripted(monkeypatch):
    """Makes a listener whose sounds get the script's scores or reasons in turn, to test the rules alone."""

    def make(*script, by_voice=True, has_page=False, **settings):
        verdicts = iter(script)

        def judge_by_script(segment, limits):
            if isinstance(verdict := next(verdicts), str):
                return refuse(verdict)
            if isinstance(take := judge(segment, edgevoice.load_model().limits), Take):
                take.snr_db = 30 + verdict
            return take

        monkeypatch.setattr("edgevoice.listen.listener.judge", judge_by_script)
        starts_by_voice = by_voice and not has_page
        listener = Listener(
            Scripted(), VisitSettings(**settings), starts_by_voice=starts_by_voice, has_page=has_page
        )
        assert not fed(listener, room(1))
        if not starts_by_voice:
            listener.start_visit()
        return listener

    return make


@pytest.mark.parametrize(
    ("script", "decision", "score", "takes"),
    [
        ([-2], "normal", -2, 1),
        ([0.5, 3], "pathological", 1.75, 2),
        ([-0.5, -0.75, -0.25], "normal", -0.5, 3),
        (["too_noisy", "clipping", 2], "pathological", 2, 1),
        ([0.5, "too_noisy", "clipping", "too_noisy"], "pathological", 0.5, 1),
        (["too_noisy", "clipping", "too_noisy"], "unusable", None, 0),
    ],
)
def test_a_visit_goes_on_while_uncertain_and_gives_the_median(scripted, script, decision, score, takes):
    started, *judged, ended = fed(scripted(*script), np.tile(VOWEL, len(script)))
    assert started == VisitStarted("voice")
    assert [take.asks_again for take in judged] == [True] * (len(script) - 1) + [False]
    assert (ended.result.decision, ended.result.score, len(ended.recordings)) == (decision, score, takes)
    assert ended.result.measures.get("snr_db") == (30 + score if takes else None)
    assert ended.result.reason == (None if takes else script[-1])


def test_takes_that_disagree_are_never_sure(scripted):
    (ended,) = only(VisitEnded, fed(scripted(0.5, -9, -9), np.tile(VOWEL, 3)))
    assert (ended.result.uncertain, ended.result.takes_disagree) == (True, True)


@pytest.mark.parametrize("size", [800, 10**7])
@pytest.mark.parametrize(("gap_s", "expected"), [(9.9, [1.75]), (10.2, [0.5, 3])])
def test_after_the_silence_the_next_person_has_a_visit_of_their_own(scripted, gap_s, expected, size):
    assert scores(fed(scripted(0.5, 3), VOWEL, room(gap_s - 1.4), VOWEL, size=size)) == expected


@pytest.mark.parametrize("how", [{}, {"by_voice": False}, {"has_page": True}], ids=str)
def test_another_voice_ends_the_visit_unshown_and_has_its_own(scripted, how):
    first, second = only(VisitEnded, fed(scripted(-0.5, 3, **how), VOWEL, room(4.6), OTHER_VOWEL))
    assert (first.result.score, first.is_shown, second.result.score, second.is_shown) == (
        -0.5,
        False,
        3,
        True,
    )


def test_on_the_page_a_retake_counts_only_once_it_is_chosen(scripted):
    listener = scripted(0.5, 9, 3, has_page=True)
    assert not only(VisitEnded, fed(listener, VOWEL, VOWEL))
    assert (listener.view().phase, listener.view().takes) == ("choice", 1)
    listener.answer("again")
    assert scores(fed(listener, VOWEL)) == [1.75]


def test_a_page_that_starts_by_voice_takes_a_retake_by_voice(scripted):
    scripted(0.5, 3)
    listener = Listener(Scripted(), VisitSettings(), starts_by_voice=True, has_page=True)
    assert scores(fed(listener, room(1), VOWEL, VOWEL)) == [1.75]


def test_hearing_nothing_gets_a_hint_but_not_while_a_sound_waits_to_be_judged(scripted):
    listener = scripted("clipping", has_page=True)
    fed(listener, room(4.5))
    assert listener.view().hint == "silence"
    fed(listener, SCRAP[: 2 * RATE])
    assert listener.view().hint is None
    fed(listener, room(5))
    assert (listener.view().advice, listener.view().hint) == ("clipping", "silence")


def test_on_the_page_time_running_out_is_warned_of_and_can_be_put_off(scripted):
    listener = scripted(0.5, has_page=True)
    fed(listener, VOWEL, room(12))
    assert listener.view().remaining_s == 8
    listener.answer("stay")
    assert (fed(listener, room(9)), listener.view().remaining_s) == ([], None)
    (ended,) = fed(listener, room(12))
    assert (ended.result.score, ended.is_shown) == (0.5, False)


def test_talk_neither_starts_a_visit_nor_keeps_one_open(scripted):
    assert fed(scripted("speech", "cough", "noise", "hum"), np.tile(VOWEL, 4)) == []
    events = fed(scripted(0.5, *["speech"] * 4), np.tile(VOWEL, 5))
    assert [type(event) for event in events] == [VisitStarted, TakeJudged, VisitEnded]


@pytest.mark.parametrize("then_s", [1, 31])
def test_loud_talk_that_passes_for_one_spoiled_vowel_leaves_no_record(scripted, then_s):
    listener = scripted("clipping")
    assert not only(VisitEnded, fed(listener, VOWEL, room(then_s)) + listener.end_input())


def test_after_a_touch_a_whisper_is_a_try(scripted):
    (ended,) = only(VisitEnded, fed(scripted(*["noise"] * 3, by_voice=False), np.tile(VOWEL, 3)))
    assert ended.failures == 3


@pytest.mark.parametrize("script", [(3, 3), (3, "unsteady"), ("clipping", "clipping"), (0.5, 0.5)], ids=str)
@pytest.mark.parametrize("break_s", [0.3, 0.9])
def test_a_break_in_the_voice_makes_one_try(scripted, script, break_s):
    listener, rest = scripted(*script), spoken(OTHER_PERSON, 1.2, RATE, room_s=0)
    events = fed(listener, VOWEL[: round(1.9 * RATE)], room(break_s), rest, room(2)) + listener.end_visit()
    (ended,) = only(VisitEnded, events)
    assert ended.failures == (script[0] == "clipping")
    assert sum(take.is_try for take in only(TakeJudged, events)) == 1


def test_with_a_button_a_vowel_alone_does_nothing_and_silence_gets_a_result(scripted):
    listener = scripted(by_voice=False)
    assert listener.stop_visit() == fed(listener, VOWEL) == []
    assert listener.start_visit() == [VisitStarted("touch")]
    assert fed(listener, room(9.9)) == []
    (ended,) = fed(listener, room(0.6))
    assert (ended.result.decision, ended.result.reason) == ("unusable", "silence")


def test_bystanders_can_neither_use_up_a_visit_nor_hold_it_for_ever(scripted):
    listener = scripted(*["speech"] * 6, -2, *["speech"] * 24, by_voice=False)
    assert scores(fed(listener, np.tile(VOWEL, 7))) == [-2]
    listener.start_visit()
    assert fed(listener, np.tile(VOWEL, 24))[-1].result.reason == "speech"


@pytest.mark.parametrize(("tail", "results"), [(VOWEL, 1), (OTHER_VOWEL, 2)], ids=["same", "other"])
def test_a_short_tail_after_a_longer_break_is_the_same_try_only_in_the_same_voice(scripted, tail, results):
    assert len(scores(fed(scripted(3, 3), spoken(rate=RATE, duration_s=3), tail))) == results


def test_a_touch_never_continues_another_persons_visit(scripted):
    listener = scripted(0.5, 3, by_voice=False)
    assert listener.start_visit() == [VisitStarted("touch")]
    fed(listener, VOWEL)
    assert scores(listener.start_visit()) == [0.5]
    assert scores(fed(listener, VOWEL)) == [3]


def test_a_newcomer_inherits_no_number_or_answer(scripted):
    listener, number = scripted(0.5, 3, has_page=True, participant=True, question=True), new_participant()
    listener.enter_number(number)
    listener.answer("yes")
    (first,) = only(VisitEnded, fed(listener, VOWEL, OTHER_VOWEL))
    assert (first.participant, first.lasting_change, listener.view().phase) == (number, True, "number")
    listener.answer("skip")
    (second,) = listener.answer("no")
    assert (second.participant, second.lasting_change, second.result.score) == (None, False, 3)


@pytest.mark.parametrize(("answer", "stored"), [("yes", [True]), ("no", [])])
def test_with_no_voice_only_a_yes_is_stored(scripted, answer, stored):
    listener = scripted(has_page=True, question=True)
    listener.answer(answer)
    assert [ended.lasting_change for ended in listener.stop_visit()] == stored


def test_a_scanned_card_starts_afresh_unless_it_is_the_same_one(scripted):
    listener, number = scripted(0.5, has_page=True, participant=True), new_participant()
    listener.enter_number(number)
    fed(listener, VOWEL)
    assert listener.enter_number(number) == listener.enter_number("1" * 10) == []
    ended, started = listener.enter_number(new_participant())
    assert (ended.participant, ended.is_shown, started) == (number, False, VisitStarted("touch"))


def test_a_gated_microphone_is_not_taken_for_one_that_was_muted_in_the_vowel(scripted):
    gated = np.pad(synthetic.vowel(1.5, RATE), RATE * 2)
    assert scores(fed(scripted(3, has_page=True), gated)) == [3]


def test_a_new_model_waits_for_the_next_visit(scripted):
    listener = scripted(0.5, 3, -2)
    fed(listener, VOWEL)
    listener.model = Scripted("new")
    ended = only(VisitEnded, fed(listener, VOWEL, VOWEL))
    assert [each.result.model for each in ended] == ["scripted", "new"]


@pytest.mark.parametrize(("lost_block", "reason"), [(13, "dropout"), (2, None), (24, None)])
def test_a_block_lost_inside_the_vowel_voids_the_take(scripted, lost_block, reason):
    (take,) = only(TakeJudged, fed(scripted(-2), VOWEL, lost_block=lost_block))
    assert take.result.reason == reason


def test_no_take_is_joined_across_a_tone_or_a_lost_microphone(scripted):
    listener, vowel = scripted(-2, "clipping"), spoken(rate=RATE, duration_s=2, room_s=1.2)
    fed(listener, vowel[:24000])
    listener.skip(0.3)
    (heard,) = fed(listener, vowel[28800:])[-1].recordings
    assert np.array_equal(heard, vowel[28800:][: len(heard)])
    listener.start_visit()
    fed(listener, VOWEL, VOWEL[:26000])
    assert listener.lose_input()[0].result.reason == "dropout"


def replayed(samples, rate, size=4096):
    listener = Listener(edgevoice.load_model(), VisitSettings(), starts_by_voice=True)
    events = fed(listener, samples, rate=rate, size=size) + listener.end_input()
    return [each._replace(recordings=()) if isinstance(each, VisitEnded) else each for each in events]


def test_results_do_not_depend_on_the_size_of_the_blocks():
    rate = 44100
    long_vowel = synthetic.vowel(11, rate)
    parts = [spoken(), spoken(synthetic.HOARSE), room(11, rate), long_vowel, room(2, rate), spoken()[:60000]]
    samples = np.concatenate(parts)
    whole = replayed(samples, rate, len(samples))
    assert len(only(TakeJudged, whole)) >= 3
    for size in (127, 882, 4096, 100_001):
        assert replayed(samples, rate, size) == whole


def test_the_voice_is_found_on_any_channel_and_in_opposite_phase():
    voice = spoken()
    expected = scores(replayed(voice, 44100))
    for pair in ([voice * 0, voice], [voice, -voice]):
        assert scores(replayed(np.stack(pair, 1), 44100)) == pytest.approx(expected, abs=0.05)


def test_a_screen_reader_that_reads_every_screen_aloud_leaves_the_visit_whole(tmp_path):
    words, espeak = load_words().texts, support.require_program("espeak-ng")
    text = " . ".join(words[f"listening.{key}"] for key in ("heading", "text", "progress", "level", "stop"))
    subprocess.run([espeak, "-a", "50", "-w", tmp_path / "said.wav", f"{text} . button"], check=True)
    said = soxr.resample(*soundfile.read(tmp_path / "said.wav", dtype="float32"), RATE)
    listener = Listener(edgevoice.load_model(), VisitSettings(), starts_by_voice=False, has_page=True)
    fed(listener, room(1))
    listener.start_visit()
    events = fed(listener, *[said + room(len(said) / RATE)] * 3, room(1.5))
    assert events
    assert not any(take.is_try for take in events)
    assert (listener.view().phase, listener.view().advice) == ("listening", None)
    assert fed(listener, spoken(rate=RATE, duration_s=3), room(1))[0].result.score is not None


def test_read_sentences_get_no_verdict_and_leave_no_record(data):
    paths = sorted((data / "speech").rglob("*.flac"))
    assert paths
    stored = [only(VisitEnded, replayed(*soundfile.read(path, dtype="float32"))) for path in paths]
    assert not any(stored)


def real(data, name, tries=1):
    samples, rate = edgevoice.read_audio(data / "pvqd/audio" / f"{name}.flac")
    gap = room(2, rate, 1e-4)
    return np.concatenate([gap, *[samples, gap] * tries]), rate


def test_a_patient_whose_voice_breaks_gets_one_result(data):
    assert len(only(VisitEnded, replayed(*real(data, "NYU1029")))) == 1


@pytest.mark.parametrize(("tries", "gap_s"), [(3, 1), (2, 1), (2, 25)])
def test_with_no_page_somebody_who_keeps_trying_gets_an_outcome(scripted, tries, gap_s):
    listener = scripted(*["too_short"] * tries)
    (ended,) = only(VisitEnded, fed(listener, *[VOWEL, room(gap_s)] * tries, room(10)))
    assert (ended.result.reason, ended.failures, ended.is_shown) == ("too_short", tries, True)
    assert "If you cannot hold one" in wording("unusable", ended.result.reason).advice


def test_a_scrap_is_asked_for_again_and_gives_way_to_a_whole_vowel(scripted):
    listener = scripted(-5, 3, max_takes=1)
    take = fed(listener, SCRAP)[-1]
    assert (take.result.uncertain, take.asks_again, listener.view().advice) == (True, True, "too_short")
    assert scores(fed(listener, VOWEL)) == [3]


@pytest.mark.parametrize(("score", "decision"), [(-5, "unusable"), (5, "pathological")])
def test_scraps_alone_give_no_pass_and_soften_no_referral(scripted, score, decision):
    assert fed(scripted(*[score] * 3), np.tile(SCRAP, 3))[-1].result.decision == decision


@pytest.mark.parametrize("name", ["PT066", "NYU1015"])
def test_the_sickest_voices_get_a_verdict_and_no_blame_on_the_room(data, name):
    events = replayed(*real(data, name, tries=3))
    assert [take.result.reason for take in only(TakeJudged, events)] == [None] * 3
    assert only(VisitEnded, events)[0].result.decision == "pathological"


@pytest.mark.parametrize("waited_s", [0.3, 2, 6])
def test_stop_with_no_voice_stores_nothing_on_a_kiosk_that_has_only_just_started(waited_s):
    listener = Listener(edgevoice.load_model(), VisitSettings(), starts_by_voice=False, has_page=True)
    fed(listener, room(2))
    listener.start_visit()
    assert not only(VisitEnded, fed(listener, room(waited_s)) + listener.stop_visit())
