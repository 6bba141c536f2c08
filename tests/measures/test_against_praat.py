"""On every twentieth recording of the training corpus. `python -m benchmarks.praat` takes them all."""

import numpy as np
import pytest
from scipy import stats

import edgevoice
import support
from edgevoice.features import DynamicSettings, extract

TOLERANCES = {"f0_hz": 0.5, "jitter_percent": 10, "shimmer_percent": 10, "hnr_db": 0.5, "cpps_db": 0.3}


@pytest.fixture
def praat(monkeypatch):
    monkeypatch.syspath_prepend(support.ROOT)
    from benchmarks import praat

    return praat


def test_measures_agree_with_praat(data, praat):
    paths = sorted((data / "svd" / "audio").iterdir())[::20]
    paired = praat.paired_values(paths)
    for key, tolerance in TOLERANCES.items():
        theirs, *ours = paired[key]
        for values in ours:
            gaps = praat.differences(key, theirs, values)
            assert len(gaps) >= len(paths) - 2, key
            assert np.median(gaps) <= tolerance, key

    framewise = [
        extract(*edgevoice.read_audio(path), DynamicSettings(("gne",)), whole=True).mean() for path in paths
    ]
    for values in (paired["gne"][1], framewise):
        assert stats.spearmanr(paired["gne"][0], values).statistic >= 0.85
