"""Makes a model from parameters that were estimated elsewhere. docs/export.md names the variables."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from edgevoice import __version__
from edgevoice.arrays import AnyArray, Float64
from edgevoice.errors import ModelError
from edgevoice.features import DynamicSettings, FeatureSettings, MfccSettings, settings_from_json
from edgevoice.model_data import SUM_TOLERANCE, ModelData
from edgevoice.scorers.gmm_hos import SecondStage
from edgevoice_export.corpus.splits import CLASS_NAMES

CLASS_PARTS = ("weights", "means", "covariances", "start", "transitions", "emissions")
STAGE_PARTS = ("statistic", "statistic_threshold", "statistic_spread")
KNOWN = {"features", "threshold", "band", "codebook", *STAGE_PARTS} | {
    f"{name}_{part}" for name in CLASS_NAMES for part in CLASS_PARTS
}
DEFAULT_FEATURES: dict[str, FeatureSettings] = {"mfcc": MfccSettings(), "dynamic": DynamicSettings()}


class _Variables:
    """Reads variables by name, forgiving only the axes of length one that MATLAB adds and drops."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        self.values, self.unread = values, set(values)

    def _get(self, name: str) -> AnyArray:
        if name not in self.values:
            raise ModelError(f"{name!r} is missing.")
        self.unread.discard(name)
        return np.asarray(self.values[name])

    def text(self, name: str) -> str:
        value = self._get(name)
        if value.dtype.kind != "U" or value.size != 1:
            raise ModelError(f"{name!r} must be text.")
        return str(value.item()).strip()

    def numbers(self, name: str) -> Float64:
        value = self._get(name)
        if value.dtype.kind not in "fiu" or not value.size or not np.isfinite(value).all():
            raise ModelError(f"{name!r} must hold finite numbers.")
        return value.astype(np.float64)

    def shaped(self, name: str, meaning: str, *shape: int) -> Float64:
        """-1 in `shape` stands for any length."""
        value = self.numbers(name)
        free_length = value.size // -int(np.prod(shape)) if -1 in shape else None
        wanted = tuple(free_length or 1 if length == -1 else length for length in shape)
        if value.squeeze().shape != tuple(length for length in wanted if length != 1):
            lengths = " x ".join("n" if length == -1 else str(length) for length in shape)
            raise ModelError(
                f"{name!r} has the wrong shape, {value.shape}: it must be {meaning} ({lengths})."
            )
        return value.reshape(wanted)

    def probabilities(self, name: str, meaning: str, *shape: int) -> Float64:
        value = self.shaped(name, meaning, *shape)
        sums = value.sum(axis=-1).ravel()
        worst = int(np.abs(sums - 1).argmax())
        if value.min() < 0:
            raise ModelError(f"{name!r} holds a negative probability.")
        if abs(sums[worst] - 1) > SUM_TOLERANCE:
            raise ModelError(
                f"Row {worst + 1} of {name!r} sums to {sums[worst]:.6g}. Each row must sum to one."
            )
        return value


def _feature_settings(text: str) -> FeatureSettings:
    """`mfcc`, `dynamic`, or JSON with a kind and whatever differs from that kind's defaults."""
    try:
        stated = json.loads(text) if text.startswith("{") else {"kind": text}
        defaults = DEFAULT_FEATURES[stated["kind"]].to_json()
    except (ValueError, KeyError, TypeError):
        raise ModelError(
            "'features' must be mfcc, dynamic, or a JSON object with one of them as its 'kind'."
        ) from None
    if unknown := sorted(set(stated) - set(defaults)):
        raise ModelError(f"There is no feature setting {unknown[0]!r}. They are: {', '.join(defaults)}.")
    return settings_from_json(defaults | stated)


def _variances(variables: _Variables, name: str, means: Float64) -> Float64:
    given, feature_count = variables.numbers(name), means.shape[-1]
    if (
        given.ndim == 3
        and given.shape[0] in (1, feature_count)
        and given.shape[1:] == (feature_count, means[..., 0].size)
    ):
        given = np.moveaxis(given, 2, 0)  # MATLAB's gmdistribution puts the component last
    if feature_count > 1 and given.shape[-2:] == (feature_count,) * 2:
        is_tied = given.ndim == 2 and np.array_equal(given, given.T) and np.ptp(given) > 0
        if is_tied or given.size != means.size:
            diagonals = np.diagonal(given, axis1=-2, axis2=-1)
            if is_tied or np.count_nonzero(given) != np.count_nonzero(diagonals):
                raise ModelError(
                    f"{name!r} holds full covariances. Only diagonal or spherical ones can be exported."
                )
            given = diagonals
    if given.squeeze().shape == means[..., 0].squeeze().shape:  # spherical
        given = np.broadcast_to(given.reshape(*means.shape[:-1], 1), means.shape)
    variances = _Variables({name: given}).shaped(name, "the shape of the means", *means.shape)
    if variances.min() <= 0:
        raise ModelError(f"{name!r} holds a variance that is not above zero.")
    return variances


def _one_class(variables: _Variables, name: str, feature_count: int, symbol_count: int) -> dict[str, Float64]:
    arrays, states, axes = {}, (), ""
    if f"{name}_transitions" in variables.values or f"{name}_start" in variables.values or symbol_count:
        arrays["start"] = variables.probabilities(f"{name}_start", "one for each state", -1)
        states, axes = arrays["start"].shape, "states x "
        arrays["transitions"] = variables.probabilities(
            f"{name}_transitions", "states x states", *states, *states
        )
    if symbol_count:
        emissions = variables.probabilities(f"{name}_emissions", "states x symbols", *states, symbol_count)
        return {**arrays, "emissions": emissions}
    if states and f"{name}_weights" not in variables.values:
        weights = np.ones((*states, 1))
    else:
        weights = variables.probabilities(f"{name}_weights", f"{axes}components", *states, -1)
    means = variables.shaped(
        f"{name}_means", f"{axes}components x the stated features", *weights.shape, feature_count
    )
    variances = _variances(variables, f"{name}_covariances", means)
    return {**arrays, "weights": weights, "means": means, "variances": variances}


def _padded_pair(name: str, pair: list[Float64]) -> Float64:
    """The smaller class gains components of no weight, and states that are never reached."""
    shape = np.maximum(pair[0].shape, pair[1].shape)
    filler = float(name == "variances")
    widths = [[(0, extra) for extra in shape - own.shape] for own in pair]
    padded = np.stack([np.pad(*own, constant_values=filler) for own in zip(pair, widths, strict=True)])
    if name not in ("means", "variances"):
        padded[..., 0] += padded.sum(axis=-1) == 0
    return padded


def _second_stage(variables: _Variables) -> tuple[float, tuple[float, float], dict[str, Any] | None]:
    """The threshold, the uncertain band and the second stage."""
    has_stage = "statistic" in variables.values
    threshold = 0.0 if has_stage else variables.shaped("threshold", "one number", 1).item()
    band = threshold, threshold
    if has_stage or "band" in variables.values:
        band = tuple(variables.shaped("band", "two scores", 2).tolist())
        if band[0] > band[1]:
            raise ModelError("'band' must give the lower score first. Higher scores are more pathological.")
    if not has_stage:
        return threshold, band, None
    has_spread = "statistic_spread" in variables.values
    spread = variables.shaped("statistic_spread", "one number", 1).item() if has_spread else 1.0
    cut = variables.shaped("statistic_threshold", "one number", 1).item()
    return sum(band) / 2, band, SecondStage(variables.text("statistic"), cut, spread, *band)._asdict()


def foreign_model(values: Mapping[str, Any], origin: str) -> ModelData:
    if unknown := sorted(set(values) - KNOWN):
        raise ModelError(f"{unknown[0]!r} is not a variable of the format. docs/export.md lists them.")
    variables = _Variables(values)
    if "features" not in values:
        raise ModelError("'features' is missing: the feature settings must be stated, for example as mfcc.")
    features = _feature_settings(variables.text("features"))
    arrays: dict[str, Float64] = {}
    if "codebook" in values or "normal_emissions" in values:
        codebook = variables.shaped("codebook", "symbols x the stated features", -1, features.feature_count)
        centres = codebook.mean(axis=0)  # distances stay as they were, and single precision holds them better
        arrays = {
            "codebook": codebook - centres,
            "feature_centres": centres,
            "feature_scales": np.ones_like(centres),
        }
    pair = [
        _one_class(variables, name, features.feature_count, len(arrays.get("codebook", ())))
        for name in CLASS_NAMES
    ]
    if pair[0].keys() != pair[1].keys():
        raise ModelError("The two classes must be models of the same kind.")
    arrays |= {name: _padded_pair(name, [own[name] for own in pair]) for name in pair[0]}

    method = "hmm-discrete" if "codebook" in arrays else "hmm-continuous" if "start" in arrays else "gmm-hos"
    threshold, band, stage = _second_stage(variables)
    if stage and method != "gmm-hos":
        raise ModelError("Only a GMM can have a second stage.")
    if variables.unread:
        raise ModelError(f"{min(variables.unread)!r} has no use in this kind of model.")
    settings = {"features": features.to_json(), **({"second_stage": stage} if stage else {})}
    return ModelData(
        method, settings, arrays, threshold, band, {"origin": origin, "edgevoice_version": __version__}
    )
