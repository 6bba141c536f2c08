"""`edgevoice evaluate`."""

import argparse
import sys
from contextlib import ExitStack
from pathlib import Path

from edgevoice.cli.values import between
from edgevoice.errors import UsageError
from edgevoice.files import refuse_other_kind
from edgevoice.text import json_line
from edgevoice_export.commands import method_flags
from edgevoice_export.evaluation.outputs import SCORES_HEADING
from edgevoice_export.methods import METHODS
from edgevoice_export.study.evaluating import PROTOCOLS, evaluate

PASSED_ON = (
    *("method", "model", "from_scores", "against", "threshold"),
    *("by", "leave_out", "folds", "protocol", "one_speaker_per_file"),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    method_flags.add_corpus_argument(parser)
    subject = parser.add_mutually_exclusive_group(required=True)
    subject.add_argument("--method", choices=METHODS, help="cross-validate this method, split by speaker")
    subject.add_argument("--model", metavar="M", help="test this finished model: a file or a built-in name")
    subject.add_argument(
        "--from-scores", metavar="CSV", help="test any system's scores; columns: path, score"
    )
    parser.add_argument(
        "--threshold", type=float, help="with --from-scores: a score at or over it is referred"
    )
    parser.add_argument(
        "--against", metavar="M_OR_CSV", help="compare, in pairs, with this model or these scores"
    )
    parser.add_argument(
        "--by",
        metavar="COLUMN",
        action="append",
        default=[],
        help="give results for each value of this column",
    )
    split = parser.add_mutually_exclusive_group()
    split.add_argument("--folds", type=between(2, 1000), default=5, help="default: %(default)s")
    split.add_argument("--leave-out", metavar="COLUMN", help="test each site, say, on a model of the others")
    parser.add_argument(
        "--protocol",
        choices=PROTOCOLS,
        default="brief",
        help="the paper's experiments; a brief sweep skips most feature counts (default: %(default)s)",
    )
    parser.add_argument(
        "--one-speaker-per-file", action="store_true", help="say that each file is another person"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--report", metavar="OUT.html", help="write the tables and figures as one page")
    parser.add_argument("--scores", metavar="OUT.csv", help="write each file's score and fold")
    parser.add_argument("--tables", metavar="FOLDER", help="write each table as CSV")
    parser.add_argument("--figures", metavar="FOLDER", help="write each figure as SVG")
    method_flags.add_method_flags(parser)


def _check_outputs(arguments: argparse.Namespace) -> None:
    for source in filter(None, (arguments.corpus, arguments.from_scores, arguments.against)):
        method_flags.check_outputs(source, arguments.report, arguments.scores)
    if arguments.report:
        refuse_other_kind(arguments.report, "page")
    if arguments.scores:
        refuse_other_kind(arguments.scores, "table", heading=SCORES_HEADING)
    for folder in map(Path, filter(None, (arguments.tables, arguments.figures))):
        if not (folder if folder.exists() else folder.resolve().parent).is_dir():
            raise UsageError(f"{folder}: this must be a folder, or a new one in a folder that exists.")


def run(arguments: argparse.Namespace) -> int:
    _check_outputs(arguments)
    chosen = {name: getattr(arguments, name) for name in PASSED_ON}
    evaluation = evaluate(arguments.corpus, **chosen, **method_flags.training_arguments(arguments))
    # The figures took long to get, so each output is tried whatever becomes of the others.
    with ExitStack() as outputs:
        for name in "figures", "tables", "report", "scores":
            if target := getattr(arguments, name):
                outputs.callback(getattr(evaluation, f"write_{name}"), target)
        sys.stdout.write(json_line(evaluation.facts) if arguments.json else f"{evaluation}\n")
    return 1 if evaluation.facts["unreadable"] else 0
