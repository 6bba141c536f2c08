"""The short random codes that name a result, a kiosk or a participant."""

import random
import re
import unicodedata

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


def new_participant() -> str:
    """Eight random digits and two check digits (ISO 7064, MOD 97-10)."""
    # A spreadsheet drops a leading 0, and python-barcode 0.16 a leading 99.
    body = random.SystemRandom().randrange(10_000_000, 99_000_000)
    return f"{body}{98 - body * 100 % 97:02}"


def parse_participant(typed: str) -> str:
    """The ten digits. Spaces, dashes and a spreadsheet's number format don't matter."""
    text = re.sub(r"(?<=\d{3})[.,]0{1,2}$", "", typed.strip()[:100])
    digits = "".join(str(unicodedata.decimal(each, each)) for each in re.sub(r"[\W_]", "", text))
    if not re.fullmatch("[1-9][0-9]{9}", digits):
        raise UsageError(f"{typed!r:.40} is not a participant number, which has 10 digits.")
    if int(digits) % 97 != 1:
        raise UsageError(f"{typed!r:.40} is not a participant number: a digit is wrong.")
    return digits


def participant_text(number: str) -> str:
    """As it is printed for people."""
    return f"{number[:5]} {number[5:]}"
