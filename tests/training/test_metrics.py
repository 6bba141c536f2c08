from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import roc_auc_score, roc_curve

from edgevoice_export.corpus import Entry
from edgevoice_export.corpus.splits import group_folds, labels_of, random_splits, speaker_folds
from edgevoice_export.statistics import metrics
from edgevoice_export.statistics.estimates import Sample, paired_difference, proportion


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
    found = Sample(entries).age_matched_auc(tied_scores(entries, 1)).estimate
    assert found.low < found.value == pytest.approx(np.mean(wins))
    assert (
        Sample([entry._replace(age=None) for entry in entries]).age_matched_auc(tied_scores(entries, 1))
        is None
    )


FIGURES = {
    "auc": lambda sample, scores: sample.auc(scores),
    "share": lambda sample, scores: sample.share(scores > 0.5, sample.labels),
    "r": lambda sample, scores: sample.correlation(scores, sample.labels * 1.0),
    "rms": lambda sample, scores: sample.rms(scores),
}


@pytest.mark.parametrize("figure", FIGURES.values(), ids=FIGURES)
def test_more_takes_of_the_same_speakers_do_not_narrow_the_interval(figure):
    entries = people(2)
    scores = tied_scores(entries, 2)
    repeated = figure(Sample(entries * 4), np.tile(scores, 4)).estimate
    assert repeated == pytest.approx(figure(Sample(entries), scores).estimate)


def balanced(count):
    return [Entry(Path(), str(number), bool(number % 2), str(number)) for number in range(count)]


@pytest.mark.parametrize("count", [2, 4])
def test_one_or_two_speakers_a_class_cannot_rule_out_chance(count):
    sample = Sample(balanced(count) * 10)
    area, right = (
        sample.auc(sample.labels * 1.0).estimate,
        sample.share(sample.labels, sample.labels).estimate,
    )
    assert area.value == right.value == 1
    assert area.low < 0.5 and right.low < 0.5


@pytest.mark.parametrize("count", [6, 40])
def test_the_intervals_hold_the_truth_95_times_in_100(count):
    """Normal scores, whose true figures are known. 200 trials put the coverage within about 3 points."""
    sample, rng, held = Sample(balanced(count)), np.random.default_rng(count), []
    true_aucs = stats.norm.cdf(np.array([1.5, 1.0]) / 2**0.5)
    for _ in range(200):
        shared, own = rng.normal(size=(2, count))
        other = 0.8 * shared + 0.6 * own
        first, second = sample.auc(shared + 1.5 * sample.labels), sample.auc(other + sample.labels)
        found = [
            (first.estimate, true_aucs[0]),
            (paired_difference(first, second), true_aucs[0] - true_aucs[1]),
            (sample.correlation(shared, other).estimate, 0.8),
            (sample.rms(own).estimate, 1),
        ]
        held.append([estimate.low <= truth <= estimate.high for estimate, truth in found])
    assert (np.mean(held, axis=0) >= 0.92).all()


def test_pairing_finds_a_difference_that_the_separate_intervals_hide():
    sample, noise = Sample(balanced(200)), np.random.default_rng(0).normal(size=200)
    first, second = (sample.auc(noise + shift * sample.labels) for shift in (1.2, 1.0))
    assert first.estimate.low < second.estimate.high
    assert paired_difference(first, second).low > 0


def test_correlations_match_scipy():
    sample, (first, second) = Sample(people(3)), np.random.default_rng(3).normal(size=(2, 90)).round(1)
    second += first
    first[:5] = np.nan
    for ours, theirs in (sample.correlation, stats.pearsonr), (sample.rank_correlation, stats.spearmanr):
        assert ours(first, second).estimate.value == pytest.approx(theirs(first[5:], second[5:]).statistic)


def test_a_speaker_recorded_at_two_sites_trains_neither_sites_model():
    entries = people(4)
    sites = {"even": np.arange(0, 90, 2), "odd": np.arange(1, 90, 2)}
    for (train, test), members in zip(group_folds(entries, sites), sites.values(), strict=True):
        assert list(test) == list(members) and len(train)
        assert not {entries[i].speaker for i in train} & {entries[i].speaker for i in test}


@pytest.mark.parametrize(("hits", "total"), [(0, 9), (7, 20), (44, 44)])
def test_proportions_match_scipy(hits, total):
    assert proportion(hits, total)[1:] == pytest.approx(
        stats.binomtest(hits, total).proportion_ci(method="wilson"), abs=1e-6
    )
