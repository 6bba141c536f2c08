import numpy as np
import pytest
from scipy.io import savemat

import edgevoice
from edgevoice.cli.main import main
from synthetic import vowel

CLASSES = "normal", "pathological"
BUILT_IN = edgevoice.load_model("gmm-hos")
VOWEL = vowel()


def gmm_variables():
    parts = dict(zip(("weights", "means", "covariances"), BUILT_IN.data.arrays.values(), strict=True))
    named = {
        f"{name}_{part}": array[index] for index, name in enumerate(CLASSES) for part, array in parts.items()
    }
    return {**named, "features": "mfcc", "threshold": 0.25}


def export(folder, variables, suffix=".npz"):
    source = folder / f"source{suffix}"
    variables = {name: value for name, value in variables.items() if value is not None}
    savemat(source, variables) if suffix == ".mat" else np.savez(source, **variables)
    return main(["export", str(source), "-o", str(folder / "m.evm"), "--onnx", str(folder / "m.onnx")])


@pytest.mark.parametrize(
    ("suffix", "layout"),
    [
        (".npz", lambda variances: variances),
        (".mat", lambda variances: variances),
        (".mat", lambda variances: variances.T[None]),  # gmdistribution's Sigma
        (".npz", lambda variances: variances[:, :, None] * np.eye(36)),  # hmmlearn's covars_
    ],
)
def test_a_gmm_scores_as_its_source(tmp_path, suffix, layout):
    variables = {
        name: layout(value) if "covariances" in name else value for name, value in gmm_variables().items()
    }
    assert export(tmp_path, variables, suffix) == 0
    model = edgevoice.load_model(tmp_path / "m.evm")
    assert (model.score(VOWEL, 25000), model.data.threshold) == (BUILT_IN.score(VOWEL, 25000), 0.25)


def test_a_second_stage_comes_along(tmp_path):
    stage = {"threshold": None, "band": [-40, 60], "statistic": "kurtosis", "statistic_threshold": 1}
    assert export(tmp_path, gmm_variables() | stage, ".mat") == 0
    result = edgevoice.load_model(tmp_path / "m.evm").screen(VOWEL, 25000)
    assert (result.decision, result.stage) == ("pathological", "kurtosis")


@pytest.mark.parametrize("suffix", [".npz", ".mat"])
def test_a_symbol_that_a_class_never_saw_gives_a_finite_score(tmp_path, suffix):
    variables = {"features": '{"kind": "dynamic", "names": ["gne"]}', "threshold": 0, "codebook": [[0], [1]]}
    for name, emissions in zip(CLASSES, np.eye(2), strict=True):
        variables |= {
            f"{name}_start": [1, 0],
            f"{name}_transitions": [[0.5, 0.5], [0, 1]],
            f"{name}_emissions": [emissions] * 2,
        }
    assert export(tmp_path, variables, suffix) == 0
    for name in "m.evm", "m.onnx":
        assert edgevoice.load_model(tmp_path / name).score(VOWEL, 25000) == pytest.approx(
            300 * np.log(10), rel=1e-4
        )


@pytest.mark.parametrize("suffix", [".npz", ".mat"])
@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"normal_covariances": np.ones((16, 36, 36))}, "'normal_covariances' holds full covariances"),
        ({"normal_covariances": np.ones((36, 36, 16))}, "full covariances"),
        ({"normal_covariances": np.eye(36) + 0.1}, "full covariances"),
        ({"normal_covariances": np.zeros((16, 36))}, "not above zero"),
        ({"normal_means": np.ones((36, 16))}, "'normal_means' has the wrong shape"),
        ({"normal_means": np.full((16, 36), np.nan)}, "finite"),
        ({"pathological_weights": np.full(16, 0.5)}, "'pathological_weights' sums to 8"),
        (
            {"normal_start": [1, 0], "normal_transitions": [[1, 0], [0.5, 0.6]]},
            "Row 2 of 'normal_transitions'",
        ),
        ({"pathological_means": None}, "'pathological_means' is missing"),
        ({"features": None}, "must be stated"),
        ({"features": '{"kind": "mfcc", "hop": 1}'}, "no feature setting 'hop'"),
        ({"treshold": 1}, "'treshold' is not a variable"),
        ({"statistic_threshold": 1}, "has no use"),
    ],
)
def test_faults_are_named_and_nothing_is_written(tmp_path, capsys, suffix, change, cause):
    assert export(tmp_path, gmm_variables() | change, suffix) == 1
    assert cause in capsys.readouterr().err
    assert [path.stem for path in tmp_path.iterdir()] == ["source"]


def test_a_pickle_is_never_loaded(tmp_path, capsys):
    assert export(tmp_path, gmm_variables() | {"threshold": np.array({}, object)}) == 1
    assert "plain arrays" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["cut.npz", "cut.mat"])
def test_a_damaged_file_gets_one_line(tmp_path, capsys, name):
    (tmp_path / name).write_bytes(b"PK\3\4 and no more")
    assert main(["export", str(tmp_path / name), "-o", str(tmp_path / "m.evm")]) == 1
    assert len(capsys.readouterr().err.splitlines()) == 1
