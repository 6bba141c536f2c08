"""How `screen` writes each outcome: for people, as JSON or as CSV."""

from edgevoice.measures.table import MEASURES
from edgevoice.result import Result
from edgevoice.screening import UNREADABLE
from edgevoice.text import csv_line, json_line, printable

COLUMNS = ("decision", "score", "reason", "message", "stage", "uncertain")
LAST_COLUMNS = Result._fields[Result._fields.index("model") :]


def _span_s(result: Result) -> list[float] | None:
    return [round(time_s, 3) for time_s in result.span_s] if result.span_s else None


def as_json(path: str, result: Result) -> str:
    return json_line({"file": path, **result._asdict(), "span_s": _span_s(result)})


def csv_header(measures: bool) -> str:
    return csv_line(["file", *COLUMNS, "start_s", "end_s", *(MEASURES if measures else ()), *LAST_COLUMNS])


def as_csv(path: str, result: Result) -> str:
    first, last = ([getattr(result, column) for column in each] for each in (COLUMNS, LAST_COLUMNS))
    span_s = _span_s(result) or (None, None)
    return csv_line([path, *first, *span_s, *result.measures.values(), *last])


def as_text(path: str, result: Result) -> str:
    if result.reason == UNREADABLE:  # it is named on stderr
        return ""
    if result.score is None or result.span_s is None:
        return f"{printable(path)}: unusable ({result.reason}). {result.message}\n"
    start_s, end_s = result.span_s
    lines = [
        f"{printable(path)}: {result.decision}{', but uncertain' * result.uncertain} "
        f"(score {result.score:+.2f} by the {result.stage} stage, vowel from {start_s:.2f} to {end_s:.2f} s)"
    ]
    if result.message:
        lines[0] += f" {result.message}"
    width = max(len(measure.label) for measure in MEASURES.values())
    for key, value in result.measures.items():
        label, unit, decimals, _ = MEASURES[key]
        shown = f"{'n/a':>6}" if value is None else f"{value:6.{decimals}f} {unit}"
        lines.append(f"  {label:{width}} {shown}".rstrip())
    return "\n".join(lines) + "\n"
