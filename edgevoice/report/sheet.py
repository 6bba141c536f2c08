"""Makes one recording's page: the outcome, the sound, its measures, and what drove the score."""

from functools import cache
from pathlib import Path

from edgevoice import __version__
from edgevoice.assessment import Assessment
from edgevoice.audio import Audio
from edgevoice.audio.channels import ranked_by_voice
from edgevoice.measures.table import MEASURES
from edgevoice.model import Model, load_model
from edgevoice.pages import render
from edgevoice.report.sound import SignalFigure, signal_figure
from edgevoice.scorers.measures import Contribution, MeasuresScorer, NormalRanges
from edgevoice.wording import wording

FOLDER = Path(__file__).parent

_loaded = cache(load_model)


def report_start() -> str:
    return render(FOLDER / "report.html")


def sheet(path: str, assessment: Assessment, audio: Audio | None, sex: str | None) -> str:
    model, result = assessment.model, assessment.result(measures=True)
    normal, own_ranges = _normal_ranges(model, sex)
    return render(
        FOLDER / "sheet.html",
        path=path,
        result=result,
        wording=wording(result.decision),
        model=model,
        figure=audio and _figure(assessment, audio),
        measures=MEASURES,
        normal=normal,
        own_ranges=own_ranges,
        drivers=_drivers(assessment),
        version=__version__,
    )


def _normal_ranges(model: Model, sex: str | None) -> tuple[NormalRanges | None, bool]:
    """The model's ranges or else the built-in one's, and whether they come from a corpus of its own."""
    built_in = _loaded("measures")
    assert isinstance(built_in.scorer, MeasuresScorer)
    own = model.scorer.normal_ranges(sex) if isinstance(model.scorer, MeasuresScorer) else None
    corpus, built_in_corpus = (each.data.provenance.get("corpus_sha256") for each in (model, built_in))
    return own or built_in.scorer.normal_ranges(sex), bool(own) and corpus != built_in_corpus


def _figure(assessment: Assessment, audio: Audio) -> SignalFigure | None:
    takes = [each.take for each in assessment.takes]
    channel = takes[0].channel if takes else ranked_by_voice(audio.channels, audio.rate)[0]
    return signal_figure(audio.channels[channel], audio.rate, [take.span_s for take in takes])


def _drivers(assessment: Assessment) -> list[Contribution]:
    scorer = assessment.model.scorer
    if not assessment.takes or not isinstance(scorer, MeasuresScorer):
        return []
    return sorted(scorer.contributions(assessment.typical.inputs), key=lambda each: -abs(each.points))
