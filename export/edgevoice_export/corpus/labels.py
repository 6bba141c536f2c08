"""What the words and numbers in a manifest's cells mean. Nothing here guesses."""

import math
import re
import unicodedata
from contextlib import suppress
from typing import Literal

from edgevoice.table import plain

NORMAL = {"normal", "healthy", "control", "normophonic", "non pathological", "negative", "0", "n", "gesund"}
PATHOLOGICAL = {
    *("pathological", "pathologic", "pathology", "disordered", "disorder", "dysphonic", "dysphonia"),
    *("abnormal", "unhealthy", "patient", "positive", "1", "p", "pathologisch"),
}
LABEL_ADVICE = "Use normal, healthy, control or 0, and pathological, disordered, dysphonic or 1."
SEXES: dict[str, Literal["F", "M"] | None] = {
    **dict.fromkeys(["f", "female", "w", "woman", "weiblich"], "F"),
    **dict.fromkeys(["m", "male", "man", "männlich"], "M"),
    **dict.fromkeys(["x", "d", "o", "u", "other", "diverse", "divers", "non binary", "nonbinary"]),
}
SPEECH_TASKS = {"speech", "sentence", "phrase", "reading", "passage", "read speech", "connected speech"}
NOT_GIVEN = {"", "?", "na", "n/a", "#n/a", "nan", "null", "none", "unknown", "\u2013", "\u2014"}


def is_pathological(label: str) -> bool | None:
    """None for a label that is not known."""
    word = "" if re.match(r"\s*-\s*\d", label) else plain(label)  # -1 is not 1
    word = re.sub(r"(?<=^[01])[.,]0+$|(?<=[a-z])s$", "", word)
    return True if word in PATHOLOGICAL else False if word in NORMAL else None


def parse_label(cell: str) -> bool | None:
    """None where it is not given."""
    found = is_pathological(cell)
    if found is None and plain(cell) not in NOT_GIVEN:
        raise ValueError(f"the label {cell!r} is unknown. {LABEL_ADVICE}")
    return found


def parse_sex(cell: str) -> Literal["F", "M"] | None:
    word = plain(cell)
    if word not in SEXES and word not in NOT_GIVEN:
        raise ValueError(f"{cell!r} is not F or M")
    return SEXES.get(word)


def parse_task(cell: str) -> str:
    """Whatever is not speech is taken for a held vowel, and the judge refuses what is none."""
    return "speech" if plain(cell).removesuffix("s") in SPEECH_TASKS else "vowel"


def parse_number(cell: str, lowest: float = -math.inf, highest: float = math.inf) -> float | None:
    """With a decimal point or comma. No age or rating reaches 1,000, so neither can group thousands."""
    if plain(cell) in NOT_GIVEN:
        return None
    with suppress(ValueError):
        number = float(unicodedata.normalize("NFKC", cell).replace(",", ".").replace("\u2212", "-"))
        if lowest <= number <= highest and math.isfinite(number):
            return number
    within = f" from {lowest} to {highest}" if math.isfinite(highest) else ""
    raise ValueError(f"{cell!r} is not a number{within}")


def parse_name(cell: str) -> str:
    """P01 and p01 are one person, who must not land on both sides of a split."""
    return " ".join(unicodedata.normalize("NFKC", cell).upper().split())
