"""The settings that go in a bundle: what was given, else what the card has, else those of a new kiosk."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from edgevoice import blob
from edgevoice.errors import EdgevoiceError
from edgevoice.listen.settings import EXAMPLE_FILE, LANGUAGES_FOLDER, Config, load_config
from edgevoice.listen.words import Words, load_words
from edgevoice.model import DEFAULT_MODEL, built_in_names, checked_languages, find_model, load_model
from edgevoice_export.flash import FlashError
from edgevoice_export.flash.board.layout import BUNDLE_NAME, CONFIG_NAME, SETTINGS, STATE
from edgevoice_export.flash.board.packing_list import PASSWORD
from edgevoice_export.flash.board.settings import LASTING_KEYS, WHOLE_FILE, Files, Settings

READING = "reading"


class SettingsRequest(NamedTuple):
    """None keeps what the kiosk has."""

    config: Path | None = None
    model: str | None = None
    pin_hash: str | None = None
    encoder: Path | None = None


class BundledSettings(NamedTuple):
    files: Files
    given: set[str]
    password: str | None
    config: Config
    words: Words
    model_note: str
    reading_model: bytes | None  # with its encoder, if the kiosk will load it

    @property
    def needs_onnxruntime(self) -> bool:
        return any(name.endswith(".onnx") for name in self.files)


@contextmanager
def _laid_out(files: Files) -> Iterator[Path]:
    """Yields the path of config.toml, in a folder that stands for the card's."""
    with tempfile.TemporaryDirectory() as folder:
        for name, content in files.items():
            Path(folder, name).write_bytes(content)
        try:
            yield Path(folder, CONFIG_NAME)
        except EdgevoiceError as error:
            error.args = (str(error).replace(folder, f"{BUNDLE_NAME}/{SETTINGS}"),)
            raise


def _name_model(settings: Settings, model: str | None) -> None:
    """Results carry a model's file name, so that is kept as far as FAT allows."""
    if model is None or model in built_in_names():
        settings.set_file("model", None if model == DEFAULT_MODEL else model)
        return
    path = find_model(model)
    load_model(path)
    stem = re.sub(r"[^A-Za-z0-9_.-]", "_", path.stem)[:64].lstrip(".") or "model"
    suffix = ".onnx" if path.suffix.lower() == ".onnx" else ".evm"
    settings.set_file("model", stem + suffix, path.read_bytes())


def _read_given(path: Path, model: str | None) -> tuple[Settings, set[str], str | None]:
    """An operator's file with those that it names, the choices that it makes, and its password apart."""
    config, settings = load_config(path), Settings({CONFIG_NAME: path.read_bytes()})
    given = {WHOLE_FILE, *(key for key in LASTING_KEYS if settings.get(key) is not None)}
    if (store := settings.get("store")) and PurePosixPath(store).parent != PurePosixPath("/", STATE):
        raise FlashError(f"{path}: on a kiosk the store must be in /{STATE}. Remove the `store` line.")
    _name_model(settings, None if model else config.model)
    if config.page.words and config.page.words.parent != LANGUAGES_FOLDER:
        load_words(config.page.words)
        settings.set_file("page.words", "words.toml", config.page.words.read_bytes())
    if config.mqtt.ca_file:
        certificates = config.mqtt.ca_file.read_bytes()
        if b"BEGIN CERTIFICATE" not in certificates or b"PRIVATE KEY" in certificates:
            raise FlashError(f"{config.mqtt.ca_file}: mqtt.ca_file must hold PEM certificates, and no key.")
        settings.set_file("mqtt.ca_file", "mqtt-ca.pem", certificates)
    settings.set(PASSWORD, None)
    return settings, given | ({PASSWORD} if config.mqtt.password else set()), config.mqtt.password


def _new_kiosks_visit(settings: Settings, given: set[str], screen: bool) -> None:
    if "visit.question" not in given:
        settings.set("visit.question", True)
    with _laid_out(settings.files) as path:
        config = load_config(path)
        words = load_words(config.page.words)
    can_read = config.model in (None, READING) and words.has_sentences
    if "visit.reading" not in given and screen and can_read and words.language in checked_languages(READING):
        settings.set("visit.reading", True)


def choose_settings(kept: Files, was_edited: bool, request: SettingsRequest, screen: bool) -> BundledSettings:
    """`kept` is the card's own folder. If it `was_edited` there, it counts as given."""
    settings = Settings.readable_part(kept or {CONFIG_NAME: EXAMPLE_FILE.read_bytes()})
    was_upgraded = settings.upgrade_model()
    offered, given, password = Settings({}), set[str](), None
    if request.config:
        offered, given, password = _read_given(request.config, request.model)
    elif was_edited:
        with _laid_out(settings.files if was_upgraded else kept) as path:
            offered, given, password = _read_given(path, request.model)
    if request.model:
        _name_model(offered, request.model)
        given.add("model")
    if request.pin_hash:
        offered.set("staff.pin_hash", request.pin_hash)
        given.add("staff.pin_hash")
    settings = settings.changed_by(offered, given)
    if not kept:
        _new_kiosks_visit(settings, given, screen)

    with _laid_out(settings.files) as path:
        config = load_config(path)
        words = load_words(config.page.words)
        source = config.model or (READING if config.visit.reading else None)
        model = load_model(source, encoder=request.encoder)
    if screen and config.page.port == 0:
        raise FlashError("--screen needs a fixed page.port, not 0.")
    if settings.file_of("model"):
        note = "your own, which updates leave as it is"
    else:
        note = "built in, and upgraded" + (" from the card's copy" if was_upgraded else " with each update")
    reading_model = blob.encode(model.data) if source == READING else None
    return BundledSettings(
        settings.files, given, password, config, words, f"{model.name}: {note}", reading_model
    )
