"""Tries a model on a few labelled recordings, to catch what its numbers alone cannot show."""

from typing import Any

import numpy as np

from edgevoice.arrays import Float64
from edgevoice.errors import ModelError
from edgevoice.model import Model
from edgevoice.scorers.onnx_graph import graph_input
from edgevoice_export.corpus import Location
from edgevoice_export.corpus.manifest import read_corpus
from edgevoice_export.corpus.recordings import load_recordings, usable_examples
from edgevoice_export.corpus.splits import labels_of, require_speakers
from edgevoice_export.statistics.metrics import auc

# How far the frames' spread may be from the model's, for most features and for any one.
TYPICAL_SPREAD_LIMIT, WORST_SPREAD_LIMIT = 2.2, 6.0


def _spread_ratios(model: Model, frames: Float64) -> Float64:
    """The frames' RMS distance from the model's centre, over what the model expects."""
    arrays = model.data.arrays
    if "codebook" in arrays:
        # A codebook follows only the widest directions, so features cannot be judged one by one.
        codewords = arrays["codebook"]
        offsets = (frames - arrays["feature_centres"]) * arrays["feature_scales"] - codewords.mean(axis=0)
        ratio = np.square(offsets).mean(axis=0).sum() / max(codewords.var(axis=0).sum(), 1e-30)
        return np.sqrt([ratio])
    weights = arrays["weights"].ravel()
    means, variances = (arrays[name].reshape(len(weights), -1) for name in ("means", "variances"))
    centre = np.average(means, 0, weights)
    expected = np.average(variances + (means - centre) ** 2, 0, weights)
    ratios: Float64 = np.sqrt(np.square(frames - centre).mean(axis=0) / expected)
    return ratios


def _require_same_features(model: Model, frames: Float64) -> None:
    ratios = _spread_ratios(model, frames).clip(1e-12)
    factors = np.maximum(ratios, 1 / ratios)
    if np.median(factors) > TYPICAL_SPREAD_LIMIT or factors.max() > WORST_SPREAD_LIMIT:
        raise ModelError(
            "The model seems to have been trained on other features: on these recordings their spread is up "
            f"to {factors.max():.1f} times off. Train on what edgevoice.features.extract gives."
        )


def check_on_corpus(model: Model, corpus: Location) -> dict[str, Any]:
    scorer = model.scorer
    examples = usable_examples(
        load_recordings(read_corpus(corpus), model.limits, lambda _, take: scorer.features(take))
    )
    entries = [entry for entry, _ in examples]
    require_speakers(entries)
    if hasattr(scorer, "feature_settings"):  # only models of frames can be trained elsewhere
        _require_same_features(
            model, np.concatenate([graph_input(features) for _, features in examples], dtype=np.float64)
        )
    scores, labels = np.array([scorer.score(features).value for _, features in examples]), labels_of(entries)
    area, referred = auc(scores, labels), scores >= model.data.threshold
    if area < 0.5:
        raise ModelError(f"The classes seem to be swapped: normal voices score higher (AUC {area:.2f}).")
    return {
        "recordings": len(labels),
        "auc": area,
        "sensitivity": float(referred[labels].mean()),
        "specificity": float(1 - referred[~labels].mean()),
    }
