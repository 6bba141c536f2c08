"""Work on many files, spread over the cores, with the outcomes in order and only a few held at a time.

The workers are processes. The kernels release the GIL, but judging a take is many small numpy calls that
do not, and a decoder that crashes then costs one file and not the batch.
"""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from itertools import islice
from typing import Generic, TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

# A forked worker is ready at once. Elsewhere it has to start Python and import numpy.
START_METHOD = "fork" if sys.platform == "linux" else "spawn"
WAITING_A_WORKER = 4
MAX_WORKERS = 61  # Windows can wait on no more


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C means
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


class Batch(Generic[Item, Outcome]):
    """`work` must be picklable. `crashed` gives the outcome of an item that ends its worker."""

    def __init__(
        self,
        work: Callable[[Sequence[Item]], list[Outcome]],
        crashed: Callable[[Item], Outcome],
        workers: int,
    ) -> None:
        self._work, self._crashed, self._workers = work, crashed, min(workers, MAX_WORKERS)
        self._pool: ProcessPoolExecutor | None = None

    def outcomes(self, parcels: Iterator[Sequence[Item]]) -> Generator[list[Outcome], None, None]:
        waiting: deque[tuple[Sequence[Item], Future[list[Outcome]] | None]] = deque()
        try:
            while True:
                room = WAITING_A_WORKER * self._workers - len(waiting)
                waiting.extend((parcel, self._submit(parcel)) for parcel in islice(parcels, room))
                if not waiting:
                    return
                parcel, future = waiting.popleft()
                done = self._finished(future)
                if done is None:  # a crash fails everything under way, whichever item caused it
                    self._stop()
                    done = [self._alone(item) for item in parcel]
                    waiting = deque((later, self._submit(later)) for later, _ in waiting)
                yield done
        finally:
            self._stop()

    def _submit(self, parcel: Sequence[Item]) -> Future[list[Outcome]] | None:
        if self._pool is None:
            context = multiprocessing.get_context(START_METHOD)
            self._pool = ProcessPoolExecutor(self._workers, context, _start_worker)
        with suppress(BrokenProcessPool):
            return self._pool.submit(self._work, parcel)
        return None

    @staticmethod
    def _finished(future: Future[list[Outcome]] | None) -> list[Outcome] | None:
        with suppress(BrokenProcessPool):
            return future.result() if future else None
        return None

    def _alone(self, item: Item) -> Outcome:
        if done := self._finished(self._submit([item])):
            return done[0]
        self._stop()
        return self._crashed(item)

    def _stop(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)
            self._pool = None
