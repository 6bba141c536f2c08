"""The flags that choose a method and set its options, shared by `train` and `evaluate`."""

import argparse
from collections import defaultdict
from pathlib import Path
from typing import Any

from edgevoice.batch import core_count
from edgevoice.cli.values import MAX_JOBS, between
from edgevoice.errors import UsageError
from edgevoice_export.corpus.groups import TRUTHS
from edgevoice_export.study.trainers import flag, method_options


def add_corpus_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "corpus", metavar="MANIFEST", help="a CSV file, or a folder with one subfolder a class"
    )


def add_method_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--truth",
        choices=TRUTHS,
        help="what makes a voice pathological (default: the ratings for a model that rates, else the label)",
    )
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
    for name, fields in method_options().items():
        methods_by_help = defaultdict(list)
        for method, field in fields.items():
            default = (
                ""
                if isinstance(field.default, bool) or field.default == ""
                else f" (default: {field.default})"
            )
            methods_by_help[field.metadata["help"] + default].append(method)
        help_text = "; ".join(f"{', '.join(methods)}: {text}" for text, methods in methods_by_help.items())
        within, choices = field.metadata["within"], field.metadata["choices"]
        parsing: dict[str, Any] = (
            {"type": between(*within)}
            if within
            else {"choices": choices}
            if choices
            else {"metavar": "FOLDER"}
            if isinstance(field.default, str)
            else {"action": "store_true"}
        )
        group.add_argument(flag(name), **parsing, help=help_text, default=None)


def training_arguments(arguments: argparse.Namespace) -> dict[str, Any]:
    """What add_method_flags() parsed, as arguments of the Python calls."""
    names = "seed", "jobs", "truth", *method_options()
    return {name: value for name in names if (value := getattr(arguments, name)) is not None}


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
