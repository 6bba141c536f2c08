"""Run inside an unpacked release: loads all that the kiosk will load, and screens a synthetic vowel."""

import sys
from importlib import import_module
from pathlib import Path

KIOSK_MODULES = ("aiohttp.web", "gpiozero", "sounddevice", "edgevoice.cli.listen", "edgevoice.cli.results")
RATE_HZ = 48000


def check(config_path: Path) -> str:
    import numpy as np

    from edgevoice import load_model
    from edgevoice.listen.settings import load_config

    for name in KIOSK_MODULES:
        import_module(name)
    model = load_model(load_config(config_path).model)
    phase = 2 * np.pi * 140 * np.arange(2 * RATE_HZ) / RATE_HZ
    vowel = np.random.default_rng(0).normal(0, 1e-3, phase.size)
    for harmonic in range(1, 25):
        vowel += 0.1 * np.sin(harmonic * phase) / harmonic
    model.score(vowel, RATE_HZ)
    model.screen(vowel, RATE_HZ, measures=True)
    return f"The model {model.name} works."


if __name__ == "__main__":
    release = Path(__file__).parent
    sys.path[:0] = [str(release / "software"), str(release / "libraries")]
    try:
        print(check(release / "settings" / "config.toml"))
    except Exception as error:
        sys.exit(f"{type(error).__name__}: {error}")
