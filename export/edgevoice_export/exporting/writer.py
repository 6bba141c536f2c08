"""Writes a model's files, but only once they have been read back and found to score as the original does."""

from contextlib import ExitStack
from typing import Any

import numpy as np

from edgevoice import blob
from edgevoice.arrays import AnyArray
from edgevoice.demo_voice import demo_sentence
from edgevoice.errors import ModelError
from edgevoice.files import refuse_other_kind, replacing
from edgevoice.model import Model, self_contained
from edgevoice.model_data import ModelData
from edgevoice.scorers.measures import HIGHEST_RATING
from edgevoice.scorers.onnx_graph import OnnxScorer, graph_input
from edgevoice.scorers.reading import ReadingScorer
from edgevoice.speech.inputs import sentence_inputs
from edgevoice.speech.judge import RATE_HZ
from edgevoice.take import Take
from edgevoice_export.corpus import Location
from edgevoice_export.methods import method_module

TOLERANCE = 1e-3  # absolute up to a score of 10, and in proportion above it


def _narrowed(array: AnyArray) -> AnyArray:
    """Single precision, unless it cannot hold the values: an HMM's probabilities can be 1e-300."""
    if array.dtype == np.float16:
        return array
    sizes, limits = np.abs(array[array != 0]), np.finfo(np.float32)
    fits = ((sizes >= limits.tiny) & (sizes <= limits.max)).all()
    return array.astype(np.int32 if array.dtype.kind == "i" else np.float32 if fits else np.float64)


def _require_agreement(runtime_name: str, score: float, expected: float) -> None:
    if not abs(score - expected) <= TOLERANCE * max(1, abs(expected) / 10):
        raise ModelError(
            f"On probe input {runtime_name} scores {score:.6g} and the original parameters {expected:.6g}, "
            "so nothing was written. Variances that are tiny beside their means cause this."
        )


def _probe_waveform(rate: int, rng: np.random.Generator) -> Take:
    """Half a second of a noisy sawtooth, which has power in every band."""
    wave = np.arange(rate // 2) * 130 / rate % 1 - 0.5 + rng.normal(0, 0.03, rate // 2)
    return Take((0.3 * wave).astype(np.float32), rate)


def _verify(original: ModelData, model: Model, graph: OnnxScorer | None) -> None:
    reference, rng = method_module(original.method, "reference"), np.random.default_rng(0)
    arrays = {name: array.astype(np.float64) for name, array in original.arrays.items()}
    original = original._replace(arrays=arrays)
    for probe in reference.probes(arrays, rng):
        expected = reference.score(original, probe)
        _require_agreement("the blob", model.scorer.score(probe).value, expected)
        if graph and graph.input_name != "waveform":
            _require_agreement("onnxruntime", graph.score(graph_input(probe)).value, expected)
    if graph and graph.input_name == "waveform":
        take = _probe_waveform(model.scorer.min_rate_hz, rng)
        expected = reference.score(original, model.scorer.features(take))
        _require_agreement("onnxruntime", graph.score(graph.features(take)).value, expected)
    if graph and isinstance(model.scorer, ReadingScorer):
        inputs = sentence_inputs(Take(demo_sentence(), RATE_HZ))
        for ours, theirs in zip(model.scorer.rate_sentence(inputs), graph.rate_sentence(inputs), strict=True):
            _require_agreement("onnxruntime", theirs / HIGHEST_RATING, ours / HIGHEST_RATING)


def export_model(
    data: ModelData, path: Location, onnx_path: Location | None = None, check_with: Location | None = None
) -> dict[str, Any]:
    """Writes both files or neither. With `check_with`, a labelled corpus, it returns the figures on that."""
    for output in filter(None, (path, onnx_path)):
        refuse_other_kind(output, "model")
    data = self_contained(data)
    ModelData.from_description(data.description(), data.arrays)
    contents = {
        path: blob.encode(data._replace(arrays={name: _narrowed(own) for name, own in data.arrays.items()}))
    }
    model, graph = Model(blob.decode(contents[path]), "export"), None
    if onnx_path is not None:
        from edgevoice_export.exporting.onnx_model import onnx_bytes

        contents[onnx_path] = onnx_bytes(model.data)
        graph = OnnxScorer(contents[onnx_path])
    _verify(data, model, graph)
    figures = {}
    if check_with is not None:
        from edgevoice_export.exporting.corpus_check import check_on_corpus

        figures = check_on_corpus(model, check_with)
    with ExitStack() as files:
        for location, content in contents.items():
            stream = files.enter_context(replacing(location))
            stream.write(content)
            stream.flush()
    return figures
