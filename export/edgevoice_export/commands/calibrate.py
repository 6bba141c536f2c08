"""`edgevoice calibrate`. It needs only the runtime's dependencies, so it runs on a kiosk too."""

import argparse
import sys
from functools import partial

from edgevoice import blob
from edgevoice.batch import core_count
from edgevoice.cli.values import between
from edgevoice.errors import CorpusError, UsageError
from edgevoice.files import refuse_other_kind
from edgevoice.model import find_model, load_model
from edgevoice.scorers.measures import severity_threshold
from edgevoice.text import json_line, printable
from edgevoice_export.calibration import (
    GOALS,
    MIN_SPEAKERS,
    ClassScores,
    Misses,
    calibrated,
    clearly_hoarse_misses,
    objection,
)
from edgevoice_export.commands.method_flags import add_corpus_argument, check_outputs
from edgevoice_export.corpus.manifest import read_corpus
from edgevoice_export.corpus.overlap import heard_record
from edgevoice_export.corpus.recordings import (
    corpus_hash,
    list_unusable,
    load_recordings,
    score_with,
    usable_examples,
)
from edgevoice_export.corpus.splits import CLASS_NAMES
from edgevoice_export.statistics.metrics import Estimate
from edgevoice_export.training.thresholds import CLEARLY_HOARSE_FROM

DEFAULT_SPECIFICITY = 0.9


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_corpus_argument(parser)
    parser.add_argument("-o", "--output", metavar="NEW.evm", required=True)
    parser.add_argument("--model", metavar="M", help="an .evm file or a built-in name (default: the default)")
    goal = parser.add_mutually_exclusive_group()
    goal.add_argument(
        "--specificity",
        type=between(0.5, 0.999),
        default=DEFAULT_SPECIFICITY,
        help=f"the share of healthy voices to pass; needs {MIN_SPEAKERS} of them (default: %(default)s)",
    )
    goal.add_argument(
        "--sensitivity",
        type=between(0.5, 0.999),
        help=f"the share of disordered voices to refer; needs {MIN_SPEAKERS} of them",
    )
    parser.add_argument(
        "--healthy", action="store_true", help="say that recordings with no label are healthy"
    )
    parser.add_argument(
        "--one-speaker-per-file", action="store_true", help="say that each file is another person"
    )
    parser.add_argument(
        "--accept-misses",
        action="store_true",
        help="write the model even if it would pass clearly hoarse voices",
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(arguments: argparse.Namespace) -> int:
    source = find_model(arguments.model)
    if source.suffix.lower() == ".onnx" or not arguments.output.lower().endswith(".evm"):
        raise UsageError("calibrate reads and writes .evm models.")
    check_outputs(str(source), arguments.output)
    refuse_other_kind(arguments.output, "model")
    model = load_model(source)
    entries = read_corpus(arguments.corpus, unlabelled_are_normal=arguments.healthy)
    if entries[0].speaker is None and not arguments.one_speaker_per_file:
        raise CorpusError(
            "The corpus names no speakers, so one person could be counted many times. "
            "Add a speaker column, or pass --one-speaker-per-file if each file is another person."
        )
    recordings = load_recordings(entries, model.limits, partial(score_with, model), core_count())
    list_unusable(recordings)
    examples = usable_examples(recordings)
    classes = {goal: ClassScores(examples, goal) for goal in GOALS}
    goal = GOALS[arguments.sensitivity is not None]
    target = getattr(arguments, goal)
    threshold = classes[goal].threshold_for(target)
    misses = clearly_hoarse_misses(model.data, examples, threshold)
    unsafe = objection(model.data, threshold, misses, classes["sensitivity"].speakers)
    if unsafe and not arguments.accept_misses:
        raise CorpusError(f"{unsafe} No model was written.")

    record: dict[str, object] = {"goal": goal, "target": target, "corpus_sha256": corpus_hash(recordings)}
    record["unusable_recordings"] = len(recordings) - len(examples)
    for own in classes.values():
        share = own.share_right(threshold)
        record[own.goal] = share and {
            **share._asdict(),
            "speakers": own.speakers,
            "recordings": own.recordings,
        }
    record["clearly_hoarse_passed"] = [own._asdict() for own in misses]
    data = calibrated(model.data, threshold, {**record, "heard": heard_record(recordings)})
    blob.write(arguments.output, data)

    if arguments.json:
        facts = {key: value for key, value in data.provenance["calibration"].items() if key != "heard"}
        sys.stdout.write(json_line({"threshold": threshold, **facts}))
    else:
        print(f"Threshold for a {goal} of {target:g}: {threshold:+.3f} (it was {model.data.threshold:+.3f})")
        if (severity := severity_threshold(data)) is not None:
            print(
                f"It refers from a severity of {severity:.0f} (it was {severity_threshold(model.data):.0f})"
            )
        for own in classes.values():
            print(_share_line(own, own.share_right(threshold), own.share_right(model.data.threshold)))
        for line in filter(None, [*map(_misses_line, misses), unsafe]):
            print(line)
        print(printable(f"Wrote {arguments.output}"))
    return 0 if len(recordings) == len(entries) else 1


def _misses_line(own: Misses) -> str:
    whose = "of the model's training corpus" if own.source == "training" else "here"
    return (
        f"It passes {own.share:.0%} of the {own.voices} voices {whose} that are "
        f"rated {CLEARLY_HOARSE_FROM:g} or over (as trained: {own.share_as_trained:.0%})"
    )


def _share_line(own: ClassScores, share: Estimate | None, before: Estimate | None) -> str:
    name = CLASS_NAMES[own.pathological]
    if share is None or before is None:
        return f"{own.goal.capitalize()}: unknown, since there is no usable {name} recording"
    return (
        f"{own.goal.capitalize()}: {share.value:.2f}, 95 % interval {share.low:.2f} to {share.high:.2f}, "
        f"from {own.speakers} {name} speaker{'s' * (own.speakers != 1)} (it was {before.value:.2f})"
    )
