"""On every twentieth recording of svd/. `python -m benchmarks.praat` takes more of them."""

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
    paths = sorted((data / "svd" / "audio").iterdir())[::20]
    paired = praat.paired_values(paths)
    for key, tolerances in TOLERANCES.items():
        theirs, of_whole, of_vowel = paired[key]
        gaps = praat.differences(key, theirs, of_whole)
        assert len(gaps) >= len(paths) - 2, key
        assert np.all(np.percentile(gaps, [50, 90]) <= tolerances), (key, np.percentile(gaps, [50, 90]))
        assert np.median(praat.differences(key, theirs, of_vowel)) <= 2 * tolerances[0], key

    framewise = [
        extract(*edgevoice.read_audio(path), DynamicSettings(("gne",)), whole=True).mean() for path in paths
    ]
    for values in (paired["gne"][1], framewise):
        assert stats.spearmanr(paired["gne"][0], values).statistic >= 0.85
