"""Instructions that the aarch64 build runs under qemu, Python's included. They are not a board's timings."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.timing import Row

HERE = Path(__file__).resolve().parent


def rows() -> Iterator[Row]:
    return counted("guest.py")


def counted(guest: str, *arguments: Path) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        plugin = f"{folder}/count.so"
        subprocess.run(["cc", "-O2", "-shared", "-fPIC", HERE / "arm" / "count.c", "-o", plugin], check=True)
        command = [HERE.parent / ".ci" / "arm-python", HERE / "arm" / guest, *arguments]
        printed = subprocess.check_output(command, env={**os.environ, "QEMU_PLUGIN": plugin}, text=True)
    lines = printed.splitlines()
    for name, instructions in zip(lines[::3], lines[2::3], strict=True):
        yield Row(name, f"{int(instructions) / 1e6:.2f} M aarch64 instructions")
