"""A kiosk's settings, and reading them from one TOML file."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, NamedTuple, get_args, get_type_hints

from edgevoice.listen.toml_file import SECRET, ConfigError, flatten, read_toml, unknown_key
from edgevoice.machine import user_store

UNIT_FILE = Path(__file__).with_name("edgevoice.service")
EXAMPLE_FILE = Path(__file__).with_name("config.toml")
LANGUAGES_FOLDER = Path(__file__).with_name("languages")
PATH_KEYS = {"store", "page.words", "mqtt.ca_file"}

# Numbers carry their lowest and highest value.
Pin = Annotated[int | None, 0, 27]


class MicrophoneSettings(NamedTuple):
    name: str | None = None
    channel: Annotated[int | None, 1, 32] = None
    rate_hz: Annotated[int | None, 8000, 192000] = None
    gain_percent: Annotated[int | None, 0, 100] = None


class VisitSettings(NamedTuple):
    max_takes: Annotated[int, 1, 3] = 3
    max_failures: Annotated[int, 1, 10] = 3
    silence_s: Annotated[float, 1, 120] = 10
    result_s: Annotated[float, 1, 600] = 30
    start_by_voice: bool = False
    discreet: bool = False
    question: bool = False
    participant: bool = False
    reading: bool = False


class SpeakerSettings(NamedTuple):
    tones: bool = True
    name: str | None = None
    volume: Annotated[float, 0.01, 1] = 0.3


class PageSettings(NamedTuple):
    enabled: bool = False
    port: Annotated[int, 0, 65535] = 8750
    words: Path | None = None


class GpioSettings(NamedTuple):
    button: Pin = None
    listening_light: Pin = None
    normal_light: Pin = None
    check_light: Pin = None


class RecordingSettings(NamedTuple):
    keep_days: Annotated[int, 0, 3650] = 0
    max_megabytes: Annotated[int, 1, 1_000_000] = 500


class ResultSettings(NamedTuple):
    keep_days: Annotated[int, 0, 36500] = 0  # 0 is for ever


class StaffSettings(NamedTuple):
    pin_hash: str | None = None


class MqttSettings(NamedTuple):
    host: str | None = None
    port: Annotated[int | None, 1, 65535] = None  # None is 8883 with TLS, and 1883 without
    tls: bool = True
    ca_file: Path | None = None
    username: str | None = None
    password: str | None = None
    topic: str = "edgevoice"
    participants: bool = False


class Config(NamedTuple):
    site: str = ""
    model: str | None = None
    store: Path | None = None
    microphone: MicrophoneSettings = MicrophoneSettings()
    visit: VisitSettings = VisitSettings()
    speaker: SpeakerSettings = SpeakerSettings()
    page: PageSettings = PageSettings()
    gpio: GpioSettings = GpioSettings()
    recordings: RecordingSettings = RecordingSettings()
    results: ResultSettings = ResultSettings()
    staff: StaffSettings = StaffSettings()
    mqtt: MqttSettings = MqttSettings()

    @property
    def model_source(self) -> str | None:
        """What to give `load_model`. Only a page can show sentences."""
        return self.model or ("reading" if self.visit.reading and self.page.enabled else None)

    @property
    def store_path(self) -> Path:
        """The kiosk's other state lies beside it."""
        return self.store or user_store()

    def changed(self, values: dict[str, Any]) -> "Config":
        """A copy with these `section.key` values. None leaves a setting as it is."""
        config = self
        for name, value in values.items():
            if value is not None:
                section, _, key = name.partition(".")
                change: Any = getattr(config, section)._replace(**{key: value}) if key else value
                config = config._replace(**{section: change})
        return config


def _type_hints(settings: type = Config, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, hint in get_type_hints(settings, include_extras=True).items():
        if hasattr(hint, "_fields"):
            yield from _type_hints(hint, f"{key}.")
        else:
            yield prefix + key, hint


def _unmet_requirement(value: object, hint: Any) -> str | None:
    """What the value must be, if it is not that."""
    if hint is bool:
        return None if type(value) is bool else "true or false, without quotes"
    if not hasattr(hint, "__metadata__"):
        return None if type(value) is str and "\0" not in value else "text in quotes"
    kind, low, high = get_args(hint)
    if type(value) in ((int, float) if kind is float else (int,)) and low <= value <= high:
        return None
    return f"a {'number' if kind is float else 'whole number'} from {low} to {high}"


def _mistakes(values: dict[str, Any]) -> Iterator[str]:
    hints = dict(_type_hints())
    pins: dict[int, str] = {}
    for key, value in values.items():
        if key not in hints:
            yield unknown_key(key, hints)
        elif requirement := _unmet_requirement(value, hints[key]):
            shown = "" if SECRET.search(key) else f" is {value!r:.60}, but"
            yield f"{key}{shown} must be {requirement}"
        elif key.startswith("gpio.") and pins.setdefault(value, key) != key:
            yield f"{pins[value]} and {key} are both pin {value}"


def shipped_languages() -> list[str]:
    return sorted(path.stem for path in LANGUAGES_FOLDER.glob("*.toml"))


def load_config(path: str | os.PathLike[str] | None) -> Config:
    """Every mistake in the file is named at once. Its paths are relative to its own folder."""
    if path is None:
        return Config()
    values = flatten(read_toml(path))
    if mistakes := "; ".join(_mistakes(values)):
        raise ConfigError(f"{path}: {mistakes}.")
    values = {key: value for key, value in values.items() if value != ""}
    folder = Path(path).absolute().parent
    if (language := values.get("page.words", "").lower()) in shipped_languages():
        values["page.words"] = str(LANGUAGES_FOLDER / f"{language}.toml")
    elif language == "en":
        del values["page.words"]
    for key in values.keys() & PATH_KEYS:
        values[key] = folder / os.path.expanduser(values[key])  # noqa: PTH111 (Path's raises on ~unknown)
    if Path(values.get("model", "")).suffix:  # a built-in model's name has none
        values["model"] = str(folder / os.path.expanduser(values["model"]))  # noqa: PTH111
    return Config().changed(values)
