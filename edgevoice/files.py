"""Writing a file so that it is either whole or absent."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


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
