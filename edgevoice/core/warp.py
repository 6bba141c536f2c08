"""Playback at a changing speed, by which a wavering pitch is made steady."""

from functools import lru_cache

import numpy as np

from edgevoice.arrays import Floats, Samples
from edgevoice.core.library import Plan, call, pointer

BLOCK_SAMPLES = 16
_TAPS, _PHASES = 32, 256  # errors stay 45 dB down, up to 90 % of the band


@lru_cache(maxsize=1)
def _plan() -> Plan:
    offsets = np.arange(_TAPS) - (_TAPS // 2 - 1) - (np.arange(_PHASES)[:, None] + 0.5) / _PHASES
    taps = np.sinc(offsets) * (0.54 + 0.46 * np.cos(2 * np.pi * offsets / _TAPS))
    return Plan(
        "ev_warp_plan", phase_count=_PHASES, taps=taps.astype(np.float32), block_samples=BLOCK_SAMPLES
    )


def warp(samples: Samples, speeds: Floats) -> Samples:
    """BLOCK_SAMPLES for each speed, where 1 is the recording's own. Beyond its end lies silence."""
    warped = np.empty(len(speeds) * BLOCK_SAMPLES, np.float32)
    arguments = pointer(samples), len(samples), pointer(speeds.astype(np.float32)), len(speeds)
    call("ev_warp", _plan().struct, *arguments, pointer(warped))
    return warped
