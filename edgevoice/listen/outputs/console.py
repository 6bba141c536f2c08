"""What the kiosk prints: people's results on stdout, and its own state on stderr."""

import sys
from contextlib import suppress
from typing import Any

from edgevoice.listen.events import Notice, ResultGiven, Status, TakeJudged, VisitStarted
from edgevoice.listen.outputs import Output, Wiring
from edgevoice.listen.systemd import is_journal
from edgevoice.results import listing
from edgevoice.results.record import Record
from edgevoice.text import json_line, printable
from edgevoice.wording import wording


class Console(Output):
    part = "output"
    notices = (Status, VisitStarted, TakeJudged, ResultGiven)
    patience_s = None  # like any command, it waits for a slow reader

    def __init__(self, wiring: Wiring, *, as_json: bool, file: str | None) -> None:
        self._wiring, self._as_json, self._file = wiring, as_json, file
        self._is_log = is_journal(1)
        self.has_lost_reader = False

    def handle(self, notice: Notice) -> None:
        match notice:
            case Status(event, message, details):
                with suppress(OSError):
                    print(f"edgevoice: {printable(message)}", file=sys.stderr, flush=True)
                self._print({"event": event, "message": message, **details}, [])
            case VisitStarted(by):
                self._print({"event": "visit", "by": by}, [f"Visit started by {by}."])
            case TakeJudged():
                self._print({"event": "take", "file": self._file, **notice.result._asdict()}, [_take(notice)])
            case ResultGiven(record, outcome):
                advice = wording(outcome, record.reason).advice
                fields = {"event": "result", "file": self._file, **record._asdict(), "message": advice}
                self._print(fields, _result(record, advice))

    def _print(self, fields: dict[str, Any], lines: list[str]) -> None:
        if self._is_log or not (lines or self._as_json):
            return
        try:
            sys.stdout.write(json_line(fields) if self._as_json else "\n".join(lines) + "\n")
            sys.stdout.flush()
        except BrokenPipeError:
            self.has_lost_reader = True
            self._wiring.send_command("stop")
        except OSError as error:
            message = f"Results cannot be printed: {error.strerror}. Screening goes on."
            self._wiring.outputs.fault(self.part, message)


def _take(take: TakeJudged) -> str:
    result = take.result
    if result.score is None:
        return f"  Take: {result.reason}: {result.message}"
    again = f". Once more, please. {result.message or ''}".rstrip() if take.asks_again else ""
    return f"  Take: score {result.score:+.2f}{again}"


def _result(record: Record, advice: str) -> list[str]:
    code = f"Code {record.code}." if record.code else "Not saved."
    lines = (
        f"Result: {listing.outcome_text(record)}. {code}",
        advice,
        ", ".join(map(" ".join, listing.measure_texts(record).items())),
        f"{listing.time_text(record)}, kiosk {record.kiosk or 'unknown'}, model {record.model}",
    )
    return [f"  {printable(line)}" for line in lines if line]
