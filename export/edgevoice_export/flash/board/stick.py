"""Handing the results to a prepared USB stick. Any other is only ever mounted read-only."""

import json
import re
import sys
import tempfile
from itertools import count
from pathlib import Path

from .layout import COMMAND, CONFIG_NAME, SETTINGS_LINK
from .packing_list import BundleError, PackingList, sha256
from .release import good_release
from .system import Board, run

KEY_NAME = "edgevoice-stick.json"
RESULTS_FOLDER = "edgevoice-results"
MAX_KEY_BYTES = 4096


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
    config = board.root / SETTINGS_LINK / CONFIG_NAME
    results: list[str | Path] = [sys.executable, "-IB", board.root / COMMAND, "results", "--config", config]
    kiosk, copies = run(*results, "identity"), folder / RESULTS_FOLDER
    copies.mkdir(exist_ok=True)
    stems = (f"{kiosk}-{number:03}" for number in count(1))
    stem = next(stem for stem in stems if not any(copies.glob(f"{stem}.*")))
    run(*results, "export", "--output", copies / f"{stem}.csv")
    run(*results, "copy", copies / f"{stem}.db")
    return stem


def serve_stick(board: Board, device: str) -> bool:
    if run("findmnt", "--source", device, check=False):  # the system's own disk, when it boots from USB
        return True
    folder = Path(tempfile.mkdtemp())
    try:
        run("mount", "-t", "vfat,exfat", "-o", "ro,nodev,nosuid,noexec", device, folder)
        try:
            if not is_prepared(board, folder):
                print(f"{device} was not prepared for this kiosk, and gets nothing.")
                return True
            run("mount", "-o", "remount,rw", folder)
            stem = copy_results(board, folder)
        finally:
            run("umount", folder)
    except (BundleError, OSError) as error:
        board.log(f"A USB stick could not be served: {error}")
        return False
    finally:
        folder.rmdir()
    board.log(f"A prepared stick received {stem}.csv and {stem}.db.")
    return True
