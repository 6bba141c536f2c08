"""The second paper's features, scoring and training, against openSMILE, hmmlearn and scikit-learn."""

import logging
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import opensmile
from hmmlearn.hmm import GMMHMM, CategoricalHMM
from sklearn.mixture import GaussianMixture

from benchmarks.timing import DATA, Row, compared, fastest_s, race, real_vowel
from edgevoice.arrays import AnyArray, Contours
from edgevoice.core.codebook import nearest_codewords
from edgevoice.core.markov import Sequences
from edgevoice.features import DynamicSettings, MfccSettings
from edgevoice.limits import Limits
from edgevoice.take import Take
from edgevoice_export.corpus.manifest import read_corpus
from edgevoice_export.corpus.recordings import load_recordings, usable_examples
from edgevoice_export.training import markov, mixtures
from edgevoice_export.training.codebook import standardised, train_codebook

STATES, COMPONENTS, FEATURES, SYMBOLS = 5, 3, 21, 64
MODES = ("log", "scaling")
TAKE_FRAMES = 149  # 3 s


def _corpus(contours_of: Callable[[Take], Contours]) -> markov.Takes:
    recordings = load_recordings(read_corpus(DATA / "svd"), Limits(16000), lambda _, take: contours_of(take))
    return markov.Takes.join([contours for _, contours in usable_examples(recordings)])


def _against_faster_mode(work: str, ours: Callable[[], object], theirs: Callable[[str], object]) -> Row:
    ours_s, *modes_s = fastest_s(ours, *(partial(theirs, mode) for mode in MODES))
    return compared(work, ours_s, "hmmlearn's faster mode", min(modes_s))


def _hmm_rows(
    name: str,
    make_peer: Callable[[str], Any],
    observations: AnyArray,
    scorer_for: Callable[[AnyArray, AnyArray], Callable[[], Any]],
    step: Callable[[], object],
    lengths: AnyArray,
) -> Iterator[Row]:
    peers = {mode: make_peer(mode) for mode in MODES}

    def peer_score(frames: AnyArray, mode: str) -> Any:
        return peers[mode].score(frames)

    for frame_count, duration in (TAKE_FRAMES, "3 s"), (200 * TAKE_FRAMES, "10 min"):
        frames = np.resize(observations, (frame_count, observations.shape[1]))
        ours = scorer_for(frames, np.array([frame_count], np.int32))
        if not np.isclose(ours()[0], peer_score(frames, "log"), rtol=1e-4):
            raise SystemExit("hmmlearn does not do the same work.")
        yield _against_faster_mode(f"{name}: scoring {duration}", ours, partial(peer_score, frames))

    def peer_step(mode: str) -> None:
        # fit() would also run k-means for a start that it then throws away, so only the iteration is timed.
        peer = make_peer(mode)
        peer._check()
        peer._do_mstep(peer._do_estep(observations, lengths)[0])

    yield _against_faster_mode(f"{name}: a Baum-Welch iteration on the corpus", step, peer_step)


def _continuous_rows(takes: markov.Takes, rng: np.random.Generator) -> Iterator[Row]:
    floors = mixtures.variance_floors(takes.contours, 0.01)
    hmm = markov.train_continuous(takes, STATES, COMPONENTS, floors, rng)

    def make_peer(mode: str) -> Any:
        peer = GMMHMM(STATES, COMPONENTS, implementation=mode)
        peer.startprob_, peer.transmat_ = hmm.chain.start, hmm.chain.transitions
        peer.weights_, peer.means_, peer.covars_ = hmm.mixtures.arrays().values()
        return peer

    def scorer_for(frames: AnyArray, lengths: AnyArray) -> Callable[[], Any]:
        contours = frames.T.copy()
        return lambda: hmm.chain.log_likelihoods(Sequences(lengths, hmm.mixtures.log_likelihoods(contours)))

    step = partial(markov.reestimate_continuous, hmm, takes, floors)
    name = f"Continuous HMM ({STATES} states, {COMPONENTS} Gaussians, {FEATURES} features)"
    yield from _hmm_rows(name, make_peer, takes.contours.T.copy(), scorer_for, step, takes.lengths)


def _discrete_rows(takes: markov.Takes, rng: np.random.Generator) -> Iterator[Row]:
    symbols, _ = nearest_codewords(train_codebook(takes.contours, SYMBOLS, rng), takes.contours)
    hmm = markov.train_discrete(takes, symbols, STATES, SYMBOLS, rng)
    log_emissions = np.log(hmm.emissions).astype(np.float32)

    def make_peer(mode: str) -> Any:
        peer = CategoricalHMM(STATES, n_features=SYMBOLS, implementation=mode)
        peer.startprob_, peer.transmat_, peer.emissionprob_ = (
            hmm.chain.start,
            hmm.chain.transitions,
            hmm.emissions,
        )
        return peer

    def scorer_for(frames: AnyArray, lengths: AnyArray) -> Callable[[], Any]:
        sequences = Sequences(lengths, log_emissions, frames.ravel())
        return partial(hmm.chain.log_likelihoods, sequences)

    step = partial(markov.reestimate_discrete, hmm, symbols, takes.lengths)
    name = f"Discrete HMM ({STATES} states, {SYMBOLS} symbols)"
    yield from _hmm_rows(name, make_peer, symbols[:, None], scorer_for, step, takes.lengths)


def _em_row(contours: Contours, rng: np.random.Generator) -> Row:
    floors, frames = mixtures.variance_floors(contours, 0.01), contours.T.copy()
    gmm = mixtures.train_gmm(contours, 16, floors, rng)
    peer = GaussianMixture(16, covariance_type="diag", init_params="random_from_data", tol=1e9).fit(frames)
    if peer.means_.dtype != np.float32:
        raise SystemExit("This scikit-learn does not stay in float32.")
    ours = partial(mixtures.reestimate_mixtures, gmm, contours, floors)
    return race(
        "GMM (16 Gaussians, 36 features): an EM iteration on the corpus",
        ours,
        "scikit-learn, float32",
        lambda: peer._m_step(frames, peer._e_step(frames)[1]),
    )


def rows() -> Iterator[Row]:
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    samples, rng = real_vowel(3, 16000), np.random.default_rng(0)
    smile = opensmile.Smile(opensmile.FeatureSet.eGeMAPSv02, opensmile.FeatureLevel.Functionals)
    ours, peer = (
        lambda: DynamicSettings().contours(Take(samples, 16000)),
        partial(smile.process_signal, samples, 16000),
    )
    yield race("All 48 features of 3 s at 16 kHz", ours, "openSMILE eGeMAPS", peer)
    contours, lengths = _corpus(DynamicSettings().contours)
    takes = markov.Takes(standardised(contours[:FEATURES]), lengths)
    yield from _continuous_rows(takes, rng)
    yield from _discrete_rows(takes, rng)
    yield _em_row(_corpus(MfccSettings().contours).contours, rng)
