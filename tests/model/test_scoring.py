import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn.mixture import GaussianMixture

import edgevoice
import oracles
from edgevoice.core import library
from edgevoice.features import FEATURE_NAMES, DynamicSettings, MfccSettings, dynamic, extract
from edgevoice.model import built_in_names
from edgevoice.take import Take
from support import run_edgevoice
from synthetic import HOARSE, in_room, vowel


def with_second_stage(**stage):
    data = edgevoice.load_model("gmm-hos").data
    settings = {**data.settings, "second_stage": stage or None}
    return edgevoice.Model(data._replace(settings=settings, threshold=0.0), "constructed")


def test_real_voices_score_as_numpy_and_scikit_learn_say(data, instruction_set):
    model, classes = with_second_stage(), [GaussianMixture(covariance_type="diag") for _ in range(2)]
    for gmm, weights, means, variances in zip(classes, *model.data.arrays.values(), strict=True):
        gmm.weights_, gmm.means_, gmm.precisions_cholesky_ = weights, means, variances.astype(float) ** -0.5
    for path in sorted((data / "svd" / "audio").iterdir())[::25]:
        samples = edgevoice.read_audio(path)[0][::2].copy()
        expected = oracles.mfcc(samples)
        np.testing.assert_allclose(extract(samples, 25000, MfccSettings(), whole=True), expected, atol=1e-3)
        assert model.score(samples, 25000) == pytest.approx(
            classes[1].score(expected) - classes[0].score(expected), abs=1e-3
        )


@pytest.mark.parametrize(
    ("statistic", "threshold", "decision"),
    [("kurtosis", 0, "pathological"), ("kurtosis", 99, "normal"),
     ("skewness", 9, "pathological"), ("skewness", -9, "normal"),
     ("residual-kurtosis", 999, "pathological"), ("residual-skewness", -1, "normal")],
)  # fmt: skip
def test_inside_the_band_the_statistic_decides_whatever_the_gmm_says(statistic, threshold, decision):
    stage = {"statistic": statistic, "threshold": threshold, "spread": 1}
    samples = vowel(**HOARSE)
    inside = with_second_stage(**stage, band_low=-50, band_high=50).screen(samples, 25000)
    assert (inside.decision, inside.stage) == (decision, statistic)
    assert -50 < inside.score < 50
    outside = with_second_stage(**stage, band_low=50, band_high=60).screen(samples, 25000)
    assert (outside.score, outside.stage) == (with_second_stage().screen(samples, 25000).score, "gmm")


@pytest.mark.parametrize("name", built_in_names())
def test_one_model_serves_several_threads(name):
    model, takes = edgevoice.load_model(name), [vowel(0.5 + seed / 10, seed=seed) for seed in range(6)] * 8
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(lambda take: model.screen(take, 25000), takes)) == [
            model.screen(take, 25000) for take in takes
        ]


def test_a_kernel_lets_other_threads_run():
    samples, settings, finished = np.resize(vowel(), 25000 * 300), MfccSettings(hop_samples=64), []
    worker = threading.Thread(target=lambda: finished.append(settings.contours(Take(samples, 25000))))
    settings.contours(Take(samples[:2000], 25000))
    interval_s = sys.getswitchinterval()
    sys.setswitchinterval(100)  # now only a released GIL lets this thread back in
    try:
        worker.start()
        assert not finished
    finally:
        sys.setswitchinterval(interval_s)
        worker.join()


@pytest.mark.parametrize("name", built_in_names())
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_non_finite_samples_get_no_score(name, bad):
    model, samples = edgevoice.load_model(name), vowel()
    samples[20000] = bad
    assert model.screen(samples, 25000).reason == "non_finite"
    with pytest.raises(edgevoice.AudioError):
        model.score(samples, 25000)


@pytest.mark.parametrize("name", built_in_names())
@pytest.mark.parametrize("count", [0, 10])
def test_a_few_samples_get_no_score(name, count):
    with pytest.raises(edgevoice.AudioError):
        edgevoice.load_model(name).score(vowel()[:count], 25000)


@pytest.mark.parametrize(("name", "rate"), [("gmm-hos", 22050), ("hmm", 8000)])
def test_a_model_refuses_a_band_narrower_than_it_needs(name, rate):
    assert edgevoice.load_model(name).screen(vowel(rate=rate), rate).reason == "narrow_band"


def test_the_48_features_are_the_measures_and_their_deltas():
    samples = vowel(1, 16000, **HOARSE)
    found = extract(samples, 16000, DynamicSettings(), whole=True)
    np.testing.assert_allclose(
        found[:, :12], oracles.mfcc(samples, 16000, 640, 320, 26, 12, 0, False), atol=1e-3
    )
    energy_db = 10 * np.log10(oracles.windowed_frames(samples, 640, 320).var(axis=1))
    np.testing.assert_allclose(
        found[:, FEATURE_NAMES.index("energy")], energy_db - energy_db.mean(), atol=1e-3
    )
    np.testing.assert_allclose(found[:, 16:], oracles.deltas(found[:, :32]), atol=1e-4)
    np.testing.assert_allclose(extract(samples / 8, 16000, DynamicSettings(), whole=True), found, atol=1e-2)


def test_only_the_named_features_are_computed(monkeypatch):
    samples, asked, real = in_room(vowel(1, 16000), 16000), [], dynamic.contours_of_take
    everything = extract(samples, 16000, DynamicSettings())
    monkeypatch.setattr(dynamic, "contours_of_take", lambda *given: asked.append(given[-1]) or real(*given))
    for names in ("mfcc3", "dd_energy"), ("d_gne", "mfcc1"):
        columns = [FEATURE_NAMES.index(name) for name in names]
        np.testing.assert_array_equal(extract(samples, 16000, DynamicSettings(names)), everything[:, columns])
    assert asked == [["gne"]]


def test_the_version_names_the_instruction_set_and_a_variable_forces_it():
    for name in library.supported_instruction_sets():
        assert f"({name})" in run_edgevoice("--version", env={**os.environ, "EDGEVOICE_ISA": name}).stdout
    assert (
        "runs only" in run_edgevoice("--version", env={**os.environ, "EDGEVOICE_ISA": "mmx"}, status=2).stderr
    )
