"""The reading step of a visit, fed directly with real people's vowels and sentences."""

import threading

import numpy as np
import pytest

import edgevoice
import support
from edgevoice.listen.events import VisitEnded
from edgevoice.listen.listener import Listener
from edgevoice.listen.settings import VisitSettings
from edgevoice.model import Model
from kiosk_rig import fed, only, reader, room

RATE = 16000
CLEAR, HOARSE = "SJ4002", "PT050"


@pytest.fixture(scope="module")
def model():
    support.require_data()
    support.require_encoder()
    return edgevoice.load_model("reading")


def heard(listener, sound):
    """With a pause on each side, all in the noise of a quiet room."""
    padded = np.pad(sound, (RATE, 2 * RATE))
    return fed(listener, padded + room(len(padded) / RATE, level=3e-5))


def at_first_sentence(model, vowel, language="en"):
    settings = VisitSettings(max_takes=1)
    listener = Listener(model, settings, starts_by_voice=False, has_page=True, language=language)
    listener.start_visit()
    assert not only(VisitEnded, heard(listener, vowel))
    assert (listener.view().phase, listener.view().sentence) == ("reading", 0)
    return listener


@pytest.mark.parametrize(("speaker", "decision"), [(CLEAR, "normal"), (HOARSE, "pathological")])
def test_the_sentences_move_on_by_themselves_and_give_what_the_files_give(model, speaker, decision):
    vowel, sentences = reader(speaker, RATE)
    listener = at_first_sentence(model, vowel)
    for number, sentence in enumerate(sentences):
        assert listener.view().sentence == number
        events = heard(listener, sentence)
    (ended,) = only(VisitEnded, events)
    from_files = model.screen(vowel, RATE, speech=[(each, RATE) for each in sentences])
    assert (ended.result.decision, ended.result.tasks, ended.is_shown) == (decision, "vowel+speech", True)
    assert ended.result.severity == pytest.approx(from_files.severity, abs=3)


@pytest.mark.parametrize("speaker", ["NYU1024", "BL16", "PT117"])
def test_a_sentence_that_starts_softly_and_swells_is_not_taken_for_a_fan(model, speaker):
    vowel, sentences = reader(speaker, RATE)
    listener = at_first_sentence(model, vowel)
    (ended,) = only(VisitEnded, [event for each in sentences for event in heard(listener, each)])
    assert ended.result.tasks == "vowel+speech"


def test_a_cough_and_a_bystanders_talk_do_not_move_on(model):
    vowel, (sentence, *_) = reader(CLEAR, RATE)
    listener = at_first_sentence(model, vowel)
    heard(listener, sentence / 10)
    heard(listener, room(0.4, level=0.1) * np.geomspace(1, 0.02, round(0.4 * RATE), dtype=np.float32))
    assert (listener.view().phase, listener.view().sentence) == ("reading", 0)


def test_each_sentence_is_analysed_while_the_next_is_read(model):
    begun, may_finish = threading.Event(), threading.Event()

    class Slow(Model):
        def score_speech(self, *arguments):
            begun.set()
            assert may_finish.wait(60)
            return super().score_speech(*arguments)

    vowel, (first, second, third) = reader(CLEAR, RATE)
    listener = at_first_sentence(Slow(model.data, "slow"), vowel)
    heard(listener, first)
    assert begun.wait(60)
    heard(listener, second)
    assert listener.view().sentence == 2
    may_finish.set()
    assert only(VisitEnded, heard(listener, third))[0].result.tasks == "vowel+speech"


@pytest.mark.parametrize("walks_away", [False, True])
def test_whoever_skips_or_leaves_part_way_gets_the_vowels_result(model, walks_away):
    vowel, sentences = reader(HOARSE, RATE)
    listener = at_first_sentence(model, vowel)
    heard(listener, sentences[0])
    (ended,) = only(VisitEnded, fed(listener, room(60)) if walks_away else listener.answer("skip"))
    assert (ended.result.tasks, ended.is_shown) == ("vowel", not walks_away)
    assert (ended.result.decision, ended.result.stage) == ("pathological", "measures")
    assert "avqi" not in ended.result.measures


def test_a_newcomers_vowel_is_not_taken_for_a_sentence(model):
    listener = at_first_sentence(model, reader(CLEAR, RATE)[0])
    (ended,) = only(VisitEnded, heard(listener, reader(HOARSE, RATE)[0]))
    assert (ended.result.decision, ended.result.tasks, ended.is_shown) == ("normal", "vowel", False)
    assert only(VisitEnded, listener.answer("skip"))[0].result.decision == "pathological"


def test_in_another_language_speech_gives_its_measures_and_leaves_the_verdict(model):
    vowel, sentences = reader(CLEAR, RATE)
    listener = at_first_sentence(model, vowel, "de")
    (ended,) = only(VisitEnded, [event for each in sentences for event in heard(listener, each)])
    assert (ended.result.tasks, ended.result.language, ended.result.stage) == ("vowel", "de", "measures")
    assert ended.result.measures["avqi"] is not None
