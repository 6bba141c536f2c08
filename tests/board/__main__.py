"""Flashes a Pi-style image from an installed wheel, and takes it through a kiosk's life in qemu.

Run as root on Debian, from tests/: python -m board WORK_FOLDER [RUN...]
"""

import argparse
import sys
import tempfile
import traceback
from pathlib import Path

from board import runs
from board.emulator import open_room
from board.image import build_image
from board.workbench import Workbench, install_wheel
from edgevoice_export.flash.mirror import host_mirror
from flash.cards import run
from support import ROOT

# Each with whether its card has cloud-init.
RUNS = {
    "default": (runs.default_visit, True),
    "screen-no-cloud-init": (runs.screen, False),
    "upgrade": (runs.upgrade, True),
    "default-no-cloud-init": (runs.default_visit, False),
    "hard-life": (runs.hard_life, True),
    "screen": (runs.screen, True),
}


def passes(name, work, venv):
    life, has_cloud_init = RUNS[name]
    print(f"== {name}", flush=True)
    stock = build_image(work, host_mirror(), has_cloud_init)
    with tempfile.TemporaryDirectory() as scratch, open_room(Path(scratch)) as room:
        try:
            life(Workbench(work, Path(scratch), room, venv), stock)
        except (Exception, SystemExit):
            traceback.print_exc()
            return False
    return True


def main():
    parser = argparse.ArgumentParser("python -m board", description=__doc__)
    parser.add_argument("work", type=Path, help="keeps the root, the downloads and the images (about 6 GB)")
    parser.add_argument("runs", nargs="*", metavar="RUN", help=f"of {', '.join(RUNS)} (default: all)")
    call = parser.parse_args()
    if unknown := set(call.runs) - RUNS.keys():
        parser.error(f"there is no run named {min(unknown)}")
    work = call.work.resolve()
    work.mkdir(parents=True, exist_ok=True)
    commit = run("git", "describe", "--always", "--dirty", cwd=ROOT, capture_output=True, text=True).stdout
    venv, failures = install_wheel(ROOT, work / "venv"), 0
    for name in call.runs or RUNS:
        has_passed = passes(name, work, venv)
        print(f"== {name} {'passed' if has_passed else 'FAILED'} on {commit}", flush=True)
        failures += not has_passed
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
