"""Whether two takes of a visit come from one person. What it compares is never stored."""

import math

import numpy as np

from edgevoice.arrays import Float64
from edgevoice.take import Take
from edgevoice.take.contour import median

FARTHEST = 4.2  # of one person's takes, in dB and semitones
_PITCH_RATE_HZ = 8000
_BAND_COUNT, _LOWEST_HZ, _HIGHEST_HZ = 16, 100, 7200
_FEWEST_VOICED_FRAMES = 5
# A tracker's octave error says no more than half an octave does, and a voice with no pitch says little.
_MOST_SEMITONES, _UNKNOWN_SEMITONES = 6.0, 2.0


def is_same_voice(one: Take, other: Take) -> bool:
    """Both must have been judged, and have one rate."""
    return voice_distance(one, other) < FARTHEST


def voice_distance(one: Take, other: Take) -> float:
    """Joins the difference in pitch with the RMS difference in the shape of the spectrum."""
    shape_db = float(np.std(one.once(_band_levels_db) - other.once(_band_levels_db)))
    semitones = abs(one.once(_pitch_semitones) - other.once(_pitch_semitones))
    return math.hypot(
        shape_db, _UNKNOWN_SEMITONES if math.isnan(semitones) else min(semitones, _MOST_SEMITONES)
    )


def _band_levels_db(take: Take) -> Float64:
    """In mel bands, as far up as the rate allows."""
    assert take.spectra
    mels = np.linspace(math.log1p(_LOWEST_HZ / 700), math.log1p(_HIGHEST_HZ / 700), _BAND_COUNT + 1)
    edges_hz = take.spectra.edges_hz
    bands = np.searchsorted(700 * np.expm1(mels), (edges_hz[:-1] + edges_hz[1:]) / 2, "right")
    powers = np.bincount(bands, take.spectra.powers.mean(axis=1))[1 : _BAND_COUNT + 1]
    levels_db: Float64 = 10 * np.log10(powers[powers > 0])
    return levels_db


def _pitch_semitones(take: Take) -> float:
    pitch = take.pitch(_PITCH_RATE_HZ)
    f0_hz = pitch.f0_hz[pitch.voiced]
    return 12 * math.log2(median(f0_hz)) if len(f0_hz) >= _FEWEST_VOICED_FRAMES else math.nan
