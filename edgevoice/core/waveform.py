"""Passes over the bare waveform, which every sound goes through and so must cost little."""

from typing import NamedTuple

import numpy as np

from edgevoice.arrays import Int32, Samples
from edgevoice.core.library import call, ffi, pointer

_FLOATS, _EXTREMES = ffi.typeof("float[]"), ffi.typeof("ev_extremes *")


def frame_levels_db(samples: Samples, piece_samples: int, frame_pieces: int, floor_db: float) -> list[float]:
    """Each whole frame's level, against a full-scale square wave, once each piece of it has lost its mean.

    A frame that is fainter than `floor_db`, or is not finite, gets that level.
    """
    levels_db = ffi.new(_FLOATS, len(samples) // (piece_samples * frame_pieces))
    call("ev_frame_levels", pointer(samples), len(samples), piece_samples, frame_pieces, floor_db, levels_db)
    return list(levels_db)


class Survey(NamedTuple):
    """What shows whether a waveform is worth searching for damage."""

    lowest: float
    highest: float
    lowest_step: float  # from one sample to the next
    highest_step: float
    sharpest_at: int  # the first of the five samples whose fourth difference is largest
    crest_counts: Int32  # [side, depth]: the samples at each depth under the highest, then over the lowest


def survey(samples: Samples, depth_share: float, depth_count: int) -> Survey:
    """Of at least one finite sample. Each depth spans `depth_share` of its extreme's distance from zero."""
    found, counts = ffi.new(_EXTREMES), np.zeros((2, depth_count), np.int32)
    call("ev_survey", pointer(samples), len(samples), depth_share, depth_count, found, pointer(counts))
    return Survey(
        found.lowest, found.highest, found.lowest_step, found.highest_step, found.sharpest_at, counts
    )
