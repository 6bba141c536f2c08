"""Progress bars, and work spread over cores or a cluster."""

import multiprocessing
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from importlib.util import find_spec
from typing import TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_bar_in_use = threading.Lock()


def progress(items: Iterable[Item], label: str, total: int) -> Iterator[Item]:
    """Shows a bar on a terminal, unless this runs in a worker or under another bar."""
    # `calibrate` runs on a kiosk, which has no tqdm.
    if multiprocessing.parent_process() or not find_spec("tqdm") or not _bar_in_use.acquire(blocking=False):
        yield from items
        return
    from tqdm import tqdm

    try:
        yield from tqdm(items, label, total, leave=False, disable=None)
    finally:
        _bar_in_use.release()


def in_parallel(work: Callable[[Item], Outcome], items: Sequence[Item], label: str) -> list[Outcome]:
    """Maps through joblib, so that an enclosing joblib.parallel_config() chooses the back end."""
    import joblib

    backend, _ = joblib.parallel.get_active_backend()
    streams = getattr(backend, "supports_return_generator", False)  # Ray's back end cannot
    run = joblib.Parallel(return_as="generator" if streams else "list")
    return list(progress(run(map(joblib.delayed(work), items)), label, len(items)))
