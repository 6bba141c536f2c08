"""Which recordings a model has heard, in training or in calibration."""

import csv
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from edgevoice.arrays import AnyArray, Flags
from edgevoice_export.corpus.fingerprint import is_among
from edgevoice_export.corpus.recordings import Recording, corpus_hash

PUBLIC_LISTS = Path(__file__).with_name("public")
# The corpora of models that were released without fingerprints, by their corpus_sha256.
RELEASED_CORPORA = {"0a426d427437da336d4475b36be5688627bfa9482ef963e3becb2322cd87be3c": "svd.csv"}


def heard_record(recordings: Sequence[Recording]) -> str:
    """What a model's provenance, or its calibration record, keeps under "heard"."""
    return "".join(sorted({f"{own.fingerprint:016x}" for own in recordings if not own.refusal}))


def known_fingerprints(record: Mapping[str, Any]) -> AnyArray | None:
    heard = record.get("heard")
    if heard is None and (name := RELEASED_CORPORA.get(str(record.get("corpus_sha256")))):
        with (PUBLIC_LISTS / name).open(encoding="utf-8", newline="") as stream:
            heard = "".join(row["fingerprint"] for row in csv.DictReader(stream))
    try:
        return np.frombuffer(bytes.fromhex(heard), ">u8").astype(np.uint64)  # type: ignore[arg-type]
    except (TypeError, ValueError):
        return None


class Overlap(NamedTuple):
    """For each recording, whether the model is known to have heard it."""

    training: Flags
    calibration: Flags
    is_whole: bool  # False if the model may have heard others too

    @property
    def answer(self) -> bool | None:
        """Whether it heard any. None if that is unknown."""
        return bool((self.training | self.calibration).any()) or (False if self.is_whole else None)


def find_overlap(provenance: Mapping[str, Any], recordings: Sequence[Recording]) -> Overlap:
    def heard_in(record: Any) -> Flags | None:
        if not isinstance(record, Mapping):
            return None
        if (known := known_fingerprints(record)) is not None:
            return np.array([is_among(own.fingerprint, known) for own in recordings], bool)
        # A model of the first release kept only a hash of its whole corpus.
        return ~none if record.get("corpus_sha256") == corpus_hash(recordings) else None

    none = np.zeros(len(recordings), bool)
    found = heard_in(provenance), heard_in(provenance["calibration"]) if "calibration" in provenance else none
    training, calibration = (none if own is None else own for own in found)
    return Overlap(training, calibration, all(own is not None for own in found))
