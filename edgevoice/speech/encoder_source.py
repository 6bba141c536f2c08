"""Where the encoder's weights come from: a folder that the user names, or the Hugging Face hub, once."""

import hashlib
import json
import logging
import os
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np

from edgevoice.arrays import AnyArray
from edgevoice.errors import EncoderError
from edgevoice.files import write_atomically
from edgevoice.speech.encoder import WEIGHT_SHAPES

REPOSITORY, REVISION = "openai/whisper-tiny", "169d4a4341b33bc18d8881c4b69c2e104e1cc0af"
FILE_NAME = "model.safetensors"
# Of the weights that we use, as float16.
SHA256 = "361deac4cbd11e544c53cbf270a7890c385db35bfa77fae78357160c1064b1d7"
CREDIT = "Encoder: the first layer of openai/whisper-tiny (OpenAI, Apache-2.0)."
FOLDER_VARIABLE = "EDGEVOICE_ENCODER"

_SAFETENSORS_TYPES = {"F32": "<f4", "F16": "<f2"}
_LONGEST_HEADER_BYTES = 2**20


def encoder_weights(folder: str | os.PathLike[str] | None = None) -> AnyArray:
    """The packed weights. The user's cache keeps a copy, so the folder or the hub is needed only once."""
    import platformdirs

    kept = platformdirs.user_cache_path("edgevoice") / f"encoder-{SHA256[:16]}.f16"
    if folder := folder or os.environ.get(FOLDER_VARIABLE):
        content = _extract(Path(folder) if Path(folder).is_file() else Path(folder, FILE_NAME))
    elif kept.is_file() and _is_pinned(content := kept.read_bytes()):
        return np.frombuffer(content, "<f2")
    else:
        content = _extract(_download())
    with suppress(OSError):  # a read-only home costs only time
        kept.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(kept, content)
    return np.frombuffer(content, "<f2")


def _is_pinned(content: bytes) -> bool:
    return hashlib.sha256(content).hexdigest() == SHA256


def _download() -> Path:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    try:
        import huggingface_hub as hub

        if isinstance(found := hub.try_to_load_from_cache(REPOSITORY, FILE_NAME, revision=REVISION), str):
            return Path(found)
        hub.logging.set_verbosity(logging.ERROR)
        # Unlike the download, this does not keep trying when there is no network.
        size_bytes = hub.get_hf_file_metadata(
            hub.hf_hub_url(REPOSITORY, FILE_NAME, revision=REVISION), token=False
        ).size
        print(
            f"Fetching the speech encoder, once: {REPOSITORY}, {(size_bytes or 0) / 1e6:.0f} MB.",
            file=sys.stderr,
        )
        return Path(hub.hf_hub_download(REPOSITORY, FILE_NAME, revision=REVISION, token=False))
    except Exception as error:  # those of the hub, of its HTTP client and of the disk share no base class
        cause = error.strerror if isinstance(error, OSError) and error.strerror else type(error).__name__
        raise EncoderError(
            f"Cannot download the speech encoder ({cause}). Connect to the internet once, or copy "
            f"{FILE_NAME} from huggingface.co/{REPOSITORY} into a folder and name that with --encoder or "
            f"{FOLDER_VARIABLE}."
        ) from None


def _extract(path: Path) -> bytes:
    """Reads only our weights out of a safetensors file: a length, a JSON table, and the arrays."""
    if not path.is_file():
        raise EncoderError(f"{path}: no such file. Copy it there from huggingface.co/{REPOSITORY}.")
    content = b""
    with path.open("rb") as stream, suppress(ValueError, KeyError, TypeError):
        table_bytes = min(int.from_bytes(stream.read(8), "little"), _LONGEST_HEADER_BYTES)
        table = json.loads(stream.read(table_bytes))
        for name, shape in WEIGHT_SHAPES.items():
            entry = table[f"model.encoder.{name}"]
            stream.seek(8 + table_bytes + entry["data_offsets"][0])
            stored = np.fromfile(stream, _SAFETENSORS_TYPES[entry["dtype"]], np.prod(shape))
            with np.errstate(all="ignore"):
                content += stored.astype("<f2").tobytes()
    if not _is_pinned(content):
        raise EncoderError(
            f"{path} is damaged, or is not that of {REPOSITORY}: its checksum does not match. "
            "Delete it and fetch it again."
        )
    return content
