"""The .npz that `train` writes: a model's description as JSON, and its arrays in double precision."""

import json
import os
import zipfile
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from edgevoice.arrays import AnyArray
from edgevoice.blob import MAX_BYTES
from edgevoice.errors import ModelError
from edgevoice.files import replacing
from edgevoice.model_data import ModelData

DESCRIPTION = "edgevoice"
FORMAT_VERSION = 1
MAX_UNPACKED_BYTES = 4 * MAX_BYTES


def save_trained(path: str | os.PathLike[str], data: ModelData) -> None:
    description = json.dumps({"format_version": FORMAT_VERSION, **data.description()})
    arrays: dict[str, Any] = {DESCRIPTION: description, **data.arrays}
    with replacing(path) as stream:
        np.savez(stream, **arrays)


def read_npz(path: str | os.PathLike[str]) -> dict[str, AnyArray]:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise ModelError(f"It unpacks to more than the limit of {MAX_UNPACKED_BYTES // 2**20} MiB.")
        with np.load(path, allow_pickle=False) as stored:
            return {name: np.asarray(stored[name]) for name in stored}
    except ModelError:
        raise
    except (ValueError, zipfile.BadZipFile, zlib.error, EOFError, MemoryError, NotImplementedError) as error:
        raise ModelError(f"It is not a whole .npz file of plain arrays ({error}).") from None


def trained_model(stored: Mapping[str, AnyArray]) -> ModelData:
    try:
        description = json.loads(str(stored[DESCRIPTION]))
        too_new = description["format_version"] > FORMAT_VERSION
    except (ValueError, TypeError, KeyError):
        raise ModelError("The model is malformed: its description cannot be read.") from None
    if too_new:
        raise ModelError(f"The model is too new: this edgevoice reads format {FORMAT_VERSION}. Upgrade.")
    return ModelData.from_description(
        description, {name: stored[name] for name in stored if name != DESCRIPTION}
    )
