"""Each outcome in English, for the page, the terminal, stored results and reports."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

# The kiosk's page is where the sentences stand, because operators copy that file to translate them.
ENGLISH_FILE = Path(__file__).parent / "listen" / "words.toml"
# For staff, in a list or a table.
LABELS = {
    "normal": "no hoarseness picked up",
    "pathological": "should be checked",
    "unusable": "could not assess",
}


class Wording(NamedTuple):
    """What the person who was screened is told."""

    heading: str
    advice: str


@cache
def wording(outcome: str) -> Wording:
    """`outcome` is a key of `LABELS`."""
    import tomllib

    section = tomllib.loads(ENGLISH_FILE.read_text("utf-8"))[outcome]
    return Wording(section["heading"], section["text"])
