import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA

from edgevoice.core.codebook import nearest_codewords
from edgevoice.core.markov import Chain, Sequences
from edgevoice.core.mixtures import Mixtures
from edgevoice_export.methods.hmm.relevance import feature_relevance
from edgevoice_export.statistics.metrics import uncertain_band
from edgevoice_export.training import markov, mixtures
from edgevoice_export.training.codebook import train_codebook


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def takes(rng):
    walks = [np.cumsum(rng.standard_normal((4, length)), axis=1) / 5 for length in rng.integers(20, 90, 30)]
    return markov.Takes.join([walk.astype(np.float32) for walk in walks])


def assert_never_lower(step, parameters):
    history = []
    for _ in range(25):
        parameters, log_likelihood = step(parameters)
        history.append(log_likelihood)
    assert np.diff(history).min() > -1e-6 * abs(history[-1])  # single-precision rounding
    assert history[-1] > history[0]


def test_em_never_lowers_the_likelihood(takes, rng):
    floors, owners = mixtures.variance_floors(takes.contours, 0.01), rng.integers(3, size=takes.lengths.sum())
    gmm = mixtures.start_mixtures(takes.contours, 0 * owners, 1, 8, floors, rng)
    assert_never_lower(lambda own: mixtures.reestimate_mixtures(own, takes.contours, floors), gmm)

    chain = Chain(rng.dirichlet(np.ones(3)), rng.dirichlet(np.ones(3), 3))
    continuous = markov.ContinuousHmm(
        chain, mixtures.start_mixtures(takes.contours, owners, 3, 2, floors, rng)
    )
    assert_never_lower(
        lambda own: markov.reestimate_continuous(own, takes, floors, prior_count=0), continuous
    )

    symbols, _ = nearest_codewords(train_codebook(takes.contours, 16, rng), takes.contours)
    discrete = markov.DiscreteHmm(chain, rng.dirichlet(np.ones(16), 3))
    assert_never_lower(
        lambda own: markov.reestimate_discrete(own, symbols, takes.lengths, prior_count=0), discrete
    )


@pytest.mark.parametrize("size", [3, 10, 64])
def test_lbg_quantises_about_as_well_as_k_means(takes, rng, size):
    codebook = train_codebook(takes.contours, size, rng)
    _, distances = nearest_codewords(codebook, takes.contours)
    assert len(codebook) == size
    # LBG splits every cell once, where k-means++ is free to crowd its codewords.
    assert distances.sum() < 1.2 * KMeans(size, random_state=0).fit(takes.contours.T).inertia_


def test_the_variance_floor_holds_at_every_step(rng):
    contours = np.hstack([np.zeros((2, 200)), rng.normal(5, 1, (2, 200))]).astype(np.float32)
    floors = mixtures.variance_floors(contours, 0.01)
    assert (mixtures.train_gmm(contours, 4, floors, rng).variances.min(axis=1) == floors).all()


@pytest.mark.parametrize("distinct_frames", [1, 2, 60])
def test_empty_clusters_unvisited_states_and_constant_features_stay_finite(rng, distinct_frames):
    contours = np.tile(rng.standard_normal((3, distinct_frames), np.float32), 60 // distinct_frames)
    contours[1] = 7
    takes, floors = (
        markov.Takes(contours, np.array([1, 59], np.int32)),
        mixtures.variance_floors(contours, 0.01),
    )
    unseen = np.full((3, 4), 1e4, np.float32)
    hmm = markov.train_continuous(takes, 10, 4, floors, rng)
    assert np.isfinite(
        hmm.chain.log_likelihoods(Sequences(np.array([4], np.int32), hmm.mixtures.log_likelihoods(unseen)))
    )

    symbols, _ = nearest_codewords(train_codebook(contours, 128, rng), contours)
    discrete = markov.train_discrete(takes, symbols, 10, 128, rng)
    assert discrete.emissions.min() > 0
    np.testing.assert_allclose(discrete.emissions.sum(axis=1), 1)


def test_a_component_that_gets_no_frames_keeps_its_parameters(rng):
    start = Mixtures(np.array([[0.5, 0.5]]), np.array([[[0.0], [1e4]]]), np.ones((1, 2, 1)))
    stepped, _ = mixtures.reestimate_mixtures(start, rng.standard_normal((1, 50), np.float32), np.zeros(1))
    assert (stepped.weights[0, 1], stepped.means[0, 1, 0], stepped.variances[0, 1, 0]) == (0, 1e4, 1)


@pytest.mark.parametrize("share", [0.3, 0.5, 0.9])
def test_the_gram_matrix_ranking_matches_a_direct_pca(rng, share):
    offsets = np.array([[3], [0], [1], [0.3]])
    takes = [
        (rng.normal(size=(4, n)) + offsets * rng.normal(size=(4, 1))).astype(np.float32)
        for n in rng.integers(5, 30, 15)
    ]
    deviations = np.hstack(takes).std(axis=1)
    rows = [
        np.concatenate(
            [
                np.interp(np.linspace(0, 1, 6), np.linspace(0, 1, len(row)), row)
                for row in take / deviations[:, None]
            ]
        )
        for take in takes
    ]
    pca = PCA(share, svd_solver="full").fit(rows)
    expected = (pca.explained_variance_ @ np.abs(pca.components_)).reshape(4, 6).sum(axis=1)
    found = feature_relevance(takes, share, 6)
    assert found.direction_count == pca.n_components_
    np.testing.assert_allclose(found.weights, expected / expected.sum(), rtol=1e-4)


def test_the_band_runs_between_the_quartiles_and_closes_when_they_cross():
    labels, spread = np.repeat([False, True], 101), np.tile(np.linspace(0, 1, 101), 2)
    assert uncertain_band(spread + 0.8 * labels, labels) == pytest.approx((0.75, 1.05))
    assert uncertain_band(spread + 0.8 * labels, labels, 0.4) == pytest.approx((0.6, 1.2))
    assert uncertain_band(spread + 0.2 * labels, labels) == pytest.approx((0.6, 0.6), abs=0.01)
