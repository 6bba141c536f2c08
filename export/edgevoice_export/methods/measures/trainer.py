"""Trains the default method on each recording and on copies of it made in simulated kiosks."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from edgevoice.arrays import AnyArray, Flags, Float32, Float64, Samples
from edgevoice.audio import Audio
from edgevoice.audio.resample import resample
from edgevoice.limits import method_limits
from edgevoice.measures.clinical import Measures, measure_take
from edgevoice.model_data import ModelData
from edgevoice.scorers.measures import EVERYONE, FEATURE_SETTINGS, MeasuresScorer
from edgevoice.scorers.measures_inputs import RATE_HZ, model_inputs
from edgevoice.take import Take
from edgevoice.take.recording import cut_take
from edgevoice_export.corpus import Example
from edgevoice_export.corpus.splits import labels_of, speaker_folds
from edgevoice_export.training import option
from edgevoice_export.training.channels import random_kiosk, record_in
from edgevoice_export.training.folds import INNER_FOLDS

# The shares of normal takes, copies included, whose out-of-fold scores lie under each.
THRESHOLD_SHARE, BAND_SHARES = 0.90, (0.80, 0.97)
ORIGINAL_WEIGHT = 0.5  # against 1 for all of its copies together
KIOSK_RATE_HZ = 16000
LONGEST_COPY_S = 3
FEWEST_RANGE_SPEAKERS = 10


class Analysis(NamedTuple):
    inputs: Float32  # [version, input]: the recording itself, then each usable copy
    measures: Measures


Examples = Sequence[Example[Analysis]]


def fit_regression(versions: Sequence[Float32], labels: Flags) -> dict[str, AnyArray]:
    """From each recording's [version, input]. The classes weigh the same, whatever their sizes."""
    # Slow to import, and `train` and `evaluate` load every method for its flags.
    from sklearn.linear_model import LogisticRegression

    inputs, counts = np.concatenate(versions, dtype=np.float64), [len(own) for own in versions]
    shares = [np.array([ORIGINAL_WEIGHT * max(count - 1, 1)] + [1.0] * (count - 1)) for count in counts]
    class_weights = 0.5 / np.where(labels, labels.mean(), 1 - labels.mean())
    weights = np.concatenate([own / own.sum() for own in shares]) * np.repeat(class_weights, counts)
    centres = np.array([own[0] for own in versions])[~labels].mean(axis=0)
    scales = 1 / np.maximum(inputs.std(axis=0), 1e-3)
    fitted = LogisticRegression(solver="newton-cholesky", tol=1e-8).fit(
        (inputs - centres) * scales, np.repeat(labels, counts), sample_weight=weights
    )
    arrays = {"centres": centres, "scales": scales, "weights": fitted.coef_[0], "bias": fitted.intercept_}
    return {name: array.astype(np.float32) for name, array in arrays.items()}


def _fit_model(examples: Examples) -> ModelData:
    """With no threshold yet."""
    labels = labels_of([entry for entry, _ in examples])
    arrays = fit_regression([analysis.inputs for _, analysis in examples], labels)
    return ModelData("measures", {"features": FEATURE_SETTINGS}, arrays, 0.0, (0.0, 0.0), {})


def _scores(data: ModelData, inputs: Sequence[Float32]) -> Float64:
    scorer = MeasuresScorer(data)
    return np.array([scorer.score(own).value for own in inputs])


def _normal_ranges(examples: Examples) -> dict[str, Any]:
    groups = {}
    for group in ("F", "M", EVERYONE):
        own = [one for one in examples if not one.entry.pathological and group in (one.entry.sex, EVERYONE)]
        if len({entry.speaker or entry.name for entry, _ in own}) < FEWEST_RANGE_SPEAKERS:
            continue
        ranges = {}
        for key in own[0].features.measures:
            values = [value for _, analysis in own if (value := analysis.measures[key]) is not None]
            if key != "snr_db" and len(values) >= FEWEST_RANGE_SPEAKERS:
                ranges[key] = [float(f"{value:.4g}") for value in np.percentile(values, [5, 50, 95])]
        groups[group] = {"recordings": len(own), "ranges": ranges}
    return groups


@dataclass(frozen=True)
class MeasuresTrainer:
    copies: int = option(8, "copies of each recording made in simulated kiosks", within=(0, 100))
    seed: int = 0

    min_rate_hz = RATE_HZ

    def degraded_takes(self, recording: Samples, take: Take) -> list[Take]:
        """The usable copies. Seeding by the audio makes them the same in any order and on any thread."""
        rng = np.random.default_rng([self.seed, zlib.crc32(recording.data)])
        rate = min(take.rate, KIOSK_RATE_HZ)
        voice = resample(take.samples[: LONGEST_COPY_S * take.rate], take.rate, rate)
        copies = (Audio((record_in(random_kiosk(rng), voice, rate, rng),), rate) for _ in range(self.copies))
        limits = method_limits("measures")
        return [own for copy in copies if isinstance(own := cut_take(copy, limits), Take)]

    def extract(self, recording: Samples, take: Take) -> Analysis:
        takes = [take, *self.degraded_takes(recording, take)]
        return Analysis(np.array([model_inputs(own) for own in takes]), measure_take(take))

    def fit(self, examples: Examples) -> ModelData:
        normal_scores = []
        for train, test in speaker_folds([entry for entry, _ in examples], INNER_FOLDS, self.seed):
            held_out = [examples[i] for i in test if not examples[i].entry.pathological]
            inputs = [own for _, analysis in held_out for own in analysis.inputs]
            normal_scores.append(_scores(_fit_model([examples[i] for i in train]), inputs))
        shares = THRESHOLD_SHARE, *BAND_SHARES
        threshold, low, high = np.quantile(np.concatenate(normal_scores), shares).tolist()
        data = _fit_model(examples)
        settings = {**data.settings, "normal_ranges": _normal_ranges(examples)}
        return data._replace(settings=settings, threshold=threshold, uncertain_band=(low, high))

    def scores(self, data: ModelData, features: Sequence[Analysis]) -> Float64:
        return _scores(data, [analysis.inputs[0] for analysis in features])
