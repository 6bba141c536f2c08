"""What the kiosk prints: people's results on stdout, and its own state on stderr."""

import sys
from contextlib import suppress
from typing import Any

from edgevoice.listen.events import TakeJudged, VisitStarted
from edgevoice.listen.systemd import is_journal
from edgevoice.results import listing
from edgevoice.results.record import Record
from edgevoice.text import json_line, printable

ADVICE = {
    "normal": "A voice that tires, hurts or has changed for weeks should be checked anyway.",
    "pathological": "This is not a diagnosis. A doctor or speech therapist can find the cause.",
    "unusable": "If your voice troubles you, have it checked.",
}


class Console:
    def __init__(self, *, as_json: bool, file: str | None) -> None:
        self._as_json, self._file = as_json, file
        self._is_log = is_journal(1)
        self._faults: set[str] = set()

    def status(self, event: str, message: str, **details: Any) -> None:
        with suppress(OSError):
            print(f"edgevoice: {printable(message)}", file=sys.stderr, flush=True)
        if self._as_json:
            self._write(json_line({"event": event, "message": message, **details}))

    def fault(self, part: str, message: str | None) -> None:
        """Says once that a part has failed, and once (given None) that it works again."""
        if message and part not in self._faults:
            self._faults.add(part)
            self.status("fault", message, part=part)
        elif not message and part in self._faults:
            self._faults.remove(part)
            self.status("mended", f"The {part} works again.", part=part)

    def visit(self, event: VisitStarted) -> None:
        self._emit({"event": "visit", "by": event.by}, f"Visit started by {event.by}.")

    def take(self, event: TakeJudged) -> None:
        result = event.result
        text = f"{result.reason}: {result.message}" if result.score is None else f"score {result.score:+.2f}"
        again = ". Once more, please." if event.asks_again and result.score is not None else ""
        self._emit({"event": "take", "file": self._file, **result._asdict()}, f"  Take: {text}{again}")

    def result(self, record: Record) -> None:
        advice = ADVICE[record.decision]
        code = f"Code {record.code}." if record.code else "Not saved."
        lines = (
            f"Result: {listing.outcome_text(record)}. {code}",
            advice,
            ", ".join(map(" ".join, listing.measure_texts(record).items())),
            f"{listing.time_text(record)}, kiosk {record.kiosk or 'unknown'}, model {record.model}",
        )
        self._emit(
            {"event": "result", "file": self._file, **record._asdict(), "message": advice},
            "\n".join(f"  {printable(line)}" for line in lines if line),
        )

    def _emit(self, fields: dict[str, Any], text: str) -> None:
        self._write(json_line(fields) if self._as_json else f"{text}\n")

    def _write(self, text: str) -> None:
        if self._is_log:
            return
        try:
            sys.stdout.write(text)
            sys.stdout.flush()
        except BrokenPipeError:
            raise
        except OSError as error:
            self.fault("output", f"Results cannot be printed: {error.strerror}. Screening goes on.")
