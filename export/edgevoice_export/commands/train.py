"""`edgevoice train`."""

import argparse

from edgevoice.text import printable
from edgevoice_export.commands.method_flags import (
    add_corpus_argument,
    add_method_flags,
    check_outputs,
    training_arguments,
)
from edgevoice_export.methods import DEFAULT_METHOD, METHODS
from edgevoice_export.study.training import check_trained_name, train

SUMMARY = (
    "Trained {method} on {normal_recordings} normal and {pathological_recordings} pathological recordings "
    "of {speakers} speakers: {output}"
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_corpus_argument(parser)
    parser.add_argument("--method", choices=METHODS, default=DEFAULT_METHOD, help="default: %(default)s")
    parser.add_argument("-o", "--output", metavar="MODEL.npz", required=True)
    parser.add_argument("--credit", metavar="TEXT", help="whose recordings these are; the model carries it")
    add_method_flags(parser)


def run(arguments: argparse.Namespace) -> int:
    method, output = arguments.method, arguments.output
    check_outputs(arguments.corpus, output)
    check_trained_name(output)
    trained = train(arguments.corpus, method=method, credit=arguments.credit, **training_arguments(arguments))
    trained.save(output)
    print(SUMMARY.format_map({**trained.data.provenance, "method": method, "output": printable(output)}))
    return 1 if trained.skipped else 0
