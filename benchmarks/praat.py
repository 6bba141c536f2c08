"""Praat's measures, as the oracle and the peer. `python -m benchmarks.praat` compares them with ours."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import parselmouth
import soxr
from parselmouth.praat import call
from scipy import stats

import edgevoice
from benchmarks.timing import DATA
from edgevoice.arrays import Float64, Samples

MOST_DOUBLING_PERCENT = 10
RELATIVE = "f0_hz", "jitter_percent", "shimmer_percent"


def _sound(samples: Samples, rate: int) -> Any:
    return parselmouth.Sound(samples.astype(np.float64), rate)


def five_measures(samples: Samples, rate: int) -> dict[str, float]:
    """As they are usually taken."""
    sound = _sound(samples, rate)
    pitch = sound.to_pitch_cc(pitch_floor=60, pitch_ceiling=600)
    pulses = call(sound, "To PointProcess (periodic, cc)", 60, 600)
    hnr_db = call(call(sound, "To Harmonicity (cc)", 0.01, 60, 0.1, 1.0), "Get mean", 0, 0)
    return _from_analyses(sound, pitch, pulses, 0.002) | {"hnr_db": hnr_db}


def five_measures_with_our_savings(samples: Samples, rate: int) -> dict[str, float]:
    """One pitch track at 8 kHz, which also gives the HNR; cycles at 20 kHz; CPPS in 48 frames at 10 kHz."""
    at_8_khz, sound, at_10_khz = (
        _sound(soxr.resample(samples, rate, own), own) for own in (8000, 20000, 10000)
    )
    pitch = at_8_khz.to_pitch_cc(time_step=0.01, pitch_floor=60, pitch_ceiling=600)
    strengths = pitch.selected_array["strength"].clip(0.01, 0.99999)
    hop_s = min(max(sound.duration / 48, 0.01), 0.08)
    found = _from_analyses(sound, pitch, call([sound, pitch], "To PointProcess (cc)"), hop_s, at_10_khz)
    return found | {"hnr_db": float(np.mean(10 * np.log10(strengths / (1 - strengths))))}


def _from_analyses(
    sound: Any, pitch: Any, pulses: Any, cpps_hop_s: float, narrow: Any = None
) -> dict[str, float]:
    cepstrogram = call(sound if narrow is None else narrow, "To PowerCepstrogram", 60, cpps_hop_s, 5000, 50)
    limits = 0, 0, 0.0001, 0.02, 1.3
    settings = "no", 0.01, 0.001, 60, 330, 0.05, "Parabolic", 0.001, 0, "Straight", "Robust"
    return {
        "f0_hz": call(pitch, "Get quantile", 0, 0, 0.5, "Hertz"),
        "jitter_percent": 100 * call(pulses, "Get jitter (local)", *limits),
        "shimmer_percent": 100 * call([sound, pulses], "Get shimmer (local)", *limits, 1.6),
        "cpps_db": call(cepstrogram, "Get CPPS", *settings),
    }


def gne(samples: Samples, rate: int) -> float:
    return float(call(_sound(samples, rate), "To Harmonicity (gne)", 500, 4500, 1000, 300).values.max())


def paired_values(paths: Iterable[Path]) -> dict[str, Float64]:
    """For each measure, [source, recording]: Praat's, ours of the same samples, ours of the vowel found.

    Where pulses alternate, Praat takes a pair for one cycle and we do not. Those recordings are left out.
    """
    rows = []
    for path in paths:
        samples, rate = edgevoice.read_audio(path)
        ours = edgevoice.measure(samples, rate, whole=True)
        if (ours["period_doubling_percent"] or 0) < MOST_DOUBLING_PERCENT:
            theirs = {**five_measures(samples, rate), "gne": gne(samples, rate)}
            rows.append((theirs, ours, edgevoice.measure(samples, rate)))
    return {key: np.array([[found[key] for found in row] for row in rows], float).T for key in rows[0][0]}


def differences(key: str, theirs: Float64, ours: Float64) -> Float64:
    """Where both have a value. In per cent of Praat's for RELATIVE, and otherwise in the measure's unit."""
    gaps: Float64 = np.abs(ours - theirs) * (100 / theirs if key in RELATIVE else 1)
    return gaps[~np.isnan(gaps)]


if __name__ == "__main__":
    paired = paired_values(sorted((DATA / "svd" / "audio").iterdir()))
    print(paired["f0_hz"].shape[1], "recordings\n")
    print("| Measure | Median difference | 90th percentile | Rank correlation | Median, vowel found |")
    print("|---|---|---|---|---|")
    for key, (theirs, same, trimmed) in paired.items():
        gaps = (
            *np.percentile(differences(key, theirs, same), [50, 90]),
            np.median(differences(key, theirs, trimmed)),
        )
        median, ninetieth, of_vowel = (f"{gap:.2g}{' %' * (key in RELATIVE)}" for gap in gaps)
        rank = stats.spearmanr(theirs, same, nan_policy="omit").statistic
        print(f"| `{key}` | {median} | {ninetieth} | {rank:.3f} | {of_vowel} |")
