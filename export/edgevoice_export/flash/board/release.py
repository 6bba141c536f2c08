"""Unpacking a bundle into a folder of its own, and proving it there, while the old one keeps running."""

import compileall
import os
import shutil
import sys
import zipfile
from collections.abc import Iterable
from importlib import resources
from pathlib import Path

from .layout import (
    BOOT,
    CONFIG_NAME,
    INSTALLER_NAME,
    KIOSK_UNIT,
    PACKING_LIST_NAME,
    PASSWORD_NAME,
    READING_MODEL,
    SETTINGS,
    SOFTWARE,
    WHEELS,
)
from .packing_list import FORGET_STICKS, PASSWORD, SCREEN, PackingList, sha256
from .settings import WHOLE_FILE, Settings, read_folder
from .system import Board, flush, link, run, write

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


def _write_settings(board: Board, bundle: Path, packing_list: PackingList, release: Path) -> Settings:
    """The board's own, with any edits made on it, changed by what the bundle gives."""
    settings = Settings(
        {Path(name).name: (bundle / name).read_bytes() for name in packing_list.within(SETTINGS)}
    )
    folder, good = release / SETTINGS, good_release(board)
    if good:
        shutil.copytree(good / SETTINGS, folder)
        before = read_folder(folder)
        own = Settings.readable_part(before) if packing_list.gives(WHOLE_FILE) else Settings(before)
        if not packing_list.gives("model"):
            if own.upgrade_model():
                board.log("The built-in model is upgraded.")
            elif own.file_of("model"):
                board.log(f"The model {own.get('model')} is this kiosk's own, and stays.")
        settings = own.changed_by(settings, packing_list.given or ())
        for name in before.keys() - settings.files.keys():
            (folder / name).unlink()
        _keep_password(good, release, own, settings)
    for name, content in settings.files.items():
        write(folder / name, content)
    return settings


def _keep_password(good: Path, release: Path, before: Settings, after: Settings) -> None:
    """No other broker is told it."""
    if (good / PASSWORD_NAME).exists() and before.get("mqtt.host") == after.get("mqtt.host"):
        write(release / PASSWORD_NAME, (good / PASSWORD_NAME).read_bytes(), 0o600)


def take_password(board: Board, bundle: Path) -> None:
    """It leaves the card even if the install then fails. A bundle elsewhere may have more boards to serve."""
    source = bundle / PASSWORD_NAME
    if source.is_file() and (password := source.read_bytes()).strip(b"\0"):
        write(board.home / PASSWORD_NAME, password, 0o600)
    if source.is_file() and bundle.is_relative_to(board.root / BOOT):
        with source.open("r+b") as stream:
            stream.write(bytes(source.stat().st_size))
        flush(source)
        source.unlink()
        board.log("The MQTT password has been moved off the boot partition.")


def _choices_in_force(good: Path | None, packing_list: PackingList, settings: Settings) -> PackingList:
    """The bundle's list, with the screen and the sticks that the board is to have."""
    if good is None:
        return packing_list
    own = PackingList.load(good)
    port = (packing_list if packing_list.gives(SCREEN) else own).screen_port
    kept_sticks = [] if packing_list.gives(FORGET_STICKS) else own.sticks
    return packing_list._replace(
        screen_port=port and (settings.get("page.port") or port),
        sticks=sorted({*kept_sticks, *packing_list.new_sticks}),
        fonts=sorted({*own.fonts, *packing_list.fonts}),
    )


def _keep_reading_model(bundle: Path, packing_list: PackingList, good: Path | None, release: Path) -> None:
    """A board cannot download the encoder in it, so it outlasts a bundle that has none."""
    source = bundle if READING_MODEL in packing_list.checksums else good
    if source and (source / READING_MODEL).exists():
        write(release / READING_MODEL, (source / READING_MODEL).read_bytes())


def unpack(board: Board, bundle: Path, packing_list: PackingList) -> Path:
    release, good = board.home / "releases" / packing_list.name, good_release(board)
    release.mkdir(parents=True)
    settings = _write_settings(board, bundle, packing_list, release)
    if packing_list.gives(PASSWORD) and (board.home / PASSWORD_NAME).exists():
        write(release / PASSWORD_NAME, (board.home / PASSWORD_NAME).read_bytes(), 0o600)
    in_force = _choices_in_force(good, packing_list, settings)
    write(release / PACKING_LIST_NAME, in_force.encode())
    if in_force.screen_port and settings.get("page.enabled"):
        settings.set("page.enabled", False)  # the unit turns the page on once there is a browser
        write(release / SETTINGS / CONFIG_NAME, settings.files[CONFIG_NAME])

    wheels = packing_list.within(WHEELS)
    libraries = board.home / "libraries" / sha256("".join(sorted(wheels.values())).encode())[:12]
    if not libraries.exists():
        _unzip(bundle, wheels, libraries)
    link(release / "libraries", libraries)
    _unzip(bundle, packing_list.within(SOFTWARE), release / SOFTWARE)
    _keep_reading_model(bundle, packing_list, good, release)
    # The kiosk cannot write bytecode. The self-check writes it for those libraries that are used.
    compileall.compile_dir(release / SOFTWARE / "edgevoice", quiet=2)

    (release / "units").mkdir()
    for unit in resources.files(__package__).joinpath("units").iterdir():
        (release / "units" / unit.name).write_bytes(unit.read_bytes())
    shutil.copyfile(bundle / KIOSK_UNIT, release / "units" / KIOSK_UNIT)
    shutil.copyfile(bundle / INSTALLER_NAME, release / INSTALLER_NAME)
    (release / "self_check.py").write_bytes(resource("self_check.py"))
    (release / "launcher.py").write_bytes(resource("launcher.py"))
    (release / "launcher.py").chmod(0o755)
    return release


def self_check(release: Path) -> str:
    report = run(sys.executable, "-I", release / "self_check.py", timeout_s=SELF_CHECK_TIMEOUT_S)
    os.sync()
    return report
