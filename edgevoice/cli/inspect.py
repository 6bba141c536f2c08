"""`edgevoice inspect`."""

import argparse
import json
import sys
from collections.abc import Iterator, Mapping
from typing import Any

from edgevoice.model import find_model, load_model
from edgevoice.text import json_line, printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model", metavar="MODEL", nargs="?", help="a file or a built-in name (default: the default)"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def _lines(facts: Mapping[str, Any], indent: str = "") -> Iterator[str]:
    for name, value in facts.items():
        if isinstance(value, Mapping):
            yield f"{indent}{name}:"
            yield from _lines(value, indent + "  ")
        elif name == "heard" and isinstance(value, str):  # 16 digits for each recording
            yield f"{indent}{name}: {len(value) // 16} fingerprints of recordings"
        else:
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            yield f"{indent}{name}: {text}"


def run(arguments: argparse.Namespace) -> int:
    model = load_model(arguments.model)
    facts = {
        "model": model.name,
        "bytes": find_model(arguments.model).stat().st_size,
        "min_rate_hz": model.scorer.min_rate_hz,
        **model.data.description(),
        "arrays": {name: f"{array.dtype} {list(array.shape)}" for name, array in model.data.arrays.items()},
    }
    sys.stdout.write(
        json_line(facts) if arguments.json else "".join(f"{printable(line)}\n" for line in _lines(facts))
    )
    return 0
