"""Users' text stays text: in a spreadsheet, in JSON and on a terminal."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

# Control characters, the marks that reverse the direction of writing, and bytes of a name that are not text.
_UNPRINTABLE = "[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"


def printable(text: str) -> str:
    """One line that UTF-8 can encode and that cannot command a terminal."""
    return text if text.isprintable() else re.sub(_UNPRINTABLE, lambda found: ascii(found[0])[1:-1], text)


def json_line(record: Mapping[str, Any]) -> str:
    """One line of ASCII with its ending, which every console and pipe carries unchanged."""
    return json.dumps(record, allow_nan=False) + "\n"


def csv_line(cells: Iterable[object]) -> str:
    """One row with its ending. None is empty, a number has six digits, and no text can become a formula."""
    return ",".join(map(_csv_cell, cells)) + "\n"


def _csv_cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.6g}"
    if not isinstance(value, str):
        return "" if value is None else str(value).lower()
    text = printable(value)
    if text.lstrip().startswith(("=", "+", "-", "@")):
        text = f"'{text}"
    # Where the list separator is a semicolon, a spreadsheet starts a new cell after one, in quotes or not.
    if ";" in text:
        text = re.sub(r';(?=[\s"]*[=+@-])', ";'", text)
    return '"' + text.replace('"', '""') + '"' if '"' in text or "," in text or ";" in text else text
