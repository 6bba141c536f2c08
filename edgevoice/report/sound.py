"""A recording's waveform and spectrogram on one time axis, with the span analysed marked."""

import base64
import math
import struct
import zlib

import numpy as np

from edgevoice.arrays import AnyArray, Samples
from edgevoice.audio.resample import resample
from edgevoice.pages import Markup, element
from edgevoice.report.drawing import box, label, line, svg

LONGEST_SHOWN_S = 20.0
TOP_HZ = 5000
WINDOW_SAMPLES, FFT_SAMPLES = 320, 512  # 32 ms resolves the harmonics of a low voice
DEPTH_DB = 70
COLUMNS = 640
LEFT, WIDTH = 50, 640
WAVE_TOP, WAVE_HEIGHT = 18, 56
SPECTRUM_TOP, SPECTRUM_HEIGHT = 82, 130
BOTTOM = SPECTRUM_TOP + SPECTRUM_HEIGHT


def signal_figure(samples: Samples, rate: int, span_s: tuple[float, float] | None) -> Markup:
    duration_s = len(samples) / rate
    start_s = max(0.0, min(sum(span_s or ()) / 2 - LONGEST_SHOWN_S / 2, duration_s - LONGEST_SHOWN_S))
    end_s = min(duration_s, start_s + LONGEST_SHOWN_S)
    shown = np.nan_to_num(samples[round(start_s * rate) : round(end_s * rate)], posinf=0, neginf=0)
    peak = float(np.abs(shown).max())
    shown /= peak or 1

    def x_of(time_s: float) -> float:
        return LEFT + WIDTH * (time_s - start_s) / (end_s - start_s)

    parts = [_waveform(shown), _spectrogram(shown, rate)]
    parts += [box(LEFT, WAVE_TOP, WIDTH, WAVE_HEIGHT, "frame")]
    parts += [box(LEFT, SPECTRUM_TOP, WIDTH, SPECTRUM_HEIGHT, "frame")]
    if span_s:
        left, right = map(x_of, span_s)
        parts.insert(0, box(left, WAVE_TOP, right - left, WAVE_HEIGHT, "shade"))
        parts += [line(x, WAVE_TOP - 3, x, BOTTOM, "edge") for x in (left, right)]
        middle = min(max((left + right) / 2, LEFT + 70), LEFT + WIDTH - 70)
        parts.append(label(middle, WAVE_TOP - 6, "analysed: {:.2f} to {:.2f} s".format(*span_s)))
    for value, y in ((peak, WAVE_TOP + 8), (-peak, WAVE_TOP + WAVE_HEIGHT)):
        parts.append(label(LEFT - 5, y, f"{value:+.2g}", "end"))
    for hz in range(0, TOP_HZ + 1, 1000):
        baseline = BOTTOM - (SPECTRUM_HEIGHT - 8) * hz / TOP_HZ
        parts.append(label(LEFT - 5, baseline, f"{hz // 1000} kHz", "end"))
    for time_s in _ticks(start_s, end_s):
        x = x_of(time_s)
        parts += [line(x, BOTTOM, x, BOTTOM + 4, "frame"), label(x, BOTTOM + 15, f"{time_s:g} s")]
    part = f" Only {start_s:.0f} to {end_s:.0f} s is shown." if duration_s > LONGEST_SHOWN_S else ""
    caption = (
        f"Waveform (full scale is 1) and narrow-band spectrogram of {duration_s:.2f} s at {rate:,} Hz.{part}"
    )
    drawing = svg(LEFT + WIDTH + 14, BOTTOM + 18, "Waveform and spectrogram", parts)
    return element("figure", drawing, element("figcaption", caption))


def _ticks(start_s: float, end_s: float) -> list[float]:
    decade = 10.0 ** math.floor(math.log10((end_s - start_s) / 8))
    step = next(decade * size for size in (1, 2, 5, 10) if (end_s - start_s) / (decade * size) <= 9)
    return [index * step for index in range(math.ceil(start_s / step), math.floor(end_s / step) + 1)]


def _waveform(samples: Samples) -> Markup:
    """Each column's extremes, so that no click or clipped peak falls between two columns."""
    starts = np.arange(COLUMNS) * len(samples) // COLUMNS
    outline = np.concatenate(
        [np.maximum.reduceat(samples, starts), np.minimum.reduceat(samples, starts)[::-1]]
    )
    columns = LEFT + np.arange(COLUMNS) * WIDTH // COLUMNS
    heights = WAVE_TOP + WAVE_HEIGHT / 2 * (1 - outline)
    points = map("{},{:.1f}".format, [*columns.tolist(), *columns[::-1].tolist()], heights.tolist())
    return element("polygon", points=" ".join(points), class_="wave")


def _spectrogram(samples: Samples, rate: int) -> Markup:
    narrowed = np.pad(resample(samples - samples.mean(), rate, 2 * TOP_HZ), WINDOW_SAMPLES // 2)
    windows = np.lib.stride_tricks.sliding_window_view(narrowed, WINDOW_SAMPLES)
    count = min(COLUMNS, len(windows) // 40 + 1)  # closer than 4 ms shows nothing more
    frames = windows[np.arange(1, 2 * count, 2) * len(windows) // (2 * count)]
    sizes = np.abs(np.fft.rfft(frames * np.hanning(WINDOW_SAMPLES).astype(np.float32), FFT_SAMPLES))
    depths_db = -20 * np.log10(sizes / (sizes.max() or 1) + 1e-9)
    greys = np.clip(depths_db * (15 / DEPTH_DB), 0, 15).round().astype(np.uint8) * 17  # 16 greys pack well
    source = "data:image/png;base64," + base64.b64encode(grey_png(greys.T[::-1])).decode()
    size = {"x": LEFT, "y": SPECTRUM_TOP, "width": WIDTH, "height": SPECTRUM_HEIGHT}
    return element("image", href=source, preserveAspectRatio="none", **size)


def grey_png(pixels: AnyArray) -> bytes:
    """From uint8 [row, column]."""

    def chunk(tag: bytes, content: bytes) -> bytes:
        return len(content).to_bytes(4) + tag + content + zlib.crc32(tag + content).to_bytes(4)

    header = struct.pack(">IIB4x", pixels.shape[1], pixels.shape[0], 8)
    rows = np.pad(pixels, ((0, 0), (1, 0))).tobytes()  # each starts with a 0: no filter
    packer = zlib.compressobj(strategy=zlib.Z_RLE)
    packed = packer.compress(rows) + packer.flush()
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", packed) + chunk(b"IEND", b"")
