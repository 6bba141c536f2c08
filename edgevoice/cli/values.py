"""Types and defaults for command-line values."""

import argparse
import os
import sys
from collections.abc import Callable
from typing import TypeVar

MAX_JOBS = 4096

Number = TypeVar("Number", int, float)


def core_count() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def between(lowest: Number, highest: Number) -> Callable[[str], Number]:
    """Whole numbers if the limits are."""

    def number(text: str) -> Number:
        value = type(lowest)(text)
        if not lowest <= value <= highest:
            raise argparse.ArgumentTypeError(f"must be from {lowest} to {highest}")
        return value

    return number
