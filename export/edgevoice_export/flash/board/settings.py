"""Changing a kiosk's settings so that what was not given stays. `flash` does it on a card, and a board again.

Settings are a folder's files by name: config.toml, and the model, translation and certificate that it names.
"""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from .layout import CONFIG_NAME
from .packing_list import BundleError, sha256

Files = dict[str, bytes]

WHOLE_FILE = "config"
# A new file that does not name these leaves them, so that one file can serve differently named kiosks.
LASTING_KEYS = ("site", "model", "staff.pin_hash", "visit.question", "visit.reading")
KEYS_OF_FILES = ("model", "page.words", "mqtt.ca_file")
# The first release copied its built-in models to the card. Settings now name them, and so follow updates.
COPIED_BUILT_INS = {
    "ac138192ff0cca10dff675587439518509279196f1fede16225873af051e7a9e": None,  # the default
    "095e47dec078003d549a4911919b79d722ff8d4b42f6bb18d5a1d967f756ec60": "gmm-hos",
    "d5cb4db9ddf3615072f9e8515d13a1745d7c21a78acfec42b1af1692d36439b6": "hmm",
}


class Settings:
    def __init__(self, files: Files) -> None:
        self._others = {name: content for name, content in files.items() if name != CONFIG_NAME}
        try:
            self._document: Any = tomlkit.parse(files.get(CONFIG_NAME, b"").decode("utf-8-sig"))
        except (UnicodeDecodeError, TOMLKitError) as error:
            raise BundleError(f"the kiosk's {CONFIG_NAME} is not valid TOML: {error}") from None
        for key, value in self._document.unwrap().items():
            if "." in key:  # it was written in quotes, and the kiosk reads it as `section.key` all the same
                del self._document[key]
                self.set(key, value)

    @classmethod
    def readable_part(cls, files: Files) -> "Settings":
        """For settings that are about to be replaced, so that a typing mistake in them blocks nothing."""
        try:
            return cls(files)
        except BundleError:
            return cls({**files, CONFIG_NAME: b""})

    @property
    def files(self) -> Files:
        return {**self._others, CONFIG_NAME: tomlkit.dumps(self._document).encode()}

    def get(self, key: str) -> Any:
        """The value of `key` or `section.key`, or None."""
        value = self._document.unwrap()
        for part in key.split("."):
            value = value.get(part) if isinstance(value, dict) else None
        return value

    def set(self, key: str, value: object) -> None:
        """None removes the key. Comments and layout stay."""
        if value == self.get(key):
            return
        section, _, name = key.rpartition(".")
        table = self._document.setdefault(section, tomlkit.table()) if section else self._document
        if value is None:
            del table[name]
        else:
            table[name] = value

    def file_of(self, key: str) -> bytes | None:
        return self._others.get(str(self.get(key)))

    def set_file(self, key: str, name: str | None, content: bytes | None = None) -> None:
        """Drops the file that the key named. With no content, the name is that of something built in."""
        self._others.pop(str(self.get(key)), None)
        self.set(key, name)
        if name and content is not None:
            self._others[name] = content

    def upgrade_model(self) -> bool:
        """Exchanges an unmodified copy of a built-in model for the current one."""
        if (checksum := sha256(self.file_of("model") or b"")) not in COPIED_BUILT_INS:
            return False
        self.set_file("model", COPIED_BUILT_INS[checksum])
        return True

    def changed_by(self, offered: "Settings", given: Collection[str]) -> "Settings":
        """`given` holds `WHOLE_FILE` and those of `LASTING_KEYS` that are to be taken from `offered`."""
        changed = Settings(self.files)
        if WHOLE_FILE in given:
            for key in KEYS_OF_FILES:
                changed.set_file(key, None)
            changed = Settings(changed.files | offered.files)
        for key in LASTING_KEYS:
            source = offered if key in given else self
            if key == "model":
                changed.set_file(key, source.get(key), source.file_of(key))
            else:
                changed.set(key, source.get(key))
        return changed


def read_folder(folder: Path) -> Files:
    return {path.name: path.read_bytes() for path in folder.glob("*") if path.is_file()}
