"""64 bits by which a recording is known again, so that a model can list what it heard and name no one.

They are the signs of fixed sums over the waveform. They survive another format, rate, level or polarity,
though not another start, and two recordings of one person share no more of them than any two do.
"""

import hashlib
from functools import cache

import numpy as np

from edgevoice.arrays import AnyArray, Samples
from edgevoice.core.resample import resample

BITS = 64
RATE_HZ = 2000  # the strongest harmonics lie under half of this, where every codec and resampler keeps them
LONGEST_S = 32
# Two waveforms that correlate at 0.96 differ in this many. Unrelated ones do so once in 10**11 pairs.
MOST_DIFFERING_BITS = 6


@cache
def _signs() -> AnyArray:
    """From a hash, since numpy's random streams may change between versions."""
    random_bytes = hashlib.shake_128(b"edgevoice fingerprint 1").digest(LONGEST_S * RATE_HZ // 8)
    return np.unpackbits(np.frombuffer(random_bytes, np.uint8)) * 2.0 - 1


def fingerprint(samples: Samples, rate: int) -> int:
    start = np.nan_to_num(samples[: LONGEST_S * rate], posinf=0, neginf=0)
    low = resample(start, rate, RATE_HZ)[: LONGEST_S * RATE_HZ]
    # Differences drop DC and rumble, which a copy may have lost.
    steps = np.diff(np.nan_to_num(low.astype(np.float64), posinf=0, neginf=0))
    sums = np.bincount(np.arange(len(steps)) % BITS, steps * _signs()[: len(steps)], BITS)
    return int.from_bytes(np.packbits(sums > 0).tobytes())


def is_among(sought: int, known: AnyArray) -> bool:
    differing = np.bitwise_count(known ^ np.uint64(sought))
    return bool(np.minimum(differing, BITS - differing).min(initial=BITS) <= MOST_DIFFERING_BITS)
