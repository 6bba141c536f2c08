"""Scores straight from the double-precision parameters, with no kernel, to check an export against."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy.special import logsumexp

from edgevoice.arrays import AnyArray, Contours, Float32, Float64
from edgevoice.core.mixtures import finite_log
from edgevoice.model_data import ModelData
from edgevoice.scorers.gmm_hos import GmmHosFeatures, SecondStage
from edgevoice.scorers.hmm import EMISSION_FLOOR

Arrays = Mapping[str, AnyArray]

PROBE_FRAMES = 40
TIE_MARGIN = 1e-3  # of the distance to the nearest codeword


def _log_likelihoods(arrays: Arrays, contours: Contours) -> Any:
    """[frame, class] or [frame, class, state]."""
    means, variances = arrays["means"], arrays["variances"]
    log_constants = finite_log(arrays["weights"]) - np.log(2 * np.pi * variances).sum(axis=-1) / 2
    return np.array(
        [
            logsumexp(log_constants - ((frame - means) ** 2 / variances).sum(axis=-1) / 2, axis=-1)
            for frame in contours.T
        ]
    )


def _forward(arrays: Arrays, log_emissions: Float64) -> float:
    joint = finite_log(arrays["start"]) + log_emissions[0]
    for emissions in log_emissions[1:]:
        joint = logsumexp(joint[:, :, None] + finite_log(arrays["transitions"]), axis=1) + emissions
    normal, pathological = logsumexp(joint, axis=1)
    return float(pathological - normal) / len(log_emissions)


def _codeword_distances(arrays: Arrays, contours: Contours) -> Float64:
    standard = (contours.T - arrays["feature_centres"]) * arrays["feature_scales"]
    return np.array([np.square(arrays["codebook"] - frame).sum(axis=1) for frame in standard])


def _gmm_hos_score(data: ModelData, features: GmmHosFeatures) -> float:
    normal, pathological = _log_likelihoods(data.arrays, features.contours).mean(axis=0)
    stage, ratio = data.settings.get("second_stage"), float(pathological - normal)
    return SecondStage.from_json(stage).score(ratio, features.statistic).value if stage else ratio


def _discrete_score(data: ModelData, contours: Contours) -> float:
    symbols = _codeword_distances(data.arrays, contours).argmin(axis=1)
    return _forward(
        data.arrays, np.log(data.arrays["emissions"].clip(EMISSION_FLOOR)).transpose(2, 0, 1)[symbols]
    )


def _gaussian_probes(arrays: Arrays, rng: np.random.Generator) -> list[Contours]:
    """Frames drawn from each class's Gaussians, which a fault in any parameter would move."""
    probes = []
    for means, variances in zip(arrays["means"], arrays["variances"], strict=True):
        centres = means.reshape(-1, means.shape[-1])
        order = np.resize(
            rng.permutation(len(centres)), max(PROBE_FRAMES, min(len(centres), 10 * PROBE_FRAMES))
        )
        frames = rng.normal(centres[order], np.sqrt(variances.reshape(centres.shape)[order]))
        probes.append(frames.T.astype(np.float32, order="C"))
    return probes


def _codeword_probes(arrays: Arrays, rng: np.random.Generator) -> list[Contours]:
    codebook = arrays["codebook"]
    frames = rng.normal(rng.choice(codebook, 4 * PROBE_FRAMES), 0.1 * codebook.std(axis=0))
    contours = (frames / arrays["feature_scales"] + arrays["feature_centres"]).T.astype(np.float32)
    distances = np.sort(_codeword_distances(arrays, contours), axis=1)
    # Either side of a tie is right. Copies of one codeword tie exactly, and the first wins everywhere.
    gaps = np.where(distances > distances[:, :1], distances - distances[:, :1], np.inf).min(axis=1)
    clear = contours.compress(gaps > TIE_MARGIN * codebook.var(axis=0).sum(), axis=1)
    return [clear if clear.size else contours.copy()]


def _measures_score(data: ModelData, inputs: Float32) -> float:
    arrays = data.arrays
    return float((inputs - arrays["centres"]) * arrays["scales"] @ arrays["weights"] + arrays["bias"][0])


def _measures_probes(arrays: Arrays, rng: np.random.Generator) -> list[Float32]:
    draws = arrays["centres"] + rng.normal(0, 2, (8, len(arrays["centres"]))) / arrays["scales"]
    return list(draws.astype(np.float32))


class Reference(NamedTuple):
    score: Callable[[ModelData, Any], float]
    probes: Callable[[Arrays, np.random.Generator], list[Any]]  # inputs for the scorer


REFERENCES = {
    "measures": Reference(_measures_score, _measures_probes),
    "gmm-hos": Reference(
        _gmm_hos_score, lambda *given: [GmmHosFeatures(own, 3.0) for own in _gaussian_probes(*given)]
    ),
    "hmm-discrete": Reference(_discrete_score, _codeword_probes),
    "hmm-continuous": Reference(
        lambda data, own: _forward(data.arrays, _log_likelihoods(data.arrays, own)), _gaussian_probes
    ),
}
