"""One recording's page: the outcome, the sound, its measures, and what drove the score."""

from functools import cache

import numpy as np

from edgevoice import __version__
from edgevoice.arrays import Samples
from edgevoice.measures.table import MEASURES
from edgevoice.model import Model, load_model
from edgevoice.pages import Markup, element, page_start, table
from edgevoice.report import drawing
from edgevoice.report.sound import signal_figure
from edgevoice.result import Result
from edgevoice.scorers.measures import MeasuresScorer
from edgevoice.take import Take
from edgevoice.take.judge import cut_take
from edgevoice.text import printable

STYLE = """
@page { margin: 11mm 12mm }
body { font-size: 12px; line-height: 1.3; max-width: 704px; margin: 0 auto; print-color-adjust: exact }
article { padding: 2rem 0 } article + article { break-before: page; border-top: 1px solid #8794a1 }
h1 { font-size: 16px; margin: 0 0 8px } h2 { font-size: 13px; margin: 10px 0 0 } p { margin: 3px 0 }
table { width: 100%; margin: 2px 0 } th, td { padding: 1px 6px } td svg { margin-left: auto; max-width: none }
td + td, th { white-space: nowrap } td div div { line-height: 1 } figure { margin: 8px 0 0 }
figcaption, footer, small { font-size: 10px; color: #4d5a67 }
footer { margin-top: 8px; overflow-wrap: anywhere }
header { display: flex; flex-wrap: wrap; gap: 4px 20px; align-items: center; padding: 6px 10px;
  border: 1px solid #8794a1; border-left: 6px solid #8794a1 }
header div { flex: 1 1 280px; overflow-wrap: anywhere } header strong { font-size: 15px }
.normal { border-left-color: #3f7cb0 } .pathological { border-left-color: #b4480e }
@media print { body { padding: 0 } article, article + article { padding: 0; border: 0 } }
"""
VERDICTS = {
    "normal": ("No sign of a disorder was heard", "This does not clear someone who has symptoms."),
    "pathological": ("This voice should be checked", "A referral is not a diagnosis. A cold can cause one."),
}
UNCERTAIN = " The score lies in the uncertain band, so record another take."
GROUPS = {"F": "women", "M": "men", "all": "both sexes"}
BY_SHAPE = "The Gaussian mixtures were uncertain, so the mean {} of the {} decided."
STAGES = {
    "gmm": "The score is how much better the short-term spectra (MFCC) fit the training corpus's disordered "
    "voices than its normal ones, as a log-likelihood ratio for each frame.",
    "hmm": "The score is how much better the course of the spectra and noise measures fits a hidden Markov "
    "model of disordered voices than one of normal voices, as a log-likelihood ratio for each frame.",
    "kurtosis": BY_SHAPE.format("kurtosis", "waveform"),
    "skewness": BY_SHAPE.format("skewness", "waveform"),
    "residual-kurtosis": BY_SHAPE.format("kurtosis", "LPC residual"),
    "residual-skewness": BY_SHAPE.format("skewness", "LPC residual"),
}
SHORTEST_DRAWN_S = 0.01
LONGEST_NAME = 140  # two lines, so that the sheet stays one page


def report_start() -> str:
    return page_start("Voice screening", STYLE + drawing.STYLE)


def sheet(path: str, result: Result, model: Model, audio: tuple[Samples, int] | None, sex: str | None) -> str:
    name = printable(path if len(path) <= LONGEST_NAME else "…" + path[-LONGEST_NAME:])
    parts = [element("h1", f"Voice screening: {name}"), _outcome(result, model)]
    if audio and len(audio[0]) >= SHORTEST_DRAWN_S * audio[1]:
        parts.append(signal_figure(*audio, result.span_s))
    if audio and result.score is not None:
        parts += [element("h2", "Measures"), *_measures(result, model, sex)]
        parts += [element("h2", "What drove the score"), *_drivers(result, model, audio)]
    calibrated = ", with a site's own threshold" if "calibration" in model.data.provenance else ""
    about = (
        "This is screening from one sustained vowel. It is not a diagnosis, and edgevoice is not a medical "
        f"device. Made by edgevoice {__version__} with the model {printable(model.name)}{calibrated}."
    )
    return element("article", *parts, element("footer", about)) + "\n"


def _outcome(result: Result, model: Model) -> Markup:
    if result.score is None:
        words = element("div", element("strong", "No verdict"), f" ({result.reason})")
        return element("header", element("div", words, element("p", printable(result.message or ""))))
    title, caveat = VERDICTS[result.decision]
    caveat += UNCERTAIN * result.uncertain + f" {result.message or ''}"
    words = element("div", element("strong", title), f" ({result.decision})", element("p", caveat))
    scale = drawing.score_scale(result.score, model.data.threshold, model.data.uncertain_band)
    return element("header", words, scale, class_=result.decision)


@cache
def _built_in() -> Model:
    return load_model("measures")


def _measures(result: Result, model: Model, sex: str | None) -> list[Markup]:
    """A model that holds no ranges borrows the built-in one's, and the page says whose they are."""
    own = model.scorer.normal_ranges(sex) if isinstance(model.scorer, MeasuresScorer) else None
    built_in = _built_in().scorer
    assert isinstance(built_in, MeasuresScorer)
    normal = own or built_in.normal_ranges(sex)
    assert normal is not None
    rows = []
    for key, (label, unit, decimals, _) in MEASURES.items():
        value = result.measures.get(key)
        row = [label, "n/a" if value is None else f"{value:.{decimals}f} {unit}", "", "", ""]
        if key in normal.ranges:
            low, _median, high = (round(each, decimals) for each in normal.ranges[key])
            row[2] = f"{low:.{decimals}f} to {high:.{decimals}f}"
            if value is not None:
                shown = round(value, decimals)
                row[3] = "below" if shown < low else "above" if shown > high else ""
                row[4] = drawing.range_scale(shown, low, high, "towards" if row[3] else "mark")
        rows.append(row)
    corpus, built_in_corpus = (each.data.provenance.get("corpus_sha256") for each in (model, _built_in()))
    source = (
        "this model's training corpus"
        if own and corpus != built_in_corpus
        else "the Saarbruecken Voice Database (Pützer and Barry, CC BY 4.0), mostly young adults in a studio"
    )
    note = (
        f"Each range holds the middle 90 % of {normal.recordings} normal recordings of "
        f"{GROUPS.get(normal.group)} in {source}. Age, the room and the microphone shift them, and a healthy "
        "voice often falls outside one. Jitter (local), shimmer (local), HNR and CPPS follow Praat's "
        "definitions, so MDVP's limits do not apply."
    )
    return [
        table(["Measure", "This voice", "Normal range", "", ""], rows),
        element("p", element("small", note)),
    ]


def _drivers(result: Result, model: Model, audio: tuple[Samples, int]) -> list[Markup]:
    scorer = model.scorer
    if not isinstance(scorer, MeasuresScorer):
        stage = STAGES.get(result.stage or "", f"The model's {result.stage} stage gave the score.")
        return [element("p", f"{stage} The measures above are shown only for comparison.")]
    take = cut_take(np.asarray(audio[0]), audio[1], scorer.min_rate_hz)
    assert isinstance(take, Take)
    found = sorted(scorer.contributions(scorer.features(take)), key=lambda each: -abs(each.points))
    largest = max(1.0, abs(found[0].points))
    rows = [
        [
            element("div", f"{label} ({unit})" if unit else label, element("div", element("small", meaning))),
            f"{value:.3g}",
            f"{typical:.3g}",
            f"{points:+.2f}",
            drawing.points_bar(points, largest),
        ]
        for label, unit, value, typical, points, meaning in found
    ]
    note = (
        f"A typical normal voice scores {scorer.typical_score:+.2f}. Adding these points gives this voice's "
        f"{result.score:+.2f}. Bars to the right push towards a referral."
    )
    return [
        table(["Input", "This voice", "Typical", "Points", ""], rows),
        element("p", element("small", note)),
    ]
