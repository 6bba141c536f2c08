"""Each method's scoring and decision as a graph of standard ONNX operators."""

import base64
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import onnx

from edgevoice import __version__, blob
from edgevoice.core.mixtures import Mixtures, finite_log
from edgevoice.features import MfccSettings
from edgevoice.model_data import ModelData
from edgevoice.scorers import make_scorer, onnx_graph
from edgevoice.scorers.gmm_hos import STATISTICS, GmmHosScorer
from edgevoice.scorers.hmm import ContinuousHmmScorer, DiscreteHmmScorer
from edgevoice.scorers.measures import MeasuresScorer
from edgevoice_export.exporting.graph import BOOL, FLOAT, INT64, IR_VERSION, OPSET, Graph, Tensor
from edgevoice_export.methods.gmm_hos import waveform_graph

FARTHEST_FEATURE = 1e7  # beyond this, squared distances could overflow


class Scoring(NamedTuple):
    score: Tensor
    stage_names: list[str]
    stage: Tensor | int = 0


def _frame_input(graph: Graph, feature_count: int) -> Tensor:
    return graph.input("features", "frames", feature_count).op("Clip", -FARTHEST_FEATURE, FARTHEST_FEATURE)


def _log_likelihoods(features: Tensor, mixtures: Mixtures) -> Tensor:
    """[frame, mixture]."""
    distances: Tensor = (features.expand(1, 2) - mixtures.means) * mixtures.scales
    terms: Tensor = (distances * distances).sum(3).op("Neg") + mixtures.log_constants
    return terms.log_sum_exp(2)


def _ratio(by_class: Tensor) -> Tensor:
    """Pathological less normal, along the last axis."""
    return by_class.op("Gather", 1, axis=-1) - by_class.op("Gather", 0, axis=-1)


def _gmm_hos(graph: Graph, scorer: GmmHosScorer) -> Scoring:
    settings, stage = scorer.feature_settings, scorer.second_stage
    if isinstance(settings, MfccSettings):
        frames = waveform_graph.windowed_frames(graph.input("waveform", "samples"), settings)
        features = waveform_graph.mfcc(frames, settings)
    else:
        features = _frame_input(graph, settings.feature_count)
    ratio = _ratio(_log_likelihoods(features, scorer.mixtures)).mean(0)
    if not (stage and isinstance(settings, MfccSettings)):
        return Scoring(ratio, ["gmm"])
    statistic = STATISTICS[stage.statistic]
    margin = (waveform_graph.mean_statistic(frames, statistic, settings) - stage.threshold) * (
        statistic.direction / stage.spread
    )
    within = (
        margin.op("Softsign") * ((stage.band_high - stage.band_low) / 2)
        + (stage.band_low + stage.band_high) / 2
    )
    in_band = ratio.op("Greater", stage.band_low).op("And", ratio.op("Less", stage.band_high))
    return Scoring(in_band.op("Where", within, ratio), ["gmm", stage.statistic], in_band.op("Cast", to=INT64))


def _forward(log_emissions: Tensor, scorer: DiscreteHmmScorer | ContinuousHmmScorer) -> Scoring:
    """The forward algorithm over [frame, class, state], normalised at each frame to keep its precision."""
    shape = 2, scorer.state_count
    step = Graph("step")
    joint = step.input("arrivals", *shape) + step.input("emissions", *shape)
    relative = joint - joint.max(1, keep=True)
    posterior = relative - relative.log_sum_exp(1).expand(1)
    onward = (
        posterior.expand(2) + finite_log(np.stack([chain.transitions for chain in scorer.chains]))
    ).log_sum_exp(1)
    body = step.finish(
        "forward", {"onward": (onward, FLOAT, shape), "evidence": (joint.log_sum_exp(1), FLOAT, [2])}
    )
    start = finite_log(np.stack([chain.start for chain in scorer.chains]))
    _, evidence = log_emissions.graph.ops("Scan", 2, start, log_emissions, body=body, num_scan_inputs=1)
    return Scoring(_ratio(evidence).mean(0), ["hmm"])


def _discrete_hmm(graph: Graph, scorer: DiscreteHmmScorer) -> Scoring:
    standard = (_frame_input(graph, len(scorer.centres)) - scorer.centres.T) * scorer.scales.T
    symbols = (standard @ scorer.codebook.T - np.square(scorer.codebook).sum(axis=1) / 2).op(
        "ArgMax", axis=1, keepdims=0
    )
    return _forward(graph.op("Gather", scorer.log_emissions.transpose(2, 0, 1), symbols), scorer)


def _continuous_hmm(graph: Graph, scorer: ContinuousHmmScorer) -> Scoring:
    by_state = _log_likelihoods(_frame_input(graph, scorer.feature_settings.feature_count), scorer.mixtures)
    return _forward(by_state.op("Reshape", [-1, 2, scorer.state_count]), scorer)


def _measures(graph: Graph, scorer: MeasuresScorer) -> Scoring:
    standard = (graph.input("inputs", len(scorer.weights)) - scorer.centres) * scorer.scales
    return Scoring((standard * scorer.weights).sum(0) + scorer.typical_score, ["measures"])


BUILDERS: dict[str, Callable[[Graph, Any], Scoring]] = {
    "measures": _measures,
    "gmm-hos": _gmm_hos,
    "hmm-discrete": _discrete_hmm,
    "hmm-continuous": _continuous_hmm,
}


def onnx_bytes(data: ModelData) -> bytes:
    graph = Graph()
    score, stage_names, stage = BUILDERS[data.method](graph, make_scorer(data))
    outputs = {
        "score": (score, FLOAT, ()),
        "pathological": (score.op("GreaterOrEqual", data.threshold), BOOL, ()),
        "stage": (graph.tensor(stage), INT64, ()),
    }
    model = onnx.helper.make_model(
        graph.finish(data.method, outputs),
        ir_version=IR_VERSION,
        opset_imports=[onnx.helper.make_opsetid("", OPSET)],
        producer_name="edgevoice",
        producer_version=__version__,
    )
    metadata = {
        onnx_graph.STAGES_KEY: ",".join(stage_names),
        onnx_graph.MODEL_KEY: base64.b64encode(blob.encode(data)).decode(),
        onnx_graph.CHECKSUM_KEY: "0" * onnx_graph.CHECKSUM_DIGITS,
    }
    onnx.helper.set_model_props(model, metadata)
    onnx.checker.check_model(model, full_check=True)
    content: bytes = model.SerializeToString()
    return content[: -onnx_graph.CHECKSUM_DIGITS] + onnx_graph.checksum_digits(content)
