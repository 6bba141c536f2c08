"""The staff PIN: kept only as a slow hash, with a limit on guesses that survives a restart."""

import hashlib
import hmac
import os
import re
import time
from collections.abc import Callable
from pathlib import Path

from edgevoice.errors import EdgevoiceError, UsageError
from edgevoice.files import write_atomically

SHORTEST_PIN, LONGEST_PIN = 6, 32
FREE_GUESSES, FIRST_WAIT_S, LONGEST_WAIT_S = 5, 60, 3600
_SCRYPT = {"n": 1 << 14, "r": 8, "p": 5, "dklen": 32}  # 16 MiB, which the smallest board can spare


def hash_pin(pin: str) -> str:
    """The value of `staff.pin_hash`. A PIN is digits, since the page has only a keypad."""
    if not re.fullmatch(f"[0-9]{{{SHORTEST_PIN},{LONGEST_PIN}}}", pin):
        raise UsageError(f"A PIN is {SHORTEST_PIN} to {LONGEST_PIN} digits.")
    salt = os.urandom(16)
    return f"scrypt${salt.hex()}${_digest(pin, salt).hex()}"


def _digest(pin: str, salt: bytes) -> bytes:
    return hashlib.scrypt(pin.encode(errors="replace"), salt=salt, **_SCRYPT)


class PinLock:
    """After five wrong guesses, each further one must wait: a minute, then twice as long, up to an hour.

    The count is on disk. The wait runs on the monotonic clock and starts afresh with the process, so neither
    a restart nor a change of date shortens it.
    """

    def __init__(self, pin_hash: str, count_file: Path, clock: Callable[[], float] = time.monotonic) -> None:
        if not (parts := re.fullmatch(r"scrypt\$([0-9a-f]{32})\$([0-9a-f]{64})", pin_hash)):
            raise EdgevoiceError(
                "staff.pin_hash is not a PIN's hash. Set the PIN with `edgevoice flash --staff-pin`."
            )
        self._salt, self._expected = map(bytes.fromhex, parts.groups())
        self._count_file, self._clock = count_file, clock
        self._guessed_at = clock()
        try:
            salt, _, count = count_file.read_text("ascii").partition(" ")
            self._wrong = int(count) if salt == self._salt.hex() else 0  # a new PIN starts afresh
        except FileNotFoundError:
            self._wrong = 0
        except (OSError, ValueError):
            self._wrong = FREE_GUESSES

    @property
    def wait_s(self) -> float:
        """Until the next guess is heard."""
        if self._wrong < FREE_GUESSES:
            return 0
        whole_s = min(FIRST_WAIT_S << min(self._wrong - FREE_GUESSES, 16), LONGEST_WAIT_S)
        return max(0.0, self._guessed_at + whole_s - self._clock())

    def opens(self, pin: str) -> bool:
        """A guess is counted on disk before it is tried, so that pulling the plug does not undo it."""
        if self.wait_s:
            return False
        self._guessed_at = self._clock()
        self._count(self._wrong + 1)
        is_right = hmac.compare_digest(_digest(pin, self._salt), self._expected)
        if is_right:
            self._count(0)
        return is_right

    def _count(self, wrong: int) -> None:
        self._wrong = wrong
        write_atomically(self._count_file, f"{self._salt.hex()} {wrong}".encode(), 0o600)
