"""Putting together all that a board needs to become a kiosk with no network."""

import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import tomlkit

from edgevoice import __version__
from edgevoice.listen.settings import UNIT_FILE
from edgevoice_export.flash import FlashError, board
from edgevoice_export.flash.board import layout
from edgevoice_export.flash.board.packing_list import FORGET_STICKS, PASSWORD, SCREEN, PackingList
from edgevoice_export.flash.board.settings import WHOLE_FILE
from edgevoice_export.flash.cache import Cache, Package
from edgevoice_export.flash.change import Change, Content, checksum_of, size_of
from edgevoice_export.flash.debian import Debian
from edgevoice_export.flash.earlier_bundle import EarlierBundle, read_earlier_bundle
from edgevoice_export.flash.partition import Partition
from edgevoice_export.flash.settings import BundledSettings, SettingsRequest, choose_settings
from edgevoice_export.flash.wheels import fetch_wheels, folder_files, own_requirements, own_software, zipped

# A system update rewrites the kernels and their initramfs files, so the browser must leave room for that.
SYSTEM_ROOM_BYTES = 48 << 20
PAGE_FONT, FONT_OF_OTHER_SCRIPTS = "fonts-dejavu-core", "fonts-noto-core"
# By the first word of a letter's Unicode name.
FONT_OF_SCRIPT = {
    **dict.fromkeys(["LATIN", "GREEK", "CYRILLIC", "MODIFIER", "FEMININE", "MASCULINE"], PAGE_FONT),
    **dict.fromkeys(["CJK", "IDEOGRAPHIC", "FULLWIDTH", "HANGUL"], "fonts-wqy-microhei"),
    **dict.fromkeys(["HIRAGANA", "KATAKANA", "KATAKANA-HIRAGANA"], "fonts-vlgothic"),
}


class Request(NamedTuple):
    """None keeps what the kiosk has."""

    settings: SettingsRequest
    screen: bool | None
    sticks: Sequence[str]
    forget_sticks: bool
    is_for_any_board: bool  # and not for the one whose card this is


class PlannedBundle(NamedTuple):
    change: Change
    packing_list: PackingList
    settings: BundledSettings
    lacks_browser: bool


def megabytes(size_bytes: int) -> str:
    return f"{size_bytes / 1e6:.1f} MB"


def installer() -> bytes:
    files = {"__main__.py": b"from board.main import main\n\nmain()\n"}
    for name, package in (("board", board), ("tomlkit", tomlkit)):
        files |= folder_files(Path(str(package.__file__)).parent, name)
    return zipped(files)


def fonts_for(texts: Iterable[str]) -> list[str]:
    """The Debian packages whose fonts have these texts' letters."""
    scripts = {unicodedata.name(sign, "").partition(" ")[0] for sign in "".join(texts) if sign.isalpha()}
    return sorted({PAGE_FONT, *(FONT_OF_SCRIPT.get(script, FONT_OF_OTHER_SCRIPTS) for script in scripts)})


def _debs(packages: list[Package]) -> dict[str, Content]:
    index = "".join(package.index_entry for package in packages).encode()
    return {f"{layout.DEBS}/{package.filename}": package for package in packages} | {
        f"{layout.DEBS}/Packages": index
    }


def _choices(
    earlier: EarlierBundle, request: Request, settings: BundledSettings, screen: bool
) -> PackingList:
    """The packing list, as yet with no files. Choices that no board has taken from the card are repeated."""
    given = {*earlier.untaken_choices, *settings.given}
    given |= {SCREEN} if request.screen is not None else set()
    given |= {FORGET_STICKS} if request.forget_sticks else set()
    kept_sticks, untaken_sticks = (
        ([], []) if request.forget_sticks else (earlier.sticks, earlier.untaken_sticks)
    )
    may_have_screen = screen or (request.is_for_any_board and SCREEN not in given and WHOLE_FILE in given)
    has_new_password = PASSWORD in settings.given and settings.password != earlier.password
    return PackingList(
        __version__,
        {},
        settings.config.page.port if screen else None,
        sorted({*kept_sticks, *request.sticks}),
        sorted(given),
        sorted({*untaken_sticks, *request.sticks}),
        fonts_for(settings.words.texts.values()) if may_have_screen else [],
        earlier.next_serial + has_new_password,
    )


def _software_and_settings(
    settings: BundledSettings, needs_onnxruntime: bool, cache: Cache
) -> dict[str, Content]:
    wheels = fetch_wheels(own_requirements(["kiosk", *["onnx"] * needs_onnxruntime]), cache)
    return {
        **{f"{layout.WHEELS}/{package.filename}": package for package in wheels},
        f"{layout.SOFTWARE}/edgevoice.zip": own_software(),
        layout.KIOSK_UNIT: UNIT_FILE.read_bytes(),
        layout.INSTALLER_NAME: installer(),
        **({layout.READING_MODEL: settings.reading_model} if settings.reading_model else {}),
        **{f"{layout.SETTINGS}/{name}": content for name, content in settings.files.items()},
    }


def plan_bundle(
    partition: Partition,
    request: Request,
    boot_files: Mapping[str, bytes],
    cache: Cache,
    debian: Debian,
    say: Callable[[str], None],
) -> PlannedBundle:
    """Writes nothing but the cache. `boot_files` lie outside the bundle, and start it."""
    earlier = read_earlier_bundle(partition, request.is_for_any_board, say)
    screen = earlier.has_screen if request.screen is None else request.screen
    settings = choose_settings(earlier.settings, earlier.settings_were_edited, request.settings, screen)
    choices = _choices(earlier, request, settings, screen)
    password = {layout.PASSWORD_NAME: settings.password.encode()} if settings.password else {}

    say("Finding the board's packages...")
    may_keep_onnx_model = request.is_for_any_board and not choices.gives("model")
    common = _software_and_settings(settings, settings.needs_onnxruntime or may_keep_onnx_model, cache)

    def plan_with(browser: Sequence[str]) -> PlannedBundle:
        files = _debs(debian.resolve([*layout.SOUND_PACKAGES, *choices.fonts, *browser])) | common
        packing_list = choices._replace(checksums={name: checksum_of(files[name]) for name in files})
        files |= {**password, layout.PACKING_LIST_NAME: packing_list.encode()}
        placed = {f"{layout.BUNDLE_NAME}/{name}": content for name, content in files.items()}
        change = Change(partition, {**placed, **boot_files})
        return PlannedBundle(change, packing_list, settings, lacks_browser=screen and not browser)

    plan = plan_with(layout.BROWSER_PACKAGES * screen)
    if screen and _crowds_the_system(plan.change):
        plan = plan_with([])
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
