"""Compiles csrc/ once per instruction set and writes the cffi module that describes it.

Hatchling runs this as a hook. `python build.py` does the same in a checkout.
Set CC (and CFLAGS) to compile the host's libraries with your own compiler.
"""

import argparse
import os
import platform
import re
import shlex
import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import cffi
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

ROOT = Path(__file__).resolve().parent
CORE = ROOT / "edgevoice" / "core"
# On Windows on ARM, an x64 Python needs x64 libraries, though `platform.machine()` may say ARM64.
PROCESSOR = sysconfig.get_platform() if sys.platform == "win32" else platform.machine()
HOST = (platform.system().lower(), "aarch64" if PROCESSOR.endswith(("aarch64", "arm64")) else "x86_64")
BOARD = ("linux", "aarch64")

INSTRUCTION_SETS: dict[str, dict[str, list[str]]] = {
    "aarch64": {"neon": []},
    "x86_64": {
        "sse2": [],
        "avx2": ["-mavx2", "-mfma"],
        "avx512": ["-mavx2", "-mfma", "-mavx512f", "-mavx512dq", "-mavx512vl"],
    },
}
# Linux needs no C runtime at link time, and zig would spend most of the build making one.
ZIG_TARGETS = {"linux": ("linux-gnu", "-nostdlib"), "darwin": ("macos.11.0",), "windows": ("windows-gnu",)}
LIBRARY_SUFFIXES = {"linux": "so", "darwin": "dylib", "windows": "dll"}
WHEEL_PLATFORMS = {
    ("linux", "x86_64"): "linux_x86_64",
    ("linux", "aarch64"): "linux_aarch64",
    ("darwin", "x86_64"): "macosx_11_0_x86_64",
    ("darwin", "aarch64"): "macosx_11_0_arm64",
    ("windows", "x86_64"): "win_amd64",
    ("windows", "aarch64"): "win_arm64",
}
COMMON_FLAGS = [
    *("-std=gnu11", "-O3", "-shared", "-fPIC", "-fvisibility=hidden", "-fno-stack-protector"),
    *("-ffp-contract=fast", "-fno-math-errno", "-Wall", "-Wextra", "-Wshadow", "-Wvla"),
]


def compiler_for(system: str, machine: str) -> list[str]:
    if (system, machine) == HOST and "CC" in os.environ:
        return shlex.split(os.environ["CC"])
    target, *flags = ZIG_TARGETS[system]
    zig = [sys.executable, "-m", "ziglang", "cc"]
    return [*zig, "-target", f"{machine}-{target}", "-mcpu=baseline", "-g0", "-s", *flags]


def compile_library(
    system: str, machine: str, instruction_set: str, folder: Path, extra_flags: list[str]
) -> None:
    library = folder / f"{system}-{instruction_set}.{LIBRARY_SUFFIXES[system]}"
    unfinished = library.with_stem("unfinished-" + library.stem)
    flags = [*COMMON_FLAGS, *INSTRUCTION_SETS[machine][instruction_set], *extra_flags]
    sources = sorted((ROOT / "csrc").glob("*.c"))
    subprocess.run([*compiler_for(system, machine), *flags, *map(str, sources), "-o", unfinished], check=True)
    # A running process may have the old library mapped, so it is replaced and never overwritten.
    unfinished.replace(library)


def write_ffi_module() -> None:
    header = (ROOT / "csrc" / "edgevoice.h").read_text(encoding="utf-8")
    ffi = cffi.FFI()
    ffi.cdef(re.sub(r"^#.*|\bEV_API\b", "", header, flags=re.MULTILINE))
    ffi.set_source("edgevoice.core._ffi", None)
    ffi.emit_python_code(str(CORE / "_ffi.py"))


def build(
    folder: Path = CORE / "lib", targets: frozenset[tuple[str, str]] = frozenset({HOST, BOARD})
) -> None:
    if sys.maxsize < 2**32:
        raise SystemExit("edgevoice needs a 64-bit system and a 64-bit Python.")
    folder.mkdir(parents=True, exist_ok=True)
    users_flags = shlex.split(os.environ.get("CFLAGS", ""))
    # Flags for the host's processor must not reach the board's library that is built beside it.
    flags = {target: users_flags if target == HOST or len(targets) == 1 else [] for target in targets}
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        jobs = [
            pool.submit(compile_library, system, machine, name, folder, flags[system, machine])
            for system, machine in targets
            for name in INSTRUCTION_SETS[machine]
        ]
    for job in jobs:
        job.result()
    write_ffi_module()


class CoreBuildHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        build()
        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-{WHEEL_PLATFORMS[HOST]}"
        build_data["artifacts"] += ["edgevoice/core/_ffi.py"]
        build_data["artifacts"] += [f"edgevoice/core/lib/{system}-*" for system, _ in (HOST, BOARD)]


if __name__ == "__main__":
    if __spec__ is not None:
        raise SystemExit(
            "`python -m build` found edgevoice's own build.py. Use `pyproject-build` or `uv build`."
        )
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=CORE / "lib", help="where the libraries go")
    parser.add_argument(
        "--target", choices=["-".join(pair) for pair in WHEEL_PLATFORMS], help="only this one"
    )
    call = parser.parse_args()
    build(call.folder, frozenset({tuple(call.target.split("-"))} if call.target else {HOST, BOARD}))
