"""The first paper's pipeline, from samples at 25 kHz to a score, against libraries doing the same."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import librosa
import numpy as np
import pyfftw
from numpy.lib.stride_tricks import sliding_window_view
from scipy import stats
from sklearn.mixture import GaussianMixture

import edgevoice
from benchmarks.timing import Row, race, real_vowel
from edgevoice.arrays import Samples
from edgevoice.features.mfcc import MfccSettings, mfcc_tables

SETTINGS = MfccSettings()
RATE, FRAME, HOP, FFT_SIZE = 25000, 1000, 500, 1024

# The GMM's score, the mean skewness and the mean kurtosis.
Pipeline = Callable[[Samples], tuple[float, float, float]]


def tight_numpy(model: edgevoice.Model, sample_count: int) -> Pipeline:
    """Single precision throughout, with FFTW's plan and the large buffers made beforehand."""
    window, filters, basis = (table.astype(np.float32) for table in mfcc_tables(SETTINGS))
    filters, basis = filters.T.copy(), basis.T.copy()
    frame_count = (sample_count - FRAME) // HOP + 1
    padded = pyfftw.empty_aligned((frame_count, FFT_SIZE), "float32")
    spectrum = pyfftw.empty_aligned((frame_count, FFT_SIZE // 2 + 1), "complex64")
    transform = pyfftw.FFTW(padded, spectrum, flags=["FFTW_MEASURE"])
    padded[:] = 0
    frames, parts = padded[:, :FRAME], spectrum.view(np.float32)
    centred, squares = np.empty((2, frame_count, FRAME), np.float32)
    power = np.empty(spectrum.shape, np.float32)
    means, variances = (model.data.arrays[name].reshape(-1, 36) for name in ("means", "variances"))
    quadratic = np.hstack([-0.5 / variances, means / variances]).astype(np.float32)
    constants = np.log(model.data.arrays["weights"]).reshape(-1, 1)
    constants = constants - 0.5 * (np.log(2 * np.pi * variances) + means**2 / variances).sum(
        axis=1, keepdims=True
    )
    averager = np.full(FRAME, 1 / FRAME, np.float32)

    def run(samples: Samples) -> tuple[float, float, float]:
        np.multiply(sliding_window_view(samples, FRAME)[::HOP], window, out=frames)
        np.subtract(frames, (frames @ averager)[:, None], out=centred)
        np.square(centred, out=squares)
        variance = squares @ averager
        skewness = np.vecdot(squares, centred) / variance**1.5
        kurtosis = np.vecdot(squares, squares) / variance**2
        transform.execute()
        np.square(parts, out=parts)
        np.add(parts[:, ::2], parts[:, 1::2], out=power)
        cepstra = np.log(np.maximum(power @ filters, 1e-10)) @ basis
        cepstra -= cepstra.mean(axis=0)
        edged = np.concatenate([cepstra[:1], cepstra[:1], cepstra, cepstra[-1:], cepstra[-1:]])
        features = np.hstack([cepstra, (edged[3:-1] - edged[1:-3]) * 0.1 + (edged[4:] - edged[:-4]) * 0.2])
        terms = (quadratic @ np.hstack([features * features, features]).T + constants).reshape(
            2, -1, frame_count
        )
        peaks = terms.max(axis=1)
        normal, pathological = (peaks + np.log(np.exp(terms - peaks[:, None]).sum(axis=1))).mean(axis=1)
        return pathological - normal, skewness.mean() / FRAME, kurtosis.mean() / FRAME

    return run


def usual_libraries(model: edgevoice.Model) -> Pipeline:
    classes: list[Any] = [GaussianMixture(covariance_type="diag") for _ in range(2)]
    for index, gmm in enumerate(classes):
        gmm.weights_, gmm.means_ = model.data.arrays["weights"][index], model.data.arrays["means"][index]
        gmm.precisions_cholesky_ = model.data.arrays["variances"][index] ** -0.5
    window = np.hamming(FRAME).astype(np.float32)

    def run(samples: Samples) -> tuple[float, float, float]:
        # librosa centres the window in the FFT's length, so the samples are shifted to match.
        mel = librosa.feature.melspectrogram(
            y=np.pad(samples, (FFT_SIZE - FRAME) // 2), sr=RATE, n_fft=FFT_SIZE, win_length=FRAME,
            hop_length=HOP, window=window, center=False, n_mels=38, htk=True, norm=None,
        )  # fmt: skip
        cepstra = librosa.feature.mfcc(S=np.log(np.maximum(mel, 1e-10)), n_mfcc=19)[1:]
        cepstra -= cepstra.mean(axis=1, keepdims=True)
        features = np.vstack([cepstra, librosa.feature.delta(cepstra, width=5, mode="nearest")]).T
        frames = librosa.util.frame(samples, frame_length=FRAME, hop_length=HOP, axis=0) * window
        ratio = classes[1].score(features) - classes[0].score(features)
        return ratio, stats.skew(frames, axis=1).mean(), stats.kurtosis(frames, axis=1, fisher=False).mean()

    return run


def rows() -> Iterator[Row]:
    model = edgevoice.load_model("gmm-hos")
    first_stage = edgevoice.Model(model.data._replace(settings={"features": SETTINGS.to_json()}), "")
    for duration_s in 3, 60:
        samples = real_vowel(duration_s, RATE)
        peers = {
            "float32 numpy + FFTW": tight_numpy(model, len(samples)),
            "librosa + SciPy + scikit-learn": usual_libraries(model),
        }
        for name, peer in peers.items():
            if abs(peer(samples)[0] - first_stage.score(samples, RATE)) > 1e-3:
                raise SystemExit(f"{name} does not do the same work.")
            work = f"`gmm-hos`: `model.score`, {duration_s} s at 25 kHz"
            yield race(work, partial(model.score, samples, RATE), name, partial(peer, samples))
