"""The board: its files, changed so that a power cut leaves the old or the new, its programs, and the log."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .layout import BOOT, COMMAND, CONFIG_NAME, HOME, LOG_NAME, SETTINGS_LINK
from .packing_list import BundleError

MAX_LOG_BYTES = 200_000
COMMAND_TIMEOUT_S = 7200
QUOTED_LINES = 12


def flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _put_in_place(unfinished: Path, path: Path) -> None:
    unfinished.replace(path)
    flush(path.parent)


def _beside(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_name(f".{path.name}.part")
    unfinished.unlink(missing_ok=True)
    return unfinished


def write(path: Path, content: bytes, mode: int = 0o644) -> bool:
    """Like `link` and `remove`, it returns whether anything changed."""
    if path.is_file() and path.read_bytes() == content:
        return False
    unfinished = _beside(path)
    try:
        unfinished.touch(mode)
        unfinished.write_bytes(content)
        flush(unfinished)
        _put_in_place(unfinished, path)
    finally:
        unfinished.unlink(missing_ok=True)
    return True


def link(path: Path, target: Path) -> bool:
    relative = Path(os.path.relpath(target, path.parent))
    if path.is_symlink() and path.readlink() == relative:
        return False
    unfinished = _beside(path)
    unfinished.symlink_to(relative)
    _put_in_place(unfinished, path)
    return True


def remove(path: Path) -> bool:
    existed = os.path.lexists(path)
    path.unlink(missing_ok=True)
    return existed


def read_kiosks_file(path: Path, most_bytes: int) -> bytes | None:
    """Reads a file that the kiosk wrote, without letting a link or a pipe there misuse root's rights."""
    try:
        with open(path, "rb", opener=lambda name, _: os.open(name, os.O_NOFOLLOW | os.O_NONBLOCK)) as stream:
            return stream.read(most_bytes)
    except OSError:
        return None


def run(*words: str | Path, check: bool = True, timeout_s: float = COMMAND_TIMEOUT_S) -> str:
    environment = {**os.environ, "DEBIAN_FRONTEND": "noninteractive", "LC_ALL": "C.UTF-8"}
    program = Path(words[0]).name
    try:
        done = subprocess.run(
            words,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            env=environment,
            timeout=timeout_s,
        )
    except subprocess.TimeoutExpired:
        raise BundleError(f"{program} did not finish in {timeout_s:.0f} s") from None
    if check and done.returncode:
        said = (done.stdout + done.stderr).strip().splitlines()[-QUOTED_LINES:]
        raise BundleError("\n    ".join([f"{program} ended with status {done.returncode}", *said]))
    return done.stdout.strip()


class Board:
    def __init__(self, root: Path) -> None:
        self.root, self.home, self.config = root, root / HOME, root / SETTINGS_LINK / CONFIG_NAME
        self.edgevoice: list[str | Path] = [sys.executable, "-IB", root / COMMAND]

    def log(self, message: str) -> None:
        """Anyone who holds the card can read this, so it never gets a result."""
        print(message, flush=True)
        path = self.root / BOOT / LOG_NAME
        with suppress(OSError):  # a full or absent boot partition must not stop the kiosk
            if path.exists() and path.stat().st_size > MAX_LOG_BYTES:
                write(path, path.read_bytes()[-MAX_LOG_BYTES // 2 :].partition(b"\n")[2])
            with path.open("a", encoding="utf-8") as stream:
                stream.write(f"{time.strftime('%Y-%m-%d %H:%M:%S')} {message}\n")
            flush(path)

    @contextmanager
    def locked(self) -> Iterator[None]:
        import fcntl  # the workstation imports this module too, and may run Windows

        self.home.mkdir(parents=True, exist_ok=True)
        with open(self.home / "lock", "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as stream:
            fcntl.flock(stream, fcntl.LOCK_EX)
            yield
