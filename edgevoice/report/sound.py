"""Works out a recording's waveform and spectrogram on one time axis, for the template to draw."""

import base64
import math
import struct
import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from edgevoice.arrays import AnyArray, Samples

SHORTEST_SHOWN_S, LONGEST_SHOWN_S = 0.01, 20.0
TOP_HZ = 5000
WINDOW_S, BIN_HZ = 0.032, 20  # the window resolves the harmonics of a low voice
DEPTH_DB = 70
COLUMNS = 640


class SignalFigure(NamedTuple):
    """Places along the time axis are shares of its length."""

    outline: str  # the waveform as an SVG polygon, from -100 to 100
    peak: float
    spectrogram: str  # a data address
    spans: list[tuple[float, float]]  # those that were analysed
    ticks: list[tuple[float, float]]  # seconds, and their place
    caption: str
    columns: int = COLUMNS
    top_khz: int = TOP_HZ // 1000


def signal_figure(
    samples: Samples, rate: int, spans_s: Sequence[tuple[float, float]], middle_s: float = 0
) -> SignalFigure | None:
    """Of a long recording, only the part around `middle_s` is shown."""
    duration_s = len(samples) / rate
    if duration_s < SHORTEST_SHOWN_S:
        return None
    start_s = max(0.0, min(middle_s - LONGEST_SHOWN_S / 2, duration_s - LONGEST_SHOWN_S))
    end_s = min(duration_s, start_s + LONGEST_SHOWN_S)
    shown = np.nan_to_num(samples[round(start_s * rate) : round(end_s * rate)], posinf=0, neginf=0)
    peak = float(np.abs(shown).max())
    shown /= peak or 1

    def place(time_s: float) -> float:
        return min(max((time_s - start_s) / (end_s - start_s), 0), 1)

    caption = f"Waveform (full scale is 1) and narrow-band spectrogram of {duration_s:.2f} s at {rate:,} Hz."
    if len(spans_s) == 1:
        caption += " Analysed: {:.2f} to {:.2f} s.".format(*spans_s[0])
    if duration_s > LONGEST_SHOWN_S:
        caption += f" Only {start_s:.0f} to {end_s:.0f} s is shown."
    spans = [(place(start), place(end)) for start, end in spans_s if start < end_s and end > start_s]
    ticks = [(time_s, place(time_s)) for time_s in _ticks(start_s, end_s)]
    return SignalFigure(_outline(shown), peak, _spectrogram(shown, rate), spans, ticks, caption)


def _ticks(start_s: float, end_s: float) -> list[float]:
    decade = 10.0 ** math.floor(math.log10((end_s - start_s) / 6))
    step = next(decade * size for size in (1, 2, 5, 10) if (end_s - start_s) / (decade * size) <= 7)
    return [index * step for index in range(math.ceil(start_s / step), math.floor(end_s / step) + 1)]


def _outline(samples: Samples) -> str:
    """Each column's extremes, so that no click or clipped peak falls between two columns."""
    starts = np.arange(COLUMNS) * len(samples) // COLUMNS
    extremes = [np.maximum.reduceat(samples, starts), np.minimum.reduceat(samples, starts)[::-1]]
    columns = [*range(COLUMNS), *reversed(range(COLUMNS))]
    return " ".join(map("{},{:.0f}".format, columns, (-100 * np.concatenate(extremes)).tolist()))


def _spectrogram(samples: Samples, rate: int) -> str:
    length = round(WINDOW_S * rate)
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(samples - samples.mean(), length // 2), length)
    count = min(COLUMNS, 8 * len(windows) // length + 1)  # closer than 4 ms shows nothing more
    frames = windows[np.arange(1, 2 * count, 2) * len(windows) // (2 * count)]
    spectra = np.fft.rfft(frames * np.hanning(length).astype(np.float32), rate // BIN_HZ)[
        :, : TOP_HZ // BIN_HZ
    ]
    sizes = np.pad(np.abs(spectra), ((0, 0), (0, TOP_HZ // BIN_HZ - spectra.shape[1])))
    depths_db = -20 * np.log10(sizes / (sizes.max() or 1) + 1e-9)
    greys = np.clip(depths_db * (15 / DEPTH_DB), 0, 15).round().astype(np.uint8) * 17  # 16 greys pack well
    return "data:image/png;base64," + base64.b64encode(grey_png(greys.T[::-1])).decode()


def grey_png(pixels: AnyArray) -> bytes:
    """From uint8 [row, column]."""

    def chunk(tag: bytes, content: bytes) -> bytes:
        return len(content).to_bytes(4) + tag + content + zlib.crc32(tag + content).to_bytes(4)

    header = struct.pack(">IIB4x", pixels.shape[1], pixels.shape[0], 8)
    rows = np.pad(pixels, ((0, 0), (1, 0))).tobytes()  # each starts with a 0: no filter
    packer = zlib.compressobj(strategy=zlib.Z_RLE)
    packed = packer.compress(rows) + packer.flush()
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", packed) + chunk(b"IEND", b"")
