"""Trains the `reading` method on clinicians' ratings of people who held a vowel and read aloud."""

import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from edgevoice.arrays import Float32, Float64, Samples
from edgevoice.audio import Audio
from edgevoice.core.resample import resample
from edgevoice.errors import CorpusError
from edgevoice.model_data import READING, ModelData
from edgevoice.scorers import Score
from edgevoice.scorers.measures import MeasuresScorer
from edgevoice.scorers.reading import FEATURE_SETTINGS, SpeechWeights
from edgevoice.speech.encoder import RATE_HZ, Encoder
from edgevoice.speech.encoder_source import encoder_weights
from edgevoice.speech.inputs import POOLED_COUNT, STATISTIC_COUNT, describe, sentence_inputs
from edgevoice.speech.judge import judge_speech
from edgevoice.speech.reading import ENOUGH_S, language_code, mean_by_duration
from edgevoice.take import Take
from edgevoice_export.corpus import RATINGS, Entry, Example
from edgevoice_export.corpus.splits import speaker_folds
from edgevoice_export.methods.measures import trainer as vowel
from edgevoice_export.training import option
from edgevoice_export.training.channels import Room, random_kiosk, read_rooms, record_in
from edgevoice_export.training.folds import INNER_FOLDS
from edgevoice_export.training.ridge import Linear, fit_ignoring_channel

FEWEST_READERS = 30  # in one language
RIDGES = 0.06, 0.15, 0.4  # the inner folds choose
# The encoder's outputs together weigh as much as 40 inputs, and the statistics as much as 15.
PRIORS = np.sqrt(np.repeat([40 / POOLED_COUNT, 15 / STATISTIC_COUNT], [POOLED_COUNT, STATISTIC_COUNT]))
_LARGEST_SPEED_CHANGE = 0.1
_ROOM_S = 0.2


class Sentence(NamedTuple):
    versions: Float32  # [version, input]: its description, then those of its copies
    duration_s: float
    language: str
    text: str | None  # the manifest's name for what was read


class Analysis(NamedTuple):
    vowel: vowel.Analysis
    sentences: list[Sentence]


Examples = Sequence[Example[Analysis]]


@cache
def _encoder(folder: str) -> Encoder:
    return Encoder(encoder_weights(folder))


def _degraded(sentence: Take, count: int, seed: int, rooms: Sequence[Room]) -> Iterator[Audio]:
    """As random kiosks would record it. Every other copy is also faster or slower, like another throat's."""
    samples = sentence.at(RATE_HZ)
    rng = np.random.default_rng([seed, zlib.crc32(samples.tobytes())])
    for number in range(count):
        speed = 1 + number % 2 * rng.uniform(-_LARGEST_SPEED_CHANGE, _LARGEST_SPEED_CHANGE)
        spoken = resample(samples, round(RATE_HZ * speed / 100) * 100, RATE_HZ)
        yield Audio(
            (record_in(random_kiosk(rng, rooms)._replace(room_s=_ROOM_S), spoken, RATE_HZ, rng),), RATE_HZ
        )


def _languages(examples: Examples) -> list[str]:
    """Those that enough rated speakers read in."""
    readers = defaultdict(set)
    for entry, analysis in examples:
        for sentence in analysis.sentences if entry.severity is not None else ():
            readers[sentence.language].add(entry.speaker or entry.name)
    if not (languages := sorted(code for code, own in readers.items() if len(own) >= FEWEST_READERS)):
        raise CorpusError(
            f"Too little data: this needs {FEWEST_READERS} speakers with a severity rating and speech in one "
            f"language, and there are {max(map(len, readers.values()), default=0)}."
        )
    return languages


def _in_languages(analysis: Analysis, languages: Sequence[str]) -> Analysis:
    return analysis._replace(sentences=[own for own in analysis.sentences if own.language in languages])


def _fit_sentences(examples: Examples, targets: Float64, ridge: float, channel_penalty: float) -> Linear:
    """Each sentence is fitted alone, so that no one text is learnt. Each person weighs the same."""
    counts = np.array([len(analysis.sentences) for _, analysis in examples])
    versions = np.array([own.versions for _, analysis in examples for own in analysis.sentences])
    weights = np.repeat(1 / counts, counts)
    return fit_ignoring_channel(
        versions, targets.repeat(counts, axis=0), ridge, channel_penalty, weights, PRIORS
    )


def pooled(analysis: Analysis) -> Float64:
    """The mean description. The model is linear, so its rating is the mean of the sentences' ratings."""
    descriptions = np.array([own.versions[0] for own in analysis.sentences], np.float64)
    return mean_by_duration(descriptions, [own.duration_s for own in analysis.sentences])


def _blend(of_speech: Float64, of_vowel: Float64, ratings: Float64) -> tuple[Float64, float]:
    """The speech's gain, the vowel's share and the bias that fit these estimates best, and the RMS error."""
    from scipy.optimize import nnls

    known = ~np.isnan(ratings)
    estimates, ratings = np.column_stack([of_speech, of_vowel])[known], ratings[known]
    gains, residual = nnls(estimates - estimates.mean(axis=0), ratings - ratings.mean())
    return np.append(gains, ratings.mean() - estimates.mean(axis=0) @ gains), residual / len(ratings) ** 0.5


@dataclass(frozen=True)
class ReadingTrainer:
    copies: int = option(8, "degraded copies of each sentence, and half of those of a vowel", within=(0, 100))
    channel_penalty: float = option(4.0, "the cost of a change in score between copies", within=(0.0, 100.0))
    rooms: str = option("", "a folder of measured room responses, for the copies")
    encoder: str = option("", "a folder that holds the speech encoder, in place of a download")
    seed: int = 0

    uses_speech = True
    min_rate_hz = vowel.MeasuresTrainer.min_rate_hz
    limits = vowel.MeasuresTrainer.limits

    def __post_init__(self) -> None:
        _encoder(self.encoder)  # so that it is fetched once, before any worker needs it

    @property
    def vowel_trainer(self) -> vowel.MeasuresTrainer:
        return vowel.MeasuresTrainer(2 * self.copies, rooms=self.rooms, seed=self.seed)

    def extract(
        self, recording: Samples, take: Take, speech: Sequence[tuple[Entry, Audio]]
    ) -> Analysis | None:
        rooms, sentences = read_rooms(self.rooms) if self.rooms else (), []
        for entry, audio in speech:
            for sentence in self._usable(audio):
                own = self._describe([sentence])
                # A copy that the judge would refuse teaches nothing, so the original stands in for it.
                copies = map(self._usable, _degraded(sentence, self.copies, self.seed, rooms))
                versions = np.array([own, *(self._describe(copy) if copy else own for copy in copies)])
                language, text = language_code(entry.language), entry.columns.get("text")
                sentences.append(Sentence(versions, sentence.duration_s, language, text))
        if sum(own.duration_s for own in sentences) < ENOUGH_S:
            return None
        return Analysis(self.vowel_trainer.extract(recording, take), sentences)

    def _usable(self, audio: Audio) -> list[Take]:
        return [each for each in judge_speech(audio, self.limits) if isinstance(each, Take)]

    def _describe(self, sentences: Sequence[Take]) -> Float32:
        descriptions = np.array(
            [describe(_encoder(self.encoder), sentence_inputs(each)) for each in sentences]
        )
        return mean_by_duration(descriptions, [each.duration_s for each in sentences]).astype(np.float32)

    def fit(self, examples: Examples) -> ModelData:
        languages = _languages(examples)
        readers = [
            Example(entry, _in_languages(own, languages))
            for entry, own in examples
            if entry.severity is not None
        ]
        readers = [one for one in readers if one.features.sentences]
        data = self._fit_vowel(examples)
        if "rating_errors" not in data.settings:
            raise CorpusError("The ratings must hold both clear and hoarse voices.")
        given = np.array([[getattr(entry, name) for name in RATINGS] for entry, _ in readers], float)
        is_rated = [name in data.settings["rating_errors"] for name in RATINGS] & ~np.isnan(given).all(axis=0)
        given[:, ~is_rated] = 0
        targets = np.where(np.isnan(given), np.nanmean(given, axis=0), given)

        of_speech, of_vowel = self._out_of_fold(readers, targets)
        blends = [
            [_blend(*columns) for columns in zip(own.T, of_vowel.T, given.T, strict=True)]
            for own in of_speech
        ]
        best = min(range(len(RIDGES)), key=lambda number: blends[number][0][1])
        gains, vowel_shares, bias = np.transpose([blend for blend, _ in blends[best]])
        linear = _fit_sentences(readers, targets, RIDGES[best], self.channel_penalty)
        arrays = {
            "speech_centres": linear.centres,
            "speech_weights": linear.scales[:, None] * linear.weights * gains,
            "speech_bias": linear.bias * gains + bias,
            "speech_vowel_shares": vowel_shares,
        }
        errors = {
            name: round(own[1], 1)
            for name, own, rated in zip(RATINGS, blends[best], is_rated, strict=True)
            if rated
        }
        speech = {"features": FEATURE_SETTINGS, "languages": languages, "rating_errors": errors}
        options = {
            **asdict(self),
            "rooms": bool(self.rooms),
            "encoder": bool(self.encoder),
            "ridge": RIDGES[best],
        }
        return data._replace(
            method=READING,
            settings={**data.settings, "speech": speech},
            arrays={**data.arrays, **arrays},
            provenance={"options": options, "sentences": sum(len(own.sentences) for _, own in readers)},
        )

    def _fit_vowel(self, examples: Examples) -> ModelData:
        return self.vowel_trainer.fit([Example(entry, own.vowel) for entry, own in examples])

    def _out_of_fold(self, readers: Examples, targets: Float64) -> tuple[Float64, Float64]:
        """Each person's ratings by models that never heard them: [ridge, person, rating], and the vowel's."""
        of_speech, of_vowel = np.zeros((len(RIDGES), *targets.shape)), np.zeros(targets.shape)
        descriptions = np.array([pooled(own) for _, own in readers])
        for train, test in speaker_folds([entry for entry, _ in readers], INNER_FOLDS, self.seed):
            taught = [readers[number] for number in train]
            for estimates, ridge in zip(of_speech, RIDGES, strict=True):
                estimates[test] = _fit_sentences(taught, targets[train], ridge, self.channel_penalty).predict(
                    descriptions[test]
                )
            vowels = [readers[number].features.vowel for number in test]
            if (ratings := self.vowel_trainer.ratings(self._fit_vowel(taught), vowels)) is not None:
                of_vowel[test] = np.nan_to_num(ratings)
        return of_speech, of_vowel

    def scores(self, data: ModelData, features: Sequence[Analysis]) -> Float64:
        return np.array([score.value for score in self._scores(data, features)])

    def ratings(self, data: ModelData, features: Sequence[Analysis]) -> Float64 | None:
        return np.array([score.ratings for score in self._scores(data, features)], float)

    def _scores(self, data: ModelData, features: Sequence[Analysis]) -> Iterator[Score]:
        """As on the device, too little speech in the model's languages leaves the vowel's score."""
        scorer, weights = MeasuresScorer(data), SpeechWeights(data)
        for analysis in (_in_languages(own, data.languages()) for own in features):
            of_vowel = scorer.score(analysis.vowel.inputs[0])
            is_enough = sum(own.duration_s for own in analysis.sentences) >= ENOUGH_S
            yield weights.blend(weights.rate(pooled(analysis)), of_vowel.ratings) if is_enough else of_vowel
