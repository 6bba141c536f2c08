"""Voice-disorder screening from a sustained vowel. It screens; it never diagnoses."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

if TYPE_CHECKING:
    from edgevoice.errors import AudioError, EdgevoiceError, ModelError
    from edgevoice.measures.clinical import measure
    from edgevoice.model import Model, load_model
    from edgevoice.result import Result
    from edgevoice.take.recording import read_audio

__all__ = [
    "AudioError",
    "EdgevoiceError",
    "Model",
    "ModelError",
    "Result",
    "load_model",
    "measure",
    "read_audio",
]

# Loaded on first use, so that a command pays only for what it runs.
_MODULES = {
    "AudioError": "errors",
    "EdgevoiceError": "errors",
    "ModelError": "errors",
    "Model": "model",
    "load_model": "model",
    "Result": "result",
    "measure": "measures.clinical",
    "read_audio": "take.recording",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'edgevoice' has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(f"edgevoice.{_MODULES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
