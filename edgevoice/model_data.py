"""A model as plain data, which is all that training makes and a blob stores."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from edgevoice.arrays import AnyArray
from edgevoice.errors import ModelError


class ModelData(NamedTuple):
    method: str  # a key of edgevoice.scorers.SCORERS
    settings: Mapping[str, Any]  # JSON values; the scorer's feature settings are under "features"
    arrays: Mapping[str, AnyArray]
    threshold: float  # a score at or above this is pathological
    uncertain_band: tuple[float, float]  # the listener asks for another take between these scores
    provenance: Mapping[str, Any]  # counts, a corpus hash and credit; never paths or names

    def array(self, name: str, *shape: int | None) -> AnyArray:
        """The named array, which must have this shape. None stands for any length above zero."""
        if name not in self.arrays:
            raise ModelError(f"The model has no array {name!r}.")
        found = self.arrays[name].shape
        if len(found) != len(shape) or any(
            not n or want not in (None, n) for want, n in zip(shape, found, strict=True)
        ):
            wanted = " x ".join(str(length or "n") for length in shape)
            raise ModelError(f"The array {name!r} has shape {found}, but it must be {wanted}.")
        return self.arrays[name]
