"""Types of command-line values."""

import argparse
from collections.abc import Callable
from typing import TypeVar

MAX_JOBS = 4096

Number = TypeVar("Number", int, float)


def between(lowest: Number, highest: Number) -> Callable[[str], Number]:
    """Whole numbers if the limits are."""

    def number(text: str) -> Number:
        value = type(lowest)(text)
        if not lowest <= value <= highest:
            raise argparse.ArgumentTypeError(f"must be from {lowest} to {highest}")
        return value

    return number
