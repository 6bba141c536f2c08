"""What the words and numbers in a manifest's cells mean. Nothing here guesses."""

import re
import unicodedata
from typing import Literal

from edgevoice.table import plain

NORMAL = {"normal", "healthy", "control", "normophonic", "non pathological", "negative", "0"}
PATHOLOGICAL = {
    *("pathological", "pathologic", "pathology", "disordered", "disorder", "dysphonic", "dysphonia"),
    *("abnormal", "unhealthy", "patient", "positive", "1"),
}
LABEL_ADVICE = "Use normal, healthy, control or 0, and pathological, disordered, dysphonic or 1."
SEXES: dict[str, Literal["F", "M"] | None] = {
    **dict.fromkeys(["f", "female", "w", "woman"], "F"),
    **dict.fromkeys(["m", "male", "man"], "M"),
    **dict.fromkeys(["x", "d", "o", "u", "other", "diverse", "non binary", "nonbinary"]),
}
NOT_GIVEN = {"", "?", "na", "n/a", "#n/a", "nan", "null", "none", "unknown", "\u2013", "\u2014"}


def is_pathological(label: str) -> bool | None:
    """None for a label that is not known."""
    word = "" if re.match(r"\s*-\s*\d", label) else plain(label)  # -1 is not 1
    word = re.sub(r"(?<=^[01])[.,]0+$|(?<=[a-z])s$", "", word)
    return True if word in PATHOLOGICAL else False if word in NORMAL else None


def parse_label(cell: str) -> bool:
    found = is_pathological(cell)
    if found is None:
        fault = f"the label {cell!r} is unknown" if cell else "the label is empty"
        raise ValueError(f"{fault}. {LABEL_ADVICE}")
    return found


def parse_sex(cell: str) -> Literal["F", "M"] | None:
    word = plain(cell)
    if word not in SEXES and word not in NOT_GIVEN:
        raise ValueError(f"the sex {cell!r} is unknown. Use F or M, or leave it empty.")
    return SEXES.get(word)


def parse_number(cell: str, what: str, highest: int) -> float | None:
    """With a decimal point or comma. No value here reaches 1,000, so neither can group thousands."""
    if plain(cell) in NOT_GIVEN:
        return None
    try:
        number = float(unicodedata.normalize("NFKC", cell).replace(",", "."))
        if 0 <= number <= highest:
            return number
    except ValueError:
        pass
    raise ValueError(f"the {what} {cell!r} is not a number from 0 to {highest}. Mend it, or leave it empty.")
