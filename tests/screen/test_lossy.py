"""Lossy audio gets no verdict by any path where its coding changes decisions. The vowel is synthetic."""

import json
import subprocess

import numpy as np
import pytest
import soundfile

from edgevoice import load_model, read_audio
from edgevoice.assessment import LOSSY_CAVEAT
from edgevoice.limits import Limits
from edgevoice_export.corpus import Entry
from edgevoice_export.corpus.recordings import load_recordings
from support import ROOT, require_program, run_edgevoice

SOURCE = ROOT / "examples" / "synthetic-clear.flac"


def ffmpeg(*words):
    subprocess.run([require_program("ffmpeg"), "-v", "error", "-i", SOURCE, *words], check=True)


@pytest.fixture(scope="module")
def lossy_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lossy")
    paths = [folder / f"a.{suffix}" for suffix in ("mp3", "m4a", "opus", "ogg", "webm")]
    kbps = {".opus": "14k", ".webm": "14k"}
    ffmpeg(*(word for path in paths for word in ("-b:a", kbps.get(path.suffix, "40k"), path)))
    paths.append(folder / "8-bit.wav")
    soundfile.write(paths[-1], *soundfile.read(SOURCE), "PCM_U8")
    return [paths[0].rename(folder / "mp3 in disguise.wav"), *paths[1:]]


def test_the_command(lossy_files):
    for line in run_edgevoice("screen", "--json", *lossy_files).stdout.splitlines():
        assert (json.loads(line)["score"], json.loads(line)["reason"]) == (None, "lossy_coding")
    allowed = run_edgevoice("screen", "--allow-lossy", *lossy_files).stdout
    assert allowed.count("score ") == allowed.count("lossy coding may have") == len(lossy_files)


@pytest.mark.parametrize(("name", "kbps"), [("memo.m4a", 64), ("memo.opus", 24), ("browser.webm", 24)])
def test_an_ordinary_memo_gets_the_defaults_verdict_and_none_from_the_released_one(tmp_path, name, kbps):
    ffmpeg("-b:a", f"{kbps}k", path := tmp_path / name)
    result, original = (load_model().screen(*read_audio(own), measures=True) for own in (path, SOURCE))
    assert result.severity == pytest.approx(original.severity, abs=4)
    assert result.measures["f0_hz"] == pytest.approx(original.measures["f0_hz"], rel=0.01)
    assert result.measures["jitter_percent"] is None
    assert (
        load_model(ROOT / "tests/model/released/measures.evm").screen(*read_audio(path)).reason
        == "lossy_coding"
    )


def test_a_harmless_bit_rate_is_screened_with_a_caveat(tmp_path):
    ffmpeg("-ar", "44100", "-b:a", "128k", path := tmp_path / "a.mp3")
    samples, rate = read_audio(path)
    for changed in (samples, 0.5 * samples[100:], samples.astype(float)):
        result = load_model().screen(changed, rate)
        assert (result.decision, result.message) == ("normal", LOSSY_CAVEAT)
    assert load_model("gmm-hos").screen(samples, rate).reason == "lossy_coding"
    assert LOSSY_CAVEAT in run_edgevoice("screen", path, "--report", tmp_path / "r.html").stdout
    assert "lossy coding may have" in (tmp_path / "r.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("name", "options", "coding"),
    [("a.mp3", "-ar 44100", "MP3"), ("a.m4a", "-ar 44100", "AAC"), ("a.opus", "-vbr off", "Opus")],
)
def test_the_bit_rate_is_of_one_channel_and_leaves_out_tags(tmp_path, name, options, coding):
    tags = ("-metadata", f"comment={'x' * 30000}", "-metadata", f"title={'y' * 1000}")
    ffmpeg("-ac", "2", "-b:a", "64k", *options.split(), *tags, tmp_path / name)
    assert read_audio(tmp_path / name)[0].coding == (coding, pytest.approx(32, rel=0.06))


def test_python(lossy_files):
    model, (samples, rate) = load_model(), read_audio(lossy_files[0])
    for changed in (samples, samples[100:], 0.5 * samples, samples.astype(float), samples[:, None]):
        assert model.screen(changed, rate).reason == "lossy_coding"
    assert model.screen(np.asarray(samples), rate).score is not None
    assert model.score(samples, rate) == model.score(np.asarray(samples), rate)
    assert type(samples.max()) is type(samples.mean()) is np.float32


def test_training_and_evaluation(lossy_files):
    entries = [Entry(path, path.name, False) for path in lossy_files]
    assert [each.refusal for each in load_recordings(entries, Limits(), lambda *_: None)] == [
        "lossy_coding"
    ] * len(entries)
