"""Loads the library for this processor, and calls its kernels."""

import os
import sys
import threading
from pathlib import Path
from typing import Any

from edgevoice.arrays import AnyArray
from edgevoice.core._ffi import ffi as ffi
from edgevoice.errors import UsageError

_FOLDER = Path(os.environ.get("EDGEVOICE_LIBRARY_FOLDER") or Path(__file__).with_name("lib"))
_SYSTEM, _SUFFIX = {"darwin": ("darwin", "dylib"), "win32": ("windows", "dll")}.get(
    sys.platform, ("linux", "so")
)
_POINTER_TYPES = {
    "f": ffi.typeof("float[]"),
    "d": ffi.typeof("double[]"),
    "i": ffi.typeof("int32_t[]"),
    **({"l": ffi.typeof("int32_t[]")} if sys.platform == "win32" else {}),
}
NULL = ffi.NULL


def _open(name: str) -> Any:
    return ffi.dlopen(str(_FOLDER / f"{_SYSTEM}-{name}.{_SUFFIX}"))


def supported_instruction_sets() -> list[str]:
    """Those that this processor can run, narrowest first."""
    if sys.platform == "win32":
        is_arm = "ARM64" in sys.version
    else:
        is_arm = os.uname().machine in ("aarch64", "arm64")
    if is_arm:
        return ["neon"]
    baseline = _open("sse2")
    most_lanes = baseline.ev_processor_lane_count()
    return [name for name, lanes in (("sse2", 4), ("avx2", 8), ("avx512", 16)) if lanes <= most_lanes]


def select_instruction_set(name: str | None) -> None:
    """Makes every later call use this instruction set, or the widest one."""
    global instruction_set, kernels
    supported = supported_instruction_sets()
    if name and name.lower() not in supported:
        raise UsageError(f"EDGEVOICE_ISA is {name!r}, but this processor runs only {', '.join(supported)}.")
    instruction_set = name.lower() if name else supported[-1]
    kernels = _open(instruction_set)


instruction_set: str
kernels: Any
select_instruction_set(os.environ.get("EDGEVOICE_ISA"))


class _Scratch(threading.local):
    def __init__(self) -> None:
        self.struct = ffi.new("ev_scratch *")

    def grow(self) -> None:
        self.memory = self.struct.memory = ffi.new("char[]", self.struct.needed_bytes)
        self.struct.capacity_bytes = self.struct.needed_bytes


_scratch = _Scratch()


def pointer(array: Any) -> Any:
    """A typed pointer that keeps the array alive. cffi refuses a wrong type or a gap between elements."""
    return ffi.from_buffer(_POINTER_TYPES[array.dtype.char], array)


class Plan:
    """A C struct, with the arrays and other plans that it points to kept alive."""

    def __init__(self, type_name: str, **fields: "float | AnyArray | Plan | None") -> None:
        self._fields = fields
        self.struct = ffi.new(f"{type_name} *")
        for name, value in fields.items():
            if isinstance(value, Plan):
                setattr(self.struct, name, value.struct)
            elif value is not None:
                setattr(self.struct, name, value if isinstance(value, int | float) else pointer(value))


def call(kernel_name: str, *arguments: object) -> None:
    """Runs a kernel, without the GIL, passing this thread's scratch as its last argument."""
    kernel = getattr(kernels, kernel_name)
    while status := kernel(*arguments, _scratch.struct):
        if status != kernels.EV_NEED_SCRATCH:
            raise ValueError(f"{kernel_name} was given a size or an index that is out of range.")
        _scratch.grow()
