"""Telling from a boot partition which system it starts."""

import re

from edgevoice_export.flash import FlashError
from edgevoice_export.flash.partition import Partition, read_text

FIRST_TRIXIE = "2025-10-01"
# Each name with the day of its first image. An older one lives on as "Legacy", under later dates.
EARLIER_RELEASES = {"Bookworm": "2023-10-10", "Bullseye": "2021-10-30", "Buster or older": ""}
KERNELS_32_BIT = {"kernel.img", "kernel7.img", "kernel7l.img"}
KERNELS_64_BIT = {"kernel8.img", "kernel_2712.img"}
BOOKWORMS_FIRST_BOOT = "init=/usr/lib/raspberrypi-sys-mods/firstboot"
LITE_STAGE = 2


def _other_system(names: set[str], issue: str, command_line: str) -> str | None:
    day = re.search(r"\d{4}-\d\d-\d\d", issue)
    stage = re.search(r"\bstage(\d)", issue)
    if not names & (KERNELS_32_BIT | KERNELS_64_BIT):
        is_ubuntu = "user-data" in names
        return "Ubuntu or a system like it" if is_ubuntu else "a system without Raspberry Pi's kernel"
    if day and day[0] < FIRST_TRIXIE:
        name = next(name for name, first_day in EARLIER_RELEASES.items() if day[0] >= first_day)
        return f"Raspberry Pi OS {name} ({day[0]})"
    # The 32-bit system carries kernel8.img too, for the Pi 4 and 5.
    if names & KERNELS_32_BIT:
        return "32-bit Raspberry Pi OS"
    # A later image of Bookworm has this until its first boot. After that, only the installer can tell.
    if BOOKWORMS_FIRST_BOOT in command_line:
        return "Raspberry Pi OS Bookworm (Legacy)"
    if stage and int(stage[1]) > LITE_STAGE:
        return "Raspberry Pi OS with the desktop"
    return None


def require_supported(boot: Partition) -> None:
    names = {name.lower() for name in boot.names("")}
    if "config.txt" not in names or not names & {"cmdline.txt", "user-data"}:
        raise FlashError(
            "This is not a Raspberry Pi's boot partition, which holds config.txt and cmdline.txt."
            " On a written card it is the drive named bootfs."
        )
    if other := _other_system(names, read_text(boot, "issue.txt"), read_text(boot, "cmdline.txt")):
        raise FlashError(f"This is {other}. Use Raspberry Pi OS Lite (64-bit) Trixie.")
