"""Passes over the bare waveform, which every sound goes through and so must cost little."""

from edgevoice.arrays import Samples
from edgevoice.core.library import call, ffi, pointer

_FLOATS = ffi.typeof("float[]")


def frame_levels_db(samples: Samples, piece_samples: int, frame_pieces: int, floor_db: float) -> list[float]:
    """Each whole frame's level, against a full-scale square wave, once each piece of it has lost its mean.

    A frame that is fainter than `floor_db`, or is not finite, gets that level.
    """
    levels_db = ffi.new(_FLOATS, len(samples) // (piece_samples * frame_pieces))
    call("ev_frame_levels", pointer(samples), len(samples), piece_samples, frame_pieces, floor_db, levels_db)
    return list(levels_db)
