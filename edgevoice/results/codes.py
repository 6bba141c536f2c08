"""The short random codes that name a result or a kiosk."""

import random
import re

from edgevoice.errors import UsageError

# No vowels, so no words; and no 0, 1 or L, which are misread.
ALPHABET = "23456789BCDFGHJKMNPQRSTVWXZ"


def random_text(length: int) -> str:
    return "".join(random.SystemRandom().choices(ALPHABET, k=length))


def new_code() -> str:
    return f"{random_text(4)}-{random_text(4)}"


def parse_code(typed: str) -> str:
    """Letter case, spaces and dashes don't matter."""
    text = re.sub(r"[\W_]", "", typed).upper()
    if not re.fullmatch(f"[{ALPHABET}]{{8}}", text):
        raise UsageError(f"{typed!r} is not a code. A code is 8 of the characters {ALPHABET}.")
    return f"{text[:4]}-{text[4:]}"
