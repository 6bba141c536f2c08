"""edgevoice results"""

import argparse
import datetime
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from edgevoice.errors import UsageError
from edgevoice.files import replacing
from edgevoice.machine import existing_store
from edgevoice.results import listing
from edgevoice.results.codes import parse_code
from edgevoice.results.database import StoreError
from edgevoice.results.record import Selection
from edgevoice.results.recordings import Recordings
from edgevoice.results.store import Store
from edgevoice.text import json_line, printable


def _date(text: str) -> str:
    try:
        return datetime.date.fromisoformat(text).isoformat()
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a date in the form YYYY-MM-DD") from None


OPTIONS: dict[str, dict[str, Any]] = {
    "store": {"type": Path, "metavar": "DB", "help": "the store (default: the one that listen uses)"},
    "config": {"metavar": "FILE", "help": "use the store that this configuration names"},
    "json": {"action": "store_true", "help": "print one JSON object a line"},
    "since": {"type": _date, "metavar": "DATE", "help": "from this UTC day on, as YYYY-MM-DD"},
    "before": {"type": _date, "metavar": "DATE", "help": "before this day"},
    "on": {"type": _date, "metavar": "DATE", "help": "on this day"},
    "kiosk": {"metavar": "ID", "help": "from this kiosk"},
}
FILTERS = ["since", "before", "on", "kiosk"]


def _add_options(parser: argparse.ArgumentParser, names: Iterable[str]) -> None:
    for name in names:  # with no default, an option works before or after the action
        parser.add_argument(f"--{name}", default=argparse.SUPPRESS, **OPTIONS[name])


def add_arguments(parser: argparse.ArgumentParser) -> None:
    _add_options(parser, OPTIONS)
    parser.set_defaults(action=_list)
    actions = parser.add_subparsers(title="actions", metavar="ACTION")
    added = {}
    for name, action, options, summary in (
        ("list", _list, ["json", *FILTERS], "list results, oldest first (the default)"),
        ("summary", _summary, ["json", *FILTERS], "count each kiosk's outcomes"),
        ("show", _show, ["json"], "look up a code"),
        ("export", _export, FILTERS, "write CSV"),
        ("copy", _copy, [], "write a consistent copy of the store, to merge elsewhere"),
        ("merge", _merge, [], "add other kiosks' stores to this one, without duplicates"),
        ("erase", _erase, FILTERS, "erase results and their audio for good, by code or date"),
        ("identity", _identity, [], "print the identity of the kiosk that keeps this store"),
    ):
        added[name] = actions.add_parser(name, help=summary, description=summary)
        _add_options(added[name], ["store", "config", *options])
        added[name].set_defaults(action=action)
    added["show"].add_argument("code", metavar="CODE")
    added["export"].add_argument("-o", "--output", type=Path, metavar="OUT.csv", help="default: stdout")
    added["copy"].add_argument("output", type=Path, metavar="OUT.db")
    added["merge"].add_argument("others", nargs="+", type=Path, metavar="OTHER.db")
    added["erase"].add_argument("code", nargs="?", metavar="CODE")
    added["erase"].add_argument("--yes", action="store_true", help="don't ask before erasing by date")


def run(arguments: argparse.Namespace) -> int:
    arguments = argparse.Namespace(**dict.fromkeys([*OPTIONS, "code"]) | vars(arguments))
    path = arguments.store
    if path is None and arguments.config:
        from edgevoice.listen.settings import load_config

        path = load_config(arguments.config).store
    arguments.action(Store(path or existing_store()), _selection(arguments), arguments)
    return 0


def _selection(arguments: argparse.Namespace) -> Selection:
    since, before = arguments.since, arguments.before
    if arguments.on:
        if since or before:
            raise UsageError("Give either --on, or --since and --before.")
        since, before = arguments.on, f"{arguments.on}T24"
    code = None if arguments.code is None else parse_code(arguments.code)
    return Selection(code, since, before, arguments.kiosk)


def _list(store: Store, selection: Selection, arguments: argparse.Namespace) -> None:
    for record in store.records(selection):
        sys.stdout.write(json_line(record._asdict()) if arguments.json else listing.record_line(record))


def _summary(store: Store, selection: Selection, arguments: argparse.Namespace) -> None:
    counts = store.counts(selection)
    sys.stdout.writelines(map(json_line, counts) if arguments.json else [listing.summary_table(counts)])


def _show(store: Store, selection: Selection, arguments: argparse.Namespace) -> None:
    records = list(store.records(selection))
    if not records:
        raise _no_such_code(store, selection)
    for record in records:
        sys.stdout.write(json_line(record._asdict()) if arguments.json else listing.record_sheet(record))


def _no_such_code(store: Store, selection: Selection) -> StoreError:
    return StoreError(f"{store.path}: no result has the code {selection.code}.")


def _export(store: Store, selection: Selection, arguments: argparse.Namespace) -> None:
    lines = (line.encode() for line in listing.csv_lines(store, selection))
    if arguments.output is None:
        sys.stdout.buffer.writelines(lines)
        return
    store.refuse_as_output(arguments.output)
    with replacing(arguments.output, 0o600) as stream:
        stream.writelines(lines)


def _copy(store: Store, _: Selection, arguments: argparse.Namespace) -> None:
    store.copy_to(arguments.output)


def _merge(store: Store, _: Selection, arguments: argparse.Namespace) -> None:
    for path in arguments.others:
        print(printable(f"{path}: {_count(store.merge(Store(path)), 'new result')}"), flush=True)


def _erase(store: Store, selection: Selection, arguments: argparse.Namespace) -> None:
    if not (selection.code or selection.since or selection.before):
        raise UsageError("Say what to erase: a code, --before DATE, --on DATE or --since DATE.")
    if not (selection.code or arguments.yes) and sys.stdin.isatty():
        total = sum(row["results"] for row in store.counts(selection))
        print(f"Erase {_count(total, 'result')} for good? [y/N] ", end="", flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            return
    # The audio goes first: once a result has gone, nothing names its recordings.
    recordings = Recordings(store.path).erase({str(record.code) for record in store.records(selection)})
    erased = store.erase(selection)
    if selection.code and not erased:
        raise _no_such_code(store, selection)
    print(f"Erased {_count(erased, 'result')} and {_count(recordings, 'recording')}.")


def _identity(store: Store, _: Selection, __: argparse.Namespace) -> None:
    if (kiosk := store.identity()) is None:
        raise StoreError(f"{store.path}: no kiosk has run on this store.")
    print(printable(kiosk))


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
