"""Making a method's trainer from its options, and reading a corpus for it."""

import dataclasses
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from edgevoice.errors import UsageError
from edgevoice.limits import method_limits
from edgevoice_export.corpus import Entry
from edgevoice_export.corpus.recordings import Recording, Skipped, describe_recordings, extract_from_take
from edgevoice_export.methods import METHODS, trainer_class


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def method_options() -> dict[str, dict[str, dataclasses.Field[Any]]]:
    """For each option's name, the methods that take it."""
    options: dict[str, dict[str, dataclasses.Field[Any]]] = defaultdict(dict)
    for method in METHODS:
        for field in dataclasses.fields(trainer_class(method)):
            if field.metadata and field.name != "seed":
                options[field.name][method] = field
    return dict(options)


def check_options(method: str | None, given: Mapping[str, Any]) -> None:
    options = method_options() if given else {}
    for name, value in given.items():
        if name not in options:
            raise UsageError(f"There is no option {name!r}. The methods' are: {', '.join(options)}.")
        if method is None or method not in options[name]:
            raise UsageError(f"{flag(name)} applies only to --method {' or '.join(options[name])}.")
        within, choices = (options[name][method].metadata[key] for key in ("within", "choices"))
        if within and not (isinstance(value, int | type(within[0])) and within[0] <= value <= within[1]):
            raise UsageError(f"{flag(name)} must be from {within[0]} to {within[1]}.")
        if choices and value not in choices:
            raise UsageError(f"{flag(name)} must be one of: {', '.join(choices)}.")


def make_trainer(method: str, seed: int, options: Mapping[str, Any]) -> Any:
    if method not in METHODS:
        raise UsageError(f"There is no method {method!r}. They are: {', '.join(METHODS)}.")
    check_options(method, options)
    return trainer_class(method)(seed=seed, **options)


def read_for(method: str, trainer: Any, entries: Sequence[Entry], jobs: int) -> list[Recording | Skipped]:
    limits = getattr(trainer, "limits", None) or method_limits(method, trainer.min_rate_hz)
    with_speech = getattr(trainer, "uses_speech", False)
    return describe_recordings(
        entries, partial(extract_from_take, limits, trainer.extract, with_speech), jobs
    )
