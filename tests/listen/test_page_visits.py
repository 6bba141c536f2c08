"""Whole visits in Chromium, heard through PortAudio from a virtual microphone in a quiet room."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import soxr
from playwright.sync_api import expect

import edgevoice
import support
import synthetic
from edgevoice import blob
from edgevoice.listen.words import load_words
from edgevoice.results.codes import new_participant
from edgevoice.results.listing import measure_texts
from edgevoice.results.store import Store
from kiosk_rig import OTHER_PERSON, RATE, reader, spoken

WORDS = load_words().texts
RELEASED = support.ROOT / "tests/model/released/measures.evm"


def vowel(duration_s=1.5, voice=synthetic.HEALTHY):
    return spoken(voice, duration_s, room_s=0.1)


class Booth:
    """A kiosk, and the person in front of it."""

    def __init__(self, tab, pulse, daemon, pool):
        self.tab, self.pulse, self.daemon, self._pool = tab, pulse, daemon, pool
        tab.goto(daemon.next("page")["url"])
        daemon.next("listening")
        self.shows("idle.heading")

    def shows(self, *keys):
        for key in keys:
            expect(self.tab.locator("body")).to_contain_text(WORDS[key])

    def touch(self, key):
        self.tab.get_by_role("button", name=WORDS[key], exact=True).tap()

    def start(self):
        self.touch("idle.start")
        self.shows("listening.text")

    def say(self, samples):
        """Returns at once, with a future. A breath comes first."""
        return self._pool.submit(self.pulse.play, np.pad(samples, (RATE, 0)))

    def stored(self):
        assert self.daemon.stop() == 0
        return list(Store(self.daemon.store).records())


@pytest.fixture
def booth(tab, pulse, listen, tmp_path):
    """The released model, sure of every whole take unless `is_unsure`, so that only the page is on trial."""

    def open_booth(visit="", *, is_unsure=False, model="booth.evm"):
        data = edgevoice.load_model(RELEASED).data
        margin = 1000 * is_unsure
        band = (data.threshold - margin, data.threshold + margin)
        (tmp_path / "booth.evm").write_bytes(blob.encode(data._replace(uncertain_band=band)))
        config = f'model = "{model}"\nspeaker.tones = false\n[visit]\n{visit}'
        return Booth(tab, pulse, listen("--ui", "0", config=config, env=pulse.env), pool)

    pulse.start()
    with ThreadPoolExecutor(1) as pool, pulse.room_noise():
        yield open_booth


def test_somebody_leaves_at_once_more_and_a_hoarse_newcomer_gets_a_result_of_their_own(booth):
    kiosk = booth(is_unsure=True)
    kiosk.start()
    kiosk.say(vowel())
    kiosk.shows("choice.heading")
    kiosk.say(np.pad(vowel(voice=OTHER_PERSON | synthetic.HOARSE), (5 * RATE, 0)))
    first = kiosk.daemon.next("result")
    kiosk.daemon.next("take")
    assert first["code"] not in kiosk.tab.content()
    kiosk.touch("choice.skip")
    kiosk.shows("pathological.heading", "pathological.text", "result.clear")
    assert WORDS["result.unsure"] not in kiosk.tab.content()
    assert [(each.decision, each.takes) for each in kiosk.stored()] == [("normal", 1), ("pathological", 1)]


def test_a_retake_is_chosen_a_newcomer_starts_afresh_and_an_abandoned_visit_is_not_shown(booth):
    kiosk, frames = booth("silence_s = 4", is_unsure=True), []
    kiosk.tab.on("websocket", lambda channel: channel.on("framereceived", lambda frame: frames.append(frame)))
    kiosk.tab.reload()
    kiosk.start()
    kiosk.say(vowel())
    kiosk.touch("choice.again")
    kiosk.shows("listening.heading_again")
    kiosk.say(vowel())
    kiosk.shows("choice.heading")
    kiosk.touch("page.newcomer")
    kiosk.shows("listening.text")
    kiosk.say(vowel())
    kiosk.shows("choice.heading")
    expect(kiosk.tab.get_by_role("alert")).to_contain_text("This screen clears in")
    kiosk.shows("idle.heading")
    stored = kiosk.stored()
    assert [record.takes for record in stored] == [2, 1]
    assert frames
    assert not any(record.code in frame for record in stored for frame in frames)


def test_stop_with_no_voice_stores_nothing_and_stop_after_enough_is_judged(booth):
    kiosk = booth()
    kiosk.start()
    kiosk.touch("listening.stop")
    kiosk.start()
    playing = kiosk.say(vowel(8))
    kiosk.shows("listening.enough")
    kiosk.touch("listening.stop")
    kiosk.shows("normal.text", "result.clear")
    assert not playing.done()
    code = kiosk.tab.locator("[aria-live] #code").text_content()
    kiosk.touch("result.done")
    kiosk.shows("idle.heading")
    assert code not in kiosk.tab.content()
    assert [record.code for record in kiosk.stored()] == [code]


def test_a_microphone_muted_in_the_vowel_is_named_and_another_try_works(booth):
    kiosk = booth("silence_s = 30")
    kiosk.start()
    playing = kiosk.say(vowel(4))
    kiosk.tab.wait_for_function("() => progress.ariaValueNow > 30")
    kiosk.pulse.run("pactl", "set-source-mute", "mic.monitor", "1", check=True)
    kiosk.shows("advice.muted")
    playing.result()
    kiosk.pulse.run("pactl", "set-source-mute", "mic.monitor", "0", check=True)
    kiosk.shows("listening.text")
    assert not kiosk.daemon.all("take")
    kiosk.say(vowel())
    kiosk.shows("normal.heading")
    assert len(kiosk.stored()) == 1


def test_a_microphone_unplugged_after_a_take_is_named_in_place_of_a_verdict(booth):
    kiosk = booth("result_s = 600", is_unsure=True)
    kiosk.start()
    kiosk.say(vowel()).result()
    kiosk.touch("choice.again")
    kiosk.pulse.unplug()
    kiosk.shows("away.heading", "away.text")
    kiosk.pulse.plug()
    kiosk.shows("idle.text_interrupted")
    kiosk.start()
    assert [record.takes for record in kiosk.stored()] == [1]


def test_when_discreet_no_result_is_promised_that_does_not_exist(booth):
    kiosk = booth("discreet = true\nmax_failures = 1")
    kiosk.start()
    kiosk.say(np.clip(vowel() * 8, -0.99, 0.99))
    kiosk.shows("unusable.heading", "cause.loud")
    assert WORDS["discreet.text"] not in kiosk.tab.content()
    kiosk.touch("unusable.again")
    kiosk.shows("listening.text")
    kiosk.say(vowel())
    kiosk.shows("discreet.text")


def test_a_typed_number_and_a_yes_then_a_scanned_card_and_a_no(booth):
    kiosk, typed, scanned = booth("participant = true\nquestion = true"), new_participant(), new_participant()
    kiosk.shows("page.adults", "page.urgent", "page.stored", "page.stored_answer", "page.stored_number")
    kiosk.touch("idle.start")
    kiosk.shows("number.text")
    kiosk.tab.keyboard.type(typed[:-1] + str((int(typed[-1]) + 1) % 10))
    kiosk.shows("number.wrong")
    for key in f"7⌫{typed}":
        kiosk.tab.locator(f'#keypad [value="{key}"]').tap()
    kiosk.touch("question.yes")
    kiosk.say(vowel())
    kiosk.shows("lasting_change.heading", "lasting_change.text")
    kiosk.tab.keyboard.type(f"{scanned}\n")
    kiosk.touch("question.no")
    kiosk.say(vowel())
    kiosk.shows("normal.heading")
    found = [(record.participant, record.lasting_change, record.decision) for record in kiosk.stored()]
    assert found == [(typed, True, "normal"), (scanned, False, "normal")]


def test_a_faint_vowel_is_asked_to_come_closer_and_a_short_one_to_last_or_be_checked(booth):
    kiosk = booth("max_failures = 2")
    kiosk.start()
    kiosk.say(vowel() / 300)
    kiosk.shows("advice.silence")
    kiosk.say(vowel(0.5))
    kiosk.shows("advice.too_short")
    kiosk.say(vowel(0.5))
    kiosk.shows("unusable.heading", "cause.vowel")
    assert [record.reason for record in kiosk.stored()] == ["too_short"]


def test_a_real_person_holds_the_vowel_and_reads_three_sentences(booth):
    support.require_encoder()
    kiosk, (held, sentences) = booth("reading = true\nmax_takes = 1", model="reading"), reader("PT050")
    kiosk.start()
    kiosk.say(held)
    for number, sentence in enumerate(sentences, 1):
        kiosk.shows(f"reading.sentence_{number}", "reading.skip")
        kiosk.say(sentence)
    kiosk.shows("pathological.heading")
    (record,) = kiosk.stored()
    from_files = edgevoice.load_model("reading").screen(held, RATE, speech=[(own, RATE) for own in sentences])
    assert (record.tasks, record.language) == ("vowel+speech", "en")
    assert record.severity == pytest.approx(from_files.severity, abs=5)
    assert "AVQI" in measure_texts(record)


def test_a_real_patient_in_a_quiet_room_is_not_told_of_another_sound(booth, data):
    kiosk = booth(model="measures")
    kiosk.start()
    kiosk.say(soxr.resample(*edgevoice.read_audio(data / "pvqd/audio/NYU1015.flac"), RATE))
    kiosk.shows("pathological.heading")
    assert [(record.takes, record.failures) for record in kiosk.stored()] == [(1, 0)]
