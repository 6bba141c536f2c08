"""Lossy audio gets no verdict by any path, unless the user asks. The vowel is synthetic."""

import json
import subprocess

import numpy as np
import pytest
import soundfile

from edgevoice import load_model, read_audio
from edgevoice_export.corpus import Entry
from edgevoice_export.corpus.recordings import load_recordings
from support import ROOT, require_program, run_edgevoice


@pytest.fixture(scope="module")
def lossy_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lossy")
    paths = [folder / f"a.{suffix}" for suffix in ("mp3", "m4a", "opus", "ogg", "webm")]
    source = ROOT / "examples" / "synthetic-clear.flac"
    subprocess.run([require_program("ffmpeg"), "-v", "error", "-i", source, *paths], check=True)
    for subtype in ("PCM_U8", "ULAW"):
        paths.append(folder / f"{subtype}.wav")
        soundfile.write(paths[-1], *soundfile.read(source), subtype)
    return [paths[0].rename(folder / "mp3 in disguise.wav"), *paths[1:]]


def test_the_command(lossy_files):
    for line in run_edgevoice("screen", "--json", *lossy_files).stdout.splitlines():
        assert (json.loads(line)["score"], json.loads(line)["reason"]) == (None, "lossy_coding")
    allowed = run_edgevoice("screen", "--allow-lossy", *lossy_files).stdout
    assert allowed.count("(score") == allowed.count("lossy coding may have") == len(lossy_files)


def test_python(lossy_files):
    model, (samples, rate) = load_model(), read_audio(lossy_files[0])
    for changed in (samples, samples[100:], 0.5 * samples, samples.astype(float), samples[:, None]):
        assert model.screen(changed, rate).reason == "lossy_coding"
    assert model.screen(np.asarray(samples), rate).score is not None
    assert model.score(samples, rate) == model.score(np.asarray(samples), rate)
    assert type(samples.max()) is type(samples.mean()) is np.float32


def test_training_and_evaluation(lossy_files):
    entries = [Entry(path, path.name, False) for path in lossy_files]
    assert [each.refusal for each in load_recordings(entries, 8000, lambda *_: None)] == [
        "lossy_coding"
    ] * len(entries)
