"""Finding the recordings in a folder."""

import os
import re
from collections.abc import Iterator

# A file that is named outright is read whatever its name. In a folder, these are taken for recordings.
AUDIO_SUFFIXES = (
    *(".wav", ".wave", ".bwf", ".rf64", ".w64", ".flac", ".aif", ".aiff", ".aifc", ".caf", ".au", ".snd"),
    *(".nsp", ".sph", ".nist", ".voc", ".ircam", ".mp3", ".mp2", ".ogg", ".oga", ".opus"),
    *(".m4a", ".mp4", ".mov", ".aac", ".3gp", ".3gpp", ".3ga", ".3g2", ".amr", ".awb", ".webm", ".wma"),
)


def _counting_order(name: str) -> str:
    """Sorts take2 before take10, as file managers do."""
    return re.sub("[0-9]+", lambda digits: digits[0].zfill(12), name.casefold()) + "\0" + name


def recordings_in(folder: str, seen: set[str] | None = None) -> Iterator[str | OSError]:
    """The paths at any depth in order, and the fault of each folder that cannot be listed.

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
                elif entry.name.lower().endswith(AUDIO_SUFFIXES) and (entry.is_symlink() or entry.is_file()):
                    files.append(entry.name)
    except OSError as error:
        yield error
    prefix = folder if folder.endswith(("/", os.sep)) else folder + os.sep
    files.sort(key=_counting_order)
    yield from (prefix + name for name in files)
    for name in sorted(folders, key=_counting_order):
        yield from recordings_in(prefix + name, seen)
