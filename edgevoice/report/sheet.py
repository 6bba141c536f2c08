"""Makes one person's page from their assessment, and analyses nothing again."""

from datetime import date
from pathlib import Path
from typing import NamedTuple

from edgevoice import __version__
from edgevoice.assessment import Assessment
from edgevoice.audio import Audio
from edgevoice.audio.channels import ranked_by_voice
from edgevoice.pages import render
from edgevoice.report.measures import measures_table
from edgevoice.report.sound import SignalFigure, signal_figure
from edgevoice.result import Result
from edgevoice.scorers import Ratings
from edgevoice.scorers.measures import Contribution, MeasuresScorer, severity_threshold
from edgevoice.wording import outcome_of, wording

MOST_TAKES_LISTED = 8  # so that the sheet stays one page


class Summary(NamedTuple):
    """What the first page needs of a sheet."""

    path: str
    outcome: str  # a key of wording.LABELS
    result: Result
    was_read: bool


class Sheet(NamedTuple):
    summary: Summary
    html: str


class Rating(NamedTuple):
    name: str
    value: float
    error: float | None  # the root of the mean squared error, on speakers left out of training


def sheet(path: str, assessment: Assessment, audio: Audio | None, sex: str | None) -> Sheet:
    """`audio` is None for a file that could not be read."""
    result = assessment.result(measures=True)
    outcome = outcome_of(result.decision, result.borderline)
    html = render(
        Path(__file__).with_name("sheet.html"),
        path=path,
        date=today(),
        assessment=assessment,
        model=assessment.model,
        result=result,
        outcome=outcome,
        wording=wording(outcome),
        takes=assessment.counted,
        most_takes=MOST_TAKES_LISTED,
        severity_threshold=severity_threshold(assessment.model.data),
        ratings=_ratings(assessment, result),
        figure=audio and _figure(assessment, audio),
        table=measures_table(assessment, result.measures, sex) if assessment.takes else None,
        drivers=_drivers(assessment),
        version=__version__,
    )
    return Sheet(Summary(path, outcome, result._replace(measures={}), audio is not None), html)


def today() -> str:
    """With the month in words, so that no reader takes it for the day."""
    return f"{date.today():%d %B %Y}".lstrip("0")


def _ratings(assessment: Assessment, result: Result) -> list[Rating]:
    settings = assessment.model.data.settings
    errors = (settings if result.tasks == "vowel" else settings["speech"]).get("rating_errors", {})
    values = {name: getattr(result, name) for name in Ratings._fields}
    return [Rating(name, value, errors.get(name)) for name, value in values.items() if value is not None]


def _figure(assessment: Assessment, audio: Audio) -> SignalFigure | None:
    if not assessment.takes:
        return signal_figure(audio.channels[ranked_by_voice(audio.channels, audio.rate)[0]], audio.rate, [])
    typical, spans_s = assessment.typical.take, [each.take.span_s for each in assessment.counted]
    return signal_figure(audio.channels[typical.channel], audio.rate, spans_s, sum(typical.span_s) / 2)


def _drivers(assessment: Assessment) -> list[Contribution]:
    scorer = assessment.model.scorer
    if not assessment.takes or not isinstance(scorer, MeasuresScorer):
        return []
    return sorted(scorer.contributions(assessment.typical.inputs), key=lambda each: -abs(each.points))
