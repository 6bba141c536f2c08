"""Screening files. Whatever is wrong with one becomes its own outcome, and never stops the others."""

import os
from collections.abc import Generator, Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from edgevoice.assessment import Assessment
from edgevoice.audio import Audio
from edgevoice.audio.folders import recordings_in
from edgevoice.audio.read import read_file
from edgevoice.batch import in_workers
from edgevoice.errors import EdgevoiceError
from edgevoice.model import Model, load_model
from edgevoice.result import Result
from edgevoice.take import Refusal

if TYPE_CHECKING:
    from edgevoice.report.sheet import Sheet

UNREADABLE = "unreadable"

_loaded = cache(load_model)  # once in each process


class Unreadable(NamedTuple):
    path: str
    cause: str


Input: TypeAlias = str | Unreadable


class Outcome(NamedTuple):
    path: str
    result: Result
    sheet: "Sheet | None"  # its page of the report, if one was asked for


class Screening(NamedTuple):
    """How each file is screened."""

    model_source: str | None = None
    channel: int | None = None
    measures: bool = False
    allow_lossy: bool = False
    report: bool = False
    sex: str | None = None
    speech: tuple[str, ...] = ()  # the files in which the same person reads aloud
    language: str | None = None
    encoder: str | None = None

    @property
    def model(self) -> Model:
        return _loaded(self.model_source, encoder=self.encoder)

    def outcomes(self, inputs: Iterable[Input], workers: int) -> Generator[Outcome, None, None]:
        """In the order of the inputs."""
        return in_workers(self._outcome_of, inputs, workers, self._crashed, _path_of)

    def _outcome_of(self, each: Input) -> Outcome:
        return self._failed(*each) if isinstance(each, Unreadable) else self._screen(each)

    def _screen(self, path: str) -> Outcome:
        try:
            audio = read_file(path, self.channel)
            limits = self.model.limits._replace(lossy_from_kbps=None) if self.allow_lossy else None
            speech = (read_file(each, self.channel) for each in self.speech)
            return self._outcome(path, self.model.assess(audio, limits, speech, self.language), audio)
        except EdgevoiceError as error:
            return self._failed(path, str(error).removeprefix(f"{path}: "))
        except MemoryError:
            return self._failed(path, "There is not enough memory for it. Cut it to the vowel.")

    def _crashed(self, each: Input) -> Outcome:
        return self._failed(_path_of(each), "Reading it crashed or ran out of memory. Save it again as WAV.")

    def _failed(self, path: str, cause: str) -> Outcome:
        refusal = Refusal(UNREADABLE, cause)
        assessment = Assessment(self.model, (), refusal).with_speech(
            [refusal] * bool(self.speech), self.language
        )
        return self._outcome(path, assessment, None)

    def _outcome(self, path: str, assessment: Assessment, audio: Audio | None) -> Outcome:
        result = assessment.result(measures=self.measures)
        if not self.report:
            return Outcome(path, result, None)
        from edgevoice.report.sheet import sheet

        return Outcome(path, result, sheet(path, assessment, audio, self.sex))


def _path_of(each: Input) -> str:
    return each if isinstance(each, str) else each.path


def list_inputs(names: Iterable[str], skipped: list[str] | None = None) -> Iterator[Input]:
    """Each file, and the recordings in each folder. A folder's other files are added to `skipped`."""
    for name in names:
        if os.path.isdir(name):  # noqa: PTH112 (Path takes "" for the current folder)
            yield from _inputs_in(name, skipped)
        elif os.name == "nt" and {"*", "?"} & set(name):  # its shells leave wildcards to the program
            from glob import glob

            yield from sorted(glob(name.replace("[", "[[]"))) or [name]  # noqa: PTH207
        else:
            yield name


def _inputs_in(folder: str, skipped: list[str] | None) -> Iterator[Input]:
    found = None
    for found in recordings_in(folder, skipped):
        yield found if isinstance(found, str) else Unreadable(found.filename, f"{found.strerror}.")
    if found is None:
        yield Unreadable(folder, "The folder holds no recordings.")
