"""Finding the recordings in a folder."""

import os
import re
from collections.abc import Callable, Iterator

# A file that is named outright is read whatever its name. In a folder, these are taken for recordings.
AUDIO_SUFFIXES = (
    *(".wav", ".wave", ".bwf", ".rf64", ".w64", ".flac", ".aif", ".aiff", ".aifc", ".caf", ".au", ".snd"),
    *(".nsp", ".sph", ".nist", ".voc", ".ircam", ".mp3", ".mp2", ".ogg", ".oga", ".opus"),
    *(".m4a", ".mp4", ".mov", ".aac", ".3gp", ".3gpp", ".3ga", ".3g2", ".amr", ".awb", ".webm", ".wma"),
)


def _counting_order(name: str) -> tuple[str, str]:
    """Sorts take2 before take10, as file managers do."""
    return re.sub("[0-9]+", lambda digits: digits[0].zfill(12), name.casefold()), name


def recordings_in(folder: str, on_error: Callable[[OSError], None]) -> Iterator[str]:
    """The paths at any depth, in order. Hidden names, such as macOS's ._ files, are left out."""
    seen = set()
    for parent, folders, files in os.walk(folder, onerror=on_error, followlinks=True):
        real = os.path.realpath(parent)
        if real in seen:  # a link back to a folder already listed
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted((name for name in folders if name[0] != "."), key=_counting_order)
        names = [name for name in files if name[0] != "." and name.lower().endswith(AUDIO_SUFFIXES)]
        prefix = parent if parent.endswith(("/", os.sep)) else parent + os.sep
        yield from (prefix + name for name in sorted(names, key=_counting_order))
