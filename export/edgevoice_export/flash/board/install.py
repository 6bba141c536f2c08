"""Applying a bundle. It replaces the running release only by proving itself, and touches no result."""

import subprocess
import sys
from pathlib import Path

from . import apt, services
from .layout import BROWSER_PACKAGES, BUNDLE_ON_CARD, DEBS, INSTALLER_NAME, PACKING_LIST_NAME, SOUND_PACKAGES
from .packing_list import BundleError, PackingList, sha256_of_file, verify
from .release import good_release, remove_unproven, self_check, unpack
from .system import Board, link, run, write

SEEN_NAME = "seen-on-card"


def _card_checksum(board: Board) -> bytes:
    packing_list = board.root / BUNDLE_ON_CARD / PACKING_LIST_NAME
    return sha256_of_file(packing_list).encode() if packing_list.is_file() else b""


def _report_failure(board: Board, reason: object) -> None:
    board.log(f"FAILED: {reason}")
    services.run_good_release(board)
    good = good_release(board)
    board.log(f"The kiosk keeps bundle {good.name}." if good else "The kiosk is not installed.")


def _replace_release(board: Board, bundle: Path, packing_list: PackingList) -> None:
    board.log(f"Installing bundle {packing_list.name} (edgevoice {packing_list.software}).")
    verify(bundle, packing_list.checksums)
    if not apt.are_installed(board, SOUND_PACKAGES):
        board.log("Installing PortAudio.")
        apt.install_offline(board, SOUND_PACKAGES, bundle / DEBS)
    remove_unproven(board)
    release = unpack(board, bundle, packing_list)
    board.log(self_check(release))
    services.point_at(board, release)
    board.log(f"The kiosk started, and says: {services.start_and_watch()}")
    link(board.home / "good", release)


def _add_browser(board: Board, bundle: Path, packing_list: PackingList) -> None:
    if packing_list.screen_port is None or apt.are_installed(board, BROWSER_PACKAGES):
        return
    try:
        if not any(name.startswith(f"{DEBS}/{BROWSER_PACKAGES[0]}_") for name in packing_list.checksums):
            raise BundleError("it did not fit on the card")
        board.log("Installing the browser.")
        apt.install_offline(board, BROWSER_PACKAGES, bundle / DEBS)
    except BundleError as error:
        board.log(f"The kiosk runs headless until a network brings the browser, because {error}")


def install(board: Board, bundle: Path) -> bool:
    with board.locked():
        try:
            services.run_good_release(board)
            packing_list, good = PackingList.load(bundle), good_release(board)
            if good is None or good.name != packing_list.name:
                _replace_release(board, bundle, packing_list)
            services.enable_installer(board, board.home / "good" / INSTALLER_NAME)
            _add_browser(board, bundle, packing_list)
            services.run_good_release(board)
            services.start_screen(board)
            run("udevadm", "control", "--reload", check=False)
            remove_unproven(board)
            # Also after an install by hand, so that an older bundle on the card does not undo it.
            write(board.home / SEEN_NAME, _card_checksum(board))
        except Exception as error:
            _report_failure(board, error if isinstance(error, BundleError | OSError) else repr(error))
            return False
    board.log(f"OK: the kiosk runs bundle {packing_list.name}.")
    return True


def apply_card(board: Board) -> bool:
    """The last good installer runs this at each boot. The bundle's own does the work, and may crash."""
    with board.locked():
        services.run_good_release(board)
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
            _report_failure(board, error)
        return False
    return done.returncode == 0


def fetch_browser(board: Board) -> bool:
    with board.locked():
        try:
            apt.install_online(board, BROWSER_PACKAGES)
        except BundleError as error:
            print(error)  # tried every few minutes, which is too often for the card's log
            return False
        services.run_good_release(board)
    board.log("OK: the browser came over the network.")
    return True
