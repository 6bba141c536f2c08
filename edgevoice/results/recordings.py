"""The takes that an operator chose to keep, in a folder beside the store."""

import io
import os
import time
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from edgevoice.files import write_atomically

if TYPE_CHECKING:
    from edgevoice.arrays import Samples

DAY_S = 86400


class Recordings:
    """A file is named CODE.TAKE.EXPIRY.wav, so it expires even after saving has been turned off."""

    def __init__(self, store: Path, keep_days: int = 0, max_megabytes: int = 0) -> None:
        self.folder = store.with_name(f"{store.stem}-recordings")
        self._keep_s, self._max_bytes = keep_days * DAY_S, max_megabytes * 1_000_000

    def save(self, code: str, takes: Sequence["Samples"], rate: int) -> None:
        if not self._keep_s or not takes:
            return
        import soundfile

        self.folder.mkdir(0o700, exist_ok=True)
        for number, samples in enumerate(takes, 1):
            content = io.BytesIO()
            soundfile.write(content, samples, rate, "FLOAT", format="WAV")
            name = f"{code}.{number}.{int(time.time()) + self._keep_s}.wav"
            write_atomically(self.folder / name, content.getvalue(), 0o600)
        self.prune(time.time())

    def prune(self, now: float) -> None:
        """Removes what has expired, the oldest of what is over the size limit, and what a crash left."""
        total_bytes = 0
        for path in sorted(self._files(), key=lambda path: path.stat().st_mtime, reverse=True):
            status = path.stat()
            total_bytes += status.st_size
            # A file from the far future shows that the clock went back, and its age is unknown.
            is_over = abs(now - status.st_mtime) > self._keep_s or total_bytes > self._max_bytes
            if int(path.stem.rpartition(".")[2]) <= now or (self._keep_s and is_over):
                _shred(path)
        for path in self.folder.glob(".*.part"):
            _shred(path)

    def erase(self, codes: Collection[str]) -> int:
        paths = [path for path in self._files() if path.name.partition(".")[0] in codes]
        for path in paths:
            _shred(path)
        return len(paths)

    def _files(self) -> list[Path]:
        return [path for path in self.folder.glob("*.?.*.wav") if path.stem.rpartition(".")[2].isdecimal()]


def _shred(path: Path) -> None:
    with path.open("r+b") as stream:
        stream.write(bytes(path.stat().st_size))
        stream.flush()
        os.fsync(stream.fileno())
    path.unlink()
