"""Finds where each sound that stands out from the room begins and ends.

This runs 50 times a second for as long as a kiosk is on, so it compares where min() and max() would be slow.
"""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from edgevoice.arrays import Samples
from edgevoice.core.pitch import half_range
from edgevoice.core.waveform import frame_levels_db

FRAME_S = 0.02
END_DELAY_S = 0.2  # a shorter gap is a break in the voice, not its end
DIGITAL_SILENCE_DB = -130.0

# No room counts as quieter than this, unless the recording was turned down afterwards, as its peak shows.
_QUIETEST_ROOM_DB, _TURNED_DOWN_ROOM_DB, _ROOM_UNDER_PEAK_DB = -90.0, -120.0, 60.0
_VOICE_DB = -45.0  # few rooms are this loud
_PIECES = 4  # each 5 ms loses its own mean, which removes DC and most rumble
_ONSET_DB = 10.0  # over the room
_HOLD_DB = 6.0  # over the room, or over the fading tail of the last sound
_FADE_DB = 20.0  # under the sound's own level, so that an echo does not prolong it
_CLICK_FRAMES = 2
_RISE_FRAMES = 5
_OPENING_FRAMES = 10
_SETTLED_FRAMES = 50
_ROOM_PERIOD_FRAMES = 25
_ROOM_PERIODS = 16
_REVIEWED_FRAMES = 1000
_NO_SAMPLES: Samples = np.empty(0, np.float32)


class Sound(NamedTuple):
    """Positions count samples from the start of the stream."""

    start: int
    end: int
    level_db: float


class _Room:
    """The quietest 60 ms among the last few seconds that held no sound."""

    def __init__(self, level_db: float | None = None) -> None:
        self.level_db = level_db
        self._minima_db: deque[float] = deque(maxlen=_ROOM_PERIODS)
        self._last_db = self._second_last_db = math.inf
        self._minimum_db, self._frames, self._heard = math.inf, 0, False

    def hear(self, level_db: float) -> None:
        # A few lost blocks say nothing of the room. Only a whole period of digital silence does.
        if level_db > DIGITAL_SILENCE_DB:
            self._heard = True
            if level_db < self._minimum_db > self._last_db and self._second_last_db < self._minimum_db:
                self._minimum_db = max(level_db, self._last_db, self._second_last_db)
            self._second_last_db, self._last_db = self._last_db, level_db
        self._frames += 1
        if self._frames == _ROOM_PERIOD_FRAMES:
            self._minima_db.append(self._minimum_db if self._heard else DIGITAL_SILENCE_DB)
            self._minimum_db, self._frames, self._heard = math.inf, 0, False
            if (lowest_db := min(self._minima_db)) < math.inf:
                self.level_db = lowest_db


class Endpointer:
    """Feed it one channel in blocks of any size: what it reports depends only on the samples.

    It goes by level alone, and leaves it to the judge to say whether a sound is a vowel. A stream may open
    in the middle of a vowel, so its opening counts as a sound if it fades or the stream ends, and as the
    room if something louder follows or it outlasts `longest_sound_s`.

    A gap of `pause_s` ends a sound. While it `expects_speech`, no sound is taken for background because it
    swells, as speech does.
    """

    def __init__(
        self,
        rate: int,
        longest_sound_s: float = math.inf,
        pause_s: float = END_DELAY_S,
        known_room_db: float | None = None,
    ) -> None:
        self.rate, self.expects_speech = rate, False
        self._pause_frames, self._known_room_db = round(pause_s / FRAME_S), known_room_db
        self.level_db = DIGITAL_SILENCE_DB  # of the latest frame, against a full-scale square wave
        self._piece_samples = round(rate * FRAME_S / _PIECES)
        self.frame_samples = _PIECES * self._piece_samples
        self._longest_frames = longest_sound_s / FRAME_S
        self.end_delay_samples = self._pause_frames * self.frame_samples
        self._origin = 0  # the position that frame 0 would have had
        self._pending = _NO_SAMPLES
        self._quietest_room_db = _TURNED_DOWN_ROOM_DB
        self._first_levels_db: list[float] | None = []  # while the peak may yet change what they mean
        self._given_end = 0
        self._rewind()

    def _rewind(self) -> None:
        self._room = _Room(self._known_room_db)
        self._frames = 0
        self._trough_db = -math.inf  # the lowest level since the last sound faded
        self._start: int | None = None  # the first frame of the current sound
        self._end = 0  # one past its last loud frame
        self._sound_db = 0.0  # its running level
        self._rise_frames = 0  # for how long something far louder has lain on top of it
        self._early_db: list[float] = []  # its levels until it has settled
        self._is_opening = False

    @property
    def noise_db(self) -> float | None:
        """The room's level, once any has been heard."""
        return self._room.level_db

    @property
    def sound(self) -> Sound | None:
        """The one in progress, as far as it has come."""
        if self._start is None:
            return None
        start, end = (self._origin + frame * self.frame_samples for frame in (self._start, self._end))
        return Sound(start, end, self._sound_db)

    @property
    def sounding_s(self) -> float:
        """How long the current sound has lasted. It is 0 for a quiet opening, which is likely the room."""
        if self._start is None or (self._is_opening and self._sound_db < _VOICE_DB):
            return 0.0
        return (self._end - self._start) * self.frame_samples / self.rate

    def feed(self, block: Samples) -> list[Sound]:
        """The sounds whose end this block confirms. Frames that are not finite count as digital silence."""
        samples = np.concatenate([self._pending, block]) if len(self._pending) else block
        left_over = len(samples) % self.frame_samples
        self._pending = samples[-left_over:].copy() if left_over else _NO_SAMPLES
        sounds = []
        if self._quietest_room_db < _QUIETEST_ROOM_DB and (
            self._first_levels_db is not None or self.sounding_s
        ):
            sounds = self._follow_peak(block)
        levels_db = frame_levels_db(samples, self._piece_samples, _PIECES, DIGITAL_SILENCE_DB)
        for level_db in levels_db:
            if sound := self._step(level_db):
                sounds.append(sound)
        if self._first_levels_db is not None:
            self._first_levels_db += levels_db
            if self._frames > _REVIEWED_FRAMES:
                self._first_levels_db = None
        self._given_end = sounds[-1].end if sounds else self._given_end
        return sounds

    def finish(self) -> list[Sound]:
        """The sound that the end of the stream cuts off, if any."""
        sound = self._close()
        return [sound] if sound else []

    def resume_at(self, position: int) -> None:
        """The next sample fed lies here, after a gap. A sound in progress is dropped, but not the room."""
        self._start, self._pending = None, _NO_SAMPLES
        self._first_levels_db = None if self._frames else []
        self._origin = position - self._frames * self.frame_samples

    def _follow_peak(self, block: Samples) -> list[Sound]:
        """A higher peak raises the quietest room. The stream so far is then heard again, like a file."""
        room_db = min(_QUIETEST_ROOM_DB, 20 * math.log10(half_range(block) + 1e-30) - _ROOM_UNDER_PEAK_DB)
        if room_db <= self._quietest_room_db:
            return []
        self._quietest_room_db = room_db
        if not self._first_levels_db or min(self._first_levels_db) > room_db + _ONSET_DB:
            return []
        self._rewind()
        found = map(self._step, self._first_levels_db)
        return [sound for sound in found if sound and sound.start >= self._given_end]

    def _step(self, level_db: float) -> Sound | None:
        self.level_db = level_db
        self._frames += 1
        if self._start is not None:
            return self._follow(level_db, self._start)
        if level_db < self._trough_db:
            self._trough_db = level_db
        if level_db > self._trough_db + _HOLD_DB and level_db > self._room_db() + _ONSET_DB:
            self._open(self._frames - 1, level_db)
        else:
            self._room.hear(level_db)
        return None

    def _room_db(self) -> float:
        heard_db = self._room.level_db
        return (
            heard_db if heard_db is not None and heard_db > self._quietest_room_db else self._quietest_room_db
        )

    def _open(self, start: int, level_db: float) -> None:
        self._start, self._end, self._sound_db, self._rise_frames = start, self._frames, level_db, 0
        self._is_opening, self._early_db = self.noise_db is None, [level_db]

    def _open_at_rise(self, level_db: float, age_frames: int) -> None:
        """What went before something far louder was background, such as a fan."""
        room_db, rise_frames, early_db = self._sound_db, _RISE_FRAMES, self._early_db
        if age_frames == len(early_db) + _RISE_FRAMES:  # it rose before the level had settled, and is in it
            while len(early_db) > 1 and early_db[-1] > level_db - _ONSET_DB:
                early_db.pop()
            if early_db[0] < room_db - _FADE_DB:  # no background swells like that: it was the voice's onset
                room_db = sorted(early_db)[(len(early_db) - 1) // 2]
            if not self._is_opening:  # an opening settles so soon that only the vowel's attack is lost
                rise_frames = age_frames - len(early_db)
        self._room = _Room(room_db)
        self._open(self._frames - rise_frames, level_db)

    def _follow(self, level_db: float, start: int) -> Sound | None:
        age_frames = self._frames - start
        is_settled = age_frames > (_OPENING_FRAMES if self._is_opening else _SETTLED_FRAMES)
        if not is_settled:
            self._early_db.append(level_db)
        if level_db < self._sound_db - _FADE_DB or level_db < self._room_db() + _HOLD_DB:
            self._trough_db, self._rise_frames = level_db, 0
            return self._close() if self._frames - self._end >= self._pause_frames else None
        self._end = self._frames
        if is_settled and not self.expects_speech and level_db > self._sound_db + _ONSET_DB:
            self._rise_frames += 1
            if self._rise_frames == _RISE_FRAMES:
                self._open_at_rise(level_db, age_frames)
            return None
        self._rise_frames = 0
        self._sound_db += (level_db - self._sound_db) / (
            age_frames if age_frames < _SETTLED_FRAMES else _SETTLED_FRAMES
        )
        if age_frames < self._longest_frames:
            return None
        self._room = _Room(self._sound_db)
        sound = self._close()
        return None if self._is_opening else sound

    def _close(self) -> Sound | None:
        sound, self._start = self.sound, None
        return sound if sound and sound.end - sound.start >= _CLICK_FRAMES * self.frame_samples else None
