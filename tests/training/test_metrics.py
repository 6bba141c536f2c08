from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import roc_auc_score, roc_curve

from edgevoice_export.corpus import Entry
from edgevoice_export.corpus.splits import labels_of, random_splits, speaker_folds
from edgevoice_export.statistics import metrics


def people(seed, count=90):
    """Speakers repeat, and some have both labels."""
    rng = np.random.default_rng(seed)
    speakers = rng.integers(50, size=count).tolist()
    return [
        Entry(
            Path(),
            str(i),
            bool(who % 2 or (who < 6 and i % 2)),
            f"S{who}",
            "FM"[who % 3 > 0],
            20.0 + who if who % 7 else None,
        )
        for i, who in enumerate(speakers)
    ]


def tied_scores(entries, seed):
    return (np.random.default_rng(seed).normal(size=len(entries)) + labels_of(entries)).round(1)


@given(st.integers(0, 999))
def test_no_speaker_is_on_both_sides_of_any_split(seed):
    entries = people(seed)
    folds = speaker_folds(entries, 5, seed)
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(len(entries)))
    for train, test in folds + random_splits(entries, 3, seed):
        assert not {entries[i].speaker for i in train} & {entries[i].speaker for i in test}
        assert len(set(labels_of(entries)[test])) == 2


@given(st.integers(0, 999))
def test_auc_and_error_curves_match_scikit_learn(seed):
    entries = people(seed)
    scores, labels = tied_scores(entries, seed), labels_of(entries)
    assert metrics.auc(scores, labels) == pytest.approx(roc_auc_score(labels, scores))
    false_positives, true_positives, _ = roc_curve(labels, scores, drop_intermediate=False)
    _, false_referrals, misses = metrics.error_curves(scores, labels)
    np.testing.assert_allclose(
        [false_referrals[::-1], 1 - misses[::-1]], [false_positives, true_positives], atol=1e-12
    )


def test_the_age_matched_auc_counts_only_matched_pairs():
    entries = people(1)
    scored = [
        (entry, score) for entry, score in zip(entries, tied_scores(entries, 1), strict=True) if entry.age
    ]
    wins = [
        (np.sign(high - low) + 1) / 2
        for ill, high in scored
        for well, low in scored
        if ill.pathological and not well.pathological and ill.sex == well.sex and abs(ill.age - well.age) <= 5
    ]
    found = metrics.age_matched_auc(tied_scores(entries, 1), entries)
    assert found.low < found.value == pytest.approx(np.mean(wins))
    assert (
        metrics.age_matched_auc(tied_scores(entries, 1), [entry._replace(age=None) for entry in entries])
        is None
    )


def test_more_takes_of_the_same_speakers_do_not_narrow_the_interval():
    entries = people(2)
    scores = tied_scores(entries, 2)
    assert metrics.auc_estimate(np.tile(scores, 4), entries * 4) == pytest.approx(
        metrics.auc_estimate(scores, entries)
    )


@pytest.mark.parametrize(("hits", "total"), [(0, 9), (7, 20), (44, 44)])
def test_proportions_match_scipy(hits, total):
    assert metrics.proportion(hits, total)[1:] == pytest.approx(
        stats.binomtest(hits, total).proportion_ci(method="wilson"), abs=1e-6
    )
