"""Sets this board up as an edgevoice kiosk, from the bundle that holds this file."""

import argparse
import os
import sys
from pathlib import Path

from . import clock, install, services, stick
from .layout import enabling_link
from .system import Board, run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--root", type=Path, default=Path("/"), help="another root folder, for tests")
    task = parser.add_argument_group("used by the board itself").add_mutually_exclusive_group()
    task.add_argument("--enable", action="store_true", help="have each boot apply the card's bundle")
    task.add_argument("--at-boot", action="store_true", help="apply the card's bundle if it has changed")
    task.add_argument("--fetch-browser", action="store_true", help="install the browser over the network")
    task.add_argument("--stick", metavar="DEVICE", help="copy the results to a stick, if it is prepared")
    task.add_argument("--set-date", action="store_true", help="set the date that the staff page asked for")
    call = parser.parse_args()
    board, installer = Board(call.root.resolve()), Path(sys.argv[0]).resolve()
    if os.geteuid() != 0 and not os.access(board.root, os.W_OK):
        sys.exit("Run this with sudo.")
    os.umask(0o022)  # the kiosk runs as another user, and must read what is installed

    if call.enable:
        if not (board.root / enabling_link(services.INSTALL_UNIT)).exists():
            services.enable_installer(board, installer)
            services.skip_wizard(board)
            run("systemctl", "start", "--no-block", services.INSTALL_UNIT)
        succeeded = True
    elif call.at_boot:
        succeeded = install.apply_card(board)
    elif call.fetch_browser:
        succeeded = install.fetch_browser(board)
    elif call.set_date:
        succeeded = clock.set_date(board)
    elif call.stick:
        succeeded = stick.serve_stick(board, call.stick)
    else:
        succeeded = install.install(board, installer.parent)
    sys.exit(0 if succeeded else 1)
