"""A release wrote the files in released/. They are never rewritten: every later version must open them."""

import json
from pathlib import Path

import pytest

import edgevoice
from edgevoice import blob
from edgevoice.cli.main import main
from edgevoice.demo_voice import SPEECH_RATE_HZ, demo_sentence
from edgevoice.scorers import SCORERS
from support import require_encoder

RELEASED = Path(__file__).with_name("released")
SCORES = json.loads((RELEASED / "scores.json").read_text())


def assert_scores_as_released(model, name):
    samples, rate = edgevoice.read_audio(RELEASED / "synthetic.flac")
    assert model.score(samples[10000:42000], rate) == pytest.approx(SCORES[name]["score"], abs=2e-3)
    assert model.screen(samples, rate).score == pytest.approx(SCORES[name]["screened"], abs=2e-3)


@pytest.mark.parametrize("name", SCORES)
def test_a_released_model_gives_the_same_scores(name, instruction_set):
    assert_scores_as_released(edgevoice.load_model(RELEASED / name), name)


def test_a_released_training_file_still_exports(tmp_path):
    assert main(["export", str(RELEASED / "hmm-discrete.npz"), "-o", str(tmp_path / "m.evm")]) == 0
    assert_scores_as_released(edgevoice.load_model(tmp_path / "m.evm"), "hmm-discrete.evm")


def test_a_released_model_of_speech_gives_the_same_ratings(instruction_set):
    """Its encoder is left out, since those weights are not ours."""
    require_encoder()
    model = edgevoice.load_model(RELEASED / "reading.evm")
    breathy = [(demo_sentence(3.5, breath=0.4), SPEECH_RATE_HZ)]
    result = model.screen(*edgevoice.read_audio(RELEASED / "synthetic.flac"), speech=breathy)
    assert result.tasks == "vowel+speech"
    assert (result.severity, result.roughness, result.breathiness) == pytest.approx(
        (34.21, 21.29, 32.32), abs=0.3
    )


def test_every_method_has_a_released_blob():
    assert {blob.decode(path.read_bytes()).method for path in RELEASED.glob("*.evm")} == set(SCORERS)
