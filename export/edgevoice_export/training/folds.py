"""Work on the folds of a corpus, one after another or spread over cores or a cluster."""

from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from typing import NoReturn, TypeVar

import joblib
import numpy as np

from edgevoice.arrays import Float64
from edgevoice.batch import Item, Outcome, in_workers
from edgevoice.progress import progress
from edgevoice_export.corpus import Example
from edgevoice_export.corpus.splits import speaker_folds

Features = TypeVar("Features")

INNER_FOLDS = 5


def out_of_fold_scores(
    examples: Sequence[Example[Features]],
    fit_and_score: Callable[[list[Example[Features]], list[Features]], Float64],
    seed: int,
) -> Float64:
    """Each example's score from a model that was fitted without its speaker."""
    scores = np.empty(len(examples))
    folds = speaker_folds([example.entry for example in examples], INNER_FOLDS, seed)
    for train, test in progress(folds, "folds", lambda: len(folds)):
        scores[test] = fit_and_score([examples[i] for i in train], [examples[i].features for i in test])
    return scores


def _work_on(work: Callable[[Item], Outcome], items: Sequence[Item], index: int) -> Outcome:
    return work(items[index])


def _crashed(index: int) -> NoReturn:
    raise MemoryError


def in_parallel(work: Callable[[Item], Outcome], items: Sequence[Item], unit: str) -> list[Outcome]:
    """An enclosing joblib.parallel_config() gives the number of workers, or a cluster's back end."""
    backend, workers = joblib.parallel.get_active_backend()
    if not isinstance(backend, joblib.parallel.LokyBackend):
        return list(joblib.Parallel()(map(joblib.delayed(work), items)))
    # Sent by number, so that forked workers share the features and get no copy.
    by_number = partial(_work_on, work, items)
    with closing(
        in_workers(by_number, range(len(items)), joblib.effective_n_jobs(workers), _crashed)
    ) as done:
        return list(progress(done, unit, lambda: len(items)))
