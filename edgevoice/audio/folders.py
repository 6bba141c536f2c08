"""Finding the recordings in a folder."""

import os
import re
from collections.abc import Iterator

from edgevoice.audio.containers import SUFFIXES


def _counting_order(name: str) -> str:
    """Sorts take2 before take10, as file managers do."""
    return re.sub("[0-9]+", lambda digits: digits[0].zfill(12), name.casefold()) + "\0" + name


def recordings_in(
    folder: str, skipped: list[str] | None = None, seen: set[str] | None = None
) -> Iterator[str | OSError]:
    """The paths at any depth in order, and the fault of each folder that cannot be listed.

    Other files are added to `skipped`.
    Hidden names, such as macOS's ._ files, are left out, and links lead to no folder twice.
    """
    seen = set() if seen is None else seen
    real = os.path.realpath(folder)
    if real in seen:
        return
    seen.add(real)
    files, folders = [], []
    try:
        with os.scandir(folder) as entries:
            for entry in entries:
                if entry.name.startswith("."):
                    continue
                if os.path.isdir(entry) if entry.is_symlink() else entry.is_dir():  # noqa: PTH112
                    folders.append(entry.name)
                elif entry.is_symlink() or entry.is_file():
                    files.append(entry.name)
    except OSError as error:
        yield error
    prefix = folder if folder.endswith(("/", os.sep)) else folder + os.sep
    for name in sorted(files, key=_counting_order):
        if name.lower().endswith(SUFFIXES):
            yield prefix + name
        elif skipped is not None:
            skipped.append(prefix + name)
    for name in sorted(folders, key=_counting_order):
        yield from recordings_in(prefix + name, skipped, seen)
