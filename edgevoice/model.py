"""A loaded model: what programs use to screen a voice."""

import math
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from edgevoice import blob
from edgevoice.assessment import Assessment, ScoredTake
from edgevoice.audio import Audio
from edgevoice.audio.samples import as_audio
from edgevoice.errors import AudioError, EncoderError, ModelError, UsageError
from edgevoice.limits import Limits
from edgevoice.model_data import READING, ModelData
from edgevoice.result import Decision, Result
from edgevoice.scorers import Scorer, make_scorer
from edgevoice.speech.reading import ScoredSpeech, language_code
from edgevoice.take import Refusal, Take
from edgevoice.take.recording import find_takes, whole_take

BUILT_IN_FOLDER = Path(__file__).with_name("models")
DEFAULT_MODEL = "measures"


class Model:
    """It never changes, and its kernels release the GIL, so one model can serve several threads."""

    def __init__(self, data: ModelData, name: str, graph: Scorer[Any] | None = None) -> None:
        """An ONNX `graph` gives the scores in place of the scorer, which still explains them."""
        self.data, self.name, self.graph = data, name, graph
        self.scorer = make_scorer(data)
        self.borderline_band = data.borderline_band()
        self.limits = data.limits(self.scorer.min_rate_hz)
        self.languages = data.languages()

    def __reduce__(self) -> tuple[Any, ...]:
        """Worker processes get the data, and make their own C structures from it."""
        return Model, (self.data, self.name, self.graph)

    @property
    def reads_speech(self) -> bool:
        return bool(self.languages)

    def screen(
        self,
        samples: Any,
        rate: int,
        *,
        measures: bool = False,
        speech: Iterable[tuple[Any, int]] | None = None,
        language: str | None = None,
    ) -> Result:
        """Finds the vowel, checks that it can be judged, and decides. `measures` adds the clinical ones.

        `speech` is what the same person read aloud in `language`, as the samples and rate of each recording.
        """
        recordings = [] if speech is None else list(speech)
        if not all(isinstance(each, tuple | list) and len(each) == 2 for each in recordings):
            raise UsageError("`speech` must be a list of (samples, rate), one for each recording.")
        spoken = (as_audio(*each) for each in recordings)
        return self.assess(as_audio(samples, rate), None, spoken, language).result(measures=measures)

    def score(self, samples: Any, rate: int) -> float:
        """The bare method on all of the samples, with no trimming and no checks of the take."""
        score = self._scored(whole_take(as_audio(samples, rate))).score.value
        if not math.isfinite(score):
            raise AudioError("The samples hold values that are not finite, or far beyond full scale.")
        return score

    def assess(
        self,
        audio: Audio,
        limits: Limits | None = None,
        speech: Iterable[Audio] = (),
        language: str | None = None,
    ) -> Assessment:
        """The whole pipeline for one person, within the model's own limits unless others are given."""
        assessment = self.assess_takes(find_takes(audio, limits or self.limits))
        return assessment.with_speech(
            [self.score_speech(each, language, limits) for each in speech], language
        )

    def assess_takes(self, judged: Sequence[Take | Refusal]) -> Assessment:
        """Scores what a judge has passed. If it passed nothing, the first refusal stands."""
        takes = tuple(self.score_take(take) for take in judged if isinstance(take, Take))
        first = judged[0]
        return Assessment(self, takes, first if isinstance(first, Refusal) and not takes else None)

    def score_take(self, take: Take) -> ScoredTake:
        """Scores a take that has been judged usable."""
        scored = self._scored(take)
        if not math.isfinite(scored.score.value):
            raise ModelError(f"The model {self.name} gave no finite score. Its parameters are out of range.")
        return scored

    def score_speech(
        self, audio: Audio, language: str | None = None, limits: Limits | None = None
    ) -> ScoredSpeech | Refusal:
        """Does the heavy work on one recording of speech, so that it can be done while the next is made."""
        from edgevoice.speech.inputs import sentence_inputs
        from edgevoice.speech.judge import MOST_S, judge_speech

        judged = judge_speech(audio, limits or self.limits)
        sentences = tuple(each for each in judged if isinstance(each, Take))
        left_out = tuple(each for each in judged if isinstance(each, Refusal))
        if not sentences:
            return left_out[0]
        is_whole = not left_out and audio.duration_s <= MOST_S
        whole = Take(audio.channels[sentences[0].channel], audio.rate) if is_whole else None
        if language_code(language) not in self.languages:
            return ScoredSpeech(sentences, None, left_out, whole)
        scorer: Any = self.graph or self.scorer
        ratings = np.array([scorer.rate_sentence(sentence_inputs(each)) for each in sentences])
        if not np.isfinite(ratings).all():
            raise ModelError(f"The model {self.name} gave no finite score. Its parameters are out of range.")
        return ScoredSpeech(sentences, ratings, left_out, whole)

    def _scored(self, take: Take) -> ScoredTake:
        scorer = self.graph or self.scorer
        inputs = scorer.features(take)
        return ScoredTake(take, inputs, scorer.score(inputs))

    def decide(self, score: float) -> Decision:
        return "pathological" if score >= self.data.threshold else "normal"

    def is_uncertain(self, score: float) -> bool:
        low, high = self.data.uncertain_band
        return low < score < high

    def is_borderline(self, score: float) -> bool:
        band = self.borderline_band
        return band is not None and band[0] <= score < self.data.threshold


def built_in_names() -> list[str]:
    return sorted(path.stem for path in BUILT_IN_FOLDER.glob("*.evm"))


def find_model(source: str | os.PathLike[str] | None) -> Path:
    """The file behind a path or a built-in name."""
    source = DEFAULT_MODEL if source is None else source
    if source in built_in_names():
        return BUILT_IN_FOLDER / f"{source}.evm"
    if not Path(source).is_file():
        raise ModelError(
            f"{source}: no such model file. The built-in models are {', '.join(built_in_names())}."
        )
    return Path(source)


def checked_languages(source: str | os.PathLike[str] | None) -> tuple[str, ...]:
    """Those of an .evm file or a built-in model, found without fetching its encoder."""
    return blob.decode(blob.read_bytes(find_model(source))).languages()


def self_contained(data: ModelData, encoder: str | os.PathLike[str] | None = None) -> ModelData:
    """A `reading` model with what it may lack: the encoder, and the default model for the vowel."""
    if data.method != READING:
        return data
    if "features" not in data.settings:
        vowel = blob.decode(blob.read_bytes(find_model(DEFAULT_MODEL)))
        data = vowel._replace(
            method=READING,
            settings={**vowel.settings, **data.settings},
            arrays={**vowel.arrays, **data.arrays},
            provenance=data.provenance,
        )
    if "encoder" in data.arrays:
        return data
    from edgevoice.speech.encoder_source import CREDIT, encoder_weights

    arrays = {**data.arrays, "encoder": encoder_weights(encoder)}
    return data._replace(arrays=arrays, provenance={**data.provenance, "encoder": CREDIT})


def load_model(
    source: str | os.PathLike[str] | None = None, *, encoder: str | os.PathLike[str] | None = None
) -> Model:
    """Loads a file or a built-in model, or the default. Its name is the file's, with its checksum.

    The built-in `reading` downloads its encoder once, unless `encoder` names a folder that holds it.
    """
    path = find_model(source)
    try:
        content = blob.read_bytes(path)
        name = f"{path.stem}@{blob.checksum(content):08x}"
        if path.suffix.lower() == ".onnx":
            from edgevoice.scorers.onnx_graph import OnnxScorer

            graph = OnnxScorer(content)
            return Model(graph.data, name, graph)
        stored = blob.decode(content)
        if (data := self_contained(stored, encoder)) is not stored:
            name = f"{path.stem}@{blob.checksum(blob.encode(data)):08x}"  # as `export` would write it
        return Model(data, name)
    except EncoderError:
        raise
    except ModelError as error:
        raise ModelError(f"{path}: {error}") from None
