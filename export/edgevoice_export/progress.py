"""Progress bars, and work spread over cores or a cluster."""

import multiprocessing
import signal
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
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


@contextmanager
def _ignoring_ctrl_c() -> Iterator[None]:
    """Workers that start meanwhile inherit this, and so print no traceback when their parent is stopped."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


@contextmanager
def _stopping_quietly() -> Iterator[None]:
    """When stopped, joblib warns of the work left undone, and its manager thread may trip over that work."""
    report = threading.excepthook

    def report_others(fault: threading.ExceptHookArgs) -> None:
        if not (fault.exc_type is KeyError and fault.thread and fault.thread.name == "ExecutorManagerThread"):
            report(fault)

    threading.excepthook = report_others
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="joblib")
            yield
    finally:
        threading.excepthook = report


def in_parallel(work: Callable[[Item], Outcome], items: Sequence[Item], label: str) -> list[Outcome]:
    """Maps through joblib, so that an enclosing joblib.parallel_config() chooses the back end."""
    import joblib

    backend, _ = joblib.parallel.get_active_backend()
    calls = map(joblib.delayed(work), items)
    if not getattr(backend, "supports_return_generator", False):  # as with Ray
        return list(joblib.Parallel()(calls))
    with _ignoring_ctrl_c():
        outcomes = joblib.Parallel(return_as="generator")(calls)
    with _stopping_quietly(), closing(outcomes):
        return list(progress(outcomes, label, len(items)))
