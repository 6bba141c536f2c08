"""Names for the array types that pass between modules."""

from typing import Any, TypeAlias

import numpy as np

Float32: TypeAlias = np.ndarray[Any, np.dtype[np.float32]]
Float64: TypeAlias = np.ndarray[Any, np.dtype[np.float64]]
Floats: TypeAlias = np.ndarray[Any, np.dtype[np.floating[Any]]]
Int32: TypeAlias = np.ndarray[Any, np.dtype[np.int32]]
Indices: TypeAlias = np.ndarray[Any, np.dtype[np.intp]]
Flags: TypeAlias = np.ndarray[Any, np.dtype[np.bool_]]
AnyArray: TypeAlias = np.ndarray[Any, np.dtype[Any]]

# One channel, C-contiguous, full scale at 1.
Samples: TypeAlias = Float32
# [feature, frame], C-contiguous.
Contours: TypeAlias = Float32
