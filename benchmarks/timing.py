"""How every benchmark times its work and reports it."""

import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
import soxr

from edgevoice.arrays import Samples

DATA = Path(os.environ.get("EDGEVOICE_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))


class Row(NamedTuple):
    work: str
    ours: str
    peer: str = ""
    ratio: str = ""


def fastest_s(*works: Callable[[], object], budget_s: float = 1.0) -> list[float]:
    """Each work's best time. They take turns, so that a change in the machine's load falls on all alike."""
    best = [float("inf")] * len(works)
    for _ in range(3):
        for index, work in enumerate(works):
            deadline = time.perf_counter() + budget_s / 3
            while True:
                start = time.perf_counter()
                work()
                end = time.perf_counter()
                best[index] = min(best[index], end - start)
                if end > deadline:
                    break
    return best


def duration_text(seconds: float) -> str:
    scale, unit = (1e6, "µs") if seconds < 9.995e-4 else (1e3, "ms") if seconds < 0.9995 else (1, "s")
    return f"{seconds * scale:.3g} {unit}"


def compared(work: str, ours_s: float, peer_name: str, peer_s: float) -> Row:
    peer_text = f"{peer_name}: {duration_text(peer_s)}"
    return Row(work, duration_text(ours_s), peer_text, f"{peer_s / ours_s:.1f}x")


def race(work: str, ours: Callable[[], object], peer_name: str, peer: Callable[[], object]) -> Row:
    ours_s, peer_s = fastest_s(ours, peer)
    return compared(work, ours_s, peer_name, peer_s)


def real_vowel(duration_s: float, rate: int) -> Samples:
    """The longest recording of the training corpus, mirrored to any length."""
    samples, source_rate = soundfile.read(
        max((DATA / "svd" / "audio").iterdir(), key=lambda p: p.stat().st_size)
    )
    missing = max(0, round(duration_s * source_rate) - len(samples))
    # Mirroring comes first, or at a high rate its turning points would be refused as splices.
    mirrored = np.pad(samples.astype(np.float32), (0, missing + 2), "reflect")
    resampled: Samples = soxr.resample(mirrored, source_rate, rate)
    return resampled[: round(duration_s * rate)]


def real_reading(rate: int) -> tuple[Samples, list[Samples]]:
    """One person's vowel and three sentences, which last 8 s together."""
    names = "pvqd/audio/SJ4002", *(f"rated/audio/SJ4002-{text}" for text in ("blue", "egg", "lemon"))
    recordings = (soundfile.read(DATA / f"{name}.flac", dtype="float32") for name in names)
    vowel, *sentences = (soxr.resample(samples, own_rate, rate) for samples, own_rate in recordings)
    return vowel, sentences
