"""`edgevoice screen`."""

import argparse
import errno
import gc
import io
import os
import sys
from collections import Counter
from contextlib import ExitStack, closing
from itertools import islice

from edgevoice.batch import core_count
from edgevoice.cli import screen_output
from edgevoice.cli.values import MAX_JOBS, between
from edgevoice.errors import AudioError, UsageError
from edgevoice.limits import MAX_CHANNELS
from edgevoice.model_data import READING
from edgevoice.progress import progress
from edgevoice.screening import UNREADABLE, Screening, Unreadable, list_inputs
from edgevoice.speech.reading import language_code
from edgevoice.text import printable

SEXES = {"f": "F", "female": "F", "m": "M", "male": "M"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="+", metavar="FILE_OR_FOLDER", help="folders are searched in depth")
    parser.add_argument("--model", metavar="M", help="an .evm or .onnx file, or a built-in model's name")
    parser.add_argument(
        "--speech",
        nargs="+",
        action="extend",
        metavar="FILE",
        help="sentences that the same person read aloud; the model is then `reading`",
    )
    parser.add_argument("--language", metavar="L", help="of the speech, such as de (default: en)")
    parser.add_argument(
        "--encoder", metavar="FOLDER", help="holds the speech encoder, in place of a download"
    )
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print one JSON object a line")
    form.add_argument("--csv", action="store_true", help="print a table for a spreadsheet")
    parser.add_argument(
        "--measures", action="store_true", help="add F0, jitter, shimmer, HNR, CPPS and others"
    )
    parser.add_argument("--report", metavar="OUT.html", help="also write one printable page a recording")
    parser.add_argument(
        "--sex", type=str.lower, choices=SEXES, metavar="{F,M}", help="whose normal ranges the report shows"
    )
    parser.add_argument(
        "--channel",
        type=between(1, MAX_CHANNELS),
        metavar="N",
        help="counted from 1 (default: the one with the voice)",
    )
    parser.add_argument(
        "--allow-lossy", action="store_true", help="screen MP3, AAC and the like at any bit rate, at a risk"
    )
    parser.add_argument(
        "--jobs", type=between(1, MAX_JOBS), metavar="N", help="worker processes (default: one a core)"
    )


def run(arguments: argparse.Namespace) -> int:
    if arguments.sex and not arguments.report:
        raise UsageError("--sex only chooses the normal ranges in a --report. It never changes a decision.")
    screening = Screening(
        arguments.model or (READING if arguments.speech else None),
        arguments.channel,
        arguments.measures,
        arguments.allow_lossy,
        bool(arguments.report),
        SEXES.get(arguments.sex),
        _speech_files(arguments),
        language_code(arguments.language),
        arguments.encoder,
    )
    model = screening.model
    gc.freeze()  # or collecting the imported modules slows the exit, and copies them into each worker
    as_line = (
        screen_output.as_json
        if arguments.json
        else screen_output.as_csv
        if arguments.csv
        else screen_output.as_text
    )
    if isinstance(sys.stdout, io.TextIOWrapper):  # a Windows pipe's own encoding cannot hold every name
        sys.stdout.reconfigure(encoding="utf-8" if arguments.csv else None, errors="backslashreplace")
    counts: Counter[str] = Counter()
    skipped: list[str] = []
    with ExitStack() as cleanup:
        if arguments.report:
            from edgevoice.report.file import writing_report

            add_to_report = cleanup.enter_context(
                writing_report(arguments.report, [*arguments.inputs, *screening.speech])
            )
        if arguments.csv:
            _print(screen_output.csv_header(arguments.measures, bool(arguments.speech)))
        outcomes = screening.outcomes(list_inputs(arguments.inputs, skipped), arguments.jobs or core_count())
        cleanup.callback(outcomes.close)
        counted = progress(outcomes, "files", lambda: sum(1 for _ in list_inputs(arguments.inputs)))
        for path, result, sheet in cleanup.enter_context(closing(counted)):
            _print(as_line(path, result))
            if result.reason == UNREADABLE:
                print(printable(f"edgevoice: {path}: {result.message}"), file=sys.stderr)
            if sheet:
                add_to_report(sheet)
            counts[screen_output.tally_key(result)] += 1
    if sys.stderr.isatty() or counts.total() + len(skipped) > 1:
        print(screen_output.tally(counts, skipped, model.name), file=sys.stderr)
    return 1 if counts[UNREADABLE] else 0


def _speech_files(arguments: argparse.Namespace) -> tuple[str, ...]:
    """Each once. They are one person's, so they go with one vowel."""
    if not arguments.speech:
        if arguments.language:
            raise UsageError("--language is that of the --speech. A vowel needs none.")
        return ()
    if len(list(islice(list_inputs(arguments.inputs), 2))) > 1:
        raise UsageError("--speech is one person's, so give one recording of the vowel before it.")
    by_place = {}
    for each in list_inputs(arguments.speech):
        if isinstance(each, Unreadable):
            raise AudioError(f"{each.path}: {each.cause}")
        by_place[os.path.realpath(each)] = each
    return tuple(by_place.values())


def _print(text: str) -> None:
    try:
        sys.stdout.write(text)
        sys.stdout.flush()
    except OSError as error:
        if error.errno == errno.EINVAL:  # what Windows says of a closed pipe
            raise BrokenPipeError from None
        raise
