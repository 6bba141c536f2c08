"""One stored result, and how to choose among them."""

from collections.abc import Mapping
from typing import NamedTuple

from edgevoice.result import Decision

FOLLOW_UP_SQL = "(decision = 'pathological' OR lasting_change IS 1)"
_CONDITIONS = {
    "since": "time >= :since",
    "before": "time < :before",
    "follow_up": f"{FOLLOW_UP_SQL} = :follow_up",
}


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
    severity: float | None = None  # estimated CAPE-V ratings, 0 to 100
    roughness: float | None = None
    breathiness: float | None = None
    borderline: bool = False
    takes_disagree: bool = False
    tasks: str = "vowel"
    language: str | None = None
    lasting_change: bool | None = None  # the answer to the page's question
    participant: str | None = None

    @property
    def needs_follow_up(self) -> bool:
        """The voice or the person's own answer calls for a check."""
        return self.decision == "pathological" or bool(self.lasting_change)


class Selection(NamedTuple):
    """Which results. Dates are UTC, as YYYY-MM-DD."""

    code: str | None = None
    since: str | None = None  # this day counts
    before: str | None = None  # this day doesn't
    kiosk: str | None = None
    site: str | None = None
    decision: str | None = None
    participant: str | None = None
    follow_up: bool | None = None

    @property
    def sql(self) -> str:
        """The condition, with a parameter named after each field."""
        chosen = (name for name, value in self._asdict().items() if value is not None)
        return " AND ".join(_CONDITIONS.get(name, f"{name} = :{name}") for name in chosen) or "1"


EVERYTHING = Selection()
