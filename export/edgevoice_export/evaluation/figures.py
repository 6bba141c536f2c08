"""The figures of a report."""

from collections.abc import Mapping, Sequence
from statistics import NormalDist
from typing import TYPE_CHECKING

import numpy as np

from edgevoice.arrays import Flags, Float64
from edgevoice_export.corpus.splits import CLASS_NAMES
from edgevoice_export.evaluation.findings import Figure
from edgevoice_export.statistics.metrics import auc, equal_error_point, error_curves

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LINE_STYLES = ("-", "--", ":", "-.")
DET_TICKS_PERCENT = (1, 2, 5, 10, 20, 40, 60, 80)


def roc_curves(systems: Mapping[str, Float64], labels: Flags) -> Figure:
    def draw(axes: "Axes") -> None:
        for (name, scores), style in zip(systems.items(), LINE_STYLES, strict=False):
            _, false_referrals, misses = error_curves(scores, labels)
            axes.plot(false_referrals, 1 - misses, style, label=f"{name} (AUC {auc(scores, labels):.3f})")
        axes.plot([0, 1], [0, 1], color="0.8", linewidth=1)
        axes.set(xlabel="1 - specificity", ylabel="Sensitivity")

    return Figure("ROC curve.", draw)


def det_curves(systems: Mapping[str, Float64], labels: Flags) -> Figure:
    def deviates(shares: Float64) -> list[float]:
        return [NormalDist().inv_cdf(share) for share in shares.clip(1e-4, 1 - 1e-4)]

    def draw(axes: "Axes") -> None:
        for (name, scores), style in zip(systems.items(), LINE_STYLES, strict=False):
            _, false_referrals, misses = error_curves(scores, labels)
            label = f"{name} (EER {equal_error_point(scores, labels)[1]:.1%})"
            axes.plot(deviates(false_referrals), deviates(misses), style, label=label)
        ticks = deviates(np.array(DET_TICKS_PERCENT) / 100)
        for axis in axes.xaxis, axes.yaxis:
            axis.set_ticks(ticks, list(map(str, DET_TICKS_PERCENT)))
        limits = ticks[0], ticks[-1]
        axes.set(xlim=limits, xlabel="Normal voices referred (%)")
        axes.set(ylim=limits, ylabel="Pathological voices passed (%)")

    return Figure("DET curve.", draw)


def histogram(values: Float64, labels: Flags, name: str) -> Figure:
    def draw(axes: "Axes") -> None:
        finite = np.isfinite(values)
        # A few wild voices would squeeze all of the others into one bar.
        low, high = np.quantile(values[finite], [0.01, 0.98]) if finite.any() else (0, 1)
        edges = np.histogram_bin_edges([], 40, (low, high)).tolist()
        for own, class_name, hatch in zip((~labels, labels), CLASS_NAMES, ("", "///"), strict=True):
            axes.hist(values[own & finite].clip(low, high), edges, alpha=0.6, hatch=hatch, label=class_name)
        axes.set(xlabel=name, ylabel="Recordings")

    return Figure(f"{name}, by class. The end bars hold all that lies beyond them.", draw)


def error_rates(scores: Float64, labels: Flags, band: tuple[float, float]) -> Figure:
    def draw(axes: "Axes") -> None:
        thresholds, false_referrals, misses = error_curves(scores, labels)
        axes.plot(thresholds, 100 * false_referrals, label="normal voices rejected")
        axes.plot(thresholds, 100 * misses, "--", label="pathological voices accepted")
        axes.axvspan(*band, color="0.8", label="uncertain band")
        limits = np.quantile(thresholds, [0.02, 0.9])
        axes.set(xlim=limits, xlabel="Threshold on the GMM's log-likelihood ratio", ylabel="Error (%)")

    return Figure("False rejection and false acceptance against the threshold.", draw)


def against_feature_count(
    caption: str, y_name: str, counts: Sequence[int], lines: Mapping[str, Float64]
) -> Figure:
    def draw(axes: "Axes") -> None:
        for index, (name, values) in enumerate(lines.items()):
            axes.plot(counts, values, LINE_STYLES[index % 3], color=f"C{index // 3}", marker=".", label=name)
        axes.set(xlabel="Features", ylabel=y_name)

    return Figure(caption, draw)
