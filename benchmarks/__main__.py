"""Runs benchmarks/bench_*.py, or those named, and prints one Markdown table."""

import os
import sys
from importlib import import_module
from pathlib import Path

# Every contender gets one core. The OpenBLAS pins would hold numpy to an old, slower kernel.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
os.environ.pop("OPENBLAS_CORETYPE", None)
os.environ.pop("OPENBLAS_L2_SIZE", None)

names = sys.argv[1:] or sorted(
    path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py")
)
print("| Work | edgevoice | Peer | Ratio |\n|---|---|---|---|")
for name in names:
    for row in import_module(f"benchmarks.bench_{name}").rows():
        print("|", " | ".join(row), "|", flush=True)
