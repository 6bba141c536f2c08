"""Having the board start the installer, without touching what Raspberry Pi Imager wrote.

Imager owns user-data, meta-data and network-config. cloud-init also reads vendor-data: the hook goes there.
Where there is no cloud-init, or it would not read that file, the kernel's command line starts the installer.
"""

import email
from email.message import Message
from email.mime.multipart import MIMEMultipart
from email.mime.text import MIMEText

import yaml

from edgevoice_export.flash import FlashError
from edgevoice_export.flash.board.layout import BUNDLE_ON_CARD, INSTALLER_NAME, LOG_NAME, enabling_link
from edgevoice_export.flash.partition import Partition, read_text

ENABLE = f"/usr/bin/python3 /{BUNDLE_ON_CARD}/{INSTALLER_NAME} --enable"
MARK = "# Written by edgevoice flash."
# Unlike a script, a boothook runs at every boot, so a power cut cannot use up its only chance.
HOOK = f"""#cloud-boothook
#!/bin/sh
{MARK}
[ -e /{enabling_link("edgevoice-install.service")} ] || {ENABLE}
"""
KERNEL_WORDS = (
    f'systemd.run="{ENABLE}" systemd.run_success_action=none systemd.run_failure_action=none'
    " systemd.wants=kernel-command-line.service systemd.unit=multi-user.target"
)


def _is_ours(content: str) -> bool:
    return content.startswith("#cloud-boothook") and MARK in content


def merge_vendor_data(present: str) -> str:
    """Someone else's vendor-data is kept, as the other parts of a multipart message."""
    if not present.strip() or _is_ours(present):
        return HOOK
    message = email.message_from_string(present)
    parts: list[Message]
    if message["Content-Type"]:
        parts = [part for part in message.walk() if not part.is_multipart()]
        parts = [part for part in parts if not _is_ours(str(part.get_payload()))]
    else:
        parts = [MIMEText(present)]  # cloud-init tells the kind of a text/plain part by its first line
    hook = MIMEText(HOOK, "cloud-boothook")
    return MIMEMultipart(boundary="==edgevoice-part==", _subparts=[*parts, hook]).as_string()


def _ignores_vendor_data(boot: Partition) -> bool:
    try:
        settings = yaml.safe_load(read_text(boot, "user-data"))["vendor_data"]
        return bool(settings.get("disabled_handlers") or not settings.get("enabled", True))
    except (yaml.YAMLError, AttributeError, KeyError, TypeError):
        return False


def _has_cached_its_seed(boot: Partition, command_line: str) -> bool:
    """Imager's instance id stops cloud-init from reading the card twice. First boot deletes `resize`."""
    return ";i=" in command_line and "resize" not in command_line.split() and boot.read(LOG_NAME) is None


def _with_installer(command_line: str) -> str:
    """Imager's own first-boot script may wait there. It ends with a reboot, so the installer goes first."""
    if "systemd.run=" in command_line:
        return command_line.replace("systemd.run=", f'systemd.run="{ENABLE}" systemd.run=', 1)
    return f"{command_line} {KERNEL_WORDS}"


def first_boot_files(boot: Partition) -> dict[str, bytes]:
    files, command_line = {}, read_text(boot, "cmdline.txt").strip()
    has_cloud_init = None not in (boot.read("user-data"), boot.read("meta-data"))
    if has_cloud_init:
        try:
            files["vendor-data"] = merge_vendor_data((boot.read("vendor-data") or b"").decode("utf-8-sig"))
        except UnicodeDecodeError:
            raise FlashError("The card's vendor-data is not UTF-8 text, so nothing can be added.") from None
    runs_hook = (
        has_cloud_init and not _has_cached_its_seed(boot, command_line) and not _ignores_vendor_data(boot)
    )
    if not runs_hook and ENABLE not in command_line:
        files["cmdline.txt"] = _with_installer(command_line) + "\n"
    return {name: text.encode() for name, text in files.items()}
