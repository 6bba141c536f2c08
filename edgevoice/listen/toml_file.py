"""Reading the TOML files that an operator types: the configuration and the page's words."""

import difflib
import os
import re
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from edgevoice.errors import EdgevoiceError

VERSION = 1
MAX_BYTES = 1 << 20
SECRET = re.compile("password|pin_hash", re.IGNORECASE)  # such a value is never quoted in a message


class ConfigError(EdgevoiceError):
    """A file that an operator typed holds a mistake."""


def read_toml(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The file's keys, without its `version`, which is checked here."""
    with Path(path).open("rb") as stream:
        content = stream.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise ConfigError(f"{path}: a settings file may hold at most 1 MiB.")
    try:
        text = content.decode("utf-8-sig")
        table = tomllib.loads(text)
    except UnicodeDecodeError:
        raise ConfigError(f"{path}: this is not UTF-8 text. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        # Quoted as ASCII, the line shows its curly quotes and invisible spaces.
        place = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(place[1]) - 1] if place else ""
        quoted = f": {line[:60]!a}" if line and not SECRET.search(line) else "."
        raise ConfigError(f"{path}: this is not valid TOML. {error}{quoted}") from None
    version = table.pop("version", VERSION)
    if version != VERSION:
        raise ConfigError(
            f"{path}: version is {version!r:.60}, but this release reads only version = {VERSION}."
        )
    return table


def flatten(table: dict[str, Any]) -> dict[str, Any]:
    """Names each value of a section `section.key`."""
    flat: dict[str, Any] = {}
    for key, value in table.items():
        flat |= {f"{key}.{inner}": value[inner] for inner in value} if type(value) is dict else {key: value}
    return flat


def unknown_key(key: str, known: Iterable[str]) -> str:
    """Says that a key is unknown, and which one may have been meant."""
    names, leaf = list(known), key.lower().rpartition(".")[2]
    likely = difflib.get_close_matches(key.lower(), names, 1, 0.75)
    likely += [name for name in names if name.rpartition(".")[2] == leaf]
    return f"unknown key {key!r}" + (f" (did you mean {likely[0]!r}?)" if likely else "")
