"""Where in a sound the voice is held, and which frames around it are the room."""

import math
from typing import NamedTuple

import numpy as np

from edgevoice.arrays import Floats
from edgevoice.take import RoomSpectrum
from edgevoice.take.contour import decibels, median, quantile, running_mean, runs
from edgevoice.take.endpointer import END_DELAY_S
from edgevoice.take.spectrum import FINE_HZ, HOP_S, WINDOW_S, Spectrogram

HIGHEST_SNR_DB = 40.0

_BODY_DB = 14.0  # frames this far under the usual level are no longer the sound
_BURST_DB = 12.0  # over it
_RAMP_DB = 5.0  # an onset or offset is where the level lies this far under that of the voice beside it
_BESIDE_FRAMES = round(0.4 / HOP_S)
_BREAK_FRAMES = round(END_DELAY_S / HOP_S)
_UNBROKEN_FRAMES = round(1.0 / HOP_S)
_STEADY_ROOM_FRAMES = round(0.1 / HOP_S)
_ANY_ROOM_FRAMES = round(0.3 / HOP_S)
_STEADY_ROOM_DB = 3.0
_SAME_VOICE_DB = 15.0  # under a syllable, for the other syllables of its sentence
_NEARLY_AS_LONG = 0.8
_NOISE_ARCH_DB = 4.0
_DROWNED_DB = 1.2, 18.0  # the formants over such noise
_FAINTEST_TAIL_DB = 25.0  # under the voice
_DIGITAL_SILENCE_DB = 100.0  # under the voice


class Span(NamedTuple):
    """In frames."""

    body: slice  # the sound with its onset, its offset and any brief breaks
    held: slice  # the part to analyse


def _frames_of(sound: slice, spectra: Spectrogram, rate: int) -> slice:
    hop = round(HOP_S * rate)
    return slice(min(max(0, sound.start // hop - 1), spectra.frame_count - 1), sound.stop // hop)


def sample_span(frames: slice, spectra: Spectrogram, sample_count: int, rate: int, guard: int = 0) -> slice:
    """A frame stands for the hop around its centre, and the outermost ones for the rest as well."""
    hop = round(HOP_S * rate)
    lead = (round(WINDOW_S * rate) - hop) // 2
    start = frames.start * hop + lead if frames.start else 0
    stop = frames.stop * hop + lead if frames.stop < spectra.frame_count else sample_count
    return slice(start + guard, stop - guard)


def find_span(spectra: Spectrogram, sound: slice, rate: int) -> Span:
    """Within the samples of `sound`."""
    inside = _frames_of(sound, spectra, rate)
    first, inside_db = inside.start, spectra.vowel_levels_db()[inside]
    usual_db = median(inside_db[inside_db > quantile(inside_db, 0.8) - _BODY_DB])
    loud = inside_db > usual_db - _BODY_DB
    body = _longest(runs(loud, _BREAK_FRAMES))
    # A long unbroken stretch is taken alone, which leaves out a word, a cough or a bang beside it.
    start, stop = _longest(runs(loud & (inside_db < usual_db + _BURST_DB), 1))
    if stop - start < _UNBROKEN_FRAMES:
        start, stop = body
    own_db = inside_db[start:stop]
    onset, offset = _ramp_frames(own_db, usual_db), _ramp_frames(own_db[::-1], usual_db)
    return Span(slice(first + body[0], first + body[1]), slice(first + start + onset, first + stop - offset))


def _longest(spans: list[tuple[int, int]]) -> tuple[int, int]:
    return max(spans, key=lambda span: span[1] - span[0], default=(0, 0))


def _ramp_frames(levels_db: Floats, usual_db: float) -> int:
    """A voice may swell or fade as it goes, so each end is compared with the voice beside it."""
    reached = int(np.argmax(levels_db > min(usual_db, float(levels_db.max())) - _RAMP_DB))
    beside_db = median(levels_db[reached : reached + _BESIDE_FRAMES])
    return int(np.argmax(levels_db > beside_db - _RAMP_DB))


def is_among_others(spectra: Spectrogram, sound: slice, rate: int) -> bool:
    """Whether about as much is heard around the sound as in it, at about its level."""
    inside, levels_db = _frames_of(sound, spectra, rate), spectra.vowel_levels_db()
    loud = runs(levels_db > median(levels_db[inside]) - _SAME_VOICE_DB)
    others = sum(stop - start for start, stop in loud if stop <= inside.start or start >= inside.stop)
    return bool(others > _NEARLY_AS_LONG * (inside.stop - inside.start))


def measure_room(spectra: Spectrogram, held: slice) -> tuple[float, RoomSpectrum] | tuple[None, None]:
    """The SNR in dB and the spectra behind it, if any room lies around the voice."""
    quiet = _find_room(spectra, held)
    if not quiet:
        return None, None
    powers, fine = spectra.between(FINE_HZ, math.inf), spectra.fine()
    voice_over_noise = float(powers[held].mean() / powers[quiet].mean()) - 1
    snr_db = min(HIGHEST_SNR_DB, 10 * math.log10(max(voice_over_noise, 0.01)))
    return snr_db, RoomSpectrum(FINE_HZ, fine[:, quiet].mean(axis=1), fine[:, held].mean(axis=1))


def _find_room(spectra: Spectrogram, held: slice) -> slice | None:
    """The quietest 60 ms outside the voice, unless all that lies there is its own onset and decay."""
    powers = spectra.between(FINE_HZ, math.inf)
    levels_db = decibels(running_mean(powers, 2))
    voice_db = float(decibels(powers[held].mean()))
    # Frames that overlap digital silence are too quiet as well.
    silent = np.convolve(decibels(powers) < voice_db - _DIGITAL_SILENCE_DB, np.ones(6))[3 : len(powers) + 2]
    levels_db[silent > 0] = np.inf
    levels_db[max(0, held.start - 2) : held.stop + 1] = np.inf
    sides_db = levels_db[: held.start], levels_db[held.stop :]
    lengths = [np.count_nonzero(side_db < np.inf) for side_db in sides_db]
    quietest = int(levels_db.argmin())
    side, room_db = int(quietest >= held.start), levels_db[quietest]
    is_steady = np.count_nonzero(sides_db[side] < room_db + _STEADY_ROOM_DB) >= _STEADY_ROOM_FRAMES
    is_long = lengths[side] >= _ANY_ROOM_FRAMES
    if not is_steady and not is_long:
        return None
    room = slice(quietest, quietest + 2)
    if min(lengths) >= _STEADY_ROOM_FRAMES or room_db < voice_db - _FAINTEST_TAIL_DB:
        return room
    # Loud, and on one side only: it may be the voice itself, gone weak.
    return room if is_long and spectra.during(room).arch_db() < _NOISE_ARCH_DB else None


def is_drowned(spectra: Spectrogram, held: slice) -> bool:
    """Whether both ends are mere noise, so loud that the vowel between them hardly rises over it."""
    count, voice = _ANY_ROOM_FRAMES // 2, spectra.during(held)
    if spectra.frame_count < 4 * count:
        return False
    return all(
        _DROWNED_DB[0] < voice.density_db(600, 1400) - end.density_db(600, 1400) < _DROWNED_DB[1]
        and end.arch_db() < _NOISE_ARCH_DB
        for end in (spectra.during(slice(count)), spectra.during(slice(-count, None)))
    )
