"""Writing a file so that it is either whole or absent, and never over a file of another kind."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, Literal

from edgevoice.errors import EdgevoiceError

Kind = Literal["model", "store", "page", "figure", "table"]

# How a file of each kind begins. The first that fits names it.
BEGINNINGS: dict[Kind, bytes] = {
    "model": rb"\x89EVM|\x08[\x01-\x1f]\x12|PK\x03\x04.{26}[\w./-]+\.npy",  # a blob, ONNX, NumPy arrays
    "store": rb"SQLite format 3\0.{52}EdgV",
    "page": rb"(?i)\s*<(!doctype )?html",
    "figure": rb"\x89PNG|%PDF|\s*(<[?!][^>]*>\s*)*<svg",
    "table": rb"[^\0-\x08\n]*,[^\0-\x08]*\Z",
}
BEGINNING_BYTES = 1024


def refuse_other_kind(path: str | os.PathLike[str], kind: Kind, *, heading: str = "") -> None:
    """Raises if writing `path` would destroy something that is not an earlier output of this kind.

    `heading` is how a table's first line starts, which tells it from people's own tables.
    """
    if not Path(path).is_file():
        return
    with Path(path).open("rb") as stream:
        beginning = stream.read(BEGINNING_BYTES).removeprefix(b"\xef\xbb\xbf")
    found = next((name for name, start in BEGINNINGS.items() if re.match(start, beginning, re.DOTALL)), None)
    if not beginning or (found == kind and beginning.startswith(heading.encode())):
        return
    if found == kind:
        raise EdgevoiceError(f"{path}: this table has other columns, and is not replaced. Name another file.")
    what = "a file of another kind" if found in (None, "table") else f"a {found}"
    raise EdgevoiceError(f"{path}: this is {what}, and a {kind} will not replace it. Name another file.")


@contextmanager
def replacing(path: str | os.PathLike[str], mode: int = 0o666) -> Iterator[BinaryIO]:
    """Yields a file that takes the place of `path` once the block ends without an error."""
    target = Path(path)
    if target.exists() and not target.is_file():  # a pipe or a terminal must be written, not replaced
        with target.open("wb") as stream:
            yield stream
        return
    target = target.resolve()
    unfinished = target.with_name(f".{target.name[:64]}.{os.urandom(4).hex()}.part")
    try:
        with open(unfinished, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        unfinished.replace(target)
    except OSError as error:
        if error.errno and error.filename in (None, str(unfinished), unfinished):
            raise OSError(error.errno, error.strerror, os.fspath(path)) from error
        raise
    finally:
        unfinished.unlink(missing_ok=True)


def write_atomically(path: str | os.PathLike[str], content: bytes, mode: int = 0o666) -> None:
    with replacing(path, mode) as stream:
        stream.write(content)
