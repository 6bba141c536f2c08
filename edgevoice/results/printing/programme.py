"""The report on a whole programme, by site and month, in which nobody can be picked out."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from edgevoice import __version__
from edgevoice.pages import render
from edgevoice.results.record import Record, Selection
from edgevoice.wording import LABELS

FEWEST_PEOPLE = 10


@dataclass
class Group:
    """Counts of visits, and enough about their people to tell whether they are too few."""

    counts: Counter[str] = field(default_factory=Counter)
    participants: set[str] = field(default_factory=set)

    def add(self, record: Record) -> None:
        counts = self.counts
        counts["visits"] += 1
        counts[record.decision] += 1
        counts["lasting_change"] += bool(record.lasting_change)
        counts["follow_up"] += record.needs_follow_up
        counts["open"] += record.decision == "unusable" and not record.needs_follow_up
        counts["unverified"] += not record.time_verified
        if record.participant is None:
            counts["unnumbered"] += 1
        elif len(self.participants) < FEWEST_PEOPLE:
            self.participants.add(record.participant)

    @property
    def is_anonymous(self) -> bool:
        """Whoever came with a number may also have come without, so the two kinds are not added."""
        return max(len(self.participants), self.counts["unnumbered"]) >= FEWEST_PEOPLE

    @classmethod
    def joined(cls, groups: Iterable["Group"]) -> "Group":
        whole = cls()
        for group in groups:
            whole.counts += group.counts
            whole.participants |= group.participants
        return whole


class Site(NamedTuple):
    name: str
    rows: dict[str, Counter[str]]  # by month
    total: Counter[str]  # of those rows alone, or a subtraction would give back what was left out


def programme_page(records: Iterable[Record], selection: Selection) -> str:
    groups: defaultdict[str, defaultdict[str, Group]] = defaultdict(lambda: defaultdict(Group))
    models: set[str] = set()
    for record in records:
        groups[record.site][record.time[:7]].add(record)
        models.add(record.model)
    sites, left_out = [], 0
    for name, months in sorted(groups.items()):
        rows = {month: group.counts for month, group in months.items() if group.is_anonymous}
        others = Group.joined(group for month, group in months.items() if month not in rows)
        if others.is_anonymous:
            rows["other months" if rows else "all months"] = others.counts
        else:
            left_out += len(months) - len(rows)
        if rows:
            sites.append(Site(name or "No site named", rows, sum(rows.values(), Counter())))
    return render(
        Path(__file__).with_name("programme.html"),
        sites=sites,
        total=sum((site.total for site in sites), Counter[str]()),
        left_out=left_out,
        fewest=FEWEST_PEOPLE,
        has_several_models=len(models) > 1,
        labels=LABELS,
        selection=selection,
        version=__version__,
    )
