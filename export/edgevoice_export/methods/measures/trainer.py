"""Trains the default method on ratings, labels or both, from each recording and degraded copies of it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np

from edgevoice.arrays import Flags, Float32, Float64, Samples
from edgevoice.errors import UsageError
from edgevoice.limits import DEFAULT_LIMITS
from edgevoice.measures.clinical import Measures, measure_take
from edgevoice.measures.voice import RATE_HZ
from edgevoice.model_data import ModelData
from edgevoice.scorers import Ratings
from edgevoice.scorers.measures import EVERYONE, MeasuresScorer, RatingScale
from edgevoice.scorers.measures_inputs import VERSION_2
from edgevoice.take import Take
from edgevoice_export.corpus import RATINGS, Entry, Example
from edgevoice_export.corpus.splits import speaker_folds
from edgevoice_export.training import option
from edgevoice_export.training.channels import Room, degraded_copies, read_rooms
from edgevoice_export.training.folds import INNER_FOLDS
from edgevoice_export.training.ridge import Linear, fit_ignoring_channel
from edgevoice_export.training.thresholds import (
    CLEARLY_HOARSE_FROM,
    PASSED_SHARE,
    hoarse_scores,
    with_threshold,
)

RIDGE = 0.1
# Too few real voices double throughout for a weight to be learnt. These make one that does moderately rough.
DOUBLING_WEIGHTS = {"severity": 5.0, "roughness": 5.0, "breathiness": 0.0, "label": 1.5}
KIOSK_RATE_HZ = 16000
FEWEST_RATED_SPEAKERS = 20
FEWEST_RANGE_SPEAKERS = 10
FEWEST_COPIES_FOR_CODECS = 8
# With labels alone: the shares of normal takes, copies included, whose out-of-fold scores lie under each.
THRESHOLD_SHARE, BAND_SHARES = 0.90, (0.80, 0.97)


class Analysis(NamedTuple):
    inputs: Float32  # [version, input]: the recording itself, then each copy
    measures: Measures


Examples = Sequence[Example[Analysis]]


class Fit(NamedTuple):
    """Of one rating's square root, or else of the labels."""

    linear: Linear
    scale: RatingScale  # from what `linear` predicts


def _is_hoarse(entry: Entry) -> bool:
    """What the ratings say, or else the label."""
    return entry.pathological if entry.hoarse is None else entry.hoarse


def _speaker_count(entries: Sequence[Entry]) -> int:
    return len({entry.speaker or entry.name for entry in entries})


def _ratings_given(entries: Sequence[Entry]) -> dict[str, Float64]:
    """Those that enough speakers have, with NaN for the rest. Without severity, the others are not learnt."""
    given = {}
    for name in RATINGS:
        rated = [entry for entry in entries if getattr(entry, name) is not None]
        if _speaker_count(rated) >= FEWEST_RATED_SPEAKERS and len(set(map(_is_hoarse, rated))) == 2:
            given[name] = np.array([getattr(entry, name) for entry in entries], float)
    return given if "severity" in given else {}


def _fit_linear(
    versions: Float32, targets: Float64, weights: Float64, penalty: float, doubling: float
) -> Linear:
    """Period doubling, the last input, is given its weight, and the others are fitted to what that leaves."""
    rest = targets - doubling * versions[:, 0, -1]
    own = fit_ignoring_channel(versions[..., :-1], rest, RIDGE, penalty, weights)
    return Linear(
        np.append(own.centres, 0), np.append(own.scales, 1), np.append(own.weights, doubling), own.bias
    )


def _fit_rating(name: str, versions: Float32, ratings: Float64, hoarse: Flags, channel_penalty: float) -> Fit:
    """Voices with only a label get their class's mean, and together weigh no more than the rated ones."""
    rated = ~np.isnan(ratings)
    roots = np.sqrt(ratings)
    for own in hoarse, ~hoarse:
        roots[own & ~rated] = roots[own & rated if (own & rated).any() else rated].mean()
    weights = np.where(rated, 1, min(1, rated.sum() / max((~rated).sum(), 1)))
    linear = _fit_linear(versions, roots, weights, channel_penalty, DOUBLING_WEIGHTS[name])
    # The square of a mean root is less than the mean rating, so the squares get a line of their own.
    squares = (
        np.maximum(linear.predict(versions[rated]).mean(axis=1) + linear.predict(versions[rated, 0]), 0) ** 2
        / 4
    )
    gain = max(np.cov(squares, ratings[rated])[0, 1] / max(squares.var(ddof=1), 1e-9), 0.1)
    return Fit(
        linear, RatingScale(float(np.mean(ratings[rated] - gain * squares)), 0.0, float(np.sqrt(gain)))
    )


def _fit_labels(versions: Float32, hoarse: Flags, channel_penalty: float) -> Fit:
    """The classes weigh the same, whatever their sizes."""
    weights = 1 / np.where(hoarse, hoarse.sum(), (~hoarse).sum())
    linear = _fit_linear(versions, hoarse.astype(float), weights, channel_penalty, DOUBLING_WEIGHTS["label"])
    return Fit(linear, RatingScale(0, 0, 1))


def _log_odds_line(values: Float64, hoarse: Flags) -> tuple[float, float]:
    """The slope and intercept that turn values into the log-odds of hoarseness, at equal priors."""
    # Slow to import, and `train` and `evaluate` load every method for its flags.
    from sklearn.linear_model import LogisticRegression

    spread = max(float(values.std()), 1e-9)
    fitted = LogisticRegression(C=10, class_weight="balanced", solver="newton-cholesky", tol=1e-8)
    fitted.fit(values[:, None] / spread, hoarse)
    return max(float(fitted.coef_[0, 0]), 0.01) / spread, float(fitted.intercept_[0])


def _normal_ranges(examples: Examples) -> dict[str, Any]:
    groups = {}
    for group in ("F", "M", EVERYONE):
        own = [one for one in examples if not _is_hoarse(one.entry) and group in (one.entry.sex, EVERYONE)]
        if _speaker_count([entry for entry, _ in own]) < FEWEST_RANGE_SPEAKERS:
            continue
        ranges = {}
        for key in own[0].features.measures:
            values = [value for _, analysis in own if (value := analysis.measures[key]) is not None]
            if key != "snr_db" and len(values) >= FEWEST_RANGE_SPEAKERS:
                ranges[key] = [float(f"{value:.4g}") for value in np.percentile(values, [5, 50, 95])]
        groups[group] = {"recordings": len(own), "ranges": ranges}
    return groups


def _as_model(
    fits: dict[str, Fit], centres: Float64, slope: float, intercept: float, rates: bool
) -> ModelData:
    """The fits restated about the centres of clear voices, the first as log-odds. No threshold yet."""
    (linear, scale), *_ = fits.values()
    bias = [slope * linear.predict(centres) + intercept]
    arrays = {"centres": centres, "scales": linear.scales, "weights": slope * linear.weights, "bias": bias}
    gain = scale.root_per_unit / slope
    scales = {"severity": [scale.floor, -gain * intercept, gain]}
    for name, (linear, scale) in list(fits.items())[1:]:
        arrays[f"{name}_weights"] = linear.weights
        scales[name] = [
            scale.floor,
            scale.root_per_unit * float(linear.predict(centres)),
            scale.root_per_unit,
        ]
    settings = {"features": VERSION_2.settings()} | ({"rating_scales": scales} if rates else {})
    stored = {name: np.asarray(array, np.float32) for name, array in arrays.items()}
    return ModelData("measures", settings, stored, 0.0, (0.0, 0.0), {})


@dataclass(frozen=True)
class MeasuresTrainer:
    copies: int = option(16, "degraded copies of each recording", within=(0, 100))
    channel_penalty: float = option(4.0, "the cost of a change in score between copies", within=(0.0, 100.0))
    rooms: str = option("", "a folder of measured room responses, for the copies")
    seed: int = 0

    min_rate_hz = RATE_HZ
    limits = DEFAULT_LIMITS

    def __post_init__(self) -> None:
        if self.rooms and not self._rooms():
            raise UsageError(f"{self.rooms}: --rooms needs a folder that holds WAV or FLAC files.")

    def _rooms(self) -> Sequence[Room]:
        return read_rooms(self.rooms) if self.rooms else ()

    def extract(self, recording: Samples, take: Take) -> Analysis:
        rate, rooms = min(take.rate, KIOSK_RATE_HZ), self._rooms()
        copies = degraded_copies(take.at(rate), rate, self.copies, self.seed, rooms)
        inputs = [VERSION_2.of(take), *(VERSION_2.of(Take(copy, rate)) for copy in copies)]
        return Analysis(np.array(inputs), measure_take(take))

    def fit(self, examples: Examples) -> ModelData:
        entries, versions = [entry for entry, _ in examples], np.array([own.inputs for _, own in examples])
        given = _ratings_given(entries)
        hoarse = np.array([_is_hoarse(entry) if given else entry.pathological for entry in entries])

        def fit_on(rows: Any) -> dict[str, Fit]:
            return {
                name: _fit_rating(name, versions[rows], ratings[rows], hoarse[rows], self.channel_penalty)
                for name, ratings in given.items()
            } or {"label": _fit_labels(versions[rows], hoarse[rows], self.channel_penalty)}

        values = np.empty(versions.shape[:2])  # out of fold, [recording, version]
        errors = {name: -ratings for name, ratings in given.items()}
        by_hoarseness = [entry._replace(pathological=own) for entry, own in zip(entries, hoarse, strict=True)]
        for train, test in speaker_folds(by_hoarseness, INNER_FOLDS, self.seed):
            fits = fit_on(train)
            values[test] = next(iter(fits.values())).linear.predict(versions[test])
            for name in given:
                errors[name][test] += [
                    *map(fits[name].scale.rating, fits[name].linear.predict(versions[test, 0]))
                ]

        slope, intercept = _log_odds_line(values[:, 0], hoarse)
        data = _as_model(
            fit_on(slice(None)), versions[~hoarse, 0].mean(axis=0), slope, intercept, bool(given)
        )
        scores = slope * values + intercept
        lossy_from_kbps = self.limits.lossy_from_kbps if self.copies >= FEWEST_COPIES_FOR_CODECS else {}
        settings = {**data.settings, "normal_ranges": _normal_ranges(examples)}
        settings["limits"] = {"lossy_from_kbps": lossy_from_kbps}
        data = data._replace(provenance={"options": {**asdict(self), "rooms": len(self._rooms())}})  # no path
        if not given:
            threshold, low, high = np.quantile(scores[~hoarse], (THRESHOLD_SHARE, *BAND_SHARES)).tolist()
            return data._replace(settings=settings, threshold=threshold, uncertain_band=(low, high))
        settings["hoarse_scores"] = hoarse_scores(scores[given["severity"] >= CLEARLY_HOARSE_FROM, 0])
        settings["rating_errors"] = {
            name: round(float(np.nanmean(own**2)) ** 0.5, 1) for name, own in errors.items()
        }
        return with_threshold(
            data._replace(settings=settings), float(np.quantile(scores[~hoarse], PASSED_SHARE))
        )

    def scores(self, data: ModelData, features: Sequence[Analysis]) -> Float64:
        scorer = MeasuresScorer(data)
        return np.array([scorer.score(own.inputs[0]).value for own in features])

    def ratings(self, data: ModelData, features: Sequence[Analysis]) -> Float64 | None:
        scorer = MeasuresScorer(data)
        if not scorer.rating_scales:
            return None
        return np.array([scorer.score(own.inputs[0]).ratings or Ratings() for own in features], float)
