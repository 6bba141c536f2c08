"""How often two people are taken for one, and one for two: python -m benchmarks.same_voice"""

from collections import defaultdict
from itertools import combinations
from typing import NamedTuple

from benchmarks.rated import read_rows, table
from benchmarks.timing import DATA
from edgevoice.audio.read import read_file
from edgevoice.limits import DEFAULT_LIMITS
from edgevoice.take import Take
from edgevoice.take.recording import cut_take
from edgevoice.take.same_voice import is_same_voice


class Vowel(NamedTuple):
    speaker: str
    visit: str | None
    take: Take


def vowels_by_site(corpus: str) -> dict[str, list[Vowel]]:
    """A kiosk has one sample rate, so a site that used several counts as several."""
    sites = defaultdict(list)
    for row in read_rows(f"{corpus}/manifest.csv"):
        if row.get("task", "vowel") == "vowel":
            take = cut_take(read_file(DATA / corpus / row["path"]), DEFAULT_LIMITS)
            if isinstance(take, Take):
                site = f"{row.get('site') or row.get('source', '')} {take.rate}"
                sites[site].append(Vowel(row["speaker"], row.get("visit"), take))
    return sites


def joined(corpus: str) -> tuple[list[bool], list[bool]]:
    """For each pair of people from one site, and for each pair of one visit's takes."""
    pairs = [pair for vowels in vowels_by_site(corpus).values() for pair in combinations(vowels, 2)]
    people = [(one, other) for one, other in pairs if one.speaker != other.speaker]
    retakes = [(one, other) for one, other in pairs if one.visit and one[:2] == other[:2]]
    of_people, of_retakes = ([is_same_voice(a.take, b.take) for a, b in own] for own in (people, retakes))
    return of_people, of_retakes


def _share(flags: list[bool]) -> str:
    return f"{sum(flags)} of {len(flags)}, {100 * sum(flags) / len(flags):.1f} %" if flags else ""


if __name__ == "__main__":
    corpora = "rated", "svd-more", "voiced", "telephone", "parkinsons"
    rows = ([f"`{corpus}/`", *map(_share, joined(corpus))] for corpus in corpora)
    table("The same voice", "Corpus | Pairs of people merged | Retakes kept together", rows)
