"""Applying a bundle. It replaces the running release only by proving itself, and touches no result."""

import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from . import apt, services
from .layout import (
    BROWSER_PACKAGES,
    BUNDLE_ON_CARD,
    DEBS,
    INSTALLER_NAME,
    KIOSK_UNIT,
    PACKING_LIST_NAME,
    PASSWORD_NAME,
    READING_MODEL,
    SOUND_PACKAGES,
    SUITE,
)
from .packing_list import BundleError, PackingList, sha256_of_file, verify
from .release import good_release, remove_unproven, self_check, take_password, unpack
from .system import Board, link, remove, run, write

SEEN_NAME = "seen-on-card"
REPORT_TIMEOUT_S = 900


def _card_checksum(board: Board) -> bytes:
    packing_list = board.root / BUNDLE_ON_CARD / PACKING_LIST_NAME
    return sha256_of_file(packing_list).encode() if packing_list.is_file() else b""


def _report_failure(board: Board, reason: object, is_from_card: bool) -> None:
    """A card's bundle is not tried again, unless it failed because the board was shutting down."""
    board.log(f"FAILED: {reason}")
    if is_from_card and run("systemctl", "is-system-running", check=False) != "stopping":
        with suppress(OSError):  # a full disk must not stop the way back
            write(board.home / SEEN_NAME, _card_checksum(board))
        board.log("This bundle will not be tried again until edgevoice flash has run again.")
    services.run_good_release(board)
    if good := good_release(board):
        run("systemctl", "start", "--no-block", KIOSK_UNIT, check=False)
    board.log(f"The kiosk keeps bundle {good.name}." if good else "The kiosk is not installed.")


def _require_supported_system(board: Board) -> None:
    """A card that has booted does not always tell its release, so `flash` cannot be sure."""
    description = board.root / "etc/os-release"
    found = description.exists() and re.search(r"VERSION_CODENAME=\W?(\w+)", description.read_text("utf-8"))
    if found and found[1] != SUITE:
        raise BundleError(f"this system is {found[1].title()}, and the bundle is for {SUITE.title()}")


def _log_output(board: Board, heading: str, *words: str | Path) -> None:
    """A report that cannot be made fails no install."""
    try:
        output = run(*board.edgevoice, *words, timeout_s=REPORT_TIMEOUT_S)
    except BundleError as error:
        output = str(error)
    board.log("\n    ".join([heading, *output.splitlines()]))


def _replace_release(board: Board, bundle: Path, packing_list: PackingList) -> None:
    board.log(f"Installing bundle {packing_list.name} (edgevoice {packing_list.software}).")
    _require_supported_system(board)
    verify(bundle, packing_list.checksums)
    if missing := apt.lacking(board, SOUND_PACKAGES):
        board.log(f"Installing for sound: {', '.join(missing)}.")
        apt.install_offline(board, missing, bundle / DEBS)
    remove_unproven(board)
    release = unpack(board, bundle, packing_list)
    board.log(self_check(release))
    run("systemctl", "stop", KIOSK_UNIT, check=False)  # PortAudio lists no device that is in use
    services.point_at(board, release)
    services.keep_swap_in_memory(board)
    _log_output(board, "Sound devices:", "doctor", "--config", board.config, "--devices")
    board.log(f"The kiosk started, and says: {services.start_and_watch()}")
    link(board.home / "good", release)
    remove(board.home / PASSWORD_NAME)
    _log_output(board, "Speed of this board:", "bench")
    if (release / READING_MODEL).exists():
        _log_output(board, "With reading:", "bench", "--model", "reading")


def _screen_packages(board: Board) -> list[str]:
    in_force = PackingList.load(board.home / "good")
    return [*BROWSER_PACKAGES, *in_force.fonts] if in_force.screen_port else []


def _add_browser(board: Board, bundle: Path, packing_list: PackingList) -> None:
    if not (missing := apt.lacking(board, _screen_packages(board))):
        return
    carried = {path.removeprefix(f"{DEBS}/").partition("_")[0] for path in packing_list.within(DEBS)}
    try:
        if not carried.issuperset(missing):
            raise BundleError("the bundle does not hold it")
        board.log(f"Installing for the screen: {', '.join(missing)}.")
        apt.install_offline(board, missing, bundle / DEBS)
    except BundleError as error:
        if set(missing).isdisjoint(BROWSER_PACKAGES):
            board.log(f"The page lacks its font {', '.join(missing)}, because {error}")
        else:
            board.log(f"The kiosk runs headless until a network brings the browser, because {error}")


def install(board: Board, bundle: Path) -> bool:
    with board.locked():
        try:
            services.run_good_release(board)
            take_password(board, bundle)
            packing_list, good = PackingList.load(bundle), good_release(board)
            if good is None or good.name != packing_list.name:
                _replace_release(board, bundle, packing_list)
            services.enable_installer(board, board.home / "good" / INSTALLER_NAME)
            run("udevadm", "control", "--reload", check=False)
            run("udevadm", "trigger", "--subsystem-match=input", check=False)
            _add_browser(board, bundle, packing_list)
            services.run_good_release(board)
            services.start_companions(board)
            remove_unproven(board)
            # Also after an install by hand, so that an older bundle on the card does not undo it.
            write(board.home / SEEN_NAME, _card_checksum(board))
        except Exception as error:
            reason = error if isinstance(error, BundleError | OSError) else repr(error)
            _report_failure(board, reason, is_from_card=bundle == board.root / BUNDLE_ON_CARD)
            return False
    board.log(f"OK: the kiosk runs bundle {packing_list.name}.")
    return True


def apply_card(board: Board) -> bool:
    """The last good installer runs this at each boot. The bundle's own does the work, and may crash."""
    with board.locked():
        services.run_good_release(board)
    services.keep_swap_in_memory(board)
    seen, bundle = board.home / SEEN_NAME, board.root / BUNDLE_ON_CARD
    if _card_checksum(board) in (b"", seen.read_bytes() if seen.exists() else b""):
        return True
    try:
        verify(bundle, {INSTALLER_NAME: PackingList.load(bundle).checksums.get(INSTALLER_NAME, "")})
        words = [sys.executable, "-I", str(bundle / INSTALLER_NAME), f"--root={board.root}"]
        done = subprocess.run(words, stderr=subprocess.PIPE, errors="replace")
        if done.returncode < 0 or (done.returncode and done.stderr):
            raise BundleError(f"the bundle's installer ended with status {done.returncode}\n{done.stderr}")
    except (BundleError, OSError) as error:
        with board.locked():
            _report_failure(board, error, is_from_card=True)
        return False
    return done.returncode == 0


def fetch_browser(board: Board) -> bool:
    with board.locked():
        try:
            apt.install_online(board, _screen_packages(board))
        except BundleError as error:
            print(error)  # tried every few minutes, which is too often for the card's log
            return False
        services.run_good_release(board)
    board.log("OK: the browser came over the network.")
    return True
