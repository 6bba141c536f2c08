"""A sheet of new participant numbers to cut out, each with its barcode."""

import re
from collections.abc import Container, Sequence
from pathlib import Path

from barcode import Code128

from edgevoice.pages import render
from edgevoice.results.codes import new_participant, participant_text

QUIET_MODULES = 10  # the blank that a scanner needs on either side


def new_numbers(count: int, taken: Container[str]) -> list[str]:
    """In order, so that a card is easy to find in the roster."""
    numbers: set[str] = set()
    while len(numbers) < count:
        if (number := new_participant()) not in taken:
            numbers.add(number)
    return sorted(numbers)


def cards_page(numbers: Sequence[str]) -> str:
    cards = []
    for number in numbers:
        modules = "0" * QUIET_MODULES + Code128(number).build()[0] + "0" * QUIET_MODULES
        bars = "".join(
            f"M{bar.start()} 0h{len(bar[0])}v1H{bar.start()}z" for bar in re.finditer("1+", modules)
        )
        cards.append({"text": participant_text(number), "bars": bars, "width": len(modules)})
    return render(Path(__file__).with_name("cards.html"), cards=cards)
