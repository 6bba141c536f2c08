"""The board's configuration, model and words: what was given, else what the card has, else the defaults."""

import re
import tempfile
import tomllib
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

import tomlkit

from edgevoice.errors import EdgevoiceError
from edgevoice.listen.settings import EXAMPLE_FILE, Config, load_config
from edgevoice.listen.words import load_words
from edgevoice.model import find_model, load_model
from edgevoice_export.flash import FlashError
from edgevoice_export.flash.board.layout import BUNDLE_NAME, CONFIG_NAME, SETTINGS, STATE

MODEL_SUFFIXES = (".evm", ".onnx")
WORDS_NAME = "words.toml"


class Settings(NamedTuple):
    files: dict[str, bytes]
    config: Config
    model_name: str

    @property
    def needs_onnxruntime(self) -> bool:
        return any(name.endswith(".onnx") for name in self.files)


def _name_on_card(model: Path) -> str:
    """Results carry the model's file name, so it is kept as far as FAT allows."""
    suffix = ".onnx" if model.suffix.lower() == ".onnx" else ".evm"
    return (re.sub(r"[^A-Za-z0-9_.-]", "_", model.stem)[:64].lstrip(".") or "model") + suffix


def _compose(config_path: Path, model: str | Path | None, kept_model: Path | None, screen: bool) -> Settings:
    config = load_config(config_path)
    text = config_path.read_text("utf-8-sig")
    store = tomllib.loads(text).get("store")
    if store and PurePosixPath(store).parent != PurePosixPath("/", STATE):
        raise FlashError(f"{config_path}: on a kiosk the store must be in /{STATE}. Remove the `store` line.")
    if screen and config.page.port == 0:
        raise FlashError(f"{config_path}: --screen needs a fixed page.port, not 0.")

    model_path = find_model(model or config.model or kept_model)
    checksum = load_model(model_path).name.rpartition("@")[2]
    model_file = _name_on_card(model_path)
    files = {model_file: model_path.read_bytes()}
    document = tomlkit.parse(text)
    document["model"] = model_file
    page: Any = document.get("page")
    if config.page.words:
        load_words(config.page.words)
        files[WORDS_NAME], page["words"] = config.page.words.read_bytes(), WORDS_NAME
    if screen and config.page.enabled:
        page["enabled"] = False  # the board turns it on once it has a browser
    files[CONFIG_NAME] = tomlkit.dumps(document).encode()
    return Settings(files, config, f"{Path(model_file).stem}@{checksum}")


def choose_settings(kept: dict[str, bytes], config: Path | None, model: str | None, screen: bool) -> Settings:
    with tempfile.TemporaryDirectory() as folder:
        for name, content in kept.items():
            Path(folder, name).write_bytes(content)
        kept_model = next((Path(folder, name) for name in kept if name.endswith(MODEL_SUFFIXES)), None)
        fallback = Path(folder, CONFIG_NAME) if CONFIG_NAME in kept else EXAMPLE_FILE
        try:
            return _compose(config or fallback, model, kept_model, screen)
        except EdgevoiceError as error:
            error.args = (str(error).replace(folder, f"{BUNDLE_NAME}/{SETTINGS}"),)
            raise
