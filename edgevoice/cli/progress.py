"""A line of progress on a terminal, which makes way for the rows printed above it."""

import sys
import time
from collections.abc import Callable

QUIET_S = 0.5  # work that ends sooner shows nothing


class Progress:
    def __init__(self, count_total: Callable[[], int]) -> None:
        self._count_total, self._total = count_total, 0
        self._start_s = time.monotonic()
        self._on_terminal = sys.stderr.isatty()
        self._width = 0

    def show(self, done: int) -> None:
        elapsed_s = time.monotonic() - self._start_s
        if not self._on_terminal or elapsed_s < QUIET_S:
            return
        self._total = max(self._total or self._count_total(), done)
        minutes, seconds = divmod(round(elapsed_s * (self._total - done) / done), 60)
        self._write(f"{done:,} of {self._total:,} files, {minutes}:{seconds:02} left")

    def clear(self) -> None:
        if self._width:
            self._write("")

    def _write(self, line: str) -> None:
        """With spaces and returns alone, since an old Windows console knows no escape codes."""
        print(f"\r{line:{self._width}}\r", end="", file=sys.stderr, flush=True)
        self._width = len(line)
