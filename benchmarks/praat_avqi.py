"""AVQI 03.01 and the CPPS of speech, by Praat's commands: the oracle and the peer for the speech measures."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import parselmouth
from parselmouth.praat import call

import edgevoice
from benchmarks.timing import DATA
from edgevoice.arrays import Float64, Samples
from edgevoice.audio import Audio
from edgevoice.core.resample import resample
from edgevoice_export.corpus.manifest import read_corpus

COMPARED = "AVQI", "AVQI, if Praat is also given the silence around the vowel", "CPPS of speech"
_CPPS = "no", 0.01, 0.001, 60, 330, 0.05, "Parabolic", 0.001, 0, "Straight", "Robust"
_SHIMMER = 0, 0, 0.0001, 0.02, 1.3, 1.6
_WINDOW_S = 0.03


def _high_passed(samples: Samples, rate: int) -> Any:
    return call(parselmouth.Sound(samples.astype(np.float64), rate), "Filter (stop Hann band)", 0, 34, 0.1)


def _cpps_db(sound: Any) -> float:
    return float(call(call(sound, "To PowerCepstrogram", 60, 0.002, 5000, 50), "Get CPPS", *_CPPS))


def speech_cpps_db(sentences: Sequence[Samples], rate: int) -> float:
    return _cpps_db(parselmouth.Sound(np.concatenate(sentences).astype(np.float64), rate))


def _crossings_per_s(window: Any) -> float:
    """From the crossing nearest to 2.5 ms until the first one past 27.5 ms."""
    times_s = call(call(window, "To PointProcess (zeroes)", 1, "yes", "yes"), "To Matrix").values[0]
    first, last = np.abs(times_s - 0.0025).argmin(), min(np.searchsorted(times_s, 0.0275), len(times_s) - 1)
    return float((last - first) / (times_s[last] - times_s[first])) if last > first else np.inf


def _voiced_windows(speech: Any) -> list[Any]:
    grid = call(speech, "To TextGrid (silences)", 50, 0.003, -25, 0.1, 0.1, "silence", "sounding")
    loud = call(
        call([speech, grid], "Extract intervals where", 1, "no", "is equal to", "sounding"), "Concatenate"
    )
    starts_s = np.arange(0, loud.duration - 2 * _WINDOW_S, _WINDOW_S)
    windows = [loud.extract_part(start_s, start_s + _WINDOW_S) for start_s in starts_s]
    least_power = 0.3 * loud.get_power()
    return [own for own in windows if own.get_power() > least_power and _crossings_per_s(own) < 3000]


def avqi_parts(vowel: Samples, sentences: Sequence[Samples], rate: int) -> dict[str, float]:
    held = _high_passed(vowel, rate)
    held = held.extract_part(max(0, held.duration - 3), held.duration)
    pieces = [*_voiced_windows(_high_passed(np.concatenate(sentences), rate)), held]
    sound = parselmouth.Sound(
        np.concatenate([np.zeros(rate // 1000), *(own.values[0] for own in pieces)]), rate
    )
    spectrum, bands = call(sound, "To Ltas", 1), (0, 1000, 1000, 10000, "energy")
    pulses = call(sound, "To PointProcess (periodic, cc)", 50, 400)
    pitch = call(sound, "To Pitch (cc)", 0, 75, 15, "no", 0.03, 0.45, 0.01, 0.35, 0.14, 600)
    cycles = call([sound, pitch], "To PointProcess (cc)")
    report = call([sound, pitch, cycles], "Voice report", 0, 0, 75, 600, 1.3, 1.6, 0.03, 0.45)
    hnr_text = report.partition("Mean harmonics-to-noise ratio: ")[2].split()[0]
    return {
        "cpps_db": _cpps_db(sound),
        "hnr_db": np.nan if "undefined" in hnr_text else float(hnr_text),
        "shimmer_percent": 100 * call([sound, pulses], "Get shimmer (local)", *_SHIMMER),
        "shimmer_db": call([sound, pulses], "Get shimmer (local_dB)", *_SHIMMER),
        "slope_db": call(spectrum, "Get slope", *bands),
        "tilt_db": call(call(spectrum, "Compute trend line", 1, 10000), "Get slope", *bands),
    }


def avqi(vowel: Samples, sentences: Sequence[Samples], rate: int) -> float:
    """Not a number if Praat finds too few cycles."""
    parts = avqi_parts(vowel, sentences, rate)
    return 2.8902 * (
        4.152 + float(np.dot([-0.177, -0.006, -0.037, 0.941, 0.01, 0.093], list(parts.values())))
    )


def _at_16_khz(path: Path) -> Audio:
    """Praat joins only sounds of one rate."""
    return Audio((resample(*edgevoice.read_audio(path), 16000),), 16000)


def paired_values(step: int = 1) -> Float64:
    """[person, source, measure]: Praat's values and those of `screen`, for each of COMPARED."""
    model, rows = edgevoice.load_model(), []
    for entry in read_corpus(DATA / "rated" / "manifest.csv")[::step]:
        vowel, *speech = (_at_16_khz(own.path) for own in (entry, *entry.speech[:3]))
        assessment = model.assess(vowel, None, speech)
        ours = assessment.speech_measures()
        if ours["avqi"] is None or not assessment.reading:
            continue
        start, end = (round(time_s * vowel.rate) for time_s in assessment.typical.take.span_s)
        files = [own.channels[0] for own in speech]
        theirs = (
            avqi(vowel.channels[0][start:end], files, vowel.rate),
            avqi(vowel.channels[0], files, vowel.rate),
            speech_cpps_db([own.samples for own in assessment.reading.sentences], vowel.rate),
        )
        rows.append((theirs, (ours["avqi"], ours["avqi"], ours["speech_cpps_db"])))
    return np.array(rows, float)


def comparison() -> Iterator[str]:
    yield "| Against Praat | People | Median difference | 90th percentile | Mean, with its sign |"
    yield "|---|---|---|---|---|"
    for name, (theirs, ours) in zip(COMPARED, paired_values(step=3).T, strict=True):
        gaps = (ours - theirs)[~np.isnan(ours - theirs)]
        median, ninetieth = np.percentile(np.abs(gaps), [50, 90])
        yield f"| {name} | {len(gaps)} | {median:.2f} | {ninetieth:.2f} | {gaps.mean():+.2f} |"
