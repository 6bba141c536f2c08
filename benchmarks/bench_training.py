"""The workstation's commands, on the training corpus and on one ten times as large. They use every core."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import soundfile

from benchmarks.timing import DATA, Row, duration_text
from edgevoice.model_data import READING
from edgevoice_export.corpus.manifest import read_corpus
from edgevoice_export.methods import METHODS

SVD = DATA / "svd" / "manifest.csv"
COPIES = 10


def _enlarged(folder: Path) -> Path:
    """Each copy starts a little later, so that it passes for another speaker's recording."""
    lines = ["path,label,speaker,sex,age"]
    for index, entry in enumerate(read_corpus(SVD)):
        samples, rate = soundfile.read(entry.path, dtype="int16")
        for copy in range(COPIES):
            soundfile.write(folder / f"{copy}-{index}.flac", samples[97 * copy :], rate)
            lines.append(
                f"{copy}-{index}.flac,{entry.pathological:d},{copy}-{entry.speaker},{entry.sex},{entry.age}"
            )
    (folder / "manifest.csv").write_text("\n".join(lines), encoding="utf-8")
    return folder / "manifest.csv"


def _taken_s(*words: str | Path) -> float:
    start_s = time.perf_counter()
    subprocess.run([sys.executable, "-m", "edgevoice", *words], check=True, capture_output=True)
    return time.perf_counter() - start_s


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        large = _enlarged(Path(folder))
        of_vowels = (method for method in METHODS if method != READING)
        calls = {f"train --method {method}": ["-o", f"{folder}/{method}.npz"] for method in of_vowels}
        calls |= {"evaluate --method gmm-hos": [], "evaluate --model measures": [], "relevance": []}
        calls["calibrate"] = ["-o", f"{folder}/site.evm"]
        for call, outputs in calls.items():
            small_s, large_s = (_taken_s(*call.split(), corpus, *outputs) for corpus in (SVD, large))
            taken = f"{duration_text(small_s)}; {duration_text(large_s)}"
            yield Row(f"`{call}`: SVD; {COPIES} times SVD", taken, ratio=f"{large_s / small_s:.1f}x as long")
        export = "export", f"{folder}/gmm-hos.npz", "-o", f"{folder}/m.evm", "--onnx", f"{folder}/m.onnx"
        yield Row("`export --onnx`, `gmm-hos`", duration_text(_taken_s(*export)))
    sweep = "evaluate --method hmm-discrete --protocol full"
    yield Row(f"`{sweep}`: SVD", duration_text(_taken_s(*sweep.split(), SVD)))
