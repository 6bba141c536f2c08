"""The flags that choose a method and set its options, shared by `train` and `evaluate`."""

import argparse
import dataclasses
from collections import defaultdict
from pathlib import Path
from typing import Any

from edgevoice.batch import core_count
from edgevoice.cli.values import MAX_JOBS, between
from edgevoice.errors import UsageError
from edgevoice_export.methods import METHODS, trainer_class
from edgevoice_export.training import Trainer


def _options() -> dict[str, dict[str, dataclasses.Field[Any]]]:
    """For each option's name, the methods that take it."""
    options: dict[str, dict[str, dataclasses.Field[Any]]] = defaultdict(dict)
    for method in METHODS:
        for field in dataclasses.fields(trainer_class(method)):
            if field.metadata and field.name != "seed":
                options[field.name][method] = field
    return options


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def add_corpus_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "corpus", metavar="MANIFEST", help="a CSV file, or a folder with one subfolder a class"
    )


def add_method_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--seed", type=between(0, 2**32 - 1), default=0, help="the same seed gives the same result"
    )
    parser.add_argument(
        "--jobs",
        type=between(1, MAX_JOBS),
        default=core_count(),
        help="worker processes (default: one a core)",
    )
    group = parser.add_argument_group("options of the methods")
    for name, fields in _options().items():
        methods_by_help = defaultdict(list)
        for method, field in fields.items():
            default = "" if isinstance(field.default, bool) else f" (default: {field.default})"
            methods_by_help[field.metadata["help"] + default].append(method)
        help_text = "; ".join(f"{', '.join(methods)}: {text}" for text, methods in methods_by_help.items())
        within, choices = field.metadata["within"], field.metadata["choices"]
        parsing: dict[str, Any] = (
            {"type": between(*within)}
            if within
            else {"choices": choices}
            if choices
            else {"action": "store_true"}
        )
        group.add_argument(_flag(name), **parsing, help=help_text, default=None)


def given_options(arguments: argparse.Namespace, method: str | None) -> dict[str, Any]:
    """The options on the command line, all of which must belong to the method."""
    options = _options()
    given = {name: value for name in options if (value := getattr(arguments, name)) is not None}
    for name in given:
        if method not in options[name]:
            raise UsageError(f"{_flag(name)} applies only to --method {' or '.join(options[name])}.")
    return given


def make_trainer(arguments: argparse.Namespace) -> Trainer[Any]:
    trainer: Trainer[Any] = trainer_class(arguments.method)(
        seed=arguments.seed, **given_options(arguments, arguments.method)
    )
    return trainer


def check_outputs(source: str, *outputs: str | None) -> None:
    """Finds a mistyped output before the long work, not after it."""
    taken = {Path(source).resolve()}
    for output in filter(None, outputs):
        path = Path(output).resolve()
        if path in taken:
            raise UsageError(f"{output} is named twice, and one use would overwrite the other.")
        if path.is_dir() or not path.parent.is_dir():
            raise UsageError(f"{output}: the output must be a file in a folder that exists.")
        taken.add(path)
