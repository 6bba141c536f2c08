"""`edgevoice evaluate`."""

import argparse
import dataclasses
import sys
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import joblib
import numpy as np

from edgevoice.cli.values import between
from edgevoice.errors import CorpusError
from edgevoice.files import write_atomically
from edgevoice.limits import method_limits
from edgevoice.model import load_model
from edgevoice.text import json_line
from edgevoice_export.commands import method_flags
from edgevoice_export.corpus import Entry
from edgevoice_export.corpus.manifest import read_corpus
from edgevoice_export.corpus.recordings import (
    Recording,
    corpus_hash,
    load_recordings,
    score_with,
    usable_examples,
)
from edgevoice_export.corpus.splits import Split, require_speakers, speaker_folds
from edgevoice_export.evaluation import scoring
from edgevoice_export.evaluation.findings import Findings, as_page, as_text, plain_facts
from edgevoice_export.evaluation.summary import summarise
from edgevoice_export.methods import METHODS, method_module

MIN_SPEAKERS = 5


class Evaluation(NamedTuple):
    subject: str
    recordings: list[Recording]
    verdicts: scoring.Verdicts
    folds: list[Split]
    findings: Findings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    method_flags.add_corpus_argument(parser)
    subject = parser.add_mutually_exclusive_group(required=True)
    subject.add_argument("--method", choices=METHODS, help="cross-validate this method, split by speaker")
    subject.add_argument("--model", metavar="M", help="test this finished model: a file or a built-in name")
    parser.add_argument("--folds", type=between(2, 1000), default=5, help="default: %(default)s")
    parser.add_argument(
        "--protocol",
        choices=["none", "brief", "full"],
        default="brief",
        help="the paper's experiments; a brief sweep skips most feature counts (default: %(default)s)",
    )
    parser.add_argument(
        "--one-speaker-per-file", action="store_true", help="say that each file is another person"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--report", metavar="OUT.html", help="write the tables and figures as one page")
    parser.add_argument("--scores", metavar="OUT.csv", help="write each file's score and fold")
    method_flags.add_method_flags(parser)


def _test_model(arguments: argparse.Namespace, entries: Sequence[Entry]) -> Evaluation:
    method_flags.given_options(arguments, None)
    model = load_model(arguments.model)
    recordings = load_recordings(entries, model.limits, partial(score_with, model), arguments.jobs)
    if not recordings:
        raise CorpusError("None of the corpus's recordings could be read.")
    scores = np.array([score for _, score in usable_examples(recordings)])
    verdicts = scoring.Verdicts.of(recordings, scores, model.data.threshold)
    trained_on_it = corpus_hash(recordings) == model.data.provenance.get("corpus_sha256")
    title = f"{model.name} on " + (
        "its own training corpus, which flatters it" if trained_on_it else "this corpus"
    )
    facts, parts = summarise(recordings, verdicts, title)
    findings = Findings({"model": model.name, "trained_on_this_corpus": trained_on_it, **facts}, parts)
    return Evaluation(model.name, recordings, verdicts, [], findings)


def _cross_validate(arguments: argparse.Namespace, entries: Sequence[Entry]) -> Evaluation:
    trainer: Any = method_flags.make_trainer(arguments)
    if entries[0].speaker is None:
        if not arguments.one_speaker_per_file:
            raise CorpusError(
                "The corpus names no speakers, so one person could be in both training and test. "
                "Add a speaker column, or pass --one-speaker-per-file if each file is another person."
            )
        entries = [entry._replace(speaker=entry.name) for entry in entries]
    require_speakers(entries, MIN_SPEAKERS)
    recordings = load_recordings(
        entries, method_limits(arguments.method, trainer.min_rate_hz), trainer.extract, arguments.jobs
    )
    scoring.refuse_shared_audio(recordings)
    require_speakers([entry for entry, _ in usable_examples(recordings)], MIN_SPEAKERS)

    folds = speaker_folds(scoring.entries_of(recordings), arguments.folds, arguments.seed)
    with joblib.parallel_config(n_jobs=arguments.jobs):
        verdicts = scoring.cross_validate(trainer, recordings, folds)
        title = f"{arguments.method}, {len(folds)}-fold cross-validation by speaker"
        facts, parts = summarise(recordings, verdicts, title)
        setup = {"method": arguments.method, "options": dataclasses.asdict(trainer), "folds": len(folds)}
        findings = Findings(setup | facts, parts)
        if arguments.protocol != "none" and (protocol := method_module(arguments.method, "protocol")):
            findings = findings.joined(
                "protocol", protocol.run_protocol(trainer, recordings, arguments.protocol == "full")
            )
    return Evaluation(arguments.method, recordings, verdicts, folds, findings)


def run(arguments: argparse.Namespace) -> int:
    method_flags.check_outputs(arguments.corpus, arguments.report, arguments.scores)
    entries = read_corpus(arguments.corpus)
    subject, recordings, verdicts, folds, findings = (_cross_validate if arguments.method else _test_model)(
        arguments, entries
    )
    unreadable = findings.facts["unreadable"] = len(entries) - len(recordings)
    # The figures took long to get, so they are shown even if a file then cannot be written, and the reverse.
    try:
        sys.stdout.write(
            json_line(plain_facts(findings.facts)) if arguments.json else as_text(findings) + "\n"
        )
    finally:
        if arguments.scores:
            write_atomically(arguments.scores, scoring.scores_csv(recordings, verdicts, folds))
        if arguments.report:
            write_atomically(arguments.report, as_page(f"Evaluation of {subject}", findings))
    return 1 if unreadable else 0
