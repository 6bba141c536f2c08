"""The takes that an operator chose to keep, in a folder beside the store."""

import io
import os
import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from edgevoice.files import write_atomically
from edgevoice.results.steady_clock import DAY_S, SteadyClock

if TYPE_CHECKING:
    from edgevoice.arrays import Samples


class Recordings:
    """A file is named CODE.TAKE.EXPIRY.wav, so it expires even after saving has been turned off."""

    def __init__(self, store: Path, keep_days: int = 0, max_megabytes: int = 0) -> None:
        real = Path(os.path.realpath(store))
        self.folder = real.with_name(f"{real.stem}-recordings")
        # The first release kept them beside a symbolic link, when it was given one.
        self._folders = {self.folder.resolve(), (store.parent / f"{store.stem}-recordings").resolve()}
        self._keep_days, self._max_bytes = keep_days, max_megabytes * 1_000_000

    def save(self, code: str, takes: Sequence["Samples"], rate: int) -> None:
        if not self._keep_days or not takes:
            return
        import soundfile

        self.folder.mkdir(0o700, exist_ok=True)
        for number, samples in enumerate(takes, 1):
            content = io.BytesIO()
            soundfile.write(content, samples, rate, "FLOAT", format="WAV")
            name = f"{code}.{number}.{int(time.time()) + self._keep_days * DAY_S}.wav"
            write_atomically(self.folder / name, content.getvalue(), 0o600)

    def newest_s(self) -> float:
        return max((path.stat().st_mtime for path in self._files()), default=0)

    def prune(self, clock: SteadyClock | None) -> None:
        """Removes what has expired, the oldest of what is over the size limit, and what a crash left."""
        older_than = cache(lambda days: clock.older_than(days) if clock else [])
        total_bytes = 0
        for path in sorted(self._files(), key=lambda path: path.stat().st_mtime, reverse=True):
            status = path.stat()
            total_bytes += status.st_size
            promised_days = max(0, round((int(path.stem.rpartition(".")[2]) - status.st_mtime) / DAY_S))
            has_expired = any(
                (start_s is None or start_s < status.st_mtime) and (end_s is None or status.st_mtime < end_s)
                for start_s, end_s in older_than(min(promised_days, self._keep_days or promised_days))
            )
            if has_expired or (self._keep_days and total_bytes > self._max_bytes):
                _shred(path)
        for path in self._matching(".*.part"):
            _shred(path)

    def erase(self, codes: Collection[str]) -> int:
        paths = [path for path in self._files() if path.name.partition(".")[0] in codes]
        for path in paths:
            _shred(path)
        return len(paths)

    def _files(self) -> list[Path]:
        return [path for path in self._matching("*.?.*.wav") if path.stem.rpartition(".")[2].isdecimal()]

    def _matching(self, pattern: str) -> list[Path]:
        return [path for folder in self._folders for path in folder.glob(pattern)]


def _shred(path: Path) -> None:
    with suppress(FileNotFoundError), path.open("r+b") as stream:  # the kiosk and `erase` may both be at it
        stream.write(bytes(path.stat().st_size))
        stream.flush()
        os.fsync(stream.fileno())
    path.unlink(missing_ok=True)
