"""The HMMs' score as ONNX operators."""

import numpy as np

from edgevoice.core.mixtures import finite_log
from edgevoice.scorers.hmm import ContinuousHmmScorer, DiscreteHmmScorer
from edgevoice_export.methods.graph import (
    FLOAT,
    Graph,
    Scoring,
    Tensor,
    class_ratio,
    frame_input,
    log_likelihoods,
)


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
    return Scoring(class_ratio(evidence).mean(0), ["hmm"])


def scoring(graph: Graph, scorer: DiscreteHmmScorer | ContinuousHmmScorer) -> Scoring:
    features = frame_input(graph, scorer.feature_settings.feature_count)
    if isinstance(scorer, ContinuousHmmScorer):
        by_state = log_likelihoods(features, scorer.mixtures)
        return _forward(by_state.op("Reshape", [-1, 2, scorer.state_count]), scorer)
    standard = (features - scorer.centres.T) * scorer.scales.T
    nearness = standard @ scorer.codebook.T - np.square(scorer.codebook).sum(axis=1) / 2
    symbols = nearness.op("ArgMax", axis=1, keepdims=0)
    return _forward(graph.op("Gather", scorer.log_emissions.transpose(2, 0, 1), symbols), scorer)
