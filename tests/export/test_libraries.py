import numpy as np
import pytest
from hmmlearn.hmm import GMMHMM, CategoricalHMM, GaussianHMM
from scipy import fft
from sklearn.cluster import KMeans
from sklearn.mixture import GaussianMixture

import edgevoice
from edgevoice.features import DynamicSettings, MfccSettings, extract
from edgevoice_export import export_pair
from edgevoice_export.corpus.manifest import read_corpus

FEW = DynamicSettings(("mfcc1", "mfcc2", "hnr", "gne", "nne", "d_energy"))


def left_to_right(size):
    model = GaussianHMM(size, n_iter=3, init_params="mc", params="mc", random_state=0)
    model.startprob_, model.transmat_ = np.eye(size)[0], 0.9 * np.eye(size) + 0.1 * np.eye(size, k=1)
    model.transmat_[-1, -1] = 1
    return model


KINDS = {
    "diagonal GMM": (
        MfccSettings(),
        lambda size: GaussianMixture(2 * size, covariance_type="diag", random_state=0),
    ),
    "spherical GMM": (FEW, lambda size: GaussianMixture(size, covariance_type="spherical", random_state=0)),
    "Gaussian HMM": (
        MfccSettings(16000, 400, 160, 26, 12, 2),
        lambda size: GaussianHMM(size, n_iter=3, random_state=0),
    ),
    "spherical HMM": (FEW, lambda size: GaussianHMM(size, "spherical", random_state=0)),
    "left-to-right HMM": (FEW, left_to_right),
    "GMM HMM": (FEW, lambda size: GMMHMM(size, 2, n_iter=2, random_state=0)),
    "spherical GMM HMM": (
        FEW,
        lambda size: GMMHMM(size, 2, covariance_type="spherical", n_iter=2, random_state=0),
    ),
    "categorical HMM": (
        FEW,
        lambda size: CategoricalHMM(size, n_features=8, emissionprob_prior=1.1, random_state=0),
    ),
}


@pytest.fixture(scope="module")
def entries(data):
    return read_corpus(data / "svd")


def by_class(entries, settings):
    return [
        [
            extract(*edgevoice.read_audio(entry.path), settings).astype(float)
            for entry in entries
            if entry.pathological == label
        ]
        for label in (False, True)
    ]


def fitted_gmms(classes, covariance_type="diag"):
    normal, pathological = (
        GaussianMixture(4, covariance_type=covariance_type, random_state=0).fit(np.vstack(takes))
        for takes in classes
    )
    return {"normal": normal, "pathological": pathological}


@pytest.mark.parametrize("kind", KINDS)
def test_the_library_c_and_onnxruntime_agree_on_real_voices(entries, tmp_path, kind):
    settings, make = KINDS[kind]
    classes, pair = by_class(entries[::10], settings), [make(3), make(4)]
    codebook = (
        KMeans(8, random_state=0).fit(np.vstack(classes[0] + classes[1])) if "categorical" in kind else None
    )

    def observed(frames):
        return codebook.predict(frames)[:, None] if codebook else frames

    for model, takes in zip(pair, classes, strict=True):
        model.fit(observed(np.vstack(takes)), [len(take) for take in takes])
    export_pair(
        tmp_path / "m.evm",
        normal=pair[0],
        pathological=pair[1],
        features=settings,
        codebook=codebook,
        onnx_path=tmp_path / "m.onnx",
    )
    runtimes = [edgevoice.load_model(tmp_path / name) for name in ("m.evm", "m.onnx")]
    for entry in entries[5::20]:
        audio = edgevoice.read_audio(entry.path)
        frames = observed(extract(*audio, settings).astype(float))
        expected = (pair[1].score(frames) - pair[0].score(frames)) / (len(frames) if "HMM" in kind else 1)
        for result in (runtime.screen(*audio) for runtime in runtimes):
            assert result.score == pytest.approx(expected, abs=1e-3)
            assert result.decision == ("pathological" if expected >= 0 else "normal")


def test_a_few_recordings_catch_swapped_classes_and_other_features(entries, tmp_path):
    (tmp_path / "few.csv").write_text(
        "path,label\n" + "".join(f"{e.path},{e.pathological:d}\n" for e in entries[3::16])
    )
    classes = by_class(entries[::4], MfccSettings())

    def export(classes):
        return export_pair(
            tmp_path / "m.evm",
            **fitted_gmms(classes),
            features=MfccSettings(),
            check_with=tmp_path / "few.csv",
        )

    with pytest.raises(edgevoice.ModelError, match="swapped"):
        export(classes[::-1])
    in_decibels, deltas_first = (lambda take: 4.34 * take), (lambda take: fft.fftshift(take, axes=1))
    liftered = lambda take: take * np.tile(1 + 11 * np.sin(np.pi * np.arange(1, 19) / 22), 2)  # noqa: E731
    for change in in_decibels, deltas_first, liftered:
        with pytest.raises(edgevoice.ModelError, match="other features"):
            export([[change(take) for take in takes] for takes in classes])
    assert not (tmp_path / "m.evm").exists()
    assert export(classes)["auc"] > 0.6


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda frames: fitted_gmms([frames, frames], "full"), "full covariances"),
        (lambda frames: fitted_gmms([frames, frames], "tied"), "tied covariances"),
        (lambda frames: {"normal": GaussianMixture(covariance_type="diag")}, "not been fitted"),
        (lambda frames: {"normal": KMeans()}, "KMeans"),
        (lambda frames: {"normal": GaussianHMM(2).fit(frames)}, "same kind"),
        (lambda frames: {"features": MfccSettings()}, "wrong shape"),
        (lambda frames: {"features": None}, "`features`"),
        (lambda frames: {"threshold": np.nan}, "'threshold'"),
        (lambda frames: fitted_gmms([frames / 100 + 1e4, frames / 90 + 1e4]), "nothing was written"),
    ],
)
def test_what_cannot_be_exported_is_refused_by_name(tmp_path, change, cause):
    frames = np.random.default_rng(0).normal(size=(200, 6))
    with pytest.raises(edgevoice.ModelError, match=cause):
        export_pair(
            tmp_path / "m.evm", **{**fitted_gmms([frames, frames + 1]), "features": FEW, **change(frames)}
        )
    assert not list(tmp_path.iterdir())
