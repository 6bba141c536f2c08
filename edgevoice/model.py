"""A loaded model: what programs use to screen a voice."""

import math
import os
from pathlib import Path
from typing import Any

from edgevoice import blob
from edgevoice.audio.lossy import CAVEAT, LossySamples, admit
from edgevoice.audio.samples import as_samples
from edgevoice.errors import AudioError, ModelError
from edgevoice.model_data import ModelData
from edgevoice.result import Decision, Result
from edgevoice.scorers import Score, Scorer, make_scorer
from edgevoice.take import Refusal, Take
from edgevoice.take.judge import cut_take

BUILT_IN_FOLDER = Path(__file__).with_name("models")
DEFAULT_MODEL = "measures"


class Model:
    """It never changes, and its kernels release the GIL, so one model can serve several threads."""

    def __init__(self, data: ModelData, name: str, scorer: Scorer[Any] | None = None) -> None:
        self.data, self.name = data, name
        self.scorer, self._given_scorer = scorer or make_scorer(data), scorer

    def __reduce__(self) -> tuple[Any, ...]:
        """Worker processes get the data, and make their own C structures from it."""
        return Model, (self.data, self.name, self._given_scorer)

    def screen(self, samples: Any, rate: int, *, measures: bool = False) -> Result:
        """Finds the vowel, checks that it can be judged, and decides. `measures` adds the clinical ones."""
        samples, rate = as_samples(samples, rate)
        take = cut_take(admit(samples, self.data.method), rate, self.scorer.min_rate_hz)
        if isinstance(take, Refusal):
            return Result.unusable(take.reason, take.message, self.name)
        score, stage = self.score_take(take)
        found = {}
        if measures:
            from edgevoice.measures.clinical import measure_take

            found = measure_take(take)
        return Result(
            self.decide(score),
            score,
            None,
            CAVEAT if isinstance(samples, LossySamples) else None,
            stage,
            self.is_uncertain(score),
            take.span_s,
            found,
            self.name,
        )

    def score(self, samples: Any, rate: int) -> float:
        """The bare method on all of the samples, with no trimming and no checks of the take."""
        score = self.scorer.score(self.scorer.features(Take(*as_samples(samples, rate)))).value
        if not math.isfinite(score):
            raise AudioError("The samples hold values that are not finite, or far beyond full scale.")
        return score

    def score_take(self, take: Take) -> Score:
        """Scores a take that has been judged usable."""
        score = self.scorer.score(self.scorer.features(take))
        if not math.isfinite(score.value):
            raise ModelError(f"The model {self.name} gave no finite score. Its parameters are out of range.")
        return score

    def decide(self, score: float) -> Decision:
        return "pathological" if score >= self.data.threshold else "normal"

    def is_uncertain(self, score: float) -> bool:
        low, high = self.data.uncertain_band
        return low < score < high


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
