import json

import numpy as np
import onnx
import onnxruntime
import pytest

import edgevoice
from edgevoice.cli.main import main
from edgevoice.model import built_in_names
from edgevoice.scorers.gmm_hos import STATISTICS
from edgevoice_export.exporting.writer import export_model
from support import ROOT, run_edgevoice
from synthetic import vowel


def exported(data, folder):
    export_model(data, folder / "m.evm", folder / "m.onnx")
    return edgevoice.load_model(folder / "m.evm"), edgevoice.load_model(folder / "m.onnx")


def assert_agree_on_real_voices(native, graph, data):
    for path in sorted((data / "svd" / "audio").iterdir())[::12]:
        ours, theirs = (model.screen(*edgevoice.read_audio(path)) for model in (native, graph))
        assert (theirs.decision, theirs.stage) == (ours.decision, ours.stage)
        assert theirs.score == pytest.approx(ours.score, abs=1e-3)


@pytest.mark.parametrize("name", built_in_names())
def test_c_and_onnxruntime_agree(data, tmp_path, name):
    assert_agree_on_real_voices(*exported(edgevoice.load_model(name).data, tmp_path), data)


@pytest.mark.parametrize(
    ("statistic", "cut", "spread"), [*zip(STATISTICS, [5, 0, 10, 0.7], [1, 0.3, 6, 0.8], strict=True)]
)
def test_they_agree_on_each_second_stage(data, tmp_path, statistic, cut, spread):
    source = edgevoice.load_model("gmm-hos").data
    stage = {"statistic": statistic, "threshold": cut, "spread": spread, "band_low": -0.5, "band_high": 0.5}
    staged = source._replace(settings={**source.settings, "second_stage": stage}, threshold=0.0)
    assert_agree_on_real_voices(*exported(staged, tmp_path), data)


def test_the_gmm_graph_goes_from_waveform_to_decision_with_standard_operators(tmp_path):
    native, _ = exported(edgevoice.load_model("gmm-hos").data, tmp_path)
    assert {node.domain for node in onnx.load(tmp_path / "m.onnx").graph.node} == {""}
    session = onnxruntime.InferenceSession(tmp_path / "m.onnx")
    for samples in vowel(), vowel(0.04), np.zeros(5000, np.float32):
        score, pathological, _ = session.run(None, {"waveform": samples})
        assert score == pytest.approx(native.score(samples, 25000), abs=1e-3)
        assert pathological == (native.decide(score) == "pathological")


@pytest.mark.parametrize("name", ["hmm", "measures"])
@pytest.mark.parametrize("distance", [1e3, 1e6, 1e25])
def test_far_outliers_stay_finite(tmp_path, name, distance):
    _, graph = exported(edgevoice.load_model(name).data, tmp_path)
    shape = [
        200 if isinstance(length, str) else length for length in graph.graph.session.get_inputs()[0].shape
    ]
    features = distance * np.random.default_rng(0).standard_normal(shape, np.float32)
    assert np.isfinite(graph.graph.score(features).value)


def test_screen_runs_a_graph_and_refuses_a_damaged_one(tmp_path):
    assert main(["export", "hmm", "-o", str(tmp_path / "m.evm"), "--onnx", str(tmp_path / "m.onnx")]) == 0
    example = ROOT / "examples" / "synthetic-hoarse.flac"
    ours, theirs = (
        json.loads(run_edgevoice("screen", example, "--json", "--model", own).stdout)
        for own in ("hmm", tmp_path / "m.onnx")
    )
    assert theirs["score"] == pytest.approx(ours["score"], abs=1e-3)
    content = bytearray((tmp_path / "m.onnx").read_bytes())
    content[len(content) // 3] ^= 1
    (tmp_path / "m.onnx").write_bytes(content)
    assert "altered" in run_edgevoice("screen", example, "--model", tmp_path / "m.onnx", status=1).stderr


def test_worker_processes_evaluate_a_graph_as_they_do_its_blob(synthetic_corpus, tmp_path):
    exported(edgevoice.load_model().data, tmp_path)
    ours, theirs = (
        json.loads(
            run_edgevoice(
                "evaluate", synthetic_corpus, "--json", "--jobs", 2, "--model", tmp_path / name
            ).stdout
        )
        for name in ("m.evm", "m.onnx")
    )
    assert (theirs["confusion"], theirs["auc"]) == (ours["confusion"], ours["auc"])
