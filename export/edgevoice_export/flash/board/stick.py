"""Handing the results to a prepared USB stick. Any other is only ever mounted read-only."""

import json
import re
import tempfile
import time
from itertools import count
from pathlib import Path
from typing import Literal

from .layout import STATE
from .packing_list import BundleError, PackingList, sha256
from .release import good_release
from .system import Board, read_kiosks_file, run, write

KEY_NAME = "edgevoice-stick.json"
RESULTS_FOLDER = "edgevoice-results"
HEALTH_NAME = "health.json"
STATE_FILE = "run/edgevoice-stick.json"
MAX_KEY_BYTES, MAX_HEALTH_BYTES = 4096, 65536


def fingerprint(secret: str) -> str:
    """What a kiosk holds in place of the stick's secret."""
    return sha256(secret.encode())


def key_file(secret: str) -> bytes:
    return json.dumps({"version": 1, "secret": secret}).encode() + b"\n"


def read_secret(folder: Path) -> str | None:
    try:
        with (folder / KEY_NAME).open("rb") as stream:
            secret = json.loads(stream.read(MAX_KEY_BYTES))["secret"]
        return secret if re.fullmatch("[0-9a-f]{64}", secret) else None
    except (OSError, ValueError, KeyError, TypeError, RecursionError):
        return None


def is_boot_partition(folder: Path) -> bool:
    return (folder / "config.txt").exists() and (folder / "cmdline.txt").exists()


def is_prepared(board: Board, folder: Path) -> bool:
    good, secret = good_release(board), read_secret(folder)
    if good is None or secret is None or is_boot_partition(folder):
        return False
    return fingerprint(secret) in PackingList.load(good).sticks


def copy_results(board: Board, folder: Path) -> str:
    """Copies are numbered, as the board may not know the date, and none is ever overwritten."""
    results = [*board.edgevoice, "results", "--config", board.config]
    kiosk, copies = run(*results, "identity", check=False) or "unknown", folder / RESULTS_FOLDER
    copies.mkdir(exist_ok=True)
    stems = (f"{kiosk}-{number:03}" for number in count(1))
    stem = next(stem for stem in stems if not any(copies.glob(f"{stem}.*")))
    if health := read_kiosks_file(board.root / STATE / HEALTH_NAME, MAX_HEALTH_BYTES):
        (copies / f"{stem}.{HEALTH_NAME}").write_bytes(health)
    try:
        run(*results, "export", "--output", copies / f"{stem}.csv")
    finally:  # a damaged store fails both, after each has written what can be rescued
        run(*results, "copy", copies / f"{stem}.db")
    return stem


def _tell_staff_page(board: Board, state: Literal["copying", "done", "failed", "refused"]) -> None:
    now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    write(board.root / STATE_FILE, json.dumps({"state": state, "time": now}).encode())


def serve_stick(board: Board, device: str) -> bool:
    if run("findmnt", "--source", device, check=False):  # the system's own disk, when it boots from USB
        return True
    folder = Path(tempfile.mkdtemp())
    try:
        run("mount", "-t", "vfat,exfat", "-o", "ro,nodev,nosuid,noexec", device, folder)
        try:
            if not is_prepared(board, folder):
                print(f"{device} was not prepared for this kiosk, and gets nothing.")
                _tell_staff_page(board, "refused")
                return True
            _tell_staff_page(board, "copying")
            run("mount", "-o", "remount,rw", folder)
            stem = copy_results(board, folder)
        finally:
            run("umount", folder)
    except (BundleError, OSError) as error:
        _tell_staff_page(board, "failed")
        board.log(f"A USB stick could not be served: {error}")
        return False
    finally:
        folder.rmdir()
    _tell_staff_page(board, "done")
    board.log(f"A prepared stick received {stem}.csv and {stem}.db.")
    return True
