"""How `screen` writes each outcome: for people, as JSON or as CSV."""

from collections import Counter
from collections.abc import Sequence
from pathlib import PurePath

from edgevoice.measures.table import ALL_MEASURES, MEASURES, SPEECH_MEASURES
from edgevoice.result import Result
from edgevoice.screening import UNREADABLE
from edgevoice.text import csv_line, json_line, printable
from edgevoice.wording import LABELS, outcome_of

COLUMNS = ("decision", "score", "reason", "message", "stage", "uncertain")
LAST_COLUMNS = Result._fields[Result._fields.index("model") :]


def _span_s(result: Result) -> list[float] | None:
    return [round(time_s, 3) for time_s in result.span_s] if result.span_s else None


def as_json(path: str, result: Result) -> str:
    return json_line({"file": path, **result._asdict(), "span_s": _span_s(result)})


def csv_header(measures: bool, speech: bool) -> str:
    of_vowel, of_speech = MEASURES if measures else (), SPEECH_MEASURES if speech else ()
    return csv_line(["file", *COLUMNS, "start_s", "end_s", *of_vowel, *LAST_COLUMNS, *of_speech])


def as_csv(path: str, result: Result) -> str:
    first, last = ([getattr(result, column) for column in each] for each in (COLUMNS, LAST_COLUMNS))
    span_s = _span_s(result) or (None, None)
    of_vowel, of_speech = (
        [result.measures[key] for key in table if key in result.measures]
        for table in (MEASURES, SPEECH_MEASURES)
    )
    return csv_line([path, *first, *span_s, *of_vowel, *last, *of_speech])


def as_text(path: str, result: Result) -> str:
    if result.reason == UNREADABLE:  # it is named on stderr
        return ""
    if result.score is None or result.span_s is None:
        return f"{printable(path)}: {LABELS['unusable']} (unusable, {result.reason}). {result.message}\n"
    facts = [result.decision] + (
        [] if result.severity is None else [f"severity {result.severity:.0f} of 100"]
    )
    facts.append(f"score {result.score:+.2f} by the {result.stage} stage")
    facts.append(
        f"{result.takes} vowels"
        if result.takes > 1
        else "vowel from {:.2f} to {:.2f} s".format(*result.span_s)
    )
    if result.tasks != "vowel":
        facts.append(f"speech in {result.language}")
    label = LABELS[outcome_of(result.decision, result.borderline)]
    lines = [f"{printable(path)}: {label}{', but uncertain' * result.uncertain} ({', '.join(facts)})"]
    if result.message:
        lines[0] += f" {result.message}"
    width = max(len(measure.label) for measure in ALL_MEASURES.values())
    for key, value in result.measures.items():
        label, unit, decimals, *_ = ALL_MEASURES[key]
        shown = f"{'n/a':>6}" if value is None else f"{value:6.{decimals}f} {unit}"
        lines.append(f"  {label:{width}} {shown}".rstrip())
    return "\n".join(lines) + "\n"


def tally_key(result: Result) -> str:
    return UNREADABLE if result.reason == UNREADABLE else outcome_of(result.decision, result.borderline)


def tally(counts: Counter[str], skipped: Sequence[str], model_name: str) -> str:
    """A batch's last line: its verdicts, its refusals, and the files that it left out."""
    parts = [f"{counts[key]:,} {LABELS.get(key, key)}" for key in (*LABELS, UNREADABLE) if counts[key]]
    if skipped:
        kinds = Counter(PurePath(path).suffix.lower() or "no extension" for path in skipped)
        named = ", ".join(kind for kind, _ in kinds.most_common(5))
        parts.append(f"{len(skipped):,} skipped as not audio ({named})")
    return printable(f"{', '.join(parts)}. Model {model_name}. This is screening, not a diagnosis.")
