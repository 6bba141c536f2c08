"""From a corpus to a trained model."""

import dataclasses
import os
from collections.abc import Sequence
from typing import Any, NamedTuple

import joblib

from edgevoice import __version__
from edgevoice.batch import core_count
from edgevoice.errors import UsageError
from edgevoice.files import refuse_other_kind
from edgevoice.model_data import ModelData
from edgevoice_export.corpus import Location
from edgevoice_export.corpus.groups import Truth, choose_truth, classed
from edgevoice_export.corpus.manifest import list_corpus, warn
from edgevoice_export.corpus.overlap import heard_record
from edgevoice_export.corpus.recordings import (
    Recording,
    Skipped,
    corpus_hash,
    list_unusable,
    readable,
    usable_examples,
)
from edgevoice_export.corpus.splits import require_speakers
from edgevoice_export.exporting.writer import export_model
from edgevoice_export.methods import DEFAULT_METHOD
from edgevoice_export.study.trainers import make_trainer, read_for
from edgevoice_export.trained_file import save_trained
from edgevoice_export.training import RatingTrainer


class Trained(NamedTuple):
    data: ModelData
    skipped: list[Skipped]  # the files that could not be read

    def save(self, path: Location) -> None:
        """Writes the .npz of the `train` command, which keeps double precision."""
        check_trained_name(path)
        save_trained(path, self.data)

    def export(self, path: Location, onnx_path: Location | None = None) -> None:
        """Writes the .evm file for the device, and perhaps an ONNX graph, as the `export` command does."""
        export_model(self.data, path, onnx_path)


def check_trained_name(path: Location) -> None:
    if os.fspath(path).lower().endswith((".evm", ".onnx")):
        raise UsageError("`train` writes an .npz file. `edgevoice export` turns that into an .evm or .onnx.")
    refuse_other_kind(path, "model")


def _counts(recordings: Sequence[Recording]) -> dict[str, int]:
    entries = [entry for entry, _ in usable_examples(recordings)]
    pathological = sum(entry.pathological for entry in entries)
    return {
        "normal_recordings": len(entries) - pathological,
        "pathological_recordings": pathological,
        "unusable_recordings": len(recordings) - len(entries),
        "speakers": len({entry.speaker for entry in entries}),
    }


def train(
    corpus: Location,
    *,
    method: str = DEFAULT_METHOD,
    truth: Truth | None = None,
    credit: str | None = None,
    seed: int = 0,
    jobs: int | None = None,
    **options: Any,
) -> Trained:
    """Trains a model on a manifest or a folder. The arguments are the flags of `edgevoice train`."""
    trainer, jobs = make_trainer(method, seed, options), jobs or core_count()
    listed = list_corpus(corpus)
    truth = choose_truth(listed.entries, truth, isinstance(trainer, RatingTrainer))
    entries, left_out = classed(listed.entries, truth)
    warn([*listed.remarks(), *left_out])
    require_speakers(entries)
    outcomes = read_for(method, trainer, entries, jobs)
    recordings = readable(outcomes)
    list_unusable(recordings)
    examples = usable_examples(recordings)
    require_speakers([entry for entry, _ in examples])

    with joblib.parallel_config(n_jobs=jobs):
        data = trainer.fit(examples)
    provenance = {
        **_counts(recordings),
        "corpus_sha256": corpus_hash(recordings),
        "options": dataclasses.asdict(trainer),
        **data.provenance,
        "edgevoice_version": __version__,
        **({"credit": credit} if credit else {}),
        "heard": heard_record(recordings),
    }
    return Trained(
        data._replace(provenance=provenance), [own for own in outcomes if isinstance(own, Skipped)]
    )
