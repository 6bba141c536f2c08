import numpy as np
import pytest
from hmmlearn.hmm import GMMHMM, CategoricalHMM
from scipy.spatial.distance import cdist
from sklearn.mixture import GaussianMixture

from edgevoice.core.codebook import nearest_codewords
from edgevoice.core.markov import Chain, Sequences
from edgevoice.core.mixtures import Mixtures
from edgevoice_export.training.markov import (
    ContinuousHmm,
    DiscreteHmm,
    Takes,
    reestimate_continuous,
    reestimate_discrete,
)
from edgevoice_export.training.mixtures import reestimate_mixtures

LENGTHS = np.array([1, 70, 300, 33], np.int32)


def distributions(rng, *shape):
    return rng.dirichlet(np.full(shape[-1], 2.0), shape[:-1])


def random_mixtures(rng, count, components, features):
    shape = count, components, features
    return Mixtures(
        distributions(rng, count, components), rng.normal(0, 0.7, shape), rng.uniform(0.7, 2, shape)
    )


def random_contours(rng, features, frames=None):
    return rng.standard_normal((features, frames or LENGTHS.sum()), np.float32)


def continuous_pair(rng, states, left_to_right=False):
    start, transitions = distributions(rng, states), distributions(rng, states, states)
    if left_to_right:
        start, transitions = (
            np.eye(states)[0],
            np.triu(transitions) / np.triu(transitions).sum(axis=1, keepdims=True),
        )
    ours = ContinuousHmm(Chain(start, transitions), random_mixtures(rng, states, 3, 5))
    theirs = GMMHMM(states, 3, n_iter=1, init_params="", min_covar=0)
    theirs.startprob_, theirs.transmat_ = start.copy(), transitions.copy()
    theirs.weights_, theirs.means_, theirs.covars_ = (
        array.copy() for array in ours.mixtures.arrays().values()
    )
    return ours, theirs


@pytest.mark.parametrize(("components", "features", "frames"), [(16, 36, 149), (3, 1, 17), (5, 7, 1100)])
def test_likelihoods_and_an_em_step_match_scikit_learn(instruction_set, components, features, frames):
    rng = np.random.default_rng(0)
    ours, contours = random_mixtures(rng, 1, components, features), random_contours(rng, features, frames)
    weights, means, variances = (array[0] for array in ours.arrays().values())
    theirs = GaussianMixture(
        components, covariance_type="diag", reg_covar=0, max_iter=1, warm_start=True, tol=1e99
    )
    theirs.weights_, theirs.means_, theirs.precisions_cholesky_ = weights, means, variances**-0.5
    theirs.converged_, theirs.lower_bound_ = True, 0
    expected = theirs.score_samples(contours.T.astype(float))
    np.testing.assert_allclose(ours.log_likelihoods(contours)[0], expected, rtol=1e-5)

    stepped, log_likelihood = reestimate_mixtures(ours, contours, np.zeros(features))
    theirs.fit(contours.T.astype(float))
    assert log_likelihood == pytest.approx(expected.sum(), rel=1e-5)
    for found, wanted in zip(
        stepped.arrays().values(), (theirs.weights_, theirs.means_, theirs.covariances_), strict=True
    ):
        np.testing.assert_allclose(found[0], wanted, atol=1e-4)


@pytest.mark.parametrize(("symbols", "features", "frames"), [(1, 1, 1), (7, 13, 45), (128, 48, 200)])
def test_nearest_codewords_match_scipy(instruction_set, symbols, features, frames):
    rng = np.random.default_rng(1)
    codewords, contours = (
        rng.standard_normal((symbols, features), np.float32),
        random_contours(rng, features, frames),
    )
    sums, distances = np.zeros(codewords.shape), cdist(contours.T, codewords, "sqeuclidean")
    found_symbols, found_distances = nearest_codewords(codewords, contours, sums)
    np.testing.assert_array_equal(found_symbols, distances.argmin(axis=1))
    np.testing.assert_allclose(found_distances, distances.min(axis=1), rtol=1e-4)
    np.testing.assert_allclose(sums, np.eye(symbols)[found_symbols].T @ contours.T, atol=1e-9)


@pytest.mark.parametrize("states", [1, 3, 4, 10, 19])
def test_a_discrete_hmm_matches_hmmlearn(instruction_set, states):
    rng = np.random.default_rng(2)
    ours = DiscreteHmm(
        Chain(distributions(rng, states), distributions(rng, states, states)), distributions(rng, states, 21)
    )
    theirs = CategoricalHMM(states, n_features=21, n_iter=1, init_params="")
    theirs.startprob_, theirs.transmat_, theirs.emissionprob_ = (
        ours.chain.start,
        ours.chain.transitions,
        ours.emissions,
    )
    symbols = rng.integers(21, size=LENGTHS.sum(), dtype=np.int32)
    expected = [theirs.score(part[:, None]) for part in np.split(symbols, LENGTHS.cumsum()[:-1])]
    sequences = Sequences(LENGTHS, np.log(ours.emissions).astype(np.float32), symbols)
    np.testing.assert_allclose(ours.chain.log_likelihoods(sequences), expected, rtol=1e-5)

    stepped, log_likelihood = reestimate_discrete(ours, symbols, LENGTHS, prior_count=0)
    theirs.fit(symbols[:, None], LENGTHS)
    assert log_likelihood == pytest.approx(sum(expected), rel=1e-5)
    np.testing.assert_allclose(stepped.chain.start, theirs.startprob_, atol=1e-5)
    np.testing.assert_allclose(stepped.chain.transitions, theirs.transmat_, atol=1e-5)
    np.testing.assert_allclose(stepped.emissions, theirs.emissionprob_, atol=1e-5)


@pytest.mark.parametrize("states", [3, 10])
def test_a_continuous_baum_welch_step_matches_hmmlearn(instruction_set, states):
    rng = np.random.default_rng(3)
    (ours, theirs), contours = continuous_pair(rng, states), random_contours(rng, 5)
    frames = contours.T.astype(float)
    expected, visits = theirs.score_samples(frames, LENGTHS)
    weights, means, variances = ours.mixtures.arrays().values()
    densities = weights * np.prod(
        np.exp(-((frames[:, None, None] - means) ** 2) / variances / 2) / variances**0.5, axis=3
    )
    shares = (visits[:, :, None] * densities / densities.sum(axis=2, keepdims=True))[..., None]

    stepped, log_likelihood = reestimate_continuous(
        ours, Takes(contours, LENGTHS), np.zeros(5), prior_count=0
    )
    theirs.fit(frames, LENGTHS)
    assert log_likelihood == pytest.approx(expected, rel=1e-5)
    np.testing.assert_allclose(stepped.chain.start, theirs.startprob_, atol=1e-4)
    np.testing.assert_allclose(stepped.chain.transitions, theirs.transmat_, atol=1e-4)
    np.testing.assert_allclose(stepped.mixtures.weights, theirs.weights_, atol=1e-4)
    np.testing.assert_allclose(stepped.mixtures.means, theirs.means_, atol=1e-4)
    # hmmlearn centres its variances on the old means, so these come from the definition.
    spread = (shares * (frames[:, None, None] - theirs.means_) ** 2).sum(axis=0) / shares.sum(axis=0)
    np.testing.assert_allclose(stepped.mixtures.variances, spread, atol=1e-4)


@pytest.mark.parametrize("left_to_right", [False, True])
@pytest.mark.parametrize("spread", [1, 100])
@pytest.mark.parametrize("states", [3, 18])
def test_forward_and_viterbi_match_hmmlearn_even_on_outliers(instruction_set, states, spread, left_to_right):
    rng = np.random.default_rng(4)
    (ours, theirs), contours = continuous_pair(rng, states, left_to_right), spread * random_contours(rng, 5)
    sequences = Sequences(LENGTHS, ours.mixtures.log_likelihoods(contours))
    expected = [theirs.score(part) for part in np.split(contours.T.astype(float), LENGTHS.cumsum()[:-1])]
    np.testing.assert_allclose(ours.chain.log_likelihoods(sequences), expected, rtol=1e-5)
    np.testing.assert_array_equal(
        ours.chain.best_states(sequences), theirs.predict(contours.T.astype(float), LENGTHS)
    )


def test_a_textbook_forward_probability(instruction_set):
    chain = Chain(np.array([0.6, 0.4]), np.array([[0.7, 0.3], [0.4, 0.6]]))
    emissions = np.log([[0.1, 0.4, 0.5], [0.6, 0.3, 0.1]]).astype(np.float32)
    found = chain.log_likelihoods(Sequences(np.array([3], np.int32), emissions, np.arange(3, dtype=np.int32)))
    assert np.exp(found) == pytest.approx([0.033612], rel=1e-5)


def test_twenty_minutes_of_frames_neither_underflow_nor_drift(instruction_set):
    rng = np.random.default_rng(5)
    (ours, theirs), contours = continuous_pair(rng, 3), random_contours(rng, 5, 60_000)
    found = ours.chain.statistics(
        Sequences(np.array([60_000], np.int32), ours.mixtures.log_likelihoods(contours))
    )
    assert found.log_likelihood == pytest.approx(theirs.score(contours.T.astype(float)), rel=1e-6)
    assert found.transition_counts.sum() == pytest.approx(59_999, rel=1e-3)


@pytest.mark.parametrize(
    ("lengths", "symbols"), [([2], [0, 3]), ([2], [0, -1]), ([3], [0, 1]), ([0, 2], [0, 1])]
)
def test_stray_symbols_and_lengths_are_refused(instruction_set, lengths, symbols):
    sequences = Sequences(
        np.array(lengths, np.int32), np.zeros((1, 3), np.float32), np.array(symbols, np.int32)
    )
    with pytest.raises(ValueError, match="out of range"):
        Chain(np.ones(1), np.ones((1, 1))).log_likelihoods(sequences)
