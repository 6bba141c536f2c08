"""A release wrote the files in released/. They are never rewritten: every later version must open them."""

import json
from pathlib import Path

import pytest

import edgevoice
from edgevoice.cli.main import main
from edgevoice.scorers import SCORERS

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


def test_every_method_has_a_released_blob():
    assert {edgevoice.load_model(path).data.method for path in RELEASED.glob("*.evm")} == set(SCORERS)
