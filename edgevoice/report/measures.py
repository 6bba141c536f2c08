"""Sets a voice's measures beside those of normal voices, and flags the ones on their bad side."""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from edgevoice.assessment import Assessment
from edgevoice.measures.clinical import why_null
from edgevoice.measures.table import MEASURES, NULL_REASONS, Measure
from edgevoice.model import Model, load_model
from edgevoice.scorers.measures import MeasuresScorer, NormalRanges
from edgevoice.take.span import HIGHEST_SNR_DB


class Row(NamedTuple):
    measure: Measure
    value: float | None  # rounded as it is shown, and so is the range, so that a flag never seems wrong
    normal: tuple[float, float] | None
    is_capped: bool = False  # the real value may be higher
    null_reason: str | None = None

    @property
    def flag(self) -> str | None:
        if self.value is None or self.normal is None:
            return None
        side = "low" if self.value < self.normal[0] else "high" if self.value > self.normal[1] else None
        return side if side == self.measure.bad_side else None


class MeasuresTable(NamedTuple):
    rows: list[Row]
    normal: NormalRanges
    source: str  # of the ranges


def measures_table(
    assessment: Assessment, values: Mapping[str, float | None], sex: str | None
) -> MeasuresTable:
    normal, source = _normal_ranges(assessment.model, sex)
    codes = why_null(assessment.typical.take)
    rows = {
        key: _row(measure, values[key], normal.ranges.get(key), NULL_REASONS.get(codes.get(key, "")))
        for key, measure in MEASURES.items()
    }
    rows["snr_db"] = rows["snr_db"]._replace(is_capped=(rows["snr_db"].value or 0) >= HIGHEST_SNR_DB)
    return MeasuresTable(list(rows.values()), normal, source)


def _row(
    measure: Measure, value: float | None, percentiles: tuple[float, ...] | None, null_reason: str | None
) -> Row:
    def shown(number: float) -> float:
        return round(number, measure.decimals) + 0.0  # and never -0

    normal = (shown(percentiles[0]), shown(percentiles[-1])) if percentiles else None
    if value is None:
        return Row(measure, None, normal, null_reason=null_reason)
    return Row(measure, shown(value), normal)


@cache
def _default_model() -> Model:
    return load_model()


def _normal_ranges(model: Model, sex: str | None) -> tuple[NormalRanges, str]:
    """The model's own ranges, or else the default model's, and where they come from."""
    scorer = model.scorer
    if not isinstance(scorer, MeasuresScorer) or not (normal := scorer.normal_ranges(sex)):
        return _normal_ranges(_default_model(), sex)
    credit = model.data.provenance.get("credit")
    source = f"this model's training corpus ({credit})" if credit else "this model's training corpus"
    return normal, model.data.settings.get("normal_ranges_source", source)
