"""Reading files, and `edgevoice screen` from one file to 20,000."""

import os
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import soundfile
from scipy.io import wavfile

from benchmarks.timing import DATA, Row, duration_text, fastest_s, race, real_vowel
from edgevoice import load_model, read_audio

SCREEN = [str(Path(sys.executable).with_name("edgevoice")), "screen"]
IMPORTS = [sys.executable, "-c", "import numpy, soundfile, soxr"]
AS_INSTALLED = {**os.environ, "PYTHONDONTWRITEBYTECODE": ""}  # pip leaves compiled modules
# Started from this small process, a command's peak does not include the benchmark's own memory.
PEAK = """
import os, subprocess, sys
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
sys.exit("The command failed.") if status else print(usage.ru_maxrss)
"""


def write_recording(path: Path, duration_s: float, rate: int) -> Path:
    """A real vowel. Past five seconds, it is held for three in every ten, with a quiet room between."""
    samples = real_vowel(duration_s if duration_s <= 5 else 3, rate)
    if duration_s > 5:
        room = np.random.default_rng(0).normal(0, samples.std() / 300, 7 * rate).astype(np.float32)
        samples = np.resize(np.concatenate([room, samples]), round(duration_s * rate))
    integers = np.round(samples * 32767).astype("<i2")
    if path.suffix == ".nsp":
        header = struct.pack("<20xIIHH", rate, len(integers), 1, 0xFFFF)
        lengths = b"FORMDS16\0\0\0\0HEDR\x20\0\0\0" + header + b"SDA_" + struct.pack("<I", integers.nbytes)
        path.write_bytes(lengths + integers.tobytes())
    else:
        soundfile.write(path, integers, rate)
    return path


def _with_scipy(path: Path) -> object:
    return np.multiply(wavfile.read(path)[1], 1 / 32768, dtype=np.float32)


def _file_rows(folder: Path) -> Iterator[Row]:
    model = load_model()
    for duration_s, length, rates in (
        (0.5, "0.5 s", [48000]),
        (5, "5 s", [8000, 44100, 48000, 96000]),
        (600, "10 min", [48000]),
    ):
        for rate in rates:
            for form in ("WAV", "FLAC", "NSP") if rate == 48000 else ("WAV",):
                path = write_recording(folder / f"a.{form.lower()}", duration_s, rate)
                what, read = f"{length} of {form} at {rate / 1000:g} kHz", partial(read_audio, path)
                if rate == 48000 and form != "NSP":
                    peer = partial(soundfile.read, path, dtype="float32")
                    yield race(f"`read_audio`, {what}", read, "soundfile", peer)
                if rate == 48000 and form == "WAV":
                    yield race(f"`read_audio`, {what}", read, "SciPy", partial(_with_scipy, path))
                assert model.screen(*read()).decision != "unusable"
                (both_s,) = fastest_s(lambda: model.screen(*read()))  # noqa: B023
                yield Row(f"Read and screen {what}", duration_text(both_s))


def _time_and_peak(command: list[str]) -> tuple[float, str]:
    start_s = time.perf_counter()
    peak = int(subprocess.check_output([sys.executable, "-S", "-c", PEAK, *command]))
    return time.perf_counter() - start_s, f"{peak / (2**20 if sys.platform == 'darwin' else 2**10):.0f} MiB"


def _cold_rows(folder: Path) -> Iterator[Row]:
    for form in ("WAV", "FLAC"):
        command = [*SCREEN, str(write_recording(folder / f"a.{form.lower()}", 3, 48000))]
        run = partial(subprocess.run, check=True, capture_output=True, env=AS_INSTALLED)
        runs = (partial(run, each) for each in (command, IMPORTS))
        ours_s, imports_s = fastest_s(*runs, budget_s=3)
        yield Row(
            f"Cold `edgevoice screen`, 3 s of {form}",
            f"{duration_text(ours_s)}, {_time_and_peak(command)[1]}",
            f"importing numpy, soundfile and soxr: {duration_text(imports_s)}",
            f"{ours_s / imports_s:.2f}x as long",
        )


def _batch_rows(folder: Path) -> Iterator[Row]:
    recordings = sorted((DATA / "svd" / "audio").iterdir())
    for count in (500, 20000):
        (batch := folder / str(count)).mkdir()
        for index, recording in enumerate(islice(cycle(recordings), count)):
            (batch / f"{index}.flac").symlink_to(recording.resolve())
        for jobs in sorted({1 if count == 500 else os.cpu_count() or 1, os.cpu_count() or 1}):
            taken_s, peak = _time_and_peak([*SCREEN, str(batch), "--csv", "--jobs", str(jobs)])
            work = f"`edgevoice screen`, {count:,} FLAC files, `--jobs {jobs}`"
            yield Row(work, f"{duration_text(taken_s)}, {peak} in the largest process")


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        for part in (_file_rows, _cold_rows, _batch_rows):
            yield from part(Path(folder))
