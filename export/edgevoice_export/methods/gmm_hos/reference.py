"""The two-stage score in double precision."""

import numpy as np

from edgevoice.model_data import ModelData
from edgevoice.scorers.gmm_hos import GmmHosFeatures, SecondStage
from edgevoice_export.methods.reference import Arrays, gaussian_probes, log_likelihoods


def score(data: ModelData, features: GmmHosFeatures) -> float:
    normal, pathological = log_likelihoods(data.arrays, features.contours).mean(axis=0)
    stage, ratio = data.settings.get("second_stage"), float(pathological - normal)
    return SecondStage.from_json(stage).score(ratio, features.statistic).value if stage else ratio


def probes(arrays: Arrays, rng: np.random.Generator) -> list[GmmHosFeatures]:
    return [GmmHosFeatures(contours, 3.0) for contours in gaussian_probes(arrays, rng)]
