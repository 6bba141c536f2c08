"""The relevance of the 48 features, as a table and a plot."""

from collections.abc import Sequence

from edgevoice.arrays import Contours
from edgevoice.features.dynamic import FEATURE_NAMES, STATIC_NAMES
from edgevoice_export.evaluation.figures import relevance_bars
from edgevoice_export.evaluation.findings import Findings, Table
from edgevoice_export.training.relevance import CONTOUR_POINTS, feature_relevance


def ranking_findings(
    takes: Sequence[Contours], variance_share: float, point_count: int = CONTOUR_POINTS
) -> Findings:
    relevance = feature_relevance(takes, variance_share, point_count)
    ranking = [
        {"feature": FEATURE_NAMES[row], "weight": float(relevance.weights[row])} for row in relevance.ranking
    ]
    static_count = int((relevance.ranking[: len(STATIC_NAMES)] < len(STATIC_NAMES)).sum())
    rows = [[f"{rank:2}. {own['feature']}", f"{own['weight']:.2%}"] for rank, own in enumerate(ranking, 1)]
    note = (
        f"{relevance.direction_count} principal directions cover {variance_share:.0%} of the variance. "
        f"Of the first {len(STATIC_NAMES)} features, {static_count} are static."
    )
    facts = {"ranking": ranking, "directions": relevance.direction_count, "static_in_first_16": static_count}
    return Findings(
        facts, [relevance_bars(relevance.weights), Table("Features by relevance", ["", "Weight"], rows, note)]
    )
