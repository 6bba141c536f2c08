"""What the kiosk asks of the computer that it runs on: a state folder, the time, and which one it is."""

import os
import sys
import time
import zlib
from contextlib import suppress
from pathlib import Path

SERVICE_STORE = Path("/var/lib/edgevoice/results.db")
ROOT = Path("/")
CLOCKS_AGREE_S = 300
CLOCK_SET_MARKS = ("run/systemd/timesync/synchronized", "run/edgevoice-clock-set")


def user_store() -> Path:
    own = {"win32": "AppData/Local", "darwin": "Library/Application Support"}.get(sys.platform)
    folder = os.environ.get("XDG_STATE_HOME") or Path.home() / (own or ".local/state")
    return Path(folder, "edgevoice", "results.db")


def existing_store() -> Path:
    """The user's store or, if there is none and the service is installed here, the service's."""
    own = user_store()
    return SERVICE_STORE if not own.exists() and os.path.lexists(SERVICE_STORE.parent) else own


def utc_text(epoch_s: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(max(0, epoch_s)))


def utc_now() -> str:
    return utc_text(time.time())


def uptime() -> tuple[str, float]:
    """A name for this run of the computer, and its seconds on a clock that nobody can set."""
    if sys.platform == "linux":
        with suppress(OSError):
            boot = (ROOT / "proc/sys/kernel/random/boot_id").read_text().strip()
            return boot, time.clock_gettime(time.CLOCK_BOOTTIME)
    return f"process {os.getpid()}", time.monotonic()


def clock_is_set(root: Path = ROOT) -> bool:
    """A board wakes at the time when it last ran, unless the network, staff or a battery keep its clock."""
    if not (root / "sys/firmware/devicetree").exists():
        return True
    if any((root / mark).exists() for mark in CLOCK_SET_MARKS):
        return True
    try:
        return abs(int((root / "sys/class/rtc/rtc0/since_epoch").read_bytes()) - time.time()) < CLOCKS_AGREE_S
    except (OSError, ValueError):
        return False


def fingerprint(root: Path = ROOT) -> int:
    """Differs between two boards even when one's card is a copy of the other's."""
    for name in ("sys/firmware/devicetree/base/serial-number", "etc/machine-id"):
        with suppress(OSError):
            return zlib.crc32((root / name).read_bytes())
    return 0
