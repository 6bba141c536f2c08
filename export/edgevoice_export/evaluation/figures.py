"""The figures of a report."""

import re
from collections.abc import Mapping, Sequence
from statistics import NormalDist
from typing import TYPE_CHECKING, Any

import numpy as np

from edgevoice.arrays import Flags, Float64
from edgevoice.text import printable
from edgevoice_export.corpus.splits import CLASS_NAMES
from edgevoice_export.evaluation.findings import Figure
from edgevoice_export.statistics.metrics import error_curves

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LINE_STYLES = ("-", "--", ":", "-.")
# One filled and one outlined, so that neither hides the other, in grey too.
HISTOGRAM_STYLES: list[dict[str, Any]] = [
    {"histtype": "stepfilled", "color": "#a9c9e8"},
    {"histtype": "step", "color": "#b4480e"},
]
DET_TICKS_PERCENT = (1, 2, 5, 10, 20, 40, 60, 80)


def roc_curves(name: str, caption: str, systems: Mapping[str, Float64], labels: Flags) -> Figure:
    def draw(axes: "Axes") -> None:
        for (system, scores), style in zip(systems.items(), LINE_STYLES, strict=False):
            _, false_referrals, misses = error_curves(scores, labels)
            axes.plot(false_referrals, 1 - misses, style, label=printable(system))
        axes.plot([0, 1], [0, 1], color="0.8", linewidth=1)
        axes.set(xlabel="1 - specificity", ylabel="Sensitivity")

    return Figure(name, caption, draw)


def det_curves(systems: Mapping[str, Float64], labels: Flags) -> Figure:
    def deviates(shares: Float64) -> list[float]:
        return [NormalDist().inv_cdf(share) for share in shares.clip(1e-4, 1 - 1e-4)]

    def draw(axes: "Axes") -> None:
        for (name, scores), style in zip(systems.items(), LINE_STYLES, strict=False):
            _, false_referrals, misses = error_curves(scores, labels)
            axes.plot(deviates(false_referrals), deviates(misses), style, label=name)
        ticks = deviates(np.array(DET_TICKS_PERCENT) / 100)
        for axis in axes.xaxis, axes.yaxis:
            axis.set_ticks(ticks, list(map(str, DET_TICKS_PERCENT)))
        limits = ticks[0], ticks[-1]
        axes.set(xlim=limits, xlabel="Normal voices referred (%)")
        axes.set(ylim=limits, ylabel="Pathological voices passed (%)")

    return Figure("det", "DET curves, from the scores of all splits together.", draw)


def histogram(values: Float64, labels: Flags, name: str) -> Figure:
    def draw(axes: "Axes") -> None:
        finite = np.isfinite(values)
        # A few wild voices would squeeze all of the others into one bar.
        low, high = np.quantile(values[finite], [0.01, 0.98]) if finite.any() else (0, 1)
        edges = np.histogram_bin_edges([], 40, (low, high)).tolist()
        for own, class_name, style in zip((~labels, labels), CLASS_NAMES, HISTOGRAM_STYLES, strict=True):
            shown = values[own & finite].clip(low, high)
            axes.hist(shown, edges, label=class_name, **style)
        axes.set(xlabel=name, ylabel="Recordings")

    file_name = "_".join(["histogram", *re.findall("[a-z]+", name.lower().replace("'", ""))])
    return Figure(file_name, f"{name}, by class. The end bars hold all that lies beyond them.", draw)


def error_rates(scores: Float64, labels: Flags, band: tuple[float, float]) -> Figure:
    def draw(axes: "Axes") -> None:
        thresholds, false_referrals, misses = error_curves(scores, labels)
        axes.plot(thresholds, 100 * false_referrals, label="normal voices rejected")
        axes.plot(thresholds, 100 * misses, "--", label="pathological voices accepted")
        axes.axvspan(*band, color="0.8", label="uncertain band")
        limits = np.quantile(thresholds, [0.02, 0.9])
        axes.set(xlim=limits, xlabel="Threshold on the GMM's log-likelihood ratio", ylabel="Error (%)")

    return Figure("error_rates", "False rejection and false acceptance against the threshold.", draw)


def against_feature_count(
    name: str, caption: str, y_name: str, counts: Sequence[int], lines: Mapping[str, Float64]
) -> Figure:
    def draw(axes: "Axes") -> None:
        for index, (line, values) in enumerate(lines.items()):
            axes.plot(counts, values, LINE_STYLES[index % 3], color=f"C{index // 3}", marker=".", label=line)
        axes.set(xlabel="Features", ylabel=y_name)

    return Figure(name, caption, draw)


def estimates_against_ratings(rating: str, estimates: Float64, rated: Float64) -> Figure:
    def draw(axes: "Axes") -> None:
        axes.plot([0, 100], [0, 100], color="0.8", linewidth=1)
        axes.plot(rated, estimates, ".", alpha=0.6)
        axes.set(xlabel=f"Rated {rating}", ylabel=f"Estimated {rating}")

    return Figure(rating, f"Each recording's {rating}. On the line, estimate and rating agree.", draw)
