"""edgevoice results"""

import argparse
import datetime
import os
import sys
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, get_args

from edgevoice.cli.values import between
from edgevoice.errors import UsageError
from edgevoice.files import Kind, refuse_other_kind, replacing
from edgevoice.machine import existing_store
from edgevoice.result import Decision
from edgevoice.results import erasing, listing, transfer
from edgevoice.results.codes import parse_code, parse_participant
from edgevoice.results.database import StoreError, damaged
from edgevoice.results.listing import counted
from edgevoice.results.record import Selection
from edgevoice.results.rescue import is_whole, whole_or_rescued
from edgevoice.results.store import Store
from edgevoice.table import plain
from edgevoice.text import csv_line, json_line, printable

MAX_NUMBERS = 10_000
NAMES_LISTED = 12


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
    "site": {"metavar": "NAME", "help": "from this site"},
    "decision": {"choices": get_args(Decision), "help": "with this decision on the voice"},
    "participant": {"metavar": "NUMBER", "help": "of this participant"},
    "follow_up": {"action": "store_true", "help": "where the voice or the person's answer calls for a check"},
}
PLACE_AND_TIME = ["since", "before", "on", "kiosk", "site"]
FILTERS = [*PLACE_AND_TIME, "participant", "decision", "follow_up"]


class Action(NamedTuple):
    run: Callable[[Store, argparse.Namespace], None]
    options: list[str]
    summary: str
    reads: bool = True  # the store's results, and so is given what is left of a damaged store


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _add_options(parser: argparse.ArgumentParser, names: Iterable[str]) -> None:
    for name in names:  # with no default, an option works before or after the action
        parser.add_argument(_flag(name), default=argparse.SUPPRESS, **OPTIONS[name])


def add_arguments(parser: argparse.ArgumentParser) -> None:
    _add_options(parser, OPTIONS)
    actions = parser.add_subparsers(title="actions", metavar="ACTION", dest="action")
    added = {}
    for name, action in ACTIONS.items():
        added[name] = actions.add_parser(name, help=action.summary, description=action.summary)
        _add_options(added[name], ["store", "config", *action.options])
    added["show"].add_argument("code", metavar="CODE")
    added["export"].add_argument("-o", "--output", type=Path, metavar="OUT.csv", help="default: stdout")
    added["export"].add_argument(
        "--roster", type=Path, metavar="CSV", help="add the columns of your own table, by participant number"
    )
    added["report"].add_argument("code", nargs="?", metavar="CODE")
    added["numbers"].add_argument("count", type=between(1, MAX_NUMBERS), metavar="COUNT")
    for name in "report", "numbers":
        added[name].add_argument("-o", "--output", type=Path, required=True, metavar="OUT.html")
    added["numbers"].add_argument("--csv", type=Path, metavar="NEW.csv", help="also start a roster of them")
    added["numbers"].add_argument("--roster", type=Path, metavar="CSV", help="avoid the numbers in this one")
    added["copy"].add_argument("output", type=Path, metavar="OUT.db")
    added["merge"].add_argument("others", nargs="+", type=Path, metavar="OTHER.db")
    added["erase"].add_argument("code", nargs="?", metavar="CODE")
    added["erase"].add_argument("--yes", action="store_true", help="don't ask first")


def run(arguments: argparse.Namespace) -> int:
    name = arguments.action or "list"
    action = ACTIONS[name]
    if idle := [option for option in FILTERS if option in arguments and option not in action.options]:
        raise UsageError(f"{name} takes no {_flag(idle[0])}.")
    arguments = argparse.Namespace(**dict.fromkeys([*OPTIONS, "code", "output"]) | vars(arguments))
    if arguments.store is None and arguments.config:
        from edgevoice.listen.settings import load_config

        arguments.store = load_config(arguments.config).store
    store = Store(arguments.store or existing_store())
    if arguments.output and os.path.realpath(arguments.output) == os.path.realpath(store.path):
        raise StoreError(f"{arguments.output}: this is the store itself. Name another file.")
    with whole_or_rescued(store, at_any_size=name == "copy") if action.reads else nullcontext(store) as store:
        action.run(store, arguments)
    return 0


def _selection(arguments: argparse.Namespace, *stores: Store) -> Selection:
    """What the filters ask for. A kiosk, site or participant that none of the stores knows is a mistake."""
    since, before = arguments.since, arguments.before
    if arguments.on:
        if since or before:
            raise UsageError("Give either --on, or --since and --before.")
        since, before = arguments.on, f"{arguments.on}T24"
    if since and before and since >= before:
        raise UsageError(f"No day lies from {since} on and before {before}. For one day, use --on.")
    code = None if arguments.code is None else parse_code(arguments.code)
    participant = None if arguments.participant is None else parse_participant(arguments.participant)
    if participant and stores and not any(store.has(Selection(participant=participant)) for store in stores):
        raise StoreError(f"No result has the participant number {participant}.")
    kiosk, site = (_as_stored(field, getattr(arguments, field), stores) for field in ("kiosk", "site"))
    return Selection(code, since, before, kiosk, site, arguments.decision, participant, arguments.follow_up)


def _as_stored(field: str, typed: str | None, stores: Iterable[Store]) -> str | None:
    """The kiosk or site that was meant, whatever its letter case and spacing."""
    if typed is None:
        return None
    known: set[str] = set()
    for store in stores:
        exact: dict[str, Any] = {field: printable(typed)}
        if store.has(Selection(**exact)) or (field == "kiosk" and store.identity() == typed):
            return printable(typed)
        known |= {name for (name,) in store.query(f"SELECT DISTINCT {field} FROM results")}
    alike = [name for name in known if plain(name) == plain(typed)]
    if len(alike) == 1:
        return alike[0]
    names = ", ".join(map(repr, sorted(alike or known)[:NAMES_LISTED])) + ", …" * (len(known) > NAMES_LISTED)
    raise StoreError(f"No result is from the {field} {typed!r}. There are: {names or 'none'}.")


def _note(message: str) -> None:
    print(f"edgevoice: {printable(message)}", file=sys.stderr)


def _write(path: Path, kind: Kind, pieces: Iterable[str], heading: str = "") -> None:
    refuse_other_kind(path, kind, heading=heading)
    with replacing(path, 0o600) as stream:
        stream.writelines(piece.encode() for piece in pieces)


def _list(store: Store, arguments: argparse.Namespace) -> None:
    for record in store.records(_selection(arguments, store)):
        sys.stdout.write(json_line(record._asdict()) if arguments.json else listing.record_line(record))


def _summary(store: Store, arguments: argparse.Namespace) -> None:
    counts = store.counts(_selection(arguments, store))
    sys.stdout.writelines(map(json_line, counts) if arguments.json else [listing.summary_table(counts)])


def _show(store: Store, arguments: argparse.Namespace) -> None:
    selection = _selection(arguments, store)
    _require_code(store, selection)
    for record in store.records(selection):
        sys.stdout.write(json_line(record._asdict()) if arguments.json else listing.record_sheet(record))


def _require_code(store: Store, selection: Selection) -> None:
    if selection.code and not store.has(selection):
        among = " that the filters let through" if selection != Selection(selection.code) else ""
        raise StoreError(f"{store.path}: no result{among} has the code {selection.code}.")


def _export(store: Store, arguments: argparse.Namespace) -> None:
    from edgevoice.results.roster import read_roster

    selection = _selection(arguments, store)
    roster = read_roster(arguments.roster) if arguments.roster else None
    lines: Iterable[str] = listing.csv_lines(store, selection, roster)
    if arguments.output is None:
        sys.stdout.buffer.writelines(line.encode() for line in lines)
    else:
        # Without the mark, Excel garbles the names.
        _write(arguments.output, "table", chain(["\ufeff"] * bool(roster), lines), listing.CSV_HEADING)
    if roster:
        numbers = (row[1] for page in store.pages(selection, "time, participant") for row in page)
        missing = Counter(number is None for number in numbers if number not in roster.people)
        if missing:
            _note(
                f"Not matched to a person: {counted(missing[True], 'result')} with no participant number, "
                f"and {missing[False]} with a number that the roster lacks."
            )


def _report(store: Store, arguments: argparse.Namespace) -> None:
    from edgevoice.results.printing import person, programme

    selection = _selection(arguments, store)
    _require_code(store, selection)
    if not store.has(selection):
        raise StoreError(f"{store.path}: no result fits, so there is nothing to report.")
    if selection.code:
        page = person.visit_page(store.records(selection))
    elif selection.participant:
        page = person.history_page(store.records(selection))
    else:
        page = programme.programme_page(store.records(selection), selection)
    _write(arguments.output, "page", [page])


def _numbers(store: Store, arguments: argparse.Namespace) -> None:
    from edgevoice.results.printing import cards
    from edgevoice.results.roster import read_roster

    if arguments.csv and arguments.csv.is_file():  # it may hold names by now
        raise UsageError(f"{arguments.csv} exists, and a roster is never replaced. Name a new file.")
    if arguments.csv and arguments.csv.resolve() == arguments.output.resolve():
        raise UsageError("The sheet and the roster need a file each.")
    numbers = cards.new_numbers(
        arguments.count, read_roster(arguments.roster).people if arguments.roster else ()
    )
    _write(arguments.output, "page", [cards.cards_page(numbers)])
    if arguments.csv:
        rows = [["participant", "name", "contact"], *([number, "", ""] for number in numbers)]
        _write(arguments.csv, "table", ["\ufeff", *map(csv_line, rows)])  # so that Excel saves it as UTF-8


def _copy(store: Store, arguments: argparse.Namespace) -> None:
    transfer.copy(store, arguments.output, _selection(arguments, store))


def _merge(store: Store, arguments: argparse.Namespace) -> None:
    if store.path.is_file() and store.path.stat().st_size and not is_whole(store):
        raise damaged(store.path)
    faults, others = [], [Store(path) for path in arguments.others]
    selection = _selection(arguments, *others)
    for other in others:
        try:
            with whole_or_rescued(other, at_any_size=True) as source:
                added = transfer.merge(source, store, selection)
                print(printable(f"{other.path}: {counted(added, 'new result')}"), flush=True)
        except StoreError as error:  # one bad stick must not keep the other kiosks out
            faults.append(str(error))
    if faults:
        raise StoreError(" ".join(dict.fromkeys(faults)))


def _erase(store: Store, arguments: argparse.Namespace) -> None:
    if not any(getattr(arguments, name) for name in ("code", "participant", "since", "before", "on")):
        raise UsageError(
            "Say what to erase: a code, --participant NUMBER, or --before, --on or --since DATE."
        )
    if not is_whole(store):
        raise damaged(store.path)
    selection = _selection(arguments, store)
    _require_code(store, selection)
    if not (selection.code or arguments.yes) and sys.stdin.isatty():
        total = sum(row["results"] for row in store.counts(selection))
        print(f"Erase {counted(total, 'result')} for good? [y/N] ", end="", flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            return
    print(f"Erased {erasing.erase(store, selection)}.", flush=True)
    try:
        erasing.rebuild(store)
    except StoreError as error:
        _note(
            f"The results are gone, but the file was not rebuilt and may hold scraps of them. {error} "
            "Once there is room, `edgevoice results erase --before 1970-01-01 --yes` rebuilds it."
        )


def _identity(store: Store, _: argparse.Namespace) -> None:
    if (kiosk := store.identity()) is None:
        raise StoreError(f"{store.path}: no kiosk has run on this store.")
    print(printable(kiosk))


ACTIONS = {
    "list": Action(_list, ["json", *FILTERS], "list results, oldest first (the default)"),
    "summary": Action(_summary, ["json", *FILTERS], "count each kiosk's outcomes"),
    "show": Action(_show, ["json", *FILTERS], "look up a code"),
    "export": Action(_export, FILTERS, "write CSV; with --follow-up and --roster, whom to contact"),
    "report": Action(
        _report,
        [*PLACE_AND_TIME, "participant"],
        "write a page on one visit, one participant or the programme",
    ),
    "numbers": Action(_numbers, [], "write a sheet of new participant numbers with barcodes", reads=False),
    "copy": Action(_copy, FILTERS, "write a copy of the store, to merge elsewhere"),
    "merge": Action(_merge, FILTERS, "add other kiosks' stores to this one, without duplicates", reads=False),
    "erase": Action(_erase, FILTERS, "erase results and their audio for good", reads=False),
    "identity": Action(_identity, [], "print the identity of the kiosk that keeps this store", reads=False),
}
