"""What has to be written to a partition and removed from it, and whether that fits."""

from collections.abc import Mapping
from fnmatch import fnmatch

from edgevoice_export.flash.board.layout import BUNDLE_NAME, DEBS, MODELS, SETTINGS, SOFTWARE, WHEELS
from edgevoice_export.flash.board.packing_list import sha256
from edgevoice_export.flash.cache import UNFINISHED, Cache, Package
from edgevoice_export.flash.partition import Partition

Content = bytes | Package

# No cluster on a boot partition is larger, and each file also takes a folder entry.
SLACK_PER_FILE_BYTES = 8192
LOG_ROOM_BYTES = 1 << 20


def checksum_of(content: Content) -> str:
    return content.checksum if isinstance(content, Package) else sha256(content)


def size_of(content: Content) -> int:
    return content.size_bytes if isinstance(content, Package) else len(content)


class Change:
    """Files are written in the order given, and those that are right already are left alone."""

    def __init__(self, partition: Partition, files: Mapping[str, Content]) -> None:
        self._partition = partition
        self.writes = {name: content for name, content in files.items() if not self._holds(name, content)}
        wanted = {name.lower() for name in files}
        self._old_packages = self._unwanted(wanted, SOFTWARE, WHEELS, DEBS, MODELS) + self._unfinished()
        self._old_settings = self._unwanted(wanted, SETTINGS)
        self.removals = self._old_packages + self._old_settings
        freed_bytes = sum(len(partition.read(name) or b"") for name in self._old_packages)
        self.room_bytes = partition.free_bytes() + freed_bytes
        self.needed_bytes = LOG_ROOM_BYTES * bool(self.writes) + sum(
            size_of(content) + SLACK_PER_FILE_BYTES for content in self.writes.values()
        )

    def _holds(self, name: str, content: Content) -> bool:
        present = self._partition.read(name)
        return present is not None and sha256(present) == checksum_of(content)

    def _unwanted(self, wanted: set[str], *folders: str) -> list[str]:
        paths = [f"{BUNDLE_NAME}/{folder}" for folder in folders]
        names = [f"{path}/{name}" for path in paths for name in self._partition.names(path)]
        # macOS keeps a `._` file beside each file, and removes the two together.
        return [name for name in names if name.lower() not in wanted and "/._" not in name]

    def _unfinished(self) -> list[str]:
        """What a run that was killed left outside those folders."""
        return [
            f"{folder}/{name}".lstrip("/")
            for folder in ("", BUNDLE_NAME)
            for name in self._partition.names(folder)
            if fnmatch(name, UNFINISHED)
        ]

    def apply(self, cache: Cache) -> None:
        """If it stops halfway, the board refuses the mixture, and the next run still finds the settings."""
        for name in self._old_packages:
            self._partition.remove(name)
        for name, content in self.writes.items():
            self._partition.write(name, cache.read(content) if isinstance(content, Package) else content)
        for name in self._old_settings:
            self._partition.remove(name)
