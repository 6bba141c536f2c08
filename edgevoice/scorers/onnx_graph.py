"""Scores with an exported ONNX graph. The take and its features still come from this package."""

import base64
import os
import zlib
from types import ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np

from edgevoice import blob
from edgevoice.arrays import Float32, Float64
from edgevoice.errors import AudioError, ModelError
from edgevoice.scorers import Ratings, Score, make_scorer
from edgevoice.take import Take

if TYPE_CHECKING:
    from edgevoice.speech.inputs import SentenceInputs

MODEL_KEY, CHECKSUM_KEY, STAGES_KEY = "edgevoice.evm", "edgevoice.crc32", "edgevoice.stages"
CHECKSUM_DIGITS = 8  # the file's last bytes, since its metadata is stored last


def checksum_digits(content: bytes) -> bytes:
    return b"%08x" % zlib.crc32(content[:-CHECKSUM_DIGITS])


def graph_input(features: Any) -> Float32:
    """A scorer's features as a graph takes them: [frame, feature], or one vector."""
    return np.ascontiguousarray(getattr(features, "contours", features).T, np.float32)


def _onnxruntime() -> ModuleType:
    # Its official builds report usage to their maker, and nothing may leave the device.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    module: ModuleType = onnxruntime
    return module


class OnnxScorer:
    def __init__(self, content: bytes) -> None:
        if len(content) > blob.MAX_BYTES:
            raise ModelError(f"The model is larger than the limit of {blob.MAX_BYTES // 2**20} MiB.")
        if content[-CHECKSUM_DIGITS:] != checksum_digits(content):
            raise ModelError(
                "The graph was truncated or altered, or did not come from `edgevoice export --onnx`."
            )
        self._content, runtime = content, _onnxruntime()
        options = runtime.SessionOptions()
        options.intra_op_num_threads = 1  # takes are small, and batches already use every core
        options.log_severity_level = 4
        try:
            self.session = runtime.InferenceSession(content, options, ["CPUExecutionProvider"])
            metadata = self.session.get_modelmeta().custom_metadata_map
            packed, self._stages = base64.b64decode(metadata[MODEL_KEY]), metadata[STAGES_KEY].split(",")
        except Exception as error:  # onnxruntime's errors share no base class
            raise ModelError(f"onnxruntime cannot load the graph: {str(error).splitlines()[0]}") from None
        self.data = blob.decode(packed)
        self.native: Any = make_scorer(self.data)
        self.min_rate_hz: int = self.native.min_rate_hz
        self.input_name: str = self.session.get_inputs()[0].name
        self._rated = [own.name for own in self.session.get_outputs() if own.name in Ratings._fields]

    def __reduce__(self) -> tuple[Any, ...]:
        return OnnxScorer, (self._content,)

    def features(self, take: Take) -> Float32:
        if self.input_name == "waveform":
            samples = take.at(self.min_rate_hz)
            if len(samples) < self.native.feature_settings.frame_samples:
                raise AudioError("The samples are shorter than one frame.")
            return samples
        return graph_input(self.native.features(take))

    def score(self, features: Float32) -> Score:
        score, stage, *values = self.session.run(
            ["score", "stage", *self._rated], {self.input_name: features}
        )
        ratings = Ratings(**dict(zip(self._rated, map(float, values), strict=True))) if values else None
        return Score(float(score) if np.isfinite(features).all() else np.nan, self._stages[stage], ratings)

    def rate_sentence(self, inputs: "SentenceInputs") -> Float64:
        """For the graph of a `reading` model. The vowel's input has no part in it, but must be given."""
        no_vowel = np.zeros(self.session.get_inputs()[0].shape, np.float32)
        (ratings,) = self.session.run(["sentence_ratings"], {self.input_name: no_vowel, **inputs._asdict()})
        return np.asarray(ratings, np.float64)
