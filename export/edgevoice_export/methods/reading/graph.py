"""The vowel's graph, and beside it the encoder and the ratings of one sentence, as ONNX operators."""

import math

import numpy as np

from edgevoice.scorers.reading import RATING_COUNT, ReadingScorer
from edgevoice.speech import encoder
from edgevoice.speech.inputs import STATISTIC_COUNT
from edgevoice_export.methods.graph import FLOAT, Graph, Scoring, Tensor
from edgevoice_export.methods.measures import graph as vowel_graph


def scoring(graph: Graph, scorer: ReadingScorer) -> Scoring:
    """The sentence's inputs have defaults, so that a vowel alone is scored as by a `measures` graph."""
    of_vowel = vowel_graph.scoring(graph, scorer)
    log_mel = graph.optional_input("log_mel", np.zeros((2, encoder.MEL_BANDS), np.float32), "frames")
    pooled_frames = graph.optional_input("pooled_frames", np.zeros(1, np.int64), "pooled")
    statistics = graph.optional_input("statistics", np.zeros(STATISTIC_COUNT, np.float32))
    frames = _EncoderGraph(graph, scorer).encode(log_mel, pooled_frames)
    mean = frames.mean(0)
    deviation = ((frames - mean) * (frames - mean)).mean(0).op("Sqrt")
    speech = scorer.speech
    ratings = (
        mean.op("Concat", deviation, statistics, axis=0) - speech.centres
    ) @ speech.weights + speech.bias
    return of_vowel._replace(
        outputs={**of_vowel.outputs, "sentence_ratings": (ratings, FLOAT, [RATING_COUNT])}
    )


class _EncoderGraph:
    """Follows speech.encoder.Encoder step by step, but with the exact GELU."""

    def __init__(self, graph: Graph, scorer: ReadingScorer) -> None:
        self._weights = {
            name.removeprefix("layers.0."): graph.tensor(stored).op("Cast", to=FLOAT)
            for name, stored in encoder.named_weights(scorer.encoder_weights).items()
        }

    def encode(self, log_mel: Tensor, wanted: Tensor) -> Tensor:
        channels = self._convolve("conv2", self._convolve("conv1", log_mel.op("Transpose").expand(0), 1), 2)
        frames = channels.op("Squeeze", [0]).op("Transpose")
        frames += self._weights["embed_positions.weight"].op("Slice", [0], frames.op("Shape", end=1), [0])
        output = frames.op("Gather", wanted) + self._attend(
            self._normalise("self_attn_layer_norm", frames), wanted
        )
        hidden = _gelu(self._project("fc1", self._normalise("final_layer_norm", output)))
        return output + self._project("fc2", hidden)

    def _parameters(self, name: str) -> list[Tensor]:
        return [self._weights[key] for key in (f"{name}.weight", f"{name}.bias") if key in self._weights]

    def _project(self, name: str, frames: Tensor) -> Tensor:
        return frames.op("Gemm", *self._parameters(name), transB=1)

    def _convolve(self, name: str, channels: Tensor, stride: int) -> Tensor:
        return _gelu(channels.op("Conv", *self._parameters(name), pads=[1, 1], strides=[stride]))

    def _normalise(self, name: str, frames: Tensor) -> Tensor:
        return frames.op("LayerNormalization", *self._parameters(name), epsilon=encoder.NORM_EPSILON)

    def _attend(self, frames: Tensor, wanted: Tensor) -> Tensor:
        def by_head(name: str, inputs: Tensor, *order: int) -> Tensor:
            heads = self._project(f"self_attn.{name}", inputs).op("Reshape", [0, encoder.HEADS, -1])
            return heads.op("Transpose", perm=order)

        queries = (
            by_head("q_proj", frames.op("Gather", wanted), 1, 0, 2) * (encoder.WIDTH // encoder.HEADS) ** -0.5
        )
        attention = (queries @ by_head("k_proj", frames, 1, 2, 0)).op("Softmax")
        mixed = (attention @ by_head("v_proj", frames, 1, 0, 2)).op("Transpose", perm=(1, 0, 2))
        return self._project("self_attn.out_proj", mixed.op("Reshape", [0, -1]))


def _gelu(values: Tensor) -> Tensor:
    return values * ((values / math.sqrt(2)).op("Erf") + 1.0) * 0.5
