"""On every tenth recording of svd/. `python -m benchmarks.praat` takes them all."""

import numpy as np
from scipy import stats

import edgevoice
from benchmarks import praat
from edgevoice.features import DynamicSettings, extract

# Of the median and of the 90th percentile: about twice those in docs/measures.md, as a small sample needs.
TOLERANCES = {
    "f0_hz": (0.06, 0.4),
    "jitter_percent": (2, 20),
    "shimmer_percent": (2, 16),
    "hnr_db": (0.12, 0.5),
    "cpps_db": (0.1, 0.25),
}


def test_measures_agree_with_praat(data):
    paths = sorted((data / "svd" / "audio").iterdir())[::10]
    paired = praat.paired_values(paths)
    for key, tolerances in TOLERANCES.items():
        theirs, of_whole, of_vowel = paired[key]
        gaps = praat.differences(key, theirs, of_whole)
        assert len(gaps) >= 0.75 * len(paths), key
        assert np.all(np.percentile(gaps, [50, 90]) <= tolerances), (key, np.percentile(gaps, [50, 90]))
        assert np.median(praat.differences(key, theirs, of_vowel)) <= 2 * tolerances[0], key

    assert stats.spearmanr(*paired["gne"][:2]).statistic >= 0.95


def test_the_contour_of_gne_ranks_voices_as_praat_does(data):
    recordings = [edgevoice.read_audio(path) for path in sorted((data / "svd" / "audio").iterdir())[::20]]
    ours = [extract(*own, DynamicSettings(("gne",)), whole=True).mean() for own in recordings]
    assert stats.spearmanr([praat.gne(*own) for own in recordings], ours).statistic >= 0.85
