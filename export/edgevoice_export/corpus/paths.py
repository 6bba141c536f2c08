"""Finding the files that a table names."""

import os
import unicodedata
from pathlib import Path, PureWindowsPath


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


class PathFinder:
    """Finds a path that was written on another system, where case and the coding of accents differ."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._listings: dict[Path, dict[str, list[str]]] = {}

    def find(self, written: str) -> Path:
        """A file that is not there keeps its written path, and is reported when it is read."""
        path = self._folder / written.strip('"').replace("\\", "/")
        if os.path.exists(path):  # noqa: PTH110 (Path.exists raises on a name that is too long)
            return path
        windows = PureWindowsPath(written.strip('"'))
        if not windows.anchor:
            return self._match(self._folder, windows.parts) or path
        # The corpus has moved. The path must go through the manifest's folder or one of its subfolders:
        # a file's name alone could be another recording's.
        parts, own_name = windows.parts, _folded(self._folder.resolve().name)
        for start in range(1, len(parts)):
            if (start < len(parts) - 1 or _folded(parts[start - 1]) == own_name) and (
                found := self._match(self._folder, parts[start:])
            ):
                return found
        return path

    def _match(self, folder: Path, parts: tuple[str, ...]) -> Path | None:
        for part in parts:
            names = self._listing(folder).get(_folded(part), [])
            if part != ".." and part not in names and len(names) != 1:
                return None
            folder /= names[0] if len(names) == 1 else part
        return folder

    def _listing(self, folder: Path) -> dict[str, list[str]]:
        if folder not in self._listings:
            listing = self._listings.setdefault(folder, {})
            for child in folder.iterdir() if folder.is_dir() else ():
                listing.setdefault(_folded(child.name), []).append(child.name)
        return self._listings[folder]
