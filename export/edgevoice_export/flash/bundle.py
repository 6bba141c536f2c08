"""Putting together all that a board needs to become a kiosk with no network."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from edgevoice import __version__
from edgevoice.listen.settings import UNIT_FILE
from edgevoice_export.flash import FlashError, board
from edgevoice_export.flash.board import layout
from edgevoice_export.flash.board.packing_list import BundleError, NewerBundleError, PackingList
from edgevoice_export.flash.cache import Cache, Package
from edgevoice_export.flash.change import Change, Content, checksum_of, size_of
from edgevoice_export.flash.debian import Debian
from edgevoice_export.flash.partition import Partition
from edgevoice_export.flash.settings import Settings, choose_settings
from edgevoice_export.flash.wheels import fetch_wheels, folder_files, own_requirements, own_software, zipped

# A system update rewrites the kernels and their initramfs files, so the browser must leave room for that.
SYSTEM_ROOM_BYTES = 48 << 20


class Request(NamedTuple):
    """None keeps what the card has."""

    model: str | None = None
    config: Path | None = None
    screen: bool | None = None
    sticks: Sequence[str] = ()
    forget_sticks: bool = False


class PlannedBundle(NamedTuple):
    change: Change
    packing_list: PackingList
    settings: Settings
    lacks_browser: bool


def megabytes(size_bytes: int) -> str:
    return f"{size_bytes / 1e6:.1f} MB"


def installer() -> bytes:
    files = folder_files(Path(board.__file__).parent, "board")
    return zipped({**files, "__main__.py": b"from board.main import main\n\nmain()\n"})


def _previous_packing_list(partition: Partition, say: Callable[[str], None]) -> PackingList | None:
    content = partition.read(f"{layout.BUNDLE_NAME}/{layout.PACKING_LIST_NAME}")
    try:
        return None if content is None else PackingList.decode(content)
    except NewerBundleError as error:
        raise FlashError(f"The card's {error}. Update edgevoice on this computer.") from None
    except BundleError as error:
        say(f"The card's {error}, so the earlier --screen and --stick are lost. Give them again.")
        return None


def _kept_settings(partition: Partition) -> dict[str, bytes]:
    folder = f"{layout.BUNDLE_NAME}/{layout.SETTINGS}"
    names = [name for name in partition.names(folder) if name.isascii() and not name.startswith(".")]
    return {name: partition.read(f"{folder}/{name}") or b"" for name in names}


def _debs(packages: list[Package]) -> dict[str, Content]:
    index = "".join(package.index_entry for package in packages).encode()
    return {f"{layout.DEBS}/{package.filename}": package for package in packages} | {
        f"{layout.DEBS}/Packages": index
    }


def plan_bundle(
    partition: Partition,
    request: Request,
    hooks: Mapping[str, bytes],
    cache: Cache,
    debian: Debian,
    say: Callable[[str], None],
) -> PlannedBundle:
    """Writes nothing but the cache. `hooks` are the files outside the bundle that start it."""
    previous = _previous_packing_list(partition, say)
    screen = bool(previous and previous.screen_port) if request.screen is None else request.screen
    kept_sticks = previous.sticks if previous and not request.forget_sticks else []
    settings = choose_settings(_kept_settings(partition), request.config, request.model, screen)

    say("Finding the board's packages...")
    wheels = fetch_wheels(own_requirements(["kiosk", *["onnx"] * settings.needs_onnxruntime]), cache)
    common: dict[str, Content] = {
        **{f"{layout.WHEELS}/{package.filename}": package for package in wheels},
        f"{layout.SOFTWARE}/edgevoice.zip": own_software(),
        layout.KIOSK_UNIT: UNIT_FILE.read_bytes(),
        layout.INSTALLER_NAME: installer(),
        **{f"{layout.SETTINGS}/{name}": content for name, content in settings.files.items()},
    }

    def plan_with(wanted: Sequence[str]) -> PlannedBundle:
        files = _debs(debian.resolve(wanted)) | common
        packing_list = PackingList(
            __version__,
            {name: checksum_of(content) for name, content in files.items()},
            settings.config.page.port if screen else None,
            sorted({*kept_sticks, *request.sticks}),
        )
        files[layout.PACKING_LIST_NAME] = packing_list.encode()
        placed = {f"{layout.BUNDLE_NAME}/{name}": content for name, content in files.items()}
        lacks_browser = screen and wanted == layout.SOUND_PACKAGES
        return PlannedBundle(Change(partition, {**placed, **hooks}), packing_list, settings, lacks_browser)

    plan = plan_with(layout.SOUND_PACKAGES + layout.BROWSER_PACKAGES * screen)
    if screen and _crowds_the_system(plan.change):
        plan = plan_with(layout.SOUND_PACKAGES)
    if plan.change.needed_bytes > plan.change.room_bytes:
        raise FlashError(
            f"The bundle needs {megabytes(plan.change.needed_bytes)}, and only"
            f" {megabytes(plan.change.room_bytes)} is free. Nothing was written."
        )
    return plan


def _crowds_the_system(change: Change) -> bool:
    """A browser that is on the card already stays there."""
    adds_browser = any(f"/{layout.BROWSER_PACKAGES[-1]}_" in name for name in change.writes)
    return change.needed_bytes + SYSTEM_ROOM_BYTES * adds_browser > change.room_bytes


def download_debs(plan: PlannedBundle, cache: Cache, debian: Debian, say: Callable[[str], None]) -> None:
    packages = [content for content in plan.change.writes.values() if isinstance(content, Package)]
    if missing := [package for package in packages if package.url and not cache.holds(package)]:
        say(f"Downloading {len(missing)} Debian packages ({megabytes(sum(map(size_of, missing)))})...")
        debian.fetch(missing)
