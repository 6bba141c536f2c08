"""Exports a pair of models fitted with scikit-learn or hmmlearn."""

import json
from typing import Any

import numpy as np

from edgevoice.errors import ModelError
from edgevoice.features import FeatureSettings
from edgevoice_export.corpus import Location
from edgevoice_export.exporting.foreign import foreign_model
from edgevoice_export.exporting.writer import export_model

_GAUSSIANS = {"means": "means_", "covariances": "covars_"}
_CHAIN = {"start": "startprob_", "transitions": "transmat_"}
# By class name, so that neither library has to be installed for the other's models.
ATTRIBUTES = {
    "GaussianMixture": {"weights": "weights_", "means": "means_", "covariances": "covariances_"},
    "GaussianHMM": {**_CHAIN, **_GAUSSIANS},
    "GMMHMM": {**_CHAIN, **_GAUSSIANS, "weights": "weights_"},
    "CategoricalHMM": {**_CHAIN, "emissions": "emissionprob_"},
}


def _variables(class_name: str, model: Any) -> dict[str, Any]:
    kind = next((base.__name__ for base in type(model).__mro__ if base.__name__ in ATTRIBUTES), None)
    if kind is None:
        raise ModelError(
            f"The {class_name} model is a {type(model).__name__}, not one of {', '.join(ATTRIBUTES)}."
        )
    covariance_type = getattr(model, "covariance_type", "diag")
    if covariance_type not in ("diag", "spherical"):
        raise ModelError(
            f"The {class_name} model has {covariance_type} covariances. "
            "Fit it with covariance_type='diag' or 'spherical'."
        )
    if not all(hasattr(model, attribute) for attribute in ATTRIBUTES[kind].values()):
        raise ModelError(f"The {class_name} model has not been fitted.")
    parts = {part: np.asarray(getattr(model, attribute)) for part, attribute in ATTRIBUTES[kind].items()}
    if kind == "GaussianHMM":
        # It shows whole matrices and, once fitted as spherical, each state's matrix once for every feature.
        diagonals = np.diagonal(parts["covariances"], axis1=1, axis2=2)
        parts["covariances"] = diagonals.reshape(len(parts["start"]), -1, diagonals.shape[1])[:, 0]
    return {f"{class_name}_{part}": value for part, value in parts.items()}


def export_pair(
    path: Location,
    *,
    normal: Any,
    pathological: Any,
    features: FeatureSettings,
    threshold: float = 0.0,
    codebook: Any = None,
    onnx_path: Location | None = None,
    check_with: Location | None = None,
) -> dict[str, Any]:
    """Writes an .evm file, and perhaps an ONNX graph, from one fitted model for each class.

    A take is pathological when log p(X | pathological) - log p(X | normal), per frame, reaches `threshold`.
    `codebook` is [symbol, feature], or a fitted KMeans, for categorical models. `check_with` is a small
    labelled corpus on which to look for swapped classes and other features; its figures are returned.
    """
    if not isinstance(features, FeatureSettings):
        raise ModelError(
            "`features` must be the MfccSettings or DynamicSettings that the models were trained on."
        )
    values = {**_variables("normal", normal), **_variables("pathological", pathological)}
    values |= {"features": json.dumps(features.to_json()), "threshold": threshold}
    if codebook is not None:
        values["codebook"] = getattr(codebook, "cluster_centers_", codebook)
    origin = f"{type(normal).__module__.partition('.')[0]} {type(normal).__name__}"
    return export_model(foreign_model(values, origin), path, onnx_path, check_with)
