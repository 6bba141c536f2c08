"""Where in a sound the voice is held, and which frames around it are the room."""

import math
from typing import NamedTuple

import numpy as np

from edgevoice.arrays import Floats
from edgevoice.take.contour import decibels, median, quantile, running_mean, runs
from edgevoice.take.finder import END_DELAY_S
from edgevoice.take.spectrum import FINE_HZ, HOP_S, Spectrogram

_BODY_DB = 14.0  # frames this far under the usual level are no longer the sound
_RAMP_DB = 5.0  # an onset or offset is where the level lies this far under that of the voice beside it
_BESIDE_FRAMES = round(0.4 / HOP_S)
_BREAK_FRAMES = round(END_DELAY_S / HOP_S)
_UNBROKEN_FRAMES = round(1.0 / HOP_S)
_STEADY_ROOM_FRAMES = round(0.1 / HOP_S)
_ANY_ROOM_FRAMES = round(0.3 / HOP_S)
_STEADY_ROOM_DB = 3.0
_NOISE_ARCH_DB = 3.0
_FAINTEST_TAIL_DB = 25.0  # under the voice
_DIGITAL_SILENCE_DB = 100.0  # under the voice


class Span(NamedTuple):
    """In frames."""

    body: slice  # the sound with its onset and offset
    held: slice  # without them


def find_span(levels_db: Floats, first: int, end: int) -> Span:
    """Within the frames first to end."""
    inside_db = levels_db[first:end]
    usual_db = median(inside_db[inside_db > quantile(inside_db, 0.8) - _BODY_DB])
    loud = inside_db > usual_db - _BODY_DB
    # A long unbroken stretch is taken alone, which leaves out a word or a cough just before it.
    start, stop = max(runs(loud, 1), key=lambda run: run[1] - run[0])
    if stop - start < _UNBROKEN_FRAMES:
        start, stop = max(runs(loud, _BREAK_FRAMES), key=lambda run: run[1] - run[0])
    body_db = inside_db[start:stop]
    onset, offset = _ramp_frames(body_db, usual_db), _ramp_frames(body_db[::-1], usual_db)
    start, stop = first + start, first + stop
    return Span(slice(start, stop), slice(start + onset, stop - offset))


def _ramp_frames(levels_db: Floats, usual_db: float) -> int:
    """A voice may swell or fade as it goes, so each end is compared with the voice beside it."""
    reached = int(np.argmax(levels_db > min(usual_db, float(levels_db.max())) - _RAMP_DB))
    beside_db = median(levels_db[reached : reached + _BESIDE_FRAMES])
    return int(np.argmax(levels_db > beside_db - _RAMP_DB))


def find_room(spectra: Spectrogram, held: slice) -> slice | None:
    """The quietest 60 ms outside the voice, unless all that lies there is its own onset and decay."""
    powers = spectra.between(FINE_HZ, math.inf)
    levels_db = decibels(running_mean(powers, 2))
    voice_db = float(decibels(powers[held].mean()))
    # Frames that overlap digital silence are too quiet as well.
    silent = np.convolve(decibels(powers) < voice_db - _DIGITAL_SILENCE_DB, np.ones(6))[3 : len(powers) + 2]
    levels_db[silent > 0] = np.inf
    levels_db[max(0, held.start - 2) : held.stop + 1] = np.inf
    before, after = levels_db[: held.start], levels_db[held.stop :]
    quietest = int(levels_db.argmin())
    side = before if quietest < held.start else after
    is_steady = np.count_nonzero(side < levels_db[quietest] + _STEADY_ROOM_DB) >= _STEADY_ROOM_FRAMES
    is_long = np.count_nonzero(side < np.inf) >= _ANY_ROOM_FRAMES
    if not is_steady and not is_long:
        return None
    room = slice(quietest, quietest + 2)
    if (
        min(len(before), len(after)) >= _STEADY_ROOM_FRAMES
        or levels_db[quietest] < voice_db - _FAINTEST_TAIL_DB
    ):
        return room
    # Loud, and on one side only: it may be the voice itself, gone weak.
    return room if is_long and spectra.during(room).arch_db() < _NOISE_ARCH_DB else None


def is_drowned(held: Spectrogram) -> bool:
    """Whether what passed for one sound is mere noise at both ends, with a vowel hardly louder between."""
    count = _ANY_ROOM_FRAMES // 2
    if held.powers.shape[1] < 4 * count:
        return False
    ends = held.during(slice(count)), held.during(slice(-count, None))
    ends_db = max(end.density_db(600, 1400) for end in ends)
    is_weaker = ends_db < held.density_db(600, 1400) - 1.5
    return is_weaker and max(end.arch_db() for end in ends) < min(_NOISE_ARCH_DB, held.arch_db() - 2)
