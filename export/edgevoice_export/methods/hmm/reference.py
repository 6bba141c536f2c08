"""The HMMs' score in double precision."""

import numpy as np
from scipy.special import logsumexp

from edgevoice.arrays import Contours, Float64
from edgevoice.core.mixtures import finite_log
from edgevoice.model_data import ModelData
from edgevoice.scorers.hmm import EMISSION_FLOOR
from edgevoice_export.methods.reference import PROBE_FRAMES, Arrays, gaussian_probes, log_likelihoods

TIE_MARGIN = 1e-3  # of the distance to the nearest codeword


def _forward(arrays: Arrays, log_emissions: Float64) -> float:
    joint = finite_log(arrays["start"]) + log_emissions[0]
    for emissions in log_emissions[1:]:
        joint = logsumexp(joint[:, :, None] + finite_log(arrays["transitions"]), axis=1) + emissions
    normal, pathological = logsumexp(joint, axis=1)
    return float(pathological - normal) / len(log_emissions)


def _codeword_distances(arrays: Arrays, contours: Contours) -> Float64:
    standard = (contours.T - arrays["feature_centres"]) * arrays["feature_scales"]
    return np.array([np.square(arrays["codebook"] - frame).sum(axis=1) for frame in standard])


def score(data: ModelData, contours: Contours) -> float:
    arrays = data.arrays
    if "codebook" not in arrays:
        return _forward(arrays, log_likelihoods(arrays, contours))
    symbols = _codeword_distances(arrays, contours).argmin(axis=1)
    return _forward(arrays, np.log(arrays["emissions"].clip(EMISSION_FLOOR)).transpose(2, 0, 1)[symbols])


def probes(arrays: Arrays, rng: np.random.Generator) -> list[Contours]:
    if "codebook" not in arrays:
        return gaussian_probes(arrays, rng)
    codebook = arrays["codebook"]
    frames = rng.normal(rng.choice(codebook, 4 * PROBE_FRAMES), 0.1 * codebook.std(axis=0))
    contours = (frames / arrays["feature_scales"] + arrays["feature_centres"]).T.astype(np.float32)
    distances = np.sort(_codeword_distances(arrays, contours), axis=1)
    # Either side of a tie is right. Copies of one codeword tie exactly, and the first wins everywhere.
    gaps = np.where(distances > distances[:, :1], distances - distances[:, :1], np.inf).min(axis=1)
    clear = contours.compress(gaps > TIE_MARGIN * codebook.var(axis=0).sum(), axis=1)
    return [clear if clear.size else contours.copy()]
