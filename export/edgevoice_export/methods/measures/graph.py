"""The linear score as ONNX operators."""

from edgevoice.scorers.measures import MeasuresScorer
from edgevoice_export.methods.graph import (
    Graph,
    Scoring,
)


def scoring(graph: Graph, scorer: MeasuresScorer) -> Scoring:
    standard = (graph.input("inputs", len(scorer.weights)) - scorer.centres) * scorer.scales
    return Scoring((standard * scorer.weights).sum(0) + scorer.typical_score, ["measures"])
