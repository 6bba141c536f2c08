"""Telling systemd that the kiosk is ready and alive."""

import os
import socket
import time
from contextlib import suppress

PINGS_PER_PERIOD = 4


def is_journal(descriptor: int) -> bool:
    try:
        status = os.fstat(descriptor)
    except OSError:
        return False
    return os.environ.get("JOURNAL_STREAM") == f"{status.st_dev}:{status.st_ino}"


class Supervisor:
    """Does nothing unless systemd started this process."""

    def __init__(self) -> None:
        address = os.environ.get("NOTIFY_SOCKET", "")
        self._address = "\0" + address[1:] if address.startswith("@") else address
        self._interval_s = float(os.environ.get("WATCHDOG_USEC") or "inf") / 1e6 / PINGS_PER_PERIOD
        self._pinged_at = float("-inf")

    def notify(self, message: str) -> None:
        if self._address:
            with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
                channel.setblocking(False)
                channel.sendto(message.encode(), self._address)

    def ping(self) -> None:
        if time.monotonic() - self._pinged_at > self._interval_s:
            self._pinged_at = time.monotonic()
            self.notify("WATCHDOG=1")
