"""The first transformer layer of Whisper's encoder (Radford et al., 2022): how a sentence sounds."""

import math
from functools import lru_cache

import numpy as np

from edgevoice.arrays import AnyArray, Float32, Indices, Samples

RATE_HZ = 16000
WINDOW_SAMPLES, HOP_SAMPLES = 400, 160
FRAME_SAMPLES = 2 * HOP_SAMPLES  # the second convolution halves the frame rate
MEL_BANDS, WIDTH, HEADS, HIDDEN = 80, 384, 6, 1536
MOST_FRAMES = 500  # 10 s
NORM_EPSILON = 1e-5

# Whisper's own names, less the prefix of the encoder.
WEIGHT_SHAPES: dict[str, tuple[int, ...]] = {
    "conv1.weight": (WIDTH, MEL_BANDS, 3),
    "conv1.bias": (WIDTH,),
    "conv2.weight": (WIDTH, WIDTH, 3),
    "conv2.bias": (WIDTH,),
    "embed_positions.weight": (MOST_FRAMES, WIDTH),
    "layers.0.self_attn_layer_norm.weight": (WIDTH,),
    "layers.0.self_attn_layer_norm.bias": (WIDTH,),
    "layers.0.self_attn.q_proj.weight": (WIDTH, WIDTH),
    "layers.0.self_attn.q_proj.bias": (WIDTH,),
    "layers.0.self_attn.k_proj.weight": (WIDTH, WIDTH),
    "layers.0.self_attn.v_proj.weight": (WIDTH, WIDTH),
    "layers.0.self_attn.v_proj.bias": (WIDTH,),
    "layers.0.self_attn.out_proj.weight": (WIDTH, WIDTH),
    "layers.0.self_attn.out_proj.bias": (WIDTH,),
    "layers.0.final_layer_norm.weight": (WIDTH,),
    "layers.0.final_layer_norm.bias": (WIDTH,),
    "layers.0.fc1.weight": (HIDDEN, WIDTH),
    "layers.0.fc1.bias": (HIDDEN,),
    "layers.0.fc2.weight": (WIDTH, HIDDEN),
    "layers.0.fc2.bias": (WIDTH,),
}
WEIGHT_COUNT = sum(map(math.prod, WEIGHT_SHAPES.values()))

# numpy has no erf. With these odd powers of x, tanh gives erf(x / sqrt 2), and GELU to within 2e-5.
_ERF_SERIES = 0.797690085, 0.0367308482, -0.000255106964, -8.60725494e-6
_ERF_SATURATED = 25.0  # of x squared


@lru_cache(maxsize=1)
def _mel_tables() -> tuple[Float32, Float32]:
    """The window, and [bin, band] triangles of equal area on Slaney's scale, which is linear to 1 kHz."""
    mels_per_neper = 27 / np.log(6.4)
    mels = np.linspace(0, 15 + mels_per_neper * np.log(RATE_HZ / 2 / 1000), MEL_BANDS + 2)
    edges_hz = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp((mels - 15) / mels_per_neper))
    bins_hz = np.arange(WINDOW_SAMPLES // 2 + 1)[:, None] * RATE_HZ / WINDOW_SAMPLES
    low, centre, high = edges_hz[:-2], edges_hz[1:-1], edges_hz[2:]
    triangles = np.minimum((bins_hz - low) / (centre - low), (high - bins_hz) / (high - centre)).clip(0)
    window = np.hanning(WINDOW_SAMPLES + 1)[:-1]
    return window.astype(np.float32), (triangles * 2 / (high - low)).astype(np.float32)


def log_mel(samples: Samples) -> Float32:
    """[frame, band]: Whisper's input, every 10 ms, for samples at RATE_HZ. It is not padded to 30 s."""
    window, filters = _mel_tables()
    padded = np.pad(samples, WINDOW_SAMPLES // 2, "reflect")
    frames = np.lib.stride_tricks.sliding_window_view(padded, WINDOW_SAMPLES)[::HOP_SAMPLES][:-1]
    spectra = np.fft.rfft(frames * window)
    bels = np.log10(np.maximum((spectra.real**2 + spectra.imag**2) @ filters, np.float32(1e-10)))
    scaled: Float32 = np.maximum(bels, bels.max() - 8) / 4 + 1
    return scaled


def named_weights(packed: AnyArray) -> dict[str, AnyArray]:
    """Views of the WEIGHT_COUNT weights, which lie end to end in the order of WEIGHT_SHAPES."""
    parts = np.split(packed, np.cumsum([math.prod(shape) for shape in WEIGHT_SHAPES.values()])[:-1])
    return {
        name: part.reshape(shape) for (name, shape), part in zip(WEIGHT_SHAPES.items(), parts, strict=True)
    }


def _gelu(values: Float32) -> Float32:
    """In place."""
    first, third, fifth, seventh = _ERF_SERIES
    squares = np.minimum(values * values, _ERF_SATURATED)
    gate = squares * seventh
    gate += fifth
    gate *= squares
    gate += third
    gate *= squares
    gate += first
    gate *= values
    np.tanh(gate, out=gate)
    gate += 1
    gate *= 0.5
    values *= gate
    return values


class Encoder:
    """It holds no state but its weights, so threads may share it."""

    def __init__(self, packed: AnyArray) -> None:
        self._weights: dict[str, Float32] = {}
        for name, stored in named_weights(packed).items():
            if stored.ndim == 3:  # a convolution is a matrix product with three neighbouring frames
                stored = stored.transpose(0, 2, 1).reshape(WIDTH, -1)
            self._weights[name.removeprefix("layers.0.")] = stored.astype(np.float32)

    def encode(self, mel: Float32, wanted: Indices) -> Float32:
        """[wanted frame, WIDTH]: the layer's output. Its frames are 20 ms apart, and all are attended to."""
        frames = self._convolve("conv2", self._convolve("conv1", mel, stride=1), stride=2)
        frames += self._weights["embed_positions.weight"][: len(frames)]
        output = frames[wanted] + self._attend(self._normalise("self_attn_layer_norm", frames), wanted)
        hidden = _gelu(self._project("fc1", self._normalise("final_layer_norm", output)))
        output += self._project("fc2", hidden)
        return output

    def _project(self, name: str, frames: Float32) -> Float32:
        projected: Float32 = frames @ self._weights[f"{name}.weight"].T
        projected += self._weights.get(f"{name}.bias", 0)
        return projected

    def _convolve(self, name: str, frames: Float32, stride: int) -> Float32:
        padded = np.pad(frames, ((1, 1), (0, 0)))
        neighbours = np.hstack([padded[first : first + len(frames) : stride] for first in range(3)])
        return _gelu(self._project(name, neighbours))

    def _normalise(self, name: str, frames: Float32) -> Float32:
        centred: Float32 = frames - frames.mean(axis=1, keepdims=True)
        centred /= np.sqrt(np.einsum("ij,ij->i", centred, centred) / WIDTH + NORM_EPSILON)[:, None]
        centred *= self._weights[f"{name}.weight"]
        centred += self._weights[f"{name}.bias"]
        return centred

    def _attend(self, frames: Float32, wanted: Indices) -> Float32:
        def by_head(name: str, inputs: Float32) -> Float32:
            return self._project(f"self_attn.{name}", inputs).reshape(len(inputs), HEADS, -1).swapaxes(0, 1)

        queries = by_head("q_proj", frames[wanted]) * (WIDTH // HEADS) ** -0.5
        attention = queries @ by_head("k_proj", frames).swapaxes(1, 2)
        attention -= attention.max(axis=2, keepdims=True)
        np.maximum(attention, -60, out=attention)  # denormal weights would slow the product a hundredfold
        np.exp(attention, out=attention)
        mixed = attention @ by_head("v_proj", frames) / attention.sum(axis=2, keepdims=True)
        return self._project("self_attn.out_proj", mixed.swapaxes(0, 1).reshape(-1, WIDTH))
