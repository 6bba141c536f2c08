"""How the default method's decisions hold when the recording changes: python -m benchmarks.robustness

Every score is out of fold: the model that gives it saw neither the speaker nor any copy of the speaker.
An unusable take counts as an error, and as a changed decision.
"""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import signal
from scipy.special import expit

from benchmarks.timing import DATA
from edgevoice.arrays import Flags, Float64, Samples
from edgevoice.audio.resample import resample
from edgevoice.limits import method_limits
from edgevoice.model import Model
from edgevoice.take.recording import read_audio
from edgevoice_export.corpus.manifest import read_corpus
from edgevoice_export.corpus.recordings import load_recordings, usable_examples
from edgevoice_export.corpus.splits import labels_of, speaker_folds
from edgevoice_export.methods.measures.trainer import MeasuresTrainer
from edgevoice_export.statistics.metrics import auc
from edgevoice_export.training.channels import REFERENCE, Kiosk, record_in

Change = Callable[[Samples, int, np.random.Generator], tuple[Any, int]]

KIOSKS = {
    "Reference kiosk": REFERENCE,
    "Reference kiosk, no room heard": REFERENCE._replace(room_s=0),
    # Each of these has a setting outside the ranges of training.
    "Hall": Kiosk(0.9, 9, 280, 1800, 4, noise_db=30, noise_slope=2, hum_db=28, mains_hz=60),
    "Booth": Kiosk(0.12, 5, 120, 5000, 9, noise_db=35, noise_slope=0, hum_db=40),
    "Tiny microphone": Kiosk(0.3, 12, 400, 4200, 10, noise_db=28, noise_slope=0.2),
    "Office": Kiosk(0.7, 14, 40, 1200, -5, noise_db=24, noise_slope=1.8, hum_db=22, mains_hz=60),
    "Echo alone": Kiosk(0.5, 10),
    "Hum alone, 20 dB": Kiosk(hum_db=20),
    "Pink noise, 20 dB": Kiosk(noise_db=20),
    "Pink noise, 16 dB": Kiosk(noise_db=16),
    "White noise, 20 dB": Kiosk(noise_db=20, noise_slope=0),
    "Pink noise, 20 dB, no room heard": Kiosk(noise_db=20, room_s=0),
    "Reference kiosk, direct sound 3 dB over the echo": REFERENCE._replace(direct_db=3),
}


def _in_kiosk(kiosk: Kiosk, samples: Samples, rate: int, rng: np.random.Generator) -> tuple[Samples, int]:
    return record_in(kiosk, samples, rate, rng), rate


def _at_rate(new_rate: int, samples: Samples, rate: int, _: object) -> tuple[Samples, int]:
    return resample(samples, rate, new_rate), new_rate


def _telephone(samples: Samples, rate: int, _: object) -> tuple[Any, int]:
    band = signal.butter(4, (300, 3400), "bandpass", fs=8000, output="sos")
    return signal.sosfilt(band, resample(samples, rate, 8000)), 8000


def _in_faint_noise(samples: Samples, rate: int, rng: np.random.Generator) -> tuple[Any, int]:
    before, after = (rng.integers(-1, 2, rng.integers(rate // 2, rate)) / 2**15 for _ in range(2))
    return np.concatenate([before, samples, after]), rate


CHANGES: dict[str, Change] = {
    "As recorded": lambda samples, rate, _: (samples, rate),
    **{name: partial(_in_kiosk, kiosk) for name, kiosk in KIOSKS.items()},
    "Telephone band": _telephone,
    "Gain -30 dB, 16 bits": lambda samples, rate, _: (np.round(samples * 2**10) / 2**15, rate),
    "Polarity": lambda samples, rate, _: (-samples, rate),
    "DC offset 0.2": lambda samples, rate, _: (samples + 0.2, rate),
    "Digital silence added": lambda samples, rate, _: (np.pad(samples, (rate // 3, rate)), rate),
    "Dithered silence added": _in_faint_noise,
    **{f"Rate {rate} Hz": partial(_at_rate, rate) for rate in (8000, 16000, 22050, 44100, 96000)},
}


def _print_calibration(scores: Float64, labels: Flags) -> None:
    weights = np.where(labels, 1 / labels.mean(), 1 / (1 - labels.mean()))
    print("\n| Score | Recordings | Predicted share pathological | Found |", "|---" * 4 + "|", sep="\n")
    for low, high in pairwise((-np.inf, -2, -1, 0, 1, 2, np.inf)):
        own = (low <= scores) & (scores < high)
        predicted, found = (np.average(one[own], weights=weights[own]) for one in (expit(scores), labels))
        print(f"| {low:g} to {high:g} | {own.sum()} | {predicted:.2f} | {found:.2f} |")


def main() -> None:
    trainer = MeasuresTrainer()
    recordings = load_recordings(
        read_corpus(DATA / "svd" / "manifest.csv"), method_limits("measures"), trainer.extract
    )
    entries = [recording.entry for recording in recordings]
    models: dict[int, Model] = {}
    for train, test in speaker_folds(entries, 5, trainer.seed):
        data = trainer.fit(usable_examples([recordings[i] for i in train]))
        models |= dict.fromkeys(test.tolist(), Model(data, "fold"))
    audio, labels = [read_audio(entry.path) for entry in entries], labels_of(entries)
    print(
        "| Recording | AUC | Specificity | Sensitivity | Decisions changed | Unusable |",
        "|---" * 6 + "|",
        sep="\n",
    )
    original = original_scores = None
    for name, change in CHANGES.items():
        rng = np.random.default_rng(1)
        results = [models[i].screen(*change(*own, rng)) for i, own in enumerate(audio)]
        decisions = np.array([result.decision for result in results])
        scores = np.array([result.score for result in results], float)
        scores = np.where(np.isnan(scores), np.where(labels, -np.inf, np.inf), scores)
        if original is None:
            original, original_scores = decisions, scores
        print(
            f"| {name} | {auc(scores, labels):.3f} | {np.mean(decisions[~labels] == 'normal'):.2f}",
            f"| {np.mean(decisions[labels] == 'pathological'):.2f} | {np.mean(decisions != original):.1%}",
            f"| {np.mean(decisions == 'unusable'):.1%} |",
            flush=True,
        )
    _print_calibration(np.asarray(original_scores), labels)


if __name__ == "__main__":
    main()
