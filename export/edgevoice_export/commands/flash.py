"""edgevoice flash"""

import argparse
import os
import re
import secrets
import sys
from collections.abc import Iterator
from pathlib import Path

import platformdirs

from edgevoice.errors import UsageError
from edgevoice.files import write_atomically
from edgevoice.text import printable
from edgevoice_export.flash import FlashError
from edgevoice_export.flash.board.layout import BUNDLE_NAME, INSTALLER_NAME, LOG_NAME
from edgevoice_export.flash.board.stick import KEY_NAME, fingerprint, is_boot_partition, key_file, read_secret
from edgevoice_export.flash.bundle import PlannedBundle, Request, download_debs, megabytes, plan_bundle
from edgevoice_export.flash.cache import Cache
from edgevoice_export.flash.change import size_of
from edgevoice_export.flash.debian import Debian
from edgevoice_export.flash.first_boot import first_boot_files
from edgevoice_export.flash.image import open_image, refuse_device
from edgevoice_export.flash.mirror import choose_mirror
from edgevoice_export.flash.partition import Folder, Partition
from edgevoice_export.flash.raspberry_pi_os import require_supported


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("target", type=Path, metavar="IMAGE_OR_BOOT_FOLDER", help="an .img or .img.xz, or a mounted bootfs")
    add("-o", "--output", type=Path, metavar="OUT.img", help="the new image (default: NAME-edgevoice.img)")
    add("--model", metavar="M", help="a model file or a built-in name (default: the card's, or the default)")
    add("--config", type=Path, metavar="FILE", help="the kiosk's settings (default: the card's)")
    add(
        "--screen", action=argparse.BooleanOptionalAction, help="show the kiosk page in a full-screen browser"
    )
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
    target: Path = arguments.target
    refuse_device(target)
    if not target.exists():
        raise FlashError(f"{target}: no such image or folder.")
    if target.is_dir():
        if arguments.output:
            raise UsageError("--output is for images. A mounted card is changed in place.")
        _flash(Folder(target), arguments)
        if arguments.bundle_only:
            installer = f"{BUNDLE_NAME}/{INSTALLER_NAME}"
            done = f"Copy {target / BUNDLE_NAME} to the board, and run: sudo python3 {installer}"
        else:
            done = f"Eject the card and start the Pi with it. It reports to {LOG_NAME} on the card."
    else:
        if arguments.bundle_only:
            raise UsageError("--bundle-only needs a folder.")
        output = _new_image(target, arguments.output)
        with open_image(target) as image:
            _flash(image.boot, arguments)
            if not arguments.dry_run:
                _say(f"Writing {output}...")
                image.save(output)
        done = f"Write {output} to a card with Raspberry Pi Imager."
    print("Dry run: nothing was written." if arguments.dry_run else printable(f"Done. {done}"))
    return 0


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


def _flash(partition: Partition, arguments: argparse.Namespace) -> None:
    hooks = {}
    if not arguments.bundle_only:
        require_supported(partition)
        hooks = first_boot_files(partition)
    sticks = {folder: _secret_for_stick(folder) for folder in arguments.stick}
    cache = Cache(arguments.cache or platformdirs.user_cache_path("edgevoice", False), arguments.refresh)
    debian = Debian(choose_mirror(arguments.mirror), cache)
    fingerprints = [fingerprint(secret) for secret in sticks.values()]
    request = Request(
        arguments.model, arguments.config, arguments.screen, fingerprints, arguments.forget_sticks
    )
    plan = plan_bundle(partition, request, hooks, cache, debian, _say)
    if arguments.dry_run:
        for name in plan.change.removals:
            print(printable(f"remove {name}"))
        for name, content in plan.change.writes.items():
            print(f"write  {name} ({size_of(content):,} bytes)")
    else:
        download_debs(plan, cache, debian, _say)
        for folder, secret in sticks.items():
            write_atomically(folder / KEY_NAME, key_file(secret), 0o600)
        plan.change.apply(cache)
    print(*_summary(plan), sep="\n")


def _summary(plan: PlannedBundle) -> Iterator[str]:
    change, packing_list = plan.change, plan.packing_list
    written, room = megabytes(sum(map(size_of, change.writes.values()))), megabytes(change.room_bytes)
    yield f"Bundle  {packing_list.name}: edgevoice {packing_list.software}, {written} new, {room} free"
    yield f"Model   {plan.settings.model_name}"
    if plan.lacks_browser:
        yield "Screen  the browser does not fit, so the kiosk runs headless until it has met a network"
    elif packing_list.screen_port:
        yield "Screen  a full-screen browser"
    elif plan.settings.config.page.enabled:
        yield "Screen  none, but page.enabled makes the kiosk wait for a touch: add --screen"
    else:
        yield "Screen  none"
    yield f"Sticks  {len(packing_list.sticks) or 'none: add --stick to collect results without a login'}"
