import json
import shutil

import numpy as np
import pytest

import edgevoice
from edgevoice.cli.main import main
from support import run_edgevoice
from synthetic import HEALTHY, HOARSE, vowel

SMALL = {
    "gmm-hos": ["--mixtures", "8", "--second-stage", "residual-kurtosis"],
    "hmm-discrete": ["--features", "9", "--codebook", "16"],
    "hmm-continuous": ["--features", "9", "--states", "5"],
}


def train(corpus, output, *flags):
    return main(["train", str(corpus), "-o", str(output), *flags])


@pytest.mark.parametrize("method", SMALL)
def test_train_export_and_screen_repeatably(synthetic_corpus, tmp_path, method):
    for name, seed in ("a", "1"), ("b", "1"), ("c", "2"):
        assert (
            train(
                synthetic_corpus, tmp_path / f"{name}.npz", "--method", method, "--seed", seed, *SMALL[method]
            )
            == 0
        )
        assert main(["export", str(tmp_path / f"{name}.npz"), "-o", str(tmp_path / f"{name}.evm")]) == 0
    first, _, other = (edgevoice.load_model(tmp_path / f"{name}.evm") for name in "abc")
    assert (tmp_path / "a.evm").read_bytes() == (tmp_path / "b.evm").read_bytes()
    assert any(
        not np.array_equal(array, other.data.arrays[name]) for name, array in first.data.arrays.items()
    )
    for voice, decision in (HEALTHY, "normal"), (HOARSE, "pathological"):
        assert first.screen(vowel(f0_hz=150, seed=99, **voice), 25000).decision == decision

    facts = json.loads(run_edgevoice("inspect", tmp_path / "a.evm", "--json").stdout)
    assert (facts["provenance"]["normal_recordings"], facts["provenance"]["speakers"]) == (16, 16)
    assert not any(
        private in json.dumps(facts) for private in (".wav", "S15", synthetic_corpus.parent.name + "/")
    )
    assert method == "gmm-hos" or len(facts["settings"]["features"]["names"]) == 9


def test_a_folder_trains_and_its_unreadable_file_is_listed(synthetic_corpus, tmp_path, capsys):
    folder = shutil.copytree(synthetic_corpus.parent, tmp_path / "corpus")
    (folder / "normal" / "broken.wav").write_bytes(b"not audio")
    assert train(folder, tmp_path / "m.npz", "--method", "gmm-hos") == 1
    assert "broken.wav" in capsys.readouterr().err
    assert np.load(tmp_path / "m.npz")["means"].shape == (2, 16, 36)


@pytest.mark.parametrize(
    ("keep", "flags", "status", "cause"),
    [
        (lambda row: ",normal," in row, [], 1, "only one class"),
        (lambda row: ",normal," in row or ",S1," in row, [], 1, "Too little data"),
        (bool, ["--method", "gmm-hos", "--mixtures", "256"], 1, "Too little data"),
        (bool, ["--method", "gmm-hos", "--states", "3"], 2, "applies only to"),
    ],
)
def test_what_cannot_be_trained_says_why(synthetic_corpus, tmp_path, capsys, keep, flags, status, cause):
    heading, *rows = synthetic_corpus.read_text().splitlines()
    (tmp_path / "m.csv").write_text(
        "\n".join([heading, *(f"{synthetic_corpus.parent}/{row}" for row in rows if keep(row))])
    )
    assert train(tmp_path / "m.csv", tmp_path / "m.npz", *flags) == status
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "m.npz").exists()


def test_the_manifest_is_never_overwritten(synthetic_corpus):
    assert train(synthetic_corpus, synthetic_corpus) == 2
