"""The .evm model file. docs/formats.md gives its layout."""

import json
import math
import os
import struct
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from edgevoice.errors import ModelError
from edgevoice.files import write_atomically
from edgevoice.model_data import ModelData

MAGIC = b"\x89EVM\r\n\x1a\n"  # as in PNG, a transfer in text mode breaks it at once
FORMAT_VERSION = 2  # which adds float16. A model without any is still written as format 1.
MAX_BYTES = 16 * 2**20
ALIGNMENT_BYTES = 16
# Magic, format version, CRC-32 of all that follows it, the file's length, the description's length.
_HEADER = struct.Struct("<8sIIII")
_CHECKED_FROM = 16
_STORED_TYPES = {"float16": "<f2", "float32": "<f4", "float64": "<f8", "int32": "<i4"}


def encode(data: ModelData) -> bytes:
    arrays = {name: np.asarray(array, _STORED_TYPES[array.dtype.name]) for name, array in data.arrays.items()}
    table = [{"name": name, "type": array.dtype.name, "shape": array.shape} for name, array in arrays.items()]
    description = json.dumps({**data.description(), "arrays": table}, separators=(",", ":")).encode()
    body = bytearray(description)
    for array in arrays.values():
        body += bytes(-(_HEADER.size + len(body)) % ALIGNMENT_BYTES) + array.tobytes()
    checked = struct.pack("<II", _HEADER.size + len(body), len(description)) + body
    version = FORMAT_VERSION if any(array.dtype == np.float16 for array in arrays.values()) else 1
    return MAGIC + struct.pack("<II", version, zlib.crc32(checked)) + checked


def checksum(content: bytes) -> int:
    return zlib.crc32(content[_CHECKED_FROM:])


def _check_envelope(content: bytes) -> int:
    """Returns the description's length."""
    if len(content) > MAX_BYTES:
        raise ModelError(f"The model is larger than the limit of {MAX_BYTES // 2**20} MiB.")
    if content.startswith(b"PK"):
        raise ModelError(
            "This is a zip file. If it came from `edgevoice train`, run `edgevoice export` on it first."
        )
    if not MAGIC.startswith(content[: len(MAGIC)]):
        raise ModelError("This is not an edgevoice model.")
    if len(content) < _HEADER.size:
        raise ModelError("The model is truncated: it ends inside its header.")
    _, version, stated_checksum, stated_bytes, description_bytes = _HEADER.unpack_from(content)
    if version > FORMAT_VERSION:
        raise ModelError(
            f"The model is too new: format {version}, and this edgevoice reads {FORMAT_VERSION}. Upgrade."
        )
    if len(content) < stated_bytes:
        raise ModelError(f"The model is truncated: {len(content)} of {stated_bytes} bytes.")
    if version < 1 or stated_checksum != checksum(content):
        raise ModelError("The model was altered or damaged: its checksum does not match.")
    return int(description_bytes)


def _unpack_arrays(content: bytes, offset: int, table: Any) -> dict[str, Any]:
    arrays = {}
    for entry in table:
        offset += -offset % ALIGNMENT_BYTES
        if not all(type(length) is int and 0 <= length <= MAX_BYTES for length in entry["shape"]):
            raise ValueError("impossible shape")
        array = np.frombuffer(content, _STORED_TYPES[entry["type"]], math.prod(entry["shape"]), offset)
        arrays[str(entry["name"])] = array.reshape(entry["shape"])
        offset += array.nbytes
    return arrays


def decode(content: bytes) -> ModelData:
    end = _HEADER.size + _check_envelope(content)
    try:
        description = json.loads(content[_HEADER.size : end])
        arrays = _unpack_arrays(content, end, description["arrays"])
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError):
        raise ModelError("The model is malformed: its description does not fit its contents.") from None
    return ModelData.from_description(description, arrays)


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    """A model file's content, or just enough of it to show that it is too large."""
    with Path(path).open("rb") as stream:
        return stream.read(min(os.fstat(stream.fileno()).st_size, MAX_BYTES + 1))


def write(path: str | os.PathLike[str], data: ModelData) -> None:
    content = encode(data)
    decode(content)  # what cannot be read back is never written
    write_atomically(path, content)
