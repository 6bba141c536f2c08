"""A loaded model: what programs use to screen a voice."""

import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from edgevoice import blob
from edgevoice.assessment import Assessment, ScoredTake
from edgevoice.audio import Audio
from edgevoice.audio.samples import as_audio
from edgevoice.errors import AudioError, ModelError
from edgevoice.limits import Limits
from edgevoice.model_data import ModelData
from edgevoice.result import Decision, Result
from edgevoice.scorers import Scorer, make_scorer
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

    def __reduce__(self) -> tuple[Any, ...]:
        """Worker processes get the data, and make their own C structures from it."""
        return Model, (self.data, self.name, self.graph)

    def screen(self, samples: Any, rate: int, *, measures: bool = False) -> Result:
        """Finds the vowel, checks that it can be judged, and decides. `measures` adds the clinical ones."""
        return self.assess(as_audio(samples, rate)).result(measures=measures)

    def score(self, samples: Any, rate: int) -> float:
        """The bare method on all of the samples, with no trimming and no checks of the take."""
        score = self._scored(whole_take(as_audio(samples, rate))).score.value
        if not math.isfinite(score):
            raise AudioError("The samples hold values that are not finite, or far beyond full scale.")
        return score

    def assess(self, audio: Audio, limits: Limits | None = None) -> Assessment:
        """The whole pipeline for one recording, within the model's own limits unless others are given."""
        return self.assess_takes(find_takes(audio, limits or self.limits))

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


def load_model(source: str | os.PathLike[str] | None = None) -> Model:
    """Loads a file or a built-in model, or the default. Its name is the file's, with its checksum."""
    path = find_model(source)
    try:
        content = blob.read_bytes(path)
        name = f"{path.stem}@{blob.checksum(content):08x}"
        if path.suffix.lower() == ".onnx":
            from edgevoice.scorers.onnx_graph import OnnxScorer

            graph = OnnxScorer(content)
            return Model(graph.data, name, graph)
        return Model(blob.decode(content), name)
    except ModelError as error:
        raise ModelError(f"{path}: {error}") from None
