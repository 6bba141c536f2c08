"""The linear score in double precision."""

import numpy as np

from edgevoice.arrays import Float32
from edgevoice.model_data import ModelData
from edgevoice_export.methods.reference import Arrays


def score(data: ModelData, inputs: Float32) -> float:
    arrays = data.arrays
    return float((inputs - arrays["centres"]) * arrays["scales"] @ arrays["weights"] + arrays["bias"][0])


def probes(arrays: Arrays, rng: np.random.Generator) -> list[Float32]:
    draws = arrays["centres"] + rng.normal(0, 2, (8, len(arrays["centres"]))) / arrays["scales"]
    return list(draws.astype(np.float32))
