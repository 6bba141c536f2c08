"""Makes one recording's page: the outcome, the sound, its measures, and what drove the score."""

from functools import cache
from pathlib import Path

import numpy as np

from edgevoice import __version__
from edgevoice.arrays import Samples
from edgevoice.measures.table import MEASURES
from edgevoice.model import Model, load_model
from edgevoice.pages import render
from edgevoice.report.sound import signal_figure
from edgevoice.result import Result
from edgevoice.scorers.measures import Contribution, MeasuresScorer, NormalRanges
from edgevoice.take import Take
from edgevoice.take.judge import cut_take
from edgevoice.wording import wording

FOLDER = Path(__file__).parent

_loaded = cache(load_model)


def report_start() -> str:
    return render(FOLDER / "report.html")


def sheet(path: str, result: Result, model: Model, audio: tuple[Samples, int] | None, sex: str | None) -> str:
    normal, own_ranges = _normal_ranges(model, sex)
    return render(
        FOLDER / "sheet.html",
        path=path,
        result=result,
        wording=wording(result.decision),
        model=model,
        figure=audio and signal_figure(*audio, [result.span_s] if result.span_s else []),
        measures=MEASURES,
        normal=normal,
        own_ranges=own_ranges,
        drivers=_drivers(model, audio) if audio and result.score is not None else [],
        version=__version__,
    )


def _normal_ranges(model: Model, sex: str | None) -> tuple[NormalRanges | None, bool]:
    """The model's ranges or else the built-in one's, and whether they come from a corpus of its own."""
    built_in = _loaded("measures")
    assert isinstance(built_in.scorer, MeasuresScorer)
    own = model.scorer.normal_ranges(sex) if isinstance(model.scorer, MeasuresScorer) else None
    corpus, built_in_corpus = (each.data.provenance.get("corpus_sha256") for each in (model, built_in))
    return own or built_in.scorer.normal_ranges(sex), bool(own) and corpus != built_in_corpus


def _drivers(model: Model, audio: tuple[Samples, int]) -> list[Contribution]:
    scorer = model.scorer
    if not isinstance(scorer, MeasuresScorer):
        return []
    take = cut_take(np.asarray(audio[0]), audio[1], scorer.min_rate_hz)
    assert isinstance(take, Take)
    return sorted(scorer.contributions(scorer.features(take)), key=lambda each: -abs(each.points))
