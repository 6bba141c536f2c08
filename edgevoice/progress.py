"""A line of progress on a terminal, which makes way for the rows printed above it."""

import sys
import threading
import time
from collections.abc import Callable, Generator, Iterable
from typing import TypeVar

Item = TypeVar("Item")

QUIET_S = 0.5  # work that ends sooner shows nothing

_line_in_use = threading.Lock()


def _write(line: str, replaced: str) -> str:
    """With spaces and returns alone, since an old Windows console knows no escape codes."""
    if line or replaced:
        print(f"\r{line.ljust(len(replaced))}\r", end="", file=sys.stderr, flush=True)
    return line


def progress(items: Iterable[Item], unit: str, count_total: Callable[[], int]) -> Generator[Item, None, None]:
    """Passes the items on, and shows how many are left. Work inside other work shows nothing."""
    in_worker = "multiprocessing" in sys.modules and sys.modules["multiprocessing"].parent_process()
    if not sys.stderr.isatty() or in_worker or not _line_in_use.acquire(blocking=False):
        yield from items
        return
    start_s, total, shown = time.monotonic(), 0, ""
    try:
        for done, item in enumerate(items, 1):
            shown = _write("", shown)
            yield item
            if (elapsed_s := time.monotonic() - start_s) >= QUIET_S:
                total = max(total or count_total(), done)
                minutes, seconds = divmod(round(elapsed_s * (total - done) / done), 60)
                shown = _write(f"{done:,} of {total:,} {unit}, {minutes}:{seconds:02} left", shown)
    finally:
        _line_in_use.release()
        _write("", shown)
