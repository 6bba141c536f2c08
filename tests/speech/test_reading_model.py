"""One result for a person's vowel and sentences."""

import csv
import json
import pickle

import numpy as np
import pytest
import soxr

import edgevoice
import synthetic
from edgevoice import blob
from edgevoice.audio import Audio
from edgevoice.demo_voice import demo_sentence
from edgevoice.errors import ModelError, UsageError
from edgevoice.model import Model, checked_languages, find_model
from edgevoice_export.exporting.writer import export_model
from support import reader_paths, run_edgevoice

RATE = 16000
VOWEL = synthetic.in_room(synthetic.vowel(2, RATE), RATE), RATE
SPEECH = [(demo_sentence(duration_s), RATE) for duration_s in (1.5, 2, 2.5)]
CLEAR, HOARSE = "SJ2012", "BL02"  # rated 3 and 74


def verdict(result):
    return result._replace(model="", message=None, measures={}, language=None)


def screened(model, vowel, sentences):
    return model.screen(*edgevoice.read_audio(vowel), speech=map(edgevoice.read_audio, sentences))


def test_only_our_own_weights_are_committed():
    assert find_model("reading").stat().st_size < 40_000
    assert checked_languages("reading") == ("en",)


def test_speech_moves_the_verdict_and_the_result_says_so(reading):
    alone, both = reading.screen(*VOWEL), reading.screen(*VOWEL, speech=SPEECH)
    assert (alone.tasks, alone.language, alone.measures) == ("vowel", None, {})
    assert (both.tasks, both.language, both.stage, both.message) == ("vowel+speech", "en", "reading", None)
    assert both.severity != alone.severity
    assert list(both.measures) == ["speech_cpps_db", "avqi", "avqi_band_khz"]


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({}, None),
        ({"speech": []}, None),
        ({"speech": SPEECH[:1]}, "too_short"),
        ({"speech": [(np.zeros(RATE), RATE)]}, "silence"),
        ({"speech": [VOWEL, VOWEL]}, "noise"),
        ({"speech": SPEECH, "language": "de-AT"}, "'de'"),
    ],
)
def test_without_speech_that_counts_the_result_is_the_default_models(reading, options, said):
    result = reading.screen(*VOWEL, **options)
    assert verdict(result) == verdict(edgevoice.load_model().screen(*VOWEL))
    assert said in result.message if said else result.message is None


def test_another_model_or_language_gets_the_same_measures(reading):
    expected = reading.screen(*VOWEL, speech=SPEECH).measures
    german = reading.screen(*VOWEL, speech=SPEECH, language="German")
    assert (german.measures, german.language) == (expected, "de")
    other = edgevoice.load_model("hmm")
    result = other.screen(*VOWEL, speech=SPEECH)
    assert result.measures == expected and verdict(result) == verdict(other.screen(*VOWEL))


def test_speech_cannot_stand_in_for_the_vowel(reading):
    assert reading.screen(np.zeros(RATE), RATE, speech=SPEECH).decision == "unusable"


def test_sentences_scored_as_they_come_give_the_same_result(reading):
    scored = [reading.score_speech(Audio((samples,), rate), "en") for samples, rate in SPEECH]
    result = reading.assess(Audio((VOWEL[0],), RATE)).with_speech(scored, "en").result()
    assert (
        result
        == reading.screen(*VOWEL, speech=SPEECH)
        == pickle.loads(pickle.dumps(reading)).screen(*VOWEL, speech=SPEECH)
    )


def test_real_voices_are_told_apart_in_any_form(reading):
    for speaker, decision in (CLEAR, "normal"), (HOARSE, "pathological"):
        vowel, *sentences = reader_paths(speaker)
        result = screened(reading, vowel, sentences)
        assert (result.decision, result.tasks) == (decision, "vowel+speech")
        passage = np.concatenate([np.pad(edgevoice.read_audio(path)[0], 4000) for path in sentences])
        for speech in (passage, RATE), (soxr.resample(passage, RATE, 44100) / -8, 44100):
            other = reading.screen(*edgevoice.read_audio(vowel), speech=[speech])
            assert other.severity == pytest.approx(result.severity, abs=3)


def test_the_onnx_graph_gives_the_same_result(reading, tmp_path):
    export_model(reading.data, tmp_path / "reading.evm", tmp_path / "reading.onnx")
    assert edgevoice.load_model(tmp_path / "reading.evm").name == reading.name
    graph = edgevoice.load_model(tmp_path / "reading.onnx")
    for speech in SPEECH, None:
        ours, theirs = (model.screen(*VOWEL, speech=speech) for model in (reading, graph))
        assert theirs.tasks == ours.tasks
        assert theirs.severity == pytest.approx(ours.severity, abs=0.02)


@pytest.mark.parametrize(
    "change", [None, {"languages": "en"}, {"features": {"version": 9}}, {"rating_errors": 3}]
)
def test_malformed_settings_are_refused(reading, change):
    settings = {**reading.data.settings, "speech": change and {**reading.data.settings["speech"], **change}}
    with pytest.raises(ModelError):
        Model(blob.decode(blob.encode(reading.data._replace(settings=settings))), "")


@pytest.mark.parametrize(
    "options", [{"speech": SPEECH[0]}, {"speech": "a.wav"}, {"speech": SPEECH, "language": "?"}]
)
def test_a_wrong_call_is_named(options):
    with pytest.raises(UsageError):
        edgevoice.load_model().screen(*VOWEL, **options)


def test_the_command_gives_one_result_for_the_person(reading):
    vowel, *sentences = reader_paths(HOARSE)
    expected = screened(reading, vowel, sentences)
    found = json.loads(run_edgevoice("screen", vowel, "--json", "--speech", *sentences, sentences[0]).stdout)
    assert (found["model"], found["tasks"], found["language"]) == (reading.name, "vowel+speech", "en")
    assert found["severity"] == pytest.approx(expected.severity, abs=0.01)
    table = run_edgevoice(
        "screen", vowel, "--csv", "--measures", "--language", "de", "--speech", *sentences
    ).stdout
    (row,) = csv.DictReader(table.splitlines())
    assert (row["tasks"], row["language"]) == ("vowel", "de")
    assert float(row["avqi"]) == pytest.approx(expected.measures["avqi"], abs=0.01)


def test_the_command_refuses_what_would_mislead():
    vowel, *sentences = reader_paths(CLEAR)
    assert "one person" in run_edgevoice("screen", vowel, vowel, "--speech", *sentences, status=2).stderr
    assert "--speech" in run_edgevoice("screen", vowel, "--language", "de", status=2).stderr
    done = run_edgevoice(
        "screen", vowel, "--model", "measures", "--speech", sentences[0], "typo.wav", status=1
    )
    assert "typo.wav" in done.stderr and not done.stdout
