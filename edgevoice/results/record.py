"""One stored result, and how to choose among them."""

from collections.abc import Mapping
from typing import NamedTuple

from edgevoice.result import Decision


class Record(NamedTuple):
    """One person's result. A new field goes last, with a default, and gets its column in a migration."""

    code: str | None  # None if it could not be saved
    time: str  # UTC, ISO 8601
    time_verified: bool
    kiosk: str
    site: str
    decision: Decision
    score: float | None
    uncertain: bool
    reason: str | None
    takes: int
    failures: int
    measures: Mapping[str, float | None]
    model: str


class Selection(NamedTuple):
    """Which results. Dates are UTC, as YYYY-MM-DD."""

    code: str | None = None
    since: str | None = None  # this day counts
    before: str | None = None  # this day doesn't
    kiosk: str | None = None

    @property
    def sql(self) -> str:
        """The condition, with a parameter named after each field."""
        ranges = {"since": "time >= :since", "before": "time < :before"}
        chosen = (name for name, value in self._asdict().items() if value is not None)
        return " AND ".join(ranges.get(name, f"{name} = :{name}") for name in chosen) or "1"


EVERYTHING = Selection()
