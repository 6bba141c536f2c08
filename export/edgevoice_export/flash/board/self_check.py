"""Run inside an unpacked release: loads all that the kiosk will load, and screens a synthetic vowel."""

import sys
from importlib import import_module
from pathlib import Path

KIOSK_MODULES = (
    "aiohttp.web",
    "gpiozero",
    "jinja2",
    "paho.mqtt.client",
    "sounddevice",
    "edgevoice.cli.listen",
    "edgevoice.cli.results",
)
READING_MODEL = "models/reading.evm"
RATE_HZ = 48000


def complete_reading_model(carried: Path, built_in: Path) -> None:
    """Gives this release's own reading model the encoder from one that a bundle has brought."""
    from edgevoice import blob
    from edgevoice.model import self_contained

    whole, bare = (blob.decode(path.read_bytes()) for path in (carried, built_in))
    arrays = {**bare.arrays, "encoder": whole.arrays["encoder"]}
    provenance = {**bare.provenance, "encoder": whole.provenance["encoder"]}
    built_in.write_bytes(blob.encode(self_contained(bare._replace(arrays=arrays, provenance=provenance))))


def check_model(source: str | None) -> str:
    """Either verdict will do, since a site may have set its own threshold."""
    from edgevoice import load_model
    from edgevoice.demo_voice import demo_vowel

    model = load_model(source)
    result = model.screen(demo_vowel(RATE_HZ), RATE_HZ, measures=True)
    if result.score is None:
        raise ValueError(f"the model {model.name} refused the test vowel as {result.reason}")
    return f"The model {model.name} works: the synthetic test vowel scores {result.score:.2f}."


def check(config_path: Path) -> str:
    from edgevoice.listen.settings import load_config

    for name in KIOSK_MODULES:
        import_module(name)
    config = load_config(config_path)
    return check_model(config.model or ("reading" if config.visit.reading else None))


if __name__ == "__main__":
    release = Path(__file__).parent
    sys.path[:0] = [str(release / "software"), str(release / "libraries")]
    try:
        if (carried := release / READING_MODEL).exists():
            complete_reading_model(carried, release / "software" / "edgevoice" / READING_MODEL)
        print(check(release / "settings" / "config.toml"))
    except Exception as error:
        sys.exit(f"{type(error).__name__}: {error}")
