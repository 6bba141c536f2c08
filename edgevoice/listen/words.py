"""The page's words, in English or an operator's translation."""

import os
from collections.abc import Iterator
from typing import Any

from edgevoice.listen.toml_file import ConfigError, flatten, read_toml, unknown_key
from edgevoice.wording import ENGLISH_FILE


def load_words(path: str | os.PathLike[str] | None = None) -> dict[str, str]:
    """By `section.key`. What a translation leaves out stays English, so it outlasts an upgrade."""
    english = flatten(read_toml(ENGLISH_FILE))
    translated = {} if path is None else flatten(read_toml(path))
    if mistakes := "; ".join(_mistakes(translated, english)):
        raise ConfigError(f"{path}: {mistakes}.")
    return english | translated


def _mistakes(translated: dict[str, Any], english: dict[str, str]) -> Iterator[str]:
    for key, text in translated.items():
        if key not in english:
            yield unknown_key(key, english)
        elif type(text) is not str or not text.strip():
            yield f"{key} must be text in quotes, and not empty"
        elif "{days}" in english[key] and "{days}" not in text:
            yield f"{key} must hold {{days}}"
        elif key == "direction" and text not in ("ltr", "rtl"):
            yield f'direction is {text!r:.60}, but must be "ltr" or "rtl"'
