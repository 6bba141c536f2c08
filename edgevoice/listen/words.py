"""The page's words: English, a language that comes with edgevoice, or an operator's translation."""

import os
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from edgevoice.listen.toml_file import ConfigError, flatten, read_toml, unknown_key
from edgevoice.wording import ENGLISH_FILE

SENTENCES = ("reading.sentence_1", "reading.sentence_2", "reading.sentence_3")
MOST_NAMED = 12


class Words(NamedTuple):
    texts: dict[str, str]  # every one, by `section.key`
    lacking: tuple[str, ...]  # the keys that a translation leaves in English

    @property
    def language(self) -> str:
        """Without its region: "de" for "de-AT"."""
        return re.split("[-_]", self.texts["language"].strip())[0].lower()

    @property
    def has_sentences(self) -> bool:
        """Whether the sentences to be read aloud are in the page's language."""
        return not set(SENTENCES) & set(self.lacking)

    @property
    def warning(self) -> str | None:
        if not self.lacking:
            return None
        sections = list(dict.fromkeys(f"[{key.partition('.')[0]}]" for key in self.lacking))
        names = ", ".join(self.lacking[:MOST_NAMED])
        rest = f" and more, under {', '.join(sections)}" if len(self.lacking) > MOST_NAMED else ""
        return f"The translation lacks {len(self.lacking)} texts, which stay English: {names}{rest}."


def load_words(path: str | os.PathLike[str] | None = None) -> Words:
    """What a translation leaves out stays English, so it outlasts an upgrade."""
    english = flatten(read_toml(ENGLISH_FILE))
    translated = english if path is None else flatten(read_toml(path))
    if mistakes := "; ".join(_mistakes(translated, english)):
        raise ConfigError(f"{path}: {mistakes}.")
    words = Words(english | translated, tuple(key for key in english if "." in key and key not in translated))
    is_reworded_english = "language" in translated and words.language == "en"
    return words._replace(lacking=()) if is_reworded_english else words


def _mistakes(translated: dict[str, Any], english: dict[str, str]) -> Iterator[str]:
    for key, text in translated.items():
        if key not in english:
            yield unknown_key(key, english)
        elif type(text) is not str or not text.strip():
            yield f"{key} must be text in quotes, and not empty"
        elif lost := [blank for blank in re.findall(r"\{\w+\}", english[key]) if blank not in text]:
            yield f"{key} must hold {' and '.join(lost)}"
        elif key == "direction" and text not in ("ltr", "rtl"):
            yield f'direction is {text!r:.60}, but must be "ltr" or "rtl"'
