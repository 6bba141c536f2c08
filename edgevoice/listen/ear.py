"""From a stream of blocks to its sounds, each cut out with some of the room around it."""

from collections import deque
from typing import NamedTuple

import numpy as np

from edgevoice.arrays import Float32, Samples
from edgevoice.audio.channels import voice_channel
from edgevoice.listen.events import Block
from edgevoice.take.finder import END_DELAY_S, FRAME_S, Sound, VowelFinder

LONGEST_TAKE_S = 15.0
ROOM_BEFORE_S = 0.5
# A sound may have begun this long before the finder's own count of it suggests.
ONSET_DOUBT_S = END_DELAY_S + 0.15
METER_FLOOR_DB, METER_TOP_DB = -70.0, -15.0


class Heard(NamedTuple):
    samples: Samples
    samples_start_s: float
    start_s: float
    end_s: float
    is_broken: bool  # audio was lost inside it


class Ear:
    """Holds about a second of audio, or the sound in progress. Its times go on from `start_s`."""

    def __init__(self, rate: int, channels: int, start_s: float) -> None:
        self.rate, self.channels = rate, channels
        self._finder = VowelFinder(rate, LONGEST_TAKE_S)
        self._offset_s = start_s
        self._blocks: deque[Float32] = deque()
        self._losses: deque[int] = deque()
        self._held_from = self._position = self._last_end = 0

    @property
    def now_s(self) -> float:
        return self._seconds(self._position)

    @property
    def sounding_s(self) -> float:
        return self._finder.sounding_s

    @property
    def settled_s(self) -> float:
        """Every sound that began before this time has been reported."""
        return self.now_s - self.sounding_s - ONSET_DOUBT_S

    @property
    def level(self) -> float:
        room_db = min(max(self._finder.noise_db or METER_FLOOR_DB, METER_FLOOR_DB), METER_TOP_DB - 20)
        return min(max((self._finder.level_db - room_db) / (METER_TOP_DB - room_db), 0.0), 1.0)

    def feed(self, block: Block) -> list[Heard]:
        if block.follows_loss:
            self._losses.append(self._position)
        self._blocks.append(block.frames)
        self._position += len(block.frames)
        heard = [self._cut(sound) for sound in self._finder.feed(_mix(block.frames))]
        self._forget()
        return heard

    def finish(self) -> list[Heard]:
        return [self._cut(sound) for sound in self._finder.finish()]

    def skip(self, seconds: float) -> None:
        """Time passes unheard. A sound in progress is dropped, since a splice would make it rough."""
        if self._finder.finish():
            self._last_end = self._position
        self._offset_s += seconds

    def _seconds(self, position: int) -> float:
        return self._offset_s + position / self.rate

    def _cut(self, sound: Sound) -> Heard:
        first = max(sound.start - round(ROOM_BEFORE_S * self.rate), self._last_end, self._held_from)
        last = sound.end + round(END_DELAY_S / FRAME_S) * self._finder.frame_samples
        if sound.end - sound.start >= (LONGEST_TAKE_S - END_DELAY_S) * self.rate:
            last = sound.end  # it may have been cut off, and then what follows has not always arrived
        pieces, position = [], self._held_from
        for frames in self._blocks:
            pieces.append(frames[max(0, first - position) : max(0, last - position)])
            position += len(frames)
        frames = np.concatenate(pieces)
        self._last_end = sound.end
        return Heard(
            np.ascontiguousarray(frames[:, voice_channel(frames, self.rate)]),
            self._seconds(first),
            self._seconds(sound.start),
            self._seconds(sound.end),
            any(sound.start <= loss <= sound.end for loss in self._losses),
        )

    def _forget(self) -> None:
        # Until the room has been heard, all that came so far may turn out to be a vowel.
        sound_s = LONGEST_TAKE_S if self._finder.noise_db is None else self.sounding_s
        needed_from = self._position - (sound_s + ONSET_DOUBT_S + ROOM_BEFORE_S) * self.rate
        while self._held_from + len(self._blocks[0]) < needed_from:
            self._held_from += len(self._blocks.popleft())
        while self._losses and self._losses[0] < needed_from:
            self._losses.popleft()


def _mix(frames: Float32) -> Samples:
    """Only to find sounds by. The weights are unequal, so that a pair in opposite phase does not cancel."""
    total: Samples = frames[:, 0]
    for column in range(1, frames.shape[1]):
        total = total + 0.5 * frames[:, column]
    return total
