"""The workstation beside the emulated board: an installed edgevoice, a card, and a room to speak in."""

import json
import re
import shutil
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from board.emulator import powered
from flash.cards import BOOT_OFFSET_BYTES, run
from support import ROOT

LOG = "/boot/firmware/edgevoice-install.log"
STARTED = time.monotonic()


def passed(claim, holds=True, evidence=""):
    if not holds:
        sys.exit(f"FAILED: {claim}\n{evidence}")
    print(f"{time.monotonic() - STARTED:6.0f} s  ok  {claim}", flush=True)


def install_wheel(source, venv):
    wheels = venv / "wheel"
    shutil.rmtree(wheels, ignore_errors=True)
    run(sys.executable, "-m", "venv", venv)
    pip = [venv / "bin/python", "-I", "-m", "pip", "--quiet"]
    run(*pip, "wheel", "--no-deps", "--wheel-dir", wheels, source)
    (wheel,) = wheels.iterdir()
    run(*pip, "install", "--force-reinstall", "--no-deps", wheel)
    run(*pip, "install", "--no-compile", f"{wheel}[export]")
    return venv


def install_revision(revision, work):
    venv = work / f"venv-{revision}"
    if not (venv / "whole").exists():
        source = work / f"source-{revision}"
        run("git", "archive", "-o", f"{source}.tar", revision, cwd=ROOT)
        shutil.unpack_archive(f"{source}.tar", source, filter="data")
        (install_wheel(source, venv) / "whole").touch()
    return venv


class Workbench:
    def __init__(self, work, scratch, room, venv):
        self.work, self.scratch, self.room, self.venv = work, scratch, room, venv
        self.card, self.has_screen = work / "kiosk.img", False

    def edgevoice(self, *words):
        python = [self.venv / "bin/python", "-I", "-m", "edgevoice"]
        return run(*python, *words, stdout=-1, text=True, cwd=self.scratch).stdout

    def screen_file(self, *words):
        return json.loads(self.edgevoice("screen", "--json", *words))

    def flash(self, *words, source=None, config=None):
        """Returns the bundle's name. A folder as the source gets a bundle for any board."""
        if config:
            (self.scratch / "kiosk.toml").write_text(config)
            words += ("--config", "kiosk.toml")
        words += ("--bundle-only",) if source and source.is_dir() else ("-o", self.card)
        said = self.edgevoice("flash", source or self.card, "--cache", self.work / "cache", *words)
        print(said, end="", flush=True)
        return re.search(r"Bundle +(\w+)", said)[1]

    def copy_to_card(self, path):
        """Returns where the board sees it."""
        run("mcopy", "-s", "-i", f"{self.card}@@{BOOT_OFFSET_BYTES}", path, "::")
        return f"/boot/firmware/{Path(path).name}"

    def stick(self, name, folder):
        image = self.scratch / f"{name}.img"
        run("mkfs.vfat", "-C", image, 16384, capture_output=True)
        for path in folder.iterdir():
            run("mcopy", "-i", image, path, "::")
        return image

    @contextmanager
    def boot(self):
        """The firmware is not emulated, so this passes cmdline.txt on in its place."""
        words = ["mtype", "-i", f"{self.card}@@{BOOT_OFFSET_BYTES}", "::cmdline.txt"]
        command_line = run(*words, capture_output=True, text=True).stdout.strip()
        with powered(
            self.card, command_line, self.work / "kernel", self.scratch, self.room, self.has_screen
        ) as guest:
            try:
                yield guest
            except (SystemExit, TimeoutError):
                print(guest.shell(f"cat {LOG}; journalctl -b -n 60 -u 'edgevoice*'"))
                raise
