"""`edgevoice relevance`."""

import argparse
import sys
from functools import partial
from pathlib import Path

from edgevoice.arrays import Contours, Samples
from edgevoice.batch import core_count
from edgevoice.cli.values import between
from edgevoice.core.contours import contour_means
from edgevoice.errors import CorpusError, UsageError
from edgevoice.features.dynamic import CEPSTRA, DynamicSettings
from edgevoice.files import refuse_other_kind, write_atomically
from edgevoice.limits import Limits
from edgevoice.take import Take
from edgevoice.text import json_line
from edgevoice_export.commands.method_flags import add_corpus_argument, check_outputs
from edgevoice_export.corpus.manifest import read_corpus
from edgevoice_export.corpus.recordings import load_recordings, usable_examples
from edgevoice_export.evaluation.findings import Figure, as_text, rendered
from edgevoice_export.methods.hmm.relevance import CONTOUR_POINTS, VARIANCE_SHARE, ranking_findings

MIN_RECORDINGS = 3
PLOT_FORMATS = ("png", "svg", "pdf")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_corpus_argument(parser)
    parser.add_argument("--plot", metavar="OUT.png", help=f"draw the weights ({', '.join(PLOT_FORMATS)})")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument(
        "--variance-share",
        type=between(0.01, 1.0),
        default=VARIANCE_SHARE,
        help="variance covered by the principal directions (default: %(default)s)",
    )
    parser.add_argument(
        "--points",
        type=between(2, 500),
        default=CONTOUR_POINTS,
        help="length of each contour (default: %(default)s)",
    )
    parser.add_argument(
        "--mean-subtraction", action="store_true", help="take each take's mean off its cepstra first"
    )


def _extract(subtracts_means: bool, recording: Samples, take: Take) -> Contours:
    contours = DynamicSettings().contours(take)
    if subtracts_means:
        contour_means(contours[: CEPSTRA.coefficients], subtract=True)
    return contours


def run(arguments: argparse.Namespace) -> int:
    check_outputs(arguments.corpus, arguments.plot)
    plot_format = Path(arguments.plot).suffix[1:].lower() if arguments.plot else None
    if plot_format not in (None, *PLOT_FORMATS):
        raise UsageError(f"The plot's name must end in one of: {', '.join(PLOT_FORMATS)}.")
    if plot_format:
        refuse_other_kind(arguments.plot, "figure")
    entries = read_corpus(arguments.corpus)
    recordings = load_recordings(
        entries, Limits(CEPSTRA.rate_hz), partial(_extract, arguments.mean_subtraction), workers=core_count()
    )
    takes = [contours for _, contours in usable_examples(recordings)]
    if len(takes) < MIN_RECORDINGS:
        raise CorpusError(
            f"Too little data: this needs {MIN_RECORDINGS} usable recordings, and there are {len(takes)}."
        )
    findings = ranking_findings(takes, arguments.variance_share, arguments.points)
    if plot_format:
        figure = next(part for part in findings.parts if isinstance(part, Figure))
        write_atomically(arguments.plot, rendered(figure, plot_format))
    sys.stdout.write(json_line(findings.facts) if arguments.json else as_text(findings) + "\n")
    return 0 if len(recordings) == len(entries) else 1
