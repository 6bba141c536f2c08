"""Whether the GMM's or the HMM's score would help the default method: python -m benchmarks.stacking

Each joins the four inputs as a fifth. Within every fold it is trained on the original recordings, and the
regression learns from scores that are themselves out of fold.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from benchmarks.timing import DATA
from edgevoice.arrays import Float64, Indices, Samples
from edgevoice.audio import Audio
from edgevoice.audio.resample import resample
from edgevoice.limits import Limits
from edgevoice.scorers.measures_inputs import model_inputs
from edgevoice.take import Take
from edgevoice.take.recording import cut_take
from edgevoice_export.corpus import Example
from edgevoice_export.corpus.manifest import read_corpus
from edgevoice_export.corpus.recordings import load_recordings, usable_examples
from edgevoice_export.corpus.splits import labels_of, speaker_folds
from edgevoice_export.methods.gmm_hos.trainer import GmmHosTrainer
from edgevoice_export.methods.hmm.trainer import ContinuousHmmTrainer
from edgevoice_export.methods.measures.trainer import THRESHOLD_SHARE, fit_regression
from edgevoice_export.statistics.metrics import auc
from edgevoice_export.training.channels import REFERENCE, random_kiosk, record_in

COPIES = 4
RATE_HZ = 25000  # the GMM's, so that the simulated noise fills its band
PEERS: dict[str, Any] = {"GMM": GmmHosTrainer(second_stage="none"), "HMM": ContinuousHmmTrainer()}


def _versions(recording: Samples, take: Take) -> dict[str, list[Any]]:
    """Each method's features of the original, of the training copies and, last, of the reference kiosk's."""
    rng, voice = np.random.default_rng(len(recording)), resample(take.samples, take.rate, RATE_HZ)
    kiosks = [*(random_kiosk(rng) for _ in range(COPIES)), REFERENCE]
    copies = (
        cut_take(Audio((record_in(kiosk, voice, RATE_HZ, rng),), RATE_HZ), Limits(room_after_s=1))
        for kiosk in kiosks
    )
    takes = [take, *(own if isinstance(own, Take) else take for own in copies)]
    found = {name: [peer.extract(recording, own) for own in takes] for name, peer in PEERS.items()}
    return {"inputs": [model_inputs(own) for own in takes], **found}


def _peer_scores(name: str, examples: Sequence[Example[Any]], train: Indices) -> Float64:
    """[example, version], each from a model that saw only other speakers of `train`."""
    scores = np.empty((len(examples), COPIES + 2))
    inner = [
        (train[fit], train[rest]) for fit, rest in speaker_folds([examples[i].entry for i in train], 3, 0)
    ]
    for fit, rest in [*inner, (train, np.setdiff1d(np.arange(len(examples)), train))]:
        data = PEERS[name].fit([Example(examples[i].entry, examples[i].features[name][0]) for i in fit])
        features = [own for i in rest for own in examples[i].features[name]]
        scores[rest] = PEERS[name].scores(data, features).reshape(len(rest), -1)
    return scores


def _row(name: str, examples: Sequence[Example[Any]], inputs_for: Callable[[Indices], Any]) -> str:
    entries = [entry for entry, _ in examples]
    labels, margins = labels_of(entries), np.empty((len(examples), COPIES + 2))
    for train, test in speaker_folds(entries, 5, 0):
        inputs = inputs_for(train)
        arrays = fit_regression(list(inputs[train, :-1]), labels[train])
        scores = (inputs - arrays["centres"]) * arrays["scales"] @ arrays["weights"]
        margins[test] = scores[test] - np.quantile(scores[train][~labels[train], :-1], THRESHOLD_SHARE)
    original, kiosk = margins[:, 0], margins[:, -1]
    return (
        f"| {name} | {auc(original, labels):.3f} | {auc(kiosk, labels):.3f} "
        f"| {np.mean(kiosk[~labels] < 0):.2f} | {np.mean(kiosk[labels] >= 0):.2f} "
        f"| {np.mean((kiosk < 0) != (original < 0)):.1%} |"
    )


def main() -> None:
    examples = usable_examples(
        load_recordings(read_corpus(DATA / "svd" / "manifest.csv"), Limits(RATE_HZ), _versions)
    )
    inputs = np.array([features["inputs"] for _, features in examples])
    print(
        "| Inputs | AUC | Kiosk: AUC | Specificity | Sensitivity | Decisions changed |",
        "|---" * 6 + "|",
        sep="\n",
    )
    print(_row("The four measures", examples, lambda _: inputs), flush=True)
    for name in PEERS:

        def with_peer(train: Indices, name: str = name) -> Any:
            return np.dstack([inputs, _peer_scores(name, examples, train)])

        print(_row(f"With the {name}'s score", examples, with_peer), flush=True)


if __name__ == "__main__":
    main()
