"""Unpacking a bundle into a folder of its own, and proving it there, while the old one keeps running."""

import compileall
import os
import shutil
import sys
import zipfile
from collections.abc import Iterable
from importlib import resources
from pathlib import Path

from .layout import INSTALLER_NAME, KIOSK_UNIT, PACKING_LIST_NAME, SETTINGS, SOFTWARE, WHEELS
from .packing_list import PackingList, sha256
from .system import Board, link, run

SELF_CHECK_TIMEOUT_S = 1800


def resource(name: str) -> bytes:
    return resources.files(__package__).joinpath(name).read_bytes()


def good_release(board: Board) -> Path | None:
    """The last one that ran. Nothing else under the installer's folder is trusted to be whole."""
    good = board.home / "good"
    return good.resolve() if good.exists() else None


def remove_unproven(board: Board) -> None:
    good = good_release(board)
    kept = (good, (good / "libraries").resolve()) if good else ()
    for folder in [*board.home.glob("releases/*"), *board.home.glob("libraries/*")]:
        if folder not in kept:
            shutil.rmtree(folder)


def _unzip(bundle: Path, names: Iterable[str], folder: Path) -> None:
    folder.mkdir(parents=True)
    for name in names:
        with zipfile.ZipFile(bundle / name) as archive:
            archive.extractall(folder)


def _copy_settings(board: Board, bundle: Path, packing_list: PackingList, release: Path) -> None:
    """A file that the bundle does not change keeps any edits made on the board."""
    good = good_release(board)
    before = PackingList.load(good).checksums if good else {}
    if good:
        shutil.copytree(good / SETTINGS, release / SETTINGS)
    (release / SETTINGS).mkdir(exist_ok=True)
    for name in before.keys() - packing_list.checksums.keys():
        (release / name).unlink(missing_ok=True)
    for name, checksum in packing_list.within(SETTINGS).items():
        if before.get(name) != checksum or not (release / name).exists():
            shutil.copyfile(bundle / name, release / name)


def unpack(board: Board, bundle: Path, packing_list: PackingList) -> Path:
    release = board.home / "releases" / packing_list.name
    release.mkdir(parents=True)
    _copy_settings(board, bundle, packing_list, release)

    wheels = packing_list.within(WHEELS)
    libraries = board.home / "libraries" / sha256("".join(sorted(wheels.values())).encode())[:12]
    if not libraries.exists():
        _unzip(bundle, wheels, libraries)
    link(release / "libraries", libraries)
    _unzip(bundle, packing_list.within(SOFTWARE), release / SOFTWARE)
    # The kiosk cannot write bytecode. The self-check writes it for those libraries that are used.
    compileall.compile_dir(release / SOFTWARE / "edgevoice", quiet=2)

    (release / "units").mkdir()
    for unit in resources.files(__package__).joinpath("units").iterdir():
        (release / "units" / unit.name).write_bytes(unit.read_bytes())
    shutil.copyfile(bundle / KIOSK_UNIT, release / "units" / KIOSK_UNIT)
    for name in (INSTALLER_NAME, PACKING_LIST_NAME):
        shutil.copyfile(bundle / name, release / name)
    (release / "self_check.py").write_bytes(resource("self_check.py"))
    (release / "launcher.py").write_bytes(resource("launcher.py"))
    (release / "launcher.py").chmod(0o755)
    return release


def self_check(release: Path) -> str:
    report = run(sys.executable, "-I", release / "self_check.py", timeout_s=SELF_CHECK_TIMEOUT_S)
    os.sync()
    return report
