"""The workstation side of edgevoice: corpora, training, evaluation, export and flashing."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from edgevoice_export.exporting.libraries import export_pair
    from edgevoice_export.study.evaluating import evaluate
    from edgevoice_export.study.training import train

__all__ = ["evaluate", "export_pair", "train"]

_MODULES = {"evaluate": "study.evaluating", "export_pair": "exporting.libraries", "train": "study.training"}


def __getattr__(name: str) -> object:
    # Loaded on first use, because `calibrate` and `flash` must not need SciPy.
    if name not in _MODULES:
        raise AttributeError(f"module 'edgevoice_export' has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
