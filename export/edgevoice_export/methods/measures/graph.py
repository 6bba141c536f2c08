"""The linear score and the ratings as ONNX operators."""

from edgevoice.scorers.measures import HIGHEST_RATING, MeasuresScorer
from edgevoice_export.methods.graph import Graph, Scoring


def scoring(graph: Graph, scorer: MeasuresScorer) -> Scoring:
    standard = (graph.input("inputs", len(scorer.weights)) - scorer.centres) * scorer.scales
    score = (standard * scorer.weights).sum(0) + scorer.typical_score
    ratings = {}
    for name, scale in scorer.rating_scales.items():
        value = score if name == "severity" else (standard * scorer.rating_weights[name]).sum(0)
        root = (value * scale.root_per_unit + scale.root_at_zero).op("Relu")
        ratings[name] = (root * root + scale.floor).op("Clip", 0.0, HIGHEST_RATING)
    return Scoring(score, ["measures"], ratings=ratings)
