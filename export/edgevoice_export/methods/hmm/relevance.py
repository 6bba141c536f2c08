"""The second paper's weights of dynamic features, from the principal directions of whole contours."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from edgevoice.arrays import Contours, Float64, Indices
from edgevoice.features.dynamic import FEATURE_NAMES, STATIC_NAMES
from edgevoice_export.evaluation.findings import Cell, Figure, Findings, Rounded, Table
from edgevoice_export.training.codebook import standardiser

if TYPE_CHECKING:
    from matplotlib.axes import Axes

CONTOUR_POINTS = 50
VARIANCE_SHARE = 0.5
# The Gram matrix costs the cube of its side, and the weights have long settled by this size.
MAX_RECORDINGS = 1000
MEANING = (
    "The weights measure variance between recordings and ignore the labels, "
    "so a high weight does not mean that a feature tells the classes apart."
)


class Relevance(NamedTuple):
    weights: Float64  # for each feature; they sum to one
    direction_count: int

    @property
    def ranking(self) -> Indices:
        """Feature numbers, the most relevant first."""
        return np.argsort(-self.weights, kind="stable")


def _stretched(contours: Contours, point_count: int) -> Float64:
    positions = np.linspace(0, contours.shape[1] - 1, point_count)
    before = positions.astype(int)
    after, fraction = np.minimum(before + 1, contours.shape[1] - 1), positions - before
    stretched: Float64 = contours[:, before] * (1 - fraction) + contours[:, after] * fraction
    return stretched


def supervectors(takes: Sequence[Contours], point_count: int = CONTOUR_POINTS) -> Float64:
    """[take, feature * point]: standardised contours of one length, less their mean over the takes."""
    _, scales = standardiser(np.concatenate(takes, axis=1))
    stacked = np.array([(_stretched(take, point_count) * scales[:, None]).ravel() for take in takes])
    centred: Float64 = stacked - stacked.mean(axis=0)
    return centred


def feature_relevance(
    takes: Sequence[Contours], variance_share: float = VARIANCE_SHARE, point_count: int = CONTOUR_POINTS
) -> Relevance:
    """Uses the fewest leading directions that cover `variance_share` of the variance."""
    chosen = np.linspace(0, len(takes) - 1, min(len(takes), MAX_RECORDINGS)).round().astype(int)
    vectors = supervectors([takes[index] for index in chosen], point_count)
    eigenvalues, gram_vectors = np.linalg.eigh(vectors @ vectors.T)
    eigenvalues, gram_vectors = eigenvalues[::-1].clip(0), gram_vectors[:, ::-1]
    covered = np.cumsum(eigenvalues)
    count = int(np.searchsorted(covered, variance_share * covered[-1])) + 1
    # Each of these directions has length sqrt(lambda), so one more such factor gives lambda |v|.
    directions = vectors.T @ gram_vectors[:, :count]
    weights = (np.abs(directions) @ np.sqrt(eigenvalues[:count])).reshape(-1, point_count).sum(axis=1)
    return Relevance(weights / (weights.sum() or 1), count)


def _bars(weights: Float64) -> Figure:
    def draw(axes: "Axes") -> None:
        for order, name in enumerate(("static", "delta", "double delta")):
            own = slice(order * len(STATIC_NAMES), (order + 1) * len(STATIC_NAMES))
            axes.bar(FEATURE_NAMES[own], 100 * weights[own], label=name)
        axes.tick_params("x", rotation=90, labelsize=8)
        axes.set(ylabel="Weight by variance (%), labels ignored", xmargin=0.01)

    return Figure("relevance", f"The weight of each feature. {MEANING}", draw, 9.4)


def ranking_findings(
    takes: Sequence[Contours], variance_share: float, point_count: int = CONTOUR_POINTS
) -> Findings:
    relevance = feature_relevance(takes, variance_share, point_count)
    ranking = [
        {"feature": FEATURE_NAMES[row], "weight": float(relevance.weights[row])} for row in relevance.ranking
    ]
    static_count = int((relevance.ranking[: len(STATIC_NAMES)] < len(STATIC_NAMES)).sum())
    rows: list[list[Cell]] = [
        [FEATURE_NAMES[row], rank, Rounded(100 * relevance.weights[row], ".2f")]
        for rank, row in enumerate(relevance.ranking, 1)
    ]
    note = (
        f"{MEANING} {relevance.direction_count} directions cover {variance_share:.0%} of the variance. "
        f"Of the first {len(STATIC_NAMES)} features, {static_count} are static."
    )
    facts = {"ranking": ranking, "directions": relevance.direction_count, "static_in_first_16": static_count}
    table = Table(
        "relevance", "Features by their share of the variance", ["", "Rank", "Weight (%)"], rows, note
    )
    return Findings({**facts, "note": MEANING}, [_bars(relevance.weights), table])
