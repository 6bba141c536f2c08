"""Pointing the system at a release, and starting it."""

import re
import time
from pathlib import Path

from . import apt
from .layout import (
    BOOT,
    BROWSER_PACKAGES,
    COMMAND,
    HOME,
    INSTALLER_NAME,
    KIOSK_UNIT,
    PASSWORD_NAME,
    SETTINGS,
    SETTINGS_LINK,
    UNITS,
    enabling_link,
)
from .packing_list import BundleError, PackingList
from .release import good_release, resource
from .settings import Settings, read_folder
from .system import Board, link, remove, run, write

INSTALL_UNIT = "edgevoice-install.service"
SCREEN_UNIT = "edgevoice-screen.service"
BROWSER_UNIT = "edgevoice-browser.service"
DATE_UNIT = "edgevoice-set-date.path"
MQTT_DROP_IN = f"{UNITS}/{KIOSK_UNIT}.d/mqtt.conf"
PAGE_DROP_IN = f"{UNITS}/{KIOSK_UNIT}.d/page.conf"
SYSTEM_FILES = {
    "edgevoice-stick@.service": f"{UNITS}/edgevoice-stick@.service",
    "stick.rules": "etc/udev/rules.d/90-edgevoice-stick.rules",
    "edgevoice-set-date.service": f"{UNITS}/edgevoice-set-date.service",
    "pointer.rules": "etc/udev/rules.d/90-edgevoice-pointer.rules",
    "swap.conf": "etc/rpi/swap.conf.d/90-edgevoice.conf",
    "groups.conf": "etc/sysusers.d/edgevoice.conf",
}
SETTLE_S = 10


def _content(path: Path) -> bytes | None:
    """The release that a failed update goes back to may lack a file that later ones have."""
    return path.read_bytes() if path.exists() else None


def _set_file(path: Path, content: bytes | None) -> bool:
    return remove(path) if content is None else write(path, content)


def _set_unit(board: Board, name: str, content: bytes | None) -> bool:
    unit, enabled = board.root / UNITS / name, board.root / enabling_link(name)
    if content is not None:
        return write(unit, content) | link(enabled, unit)
    if unit.exists():
        run("systemctl", "stop", "--no-block", name, check=False)
    return remove(enabled) | remove(unit)


def enable_installer(board: Board, installer: Path) -> None:
    """Keeps a copy of the installer, which looks at the card at every boot."""
    write(board.root / UNITS / "userconfig.service.d" / "edgevoice.conf", resource("units/wizard.conf"))
    unit = resource(f"units/{INSTALL_UNIT}")
    write(board.home / INSTALLER_NAME, installer.read_bytes())
    if _set_unit(board, INSTALL_UNIT, unit):
        run("systemctl", "daemon-reload")


def skip_wizard(board: Board) -> None:
    """With no cloud-init to run the installer early, the wizard may have started already."""
    if not any((board.root / BOOT).glob("userconf*")):
        run("systemctl", "stop", "--no-block", "userconfig.service", check=False)


def keep_swap_in_memory(board: Board) -> None:
    """rpi-swap reads its settings only at boot, so swap that can reach the card is also switched off."""
    for line in (_content(board.root / "proc/swaps") or b"").decode().splitlines()[1:]:
        area = line.split()[0]
        backing = _content(board.root / "sys/block" / Path(area).name / "backing_dev") or b"none"
        if not area.startswith("/dev/zram") or backing.strip() != b"none":
            run("swapoff", area, check=False)


def _network_drop_in(release: Path) -> bytes | None:
    """Only a kiosk that is to publish its results gets a network."""
    if not Settings.readable_part(read_folder(release / SETTINGS)).get("mqtt.host"):
        return None
    drop_in = _content(release / "units" / "mqtt.conf")
    if drop_in and (release / PASSWORD_NAME).exists():
        drop_in += f"LoadCredential={PASSWORD_NAME}:/{HOME}/current/{PASSWORD_NAME}\n".encode()
    return drop_in


def _set_screen(board: Board, units: Path, port: int | None) -> bool:
    """The page goes on only once it can be shown, since a kiosk with a page waits for a touch."""
    if port is None or not apt.are_installed(board, BROWSER_PACKAGES):
        fetcher = None if port is None else (units / BROWSER_UNIT).read_bytes()
        changed = _set_unit(board, SCREEN_UNIT, None) | remove(board.root / PAGE_DROP_IN)
        return changed | _set_unit(board, BROWSER_UNIT, fetcher)
    start = re.findall(rb"^ExecStart=.*", (units / KIOSK_UNIT).read_bytes(), re.MULTILINE)[0]
    changed = write(board.root / PAGE_DROP_IN, b"[Service]\nExecStart=\n%s --ui %d\n" % (start, port))
    screen = (units / SCREEN_UNIT).read_bytes().replace(b"@PORT@", b"%d" % port)
    # The fetcher may be this very process, so it is switched off but not stopped.
    return changed | _set_unit(board, SCREEN_UNIT, screen) | remove(board.root / enabling_link(BROWSER_UNIT))


def point_at(board: Board, release: Path) -> bool:
    """Safe to repeat. It returns whether anything changed."""
    current, settings, units = board.home / "current", board.root / SETTINGS_LINK, release / "units"
    if settings.is_dir() and not settings.is_symlink():
        settings.rename(aside := settings.with_name(f"edgevoice.before-{release.name}"))
        board.log(f"The settings that were here are now in /etc/{aside.name}.")
    changes = [
        link(current, release),
        link(settings, current / SETTINGS),
        link(board.root / COMMAND, current / "launcher.py"),
        *(_set_file(board.root / path, _content(units / name)) for name, path in SYSTEM_FILES.items()),
        _set_file(board.root / MQTT_DROP_IN, _network_drop_in(release)),
        _set_unit(board, DATE_UNIT, _content(units / DATE_UNIT)),
    ]
    run("systemd-sysusers", f"--root={board.root}", board.root / SYSTEM_FILES["groups.conf"])
    changes.append(_set_unit(board, KIOSK_UNIT, (units / KIOSK_UNIT).read_bytes()))
    changes.append(_set_screen(board, units, PackingList.load(release).screen_port))
    return any(changes)


def _kiosk_state() -> str:
    return run("systemctl", "show", "--property=ActiveState,InvocationID", KIOSK_UNIT)


def start_and_watch() -> str:
    """The kiosk must report that it is ready, and then stay up. Returns what it says that it is doing."""
    run("systemctl", "daemon-reload")
    started_s = int(time.time())
    run("systemctl", "restart", KIOSK_UNIT, check=False)
    state = _kiosk_state()
    if "ActiveState=active" in state.split():
        time.sleep(SETTLE_S)
        if _kiosk_state() == state:
            return run("systemctl", "show", "--value", "--property=StatusText", KIOSK_UNIT)
    journal = ["journalctl", "--output=cat", "--lines=12", f"--since=@{started_s}", f"--unit={KIOSK_UNIT}"]
    raise BundleError("\n    ".join(["the kiosk did not stay up", *run(*journal, check=False).splitlines()]))


def run_good_release(board: Board) -> None:
    """Undoes whatever a failed or interrupted attempt left."""
    good = good_release(board)
    if good is None:
        if (board.home / "current").is_symlink():  # otherwise any unit here is someone else's
            _set_unit(board, KIOSK_UNIT, None)
            _set_unit(board, DATE_UNIT, None)
            _set_screen(board, board.home, None)
    elif point_at(board, good):
        run("systemctl", "daemon-reload")
        run("systemctl", "restart", KIOSK_UNIT, check=False)
        start_companions(board)


def start_companions(board: Board) -> None:
    """Those units that run beside the kiosk."""
    for unit in (DATE_UNIT, SCREEN_UNIT, BROWSER_UNIT):
        if (board.root / enabling_link(unit)).exists():
            run("systemctl", "restart", "--no-block", unit)
