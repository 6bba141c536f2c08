"""The workstation side of edgevoice: corpora, training, evaluation, export and flashing."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from edgevoice_export.exporting.libraries import export_pair

__all__ = ["export_pair"]


def __getattr__(name: str) -> object:
    # Loaded on first use, because `calibrate` and `flash` must not need SciPy.
    if name not in __all__:
        raise AttributeError(f"module 'edgevoice_export' has no attribute {name!r}")
    from edgevoice_export.exporting.libraries import export_pair

    return export_pair
