"""Setting the date that the staff page asks for. The kiosk itself may not, so it leaves a request."""

import struct
import time
from contextlib import suppress

from .system import Board, read_kiosks_file

REQUEST = "run/edgevoice/set-date"
SET_MARK = "run/edgevoice-clock-set"
PLAUSIBLE_S = range(1_767_225_600, 4_102_444_800)  # 2026 to 2099
RTC_SET_TIME = 0x4024700A  # from linux/rtc.h


def _set_hardware_clock(board: Board, utc_s: int) -> None:
    """A Pi 5 has one, which a battery keeps running. The system need not have hwclock."""
    import fcntl

    now = time.gmtime(utc_s)
    fields = now.tm_sec, now.tm_min, now.tm_hour, now.tm_mday, now.tm_mon - 1, now.tm_year - 1900, 0, 0, 0
    with suppress(FileNotFoundError), (board.root / "dev/rtc0").open("rb") as clock:
        fcntl.ioctl(clock, RTC_SET_TIME, struct.pack("9i", *fields))


def set_date(board: Board) -> bool:
    """The request is UTC seconds in decimal digits."""
    request = (read_kiosks_file(board.root / REQUEST, 20) or b"").strip()
    (board.root / REQUEST).unlink(missing_ok=True)
    if not request.isdigit() or int(request) not in PLAUSIBLE_S:
        print("The date was not set: the request is not a time from 2026 to 2099.")
        return False
    time.clock_settime(time.CLOCK_REALTIME, int(request))
    (board.root / SET_MARK).touch()
    _set_hardware_clock(board, int(request))
    return True
