"""Screening files. Whatever is wrong with one becomes its own outcome, and never stops the others."""

import os
import sys
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np

from edgevoice.arrays import Samples
from edgevoice.audio.folders import recordings_in
from edgevoice.audio.lossy import CAVEAT, LossySamples
from edgevoice.audio.read import read_audio
from edgevoice.errors import EdgevoiceError
from edgevoice.model import Model, load_model
from edgevoice.result import Result

UNREADABLE = "unreadable"
# Files go to a worker in parcels: enough to repay the trip, and few enough to keep the rows coming.
PARCEL_FILES, PARCEL_BYTES = 16, 2 << 20
FEWEST_PARCELS_FOR_WORKERS = 2 if sys.platform == "linux" else 6  # only there do they start at once

_loaded = cache(load_model)  # once in each process


class Unreadable(NamedTuple):
    path: str
    cause: str


Input: TypeAlias = str | Unreadable


class Outcome(NamedTuple):
    path: str
    result: Result
    sheet: str  # its page of the report, if one was asked for


class Screening(NamedTuple):
    """How each file is screened."""

    model_source: str | None = None
    channel: int | None = None
    measures: bool = False
    allow_lossy: bool = False
    report: bool = False
    sex: str | None = None

    @property
    def model(self) -> Model:
        return _loaded(self.model_source)

    def outcomes(self, inputs: Iterable[Input], workers: int) -> Generator[list[Outcome], None, None]:
        """A few at a time, in the order of the inputs."""
        parcels = _parcels(inputs)
        first = list(islice(parcels, max(workers, FEWEST_PARCELS_FOR_WORKERS)))
        if workers > 1 and len(first) >= FEWEST_PARCELS_FOR_WORKERS:
            from edgevoice.batch import Batch

            batch = Batch(self.screen_all, self._crashed, min(workers, len(first)))
            yield from batch.outcomes(chain(first, parcels))
        else:
            yield from map(self.screen_all, chain(first, parcels))

    def screen_all(self, inputs: Sequence[Input]) -> list[Outcome]:
        return [
            self._failed(*each) if isinstance(each, Unreadable) else self._screen(each) for each in inputs
        ]

    def _screen(self, path: str) -> Outcome:
        try:
            samples, rate = read_audio(path, self.channel)
            at_own_risk = self.allow_lossy and isinstance(samples, LossySamples)
            audio = np.asarray(samples) if at_own_risk else samples, rate
            result = self.model.screen(*audio, measures=self.measures or self.report)
            if at_own_risk and result.score is not None:
                result = result._replace(message=CAVEAT)
            return self._outcome(path, result, audio)
        except EdgevoiceError as error:
            return self._failed(path, str(error).removeprefix(f"{path}: "))
        except MemoryError:
            return self._failed(path, "There is not enough memory for it. Cut it to the vowel.")

    def _crashed(self, each: Input) -> Outcome:
        path = each if isinstance(each, str) else each.path
        return self._failed(path, "Reading it crashed or ran out of memory. Save it again as WAV.")

    def _failed(self, path: str, cause: str) -> Outcome:
        return self._outcome(path, Result.unusable(UNREADABLE, cause, self.model.name), None)

    def _outcome(self, path: str, result: Result, audio: tuple[Samples, int] | None) -> Outcome:
        if not self.report:
            return Outcome(path, result, "")
        from edgevoice.report.sheet import sheet

        return Outcome(path, result, sheet(path, result, self.model, audio, self.sex))


def _parcels(inputs: Iterable[Input]) -> Iterator[Sequence[Input]]:
    parcel: list[Input] = []
    size = 0
    for each in inputs:
        parcel.append(each)
        if isinstance(each, str):
            with suppress(OSError):  # reading it names the cause
                size += Path(each).stat().st_size
        if len(parcel) == PARCEL_FILES or size >= PARCEL_BYTES:
            yield parcel
            parcel, size = [], 0
    if parcel:
        yield parcel


def list_inputs(names: Iterable[str]) -> Iterator[Input]:
    """Each file, and the recordings in each folder."""
    for name in names:
        if os.path.isdir(name):  # noqa: PTH112 (Path takes "" for the current folder)
            yield from _inputs_in(name)
        elif os.name == "nt" and {"*", "?"} & set(name):  # its shells leave wildcards to the program
            from glob import glob

            yield from sorted(glob(name.replace("[", "[[]"))) or [name]  # noqa: PTH207
        else:
            yield name


def _inputs_in(folder: str) -> Iterator[Input]:
    found = None
    for found in recordings_in(folder):
        yield found if isinstance(found, str) else Unreadable(found.filename, f"{found.strerror}.")
    if found is None:
        yield Unreadable(folder, "The folder holds no recordings.")
