"""edgevoice flash"""

import argparse
import os
import re
import secrets
import signal
import sys
from getpass import getpass
from pathlib import Path

import platformdirs

from edgevoice.errors import UsageError
from edgevoice.files import write_atomically
from edgevoice.listen.pin import hash_pin
from edgevoice.text import printable
from edgevoice_export.flash import FlashError
from edgevoice_export.flash.board.layout import (
    BUNDLE_NAME,
    DEBS,
    INSTALLER_NAME,
    LOG_NAME,
    PACKING_LIST_NAME,
    SETTINGS,
)
from edgevoice_export.flash.board.packing_list import FORGET_STICKS, SCREEN
from edgevoice_export.flash.board.settings import WHOLE_FILE
from edgevoice_export.flash.board.stick import KEY_NAME, fingerprint, is_boot_partition, key_file, read_secret
from edgevoice_export.flash.bundle import PlannedBundle, Request, download_debs, megabytes, plan_bundle
from edgevoice_export.flash.cache import Cache, remove_unfinished
from edgevoice_export.flash.change import size_of
from edgevoice_export.flash.debian import Debian
from edgevoice_export.flash.firmware import CLOCK_BATTERY, I2S_MICROPHONE, require_free_pins, with_hardware
from edgevoice_export.flash.first_boot import first_boot_files
from edgevoice_export.flash.image import open_image, refuse_device
from edgevoice_export.flash.mirror import choose_mirror
from edgevoice_export.flash.partition import Folder, Partition
from edgevoice_export.flash.raspberry_pi_os import require_supported
from edgevoice_export.flash.settings import SettingsRequest


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("target", type=Path, metavar="IMAGE_OR_BOOT_FOLDER", help="an .img or .img.xz, or a mounted bootfs")
    add("-o", "--output", type=Path, metavar="OUT.img", help="the new image (default: NAME-edgevoice.img)")
    add("--model", metavar="M", help="a model file or a built-in name (default: the kiosk's own)")
    add("--config", type=Path, metavar="FILE", help="the kiosk's settings (default: its own)")
    add(
        "--screen", action=argparse.BooleanOptionalAction, help="show the kiosk page in a full-screen browser"
    )
    add(
        "--staff-pin",
        nargs="?",
        const="",
        metavar="PIN",
        help="turn on the staff page; without a value, it is asked for",
    )
    switch = argparse.BooleanOptionalAction
    add(f"--{I2S_MICROPHONE}", action=switch, help="enable a microphone on the I2S pins")
    add(f"--{CLOCK_BATTERY}", action=switch, help="charge a Pi 5's clock battery, which must be rechargeable")
    add("--encoder", type=Path, metavar="FOLDER", help="the reading model's encoder (default: downloaded)")
    add(
        "--stick",
        type=Path,
        action="append",
        default=[],
        metavar="FOLDER",
        help="prepare this mounted USB stick to receive the kiosk's results",
    )
    add("--forget-sticks", action="store_true", help="stop serving the sticks that were prepared before")
    add("--bundle-only", action="store_true", help="write to any folder, to copy to a board that is running")
    add("--mirror", metavar="URL", help="a Debian mirror (default: apt's, or Debian's own)")
    add("--cache", type=Path, metavar="FOLDER", help="where downloads are kept (default: the user's cache)")
    add("--refresh", action="store_true", help="look for newer packages than the cached ones")
    add("--dry-run", action="store_true", help="list what would change, and write only to the cache")


def run(arguments: argparse.Namespace) -> int:
    # Being told to stop then clears up unfinished files, as Ctrl-C does.
    usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        done = _flash_target(arguments.target, arguments)
    finally:
        signal.signal(signal.SIGTERM, usual)
    print("Dry run: nothing was written." if arguments.dry_run else printable(f"Done. {done}"))
    return 0


def _flash_target(target: Path, arguments: argparse.Namespace) -> str:
    """Returns what the operator does next."""
    refuse_device(target)
    if not target.exists():
        raise FlashError(f"{target}: no such image or folder.")
    if target.is_dir():
        if arguments.output:
            raise UsageError("--output is for images. A mounted card is changed in place.")
        _refuse_other_folder(target)
        _flash(Folder(target), arguments)
        if arguments.bundle_only:
            installer = f"{BUNDLE_NAME}/{INSTALLER_NAME}"
            return f"Copy {target / BUNDLE_NAME} to the board, and run: sudo python3 {installer}"
        return f"Eject the card and start the Pi with it. It reports to {LOG_NAME} on the card."
    if arguments.bundle_only:
        raise UsageError("--bundle-only needs a folder.")
    output = _new_image(target, arguments.output)
    with open_image(target) as image:
        _flash(image.boot, arguments)
        if not arguments.dry_run:
            _say(f"Writing {output}...")
            image.save(output)
    return f"Write {output} to a card with Raspberry Pi Imager."


def _refuse_other_folder(target: Path) -> None:
    """A bundle is named like the package and like a checkout, and must not be mixed into either."""
    bundle = target / BUNDLE_NAME
    names = {path.name for path in bundle.glob("[!.]*")}
    is_source = names & {"__init__.py", "pyproject.toml"} or (target / "__init__.py").exists()
    if is_source or (names and not names & {PACKING_LIST_NAME, DEBS, SETTINGS}):
        raise FlashError(f"{bundle} is no place for a bundle: other files are there. Give an empty folder.")


def _say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def _new_image(source: Path, given: Path | None) -> Path:
    stem = re.sub(r"(\.img)?(\.xz)?$", "", source.name, flags=re.IGNORECASE)
    output = given or source.with_name(f"{stem}-edgevoice.img")
    refuse_device(output)
    if output.is_dir() or output.suffix.lower() == ".xz" or not output.parent.is_dir():
        raise UsageError(f"--output {output} must name an .img file in a folder that exists.")
    if given is None and output.exists():
        raise FlashError(f"{output} exists. To update it, give it as both the image and --output.")
    return output


def _secret_for_stick(folder: Path) -> str:
    """A stick that is prepared already keeps its secret, so it can serve several kiosks."""
    if not folder.is_dir():
        raise FlashError(f"--stick {folder} is not a folder. Give the drive where the stick is mounted.")
    if is_boot_partition(folder):
        raise FlashError(f"--stick {folder} is a boot partition, where results never go.")
    if not os.path.ismount(folder):
        _say(f"{folder} is not the top of a drive. Copy {KEY_NAME} from it to the top of the stick.")
    return read_secret(folder) or secrets.token_hex(32)


def _pin_hash(given: str | None) -> str | None:
    if given is None:
        return None
    try:
        pin = given or getpass("Staff PIN: ")
        if not given and getpass("Once more: ") != pin:
            raise UsageError("The two PINs differ.")
    except EOFError:
        raise UsageError("--staff-pin needs a PIN, or a terminal to ask for one.") from None
    return hash_pin(pin)


def _boot_files(partition: Partition, arguments: argparse.Namespace) -> dict[str, bytes]:
    hardware = {I2S_MICROPHONE: arguments.i2s_microphone, CLOCK_BATTERY: arguments.charge_clock_battery}
    if not arguments.bundle_only:
        require_supported(partition)
        return {"config.txt": with_hardware(partition, hardware), **first_boot_files(partition)}
    if options := [name for name, wanted in hardware.items() if wanted is not None]:
        raise UsageError(f"--{options[0]} changes a card's config.txt, so it cannot go with --bundle-only.")
    return {}


def _flash(partition: Partition, arguments: argparse.Namespace) -> None:
    boot_files = _boot_files(partition, arguments)
    sticks = {folder: _secret_for_stick(folder) for folder in arguments.stick}
    cache = Cache(arguments.cache or platformdirs.user_cache_path("edgevoice", False), arguments.refresh)
    debian = Debian(choose_mirror(arguments.mirror), cache)
    request = Request(
        SettingsRequest(arguments.config, arguments.model, _pin_hash(arguments.staff_pin), arguments.encoder),
        arguments.screen,
        [fingerprint(secret) for secret in sticks.values()],
        arguments.forget_sticks,
        arguments.bundle_only,
    )
    plan = plan_bundle(partition, request, boot_files, cache, debian, _say)
    require_free_pins(boot_files.get("config.txt", b""), plan.settings.config.gpio)
    if warning := plan.settings.words.warning:
        _say(warning)
    if arguments.dry_run:
        for name in plan.change.removals:
            print(printable(f"remove {name}"))
        for name, content in plan.change.writes.items():
            print(f"write  {name} ({size_of(content):,} bytes)")
    else:
        download_debs(plan, cache, debian, _say)
        for folder, secret in sticks.items():
            remove_unfinished(folder, KEY_NAME)
            write_atomically(folder / KEY_NAME, key_file(secret), 0o600)
        plan.change.apply(cache)
    for heading, line in _summary(plan, arguments.bundle_only).items():
        print(f"{heading:8}{printable(line)}")


def _screen_summary(plan: PlannedBundle) -> str:
    if plan.lacks_browser:
        return "the browser does not fit, so the kiosk runs headless until it has met a network"
    if plan.packing_list.screen_port:
        return "a full-screen browser"
    if plan.settings.config.page.enabled:
        return "none, but page.enabled makes the kiosk wait for a touch: add --screen"
    return "none"


def _summary(plan: PlannedBundle, is_for_any_board: bool) -> dict[str, str]:
    change, listed, config = plan.change, plan.packing_list, plan.settings.config
    written, room = megabytes(sum(map(size_of, change.writes.values()))), megabytes(change.room_bytes)
    lines = {
        "Bundle": f"{listed.name}: edgevoice {listed.software}, {written} new, {room} free",
        "Model": plan.settings.model_note,
        "Screen": _screen_summary(plan),
        "Sticks": str(len(listed.sticks) or "none: add --stick to collect results without a login"),
    }
    if listed.screen_port:
        steps = ["the question"] * config.visit.question + ["the vowel"] + ["reading"] * config.visit.reading
        lines["Visit"] = ", ".join(steps)
        lines["Staff"] = "a PIN is set" if config.staff.pin_hash else "no page: add --staff-pin"
    if config.mqtt.host:
        lines["MQTT"] = f"results go to {config.mqtt.host}"
    if is_for_any_board:
        unchanged = {
            "Model": ("model", "each kiosk keeps its own, but a built-in one is upgraded"),
            "Screen": (SCREEN, "as each kiosk has it"),
            "Sticks": (FORGET_STICKS, f"those that each kiosk has, and {len(listed.new_sticks)} more"),
            "Visit": (WHOLE_FILE, "as each kiosk has it"),
            "Staff": ("staff.pin_hash", "as each kiosk has it"),
        }
        lines |= {heading: line for heading, (choice, line) in unchanged.items() if not listed.gives(choice)}
    return lines
