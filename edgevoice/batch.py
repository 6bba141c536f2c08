"""Work on many items, spread over the cores, with the outcomes in order and only a few held at a time.

The workers are processes. The kernels release the GIL, but judging a take is many small numpy calls that
do not, and a decoder that crashes then costs one file and not the batch.
"""

import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

if TYPE_CHECKING:
    from concurrent.futures import Future, ProcessPoolExecutor
    from multiprocessing.process import BaseProcess

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

# A forked worker is ready at once. Elsewhere it has to start Python and import numpy.
START_METHOD, FEWEST_PARCELS_FOR_WORKERS = ("fork", 2) if sys.platform == "linux" else ("spawn", 5)
# Files go to a worker in parcels: enough to repay the trip, and few enough to keep the rows coming.
PARCEL_FILES, PARCEL_BYTES = 16, 2 << 20
WAITING_A_WORKER = 4
# A signal that comes just before a wait begins does not end it, so no wait for one lasts longer.
SIGNAL_CHECK_S = 0.5
MAX_WORKERS = 61  # Windows can wait on no more


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def in_workers(
    work: Callable[[Item], Outcome],
    items: Iterable[Item],
    workers: int,
    crashed: Callable[[Item], Outcome],
    path_of: Callable[[Item], str | Path] | None = None,
) -> Generator[Outcome, None, None]:
    """Like `map`, in worker processes if there is enough to do. Close it to stop them.

    `work` must be picklable. `crashed` gives the outcome of an item that ends its worker.
    With `path_of`, each item is a file, and small ones travel together.
    """
    parcels = _parcels(items, path_of) if path_of else ([item] for item in items)
    first = list(islice(parcels, max(workers, FEWEST_PARCELS_FOR_WORKERS)))
    if workers > 1 and len(first) >= FEWEST_PARCELS_FOR_WORKERS and not _Worker.this:
        yield from _Pool(work, crashed, min(workers, len(first), MAX_WORKERS)).outcomes(chain(first, parcels))
    else:
        yield from map(work, chain.from_iterable(chain(first, parcels)))


def _parcels(items: Iterable[Item], path_of: Callable[[Item], str | Path]) -> Iterator[list[Item]]:
    parcel, size = [], 0
    for item in items:
        parcel.append(item)
        with suppress(OSError, ValueError):  # reading it names the cause
            size += Path(path_of(item)).stat().st_size
        if len(parcel) == PARCEL_FILES or size >= PARCEL_BYTES:
            yield parcel
            parcel, size = [], 0
    if parcel:
        yield parcel


def _hold_ctrl_c(held: bool) -> None:
    """A held Ctrl-C waits, where an ignored one is lost. New processes inherit the hold."""
    if sys.platform != "win32":
        signal.pthread_sigmask(signal.SIG_BLOCK if held else signal.SIG_UNBLOCK, [signal.SIGINT])


class _Worker:
    """The state of a worker process. Ctrl-C ends its work, and its parent then ends it."""

    this: "_Worker | None" = None

    def __init__(self, work: Callable[[Any], Any]) -> None:
        self.work, self.busy, self.interrupted = work, False, False
        _Worker.this = self
        if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:
            signal.signal(signal.SIGINT, self._interrupt)
        threading.Thread(target=self._end_with_parent, daemon=True).start()
        _hold_ctrl_c(False)

    def _interrupt(self, *_: object) -> None:
        self.interrupted = True
        if self.busy:
            self.busy = False
            raise KeyboardInterrupt

    @staticmethod
    def _end_with_parent() -> None:
        from multiprocessing import parent_process

        if parent := parent_process():
            parent.join()
            os._exit(1)

    @classmethod
    def run(cls, parcel: list[Any]) -> list[Any]:
        assert cls.this
        try:
            cls.this.busy = True
            if cls.this.interrupted:
                raise KeyboardInterrupt
            return list(map(cls.this.work, parcel))
        finally:
            cls.this.busy = False


class _Pool(Generic[Item, Outcome]):
    """Worker processes that are started again after a crash."""

    def __init__(
        self, work: Callable[[Item], Outcome], crashed: Callable[[Item], Outcome], size: int
    ) -> None:
        self._work, self._crashed, self._size = work, crashed, size
        self._executor: ProcessPoolExecutor | None = None
        self._processes: set[BaseProcess] = set()

    def outcomes(self, parcels: Iterator[list[Item]]) -> Iterator[Outcome]:
        waiting: deque[tuple[list[Item], Future[list[Outcome]] | None]] = deque()
        try:
            while True:
                room = WAITING_A_WORKER * self._size - len(waiting)
                waiting.extend((parcel, self._submit(parcel)) for parcel in islice(parcels, room))
                if not waiting:
                    return
                parcel, future = waiting.popleft()
                done = self._finished(future)
                if not done:  # a crash fails everything under way, whichever item caused it
                    done = [self._alone(item) for item in parcel]
                    waiting = deque((later, self._submit(later)) for later, _ in waiting)
                yield from done
        finally:
            self._stop()

    def _submit(self, parcel: list[Item]) -> "Future[list[Outcome]] | None":
        # Imported late, since one file needs no workers and these take longer than screening it.
        from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
        from multiprocessing import active_children, get_context

        if self._executor is None:
            self._executor = ProcessPoolExecutor(
                self._size, get_context(START_METHOD), _Worker, (self._work,)
            )
        others = active_children()
        _hold_ctrl_c(True)  # until a worker that starts now has its handler
        try:
            return self._executor.submit(_Worker.run, parcel)
        except BrokenExecutor:
            return None
        finally:
            self._processes |= set(active_children()).difference(others)
            _hold_ctrl_c(False)

    def _finished(self, future: "Future[list[Outcome]] | None") -> list[Outcome]:
        """Empty after a crash."""
        from concurrent.futures import BrokenExecutor

        with suppress(BrokenExecutor):
            while future:
                try:
                    future.exception(SIGNAL_CHECK_S)
                except TimeoutError:
                    if all(process.is_alive() for process in self._processes):
                        continue
                    break  # work that is submitted during a crash may never be failed
                return future.result()
        for process in self._processes:  # the pool would wait for ever on one that started during the crash
            process.kill()
        self._stop()
        return []

    def _alone(self, item: Item) -> Outcome:
        done = self._finished(self._submit([item]))
        return done[0] if done else self._crashed(item)

    def _stop(self) -> None:
        """Interrupts the work under way, since a worker that started after Ctrl-C has not heard it."""
        while self._processes and sys.platform != "win32":
            if (process := self._processes.pop()).is_alive() and process.pid:
                with suppress(ProcessLookupError):
                    os.kill(process.pid, signal.SIGINT)
        if self._executor:
            self._executor.shutdown(cancel_futures=True)
            self._executor = None
