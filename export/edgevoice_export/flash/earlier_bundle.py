"""What a card or folder holds from the last `flash`, and what its board has made of that."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from edgevoice_export.flash import FlashError
from edgevoice_export.flash.board.layout import (
    BUNDLE_NAME,
    CONFIG_NAME,
    LOG_NAME,
    PACKING_LIST_NAME,
    PASSWORD_NAME,
    SETTINGS,
)
from edgevoice_export.flash.board.packing_list import (
    SCREEN,
    BundleError,
    NewerBundleError,
    PackingList,
    bundle_name,
    sha256,
)
from edgevoice_export.flash.board.settings import LASTING_KEYS, WHOLE_FILE, Files
from edgevoice_export.flash.partition import Partition, read_text


class EarlierBundle(NamedTuple):
    settings: Files
    settings_were_edited: bool
    password: str
    has_screen: bool = False
    sticks: Sequence[str] = ()
    untaken_choices: Sequence[str] = ()
    untaken_sticks: Sequence[str] = ()
    next_serial: int = 0


def _settings(partition: Partition) -> Files:
    folder = f"{BUNDLE_NAME}/{SETTINGS}"
    names = [name for name in partition.names(folder) if name.isascii() and not name.startswith(".")]
    return {name: partition.read(f"{folder}/{name}") or b"" for name in names} if CONFIG_NAME in names else {}


def read_earlier_bundle(
    partition: Partition, is_for_any_board: bool, say: Callable[[str], None]
) -> EarlierBundle:
    settings, log = _settings(partition), read_text(partition, LOG_NAME)
    unlisted = EarlierBundle(settings, bool(settings), read_text(partition, f"{BUNDLE_NAME}/{PASSWORD_NAME}"))
    if (content := partition.read(f"{BUNDLE_NAME}/{PACKING_LIST_NAME}")) is None:
        return unlisted
    try:
        listed = PackingList.decode(content)
    except NewerBundleError as error:
        raise FlashError(f"The card's {error}. Update edgevoice on this computer.") from None
    except BundleError as error:
        say(f"The card's {error}. Give --screen and --stick again if the Pi has not had them yet.")
        return unlisted

    choices, sticks = listed.given or (), listed.new_sticks
    if f"OK: the kiosk runs bundle {bundle_name(content)}" in log:
        choices, sticks = (), ()
    elif listed.given is None and not is_for_any_board:  # the first release gave everything, every time
        choices, sticks = (WHOLE_FILE, *LASTING_KEYS, SCREEN), listed.sticks
    has_failed = log.rfind(" FAILED: ") > log.rfind(" OK: ")
    return unlisted._replace(
        settings_were_edited=any(
            listed.checksums.get(f"{SETTINGS}/{name}", sha256(file)) != sha256(file)
            for name, file in settings.items()
        ),
        has_screen=listed.screen_port is not None,
        sticks=listed.sticks,
        untaken_choices=choices,
        untaken_sticks=sticks,
        next_serial=listed.serial + (has_failed or bundle_name(content) in log),
    )
