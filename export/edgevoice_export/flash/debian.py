"""Finding Debian packages with everything that they depend on, with neither apt nor dpkg."""

import re
from collections import deque
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from urllib.parse import quote

from edgevoice_export.flash import FlashError
from edgevoice_export.flash.cache import Cache, Package
from edgevoice_export.flash.mirror import download, download_index

PARALLEL_DOWNLOADS = 6


def _field(entry: str, name: str) -> str:
    found = re.search(rf"\n{name}: *(.*(?:\n .*)*)", f"\n{entry}")
    return found[1] if found else ""


def _relations(entry: str, *fields: str) -> list[list[str]]:
    """Each relation as its alternatives. Versions are dropped, since a suite agrees with itself."""
    relations = ",".join(_field(entry, field) for field in fields).split(",")
    return [re.findall(r"(?:^|\|)\s*([a-z0-9][a-z0-9+.-]*)", text) for text in relations if text.strip()]


def _provided(entry: str) -> set[str]:
    return {names[0] for names in _relations(entry, "Package", "Provides")}


def with_dependencies(entries: dict[str, str], wanted: Iterable[str]) -> list[str]:
    """Assumes nothing about the board, whose apt then takes only what it lacks."""
    chosen: list[str] = []
    provided: set[str] = set()
    pending = deque([name] for name in wanted)
    while pending:
        alternatives = pending.popleft()
        is_single = len(alternatives) == 1 and alternatives[0] in entries
        if alternatives[0] in chosen or (not is_single and provided.intersection(alternatives)):
            continue
        name = next((name for name in alternatives if name in entries), None) or next(
            (name for name, entry in entries.items() if _provided(entry).intersection(alternatives)), None
        )
        if name is None:
            raise FlashError(f"The mirror lacks the package {alternatives[0]}. Use another --mirror.")
        chosen.append(name)
        provided |= _provided(entries[name])
        for relation in _relations(entries[name], "Pre-Depends", "Depends"):
            # A choice waits, as something that is needed anyway may settle it.
            is_choice = len(relation) > 1 or relation[0] not in entries
            (pending.append if is_choice else pending.appendleft)(relation)
    return sorted(chosen)


class Debian:
    def __init__(self, mirror: str, cache: Cache) -> None:
        self.mirror, self.cache = mirror, cache

    @cached_property
    def _entries(self) -> dict[str, str]:
        return {_field(entry, "Package"): entry for entry in download_index(self.mirror).split("\n\n")}

    def _package(self, name: str) -> Package:
        entry = self._entries[name].strip()
        path = _field(entry, "Filename")
        filename = path.rpartition("/")[2]
        return Package(
            filename,
            int(_field(entry, "Size")),
            _field(entry, "SHA256"),
            f"{self.mirror}/{quote(path)}",
            entry.replace(f"Filename: {path}", f"Filename: ./{filename}") + "\n\n",
        )

    def resolve(self, wanted: Sequence[str]) -> list[Package]:
        return self.cache.remembered(
            [self.mirror, *wanted],
            lambda: [self._package(name) for name in with_dependencies(self._entries, wanted)],
        )

    def fetch(self, packages: Iterable[Package]) -> None:
        def fetch_one(package: Package) -> None:
            if not self.cache.holds(package):
                self.cache.add(download(package.url, package.checksum))

        with ThreadPoolExecutor(PARALLEL_DOWNLOADS) as pool:
            list(pool.map(fetch_one, packages))
