"""`edgevoice train`."""

import argparse
import dataclasses
from collections.abc import Sequence
from typing import Any

import joblib

from edgevoice import __version__
from edgevoice.errors import UsageError
from edgevoice.limits import method_limits
from edgevoice.text import printable
from edgevoice_export.commands.method_flags import (
    add_corpus_argument,
    add_method_flags,
    check_outputs,
    make_trainer,
)
from edgevoice_export.corpus.manifest import read_corpus
from edgevoice_export.corpus.recordings import (
    Recording,
    corpus_hash,
    list_unusable,
    load_recordings,
    usable_examples,
)
from edgevoice_export.corpus.splits import require_speakers
from edgevoice_export.methods import DEFAULT_METHOD, METHODS
from edgevoice_export.trained_file import save_trained


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_corpus_argument(parser)
    parser.add_argument("--method", choices=METHODS, default=DEFAULT_METHOD, help="default: %(default)s")
    parser.add_argument("-o", "--output", metavar="MODEL.npz", required=True)
    parser.add_argument("--credit", metavar="TEXT", help="whose recordings these are; the model carries it")
    add_method_flags(parser)


def _counts(recordings: Sequence[Recording]) -> dict[str, int]:
    entries = [entry for entry, _ in usable_examples(recordings)]
    pathological = sum(entry.pathological for entry in entries)
    return {
        "normal_recordings": len(entries) - pathological,
        "pathological_recordings": pathological,
        "unusable_recordings": len(recordings) - len(entries),
        "speakers": len({entry.speaker for entry in entries}),
    }


def run(arguments: argparse.Namespace) -> int:
    trainer: Any = make_trainer(arguments)
    check_outputs(arguments.corpus, arguments.output)
    if arguments.output.lower().endswith((".evm", ".onnx")):
        raise UsageError("`train` writes an .npz file. `edgevoice export` turns that into an .evm or .onnx.")
    entries = read_corpus(arguments.corpus)
    require_speakers(entries)
    recordings = load_recordings(
        entries, method_limits(arguments.method, trainer.min_rate_hz), trainer.extract, arguments.jobs
    )
    list_unusable(recordings)
    examples = usable_examples(recordings)
    require_speakers([entry for entry, _ in examples])

    with joblib.parallel_config(n_jobs=arguments.jobs):
        data = trainer.fit(examples)
    counts = _counts(recordings)
    provenance = {
        **counts,
        "corpus_sha256": corpus_hash(recordings),
        "options": dataclasses.asdict(trainer),
        **data.provenance,
        "edgevoice_version": __version__,
        **({"credit": arguments.credit} if arguments.credit else {}),
    }
    save_trained(arguments.output, data._replace(provenance=provenance))
    print(
        f"Trained {arguments.method} on {counts['normal_recordings']} normal and "
        f"{counts['pathological_recordings']} pathological recordings of {counts['speakers']} speakers: "
        f"{printable(arguments.output)}"
    )
    return 0 if len(recordings) == len(entries) else 1
