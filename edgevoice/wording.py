"""Each outcome in English, for the page, the terminal, stored results and reports."""

from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

# The kiosk's page is where the sentences stand, because operators copy that file to translate them.
ENGLISH_FILE = Path(__file__).parent / "listen" / "words.toml"
# For staff, in a list or a table.
LABELS = {
    "normal": "no hoarseness picked up",
    "borderline": "borderline",
    "pathological": "should be checked",
    "lasting_change": "should be checked for a lasting change",
    "unusable": "could not assess",
}
# What a refusal is put down to. Any other is put down to the vowel itself.
CAUSES = {
    "silence": "quiet",
    "too_noisy": "room",
    "other_sound": "room",
    "clipping": "loud",
    "dropout": "microphone",
    "narrow_band": "microphone",
    "non_finite": "microphone",
}


class Wording(NamedTuple):
    """What the person who was screened is told."""

    heading: str
    advice: str


def outcome_of(decision: str, borderline: bool = False, lasting_change: bool | None = None) -> str:
    """The key of `LABELS` for a result. A yes to the page's question refers whatever was heard."""
    if decision != "pathological" and lasting_change:
        return "lasting_change"
    return "borderline" if decision == "normal" and borderline else decision


def cause_of(reason: str | None) -> str:
    """The key, under [cause] in the page's words, that says why a visit gave no result and what to do."""
    return CAUSES.get(reason or "silence", "vowel")


def wording(outcome: str, reason: str | None = None) -> Wording:
    """`outcome` is a key of `LABELS`. Given a visit's `reason`, "unusable" also says why and what to do."""
    section = _english()[outcome]
    cause = f"{_english()['cause'][cause_of(reason)]} " if reason and outcome == "unusable" else ""
    return Wording(section["heading"], cause + section["text"])


@cache
def _english() -> dict[str, Any]:
    import tomllib

    return tomllib.loads(ENGLISH_FILE.read_text("utf-8"))
