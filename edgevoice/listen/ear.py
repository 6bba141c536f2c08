"""From a stream of blocks to its sounds, each cut out with some of the room around it."""

from typing import NamedTuple

import numpy as np

from edgevoice.arrays import Float32, Samples
from edgevoice.audio.channels import voice_channel
from edgevoice.listen.events import Block
from edgevoice.take.finder import END_DELAY_S, FRAME_S, Sound, VowelFinder

LONGEST_TAKE_S = 8.0  # only this much of a longer sound is kept, which bounds memory and the wait
ROOM_BEFORE_S = 1.0
# A sound may have begun this long before the finder's own count of it suggests.
ONSET_DOUBT_S = END_DELAY_S + 0.15
LEAD_S = ROOM_BEFORE_S + ONSET_DOUBT_S
SYLLABLE_S, PAUSE_S, SAME_VOICE_DB = 1.0, 0.5, 15.0
METER_FLOOR_DB, METER_TOP_DB = -70.0, -15.0


class Heard(NamedTuple):
    samples: Samples
    samples_start_s: float
    start_s: float
    end_s: float
    is_broken: bool  # audio was lost inside it
    is_syllable: bool  # short, and close behind another sound about as loud


class Ear:
    """Holds the last second or so, and the start of the sound in progress. Its times go on from `start_s`."""

    def __init__(self, rate: int, start_s: float) -> None:
        self.rate = rate
        self._finder = VowelFinder(rate)
        self._offset_s = start_s
        self._blocks: list[tuple[int, Float32]] = []  # each with its position
        self._losses: list[int] = []
        self._position = self._last_end = self._forget_at = 0
        self._last_sound: Sound | None = None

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
        self._blocks.append((self._position, _compact(block.frames)))
        self._position += len(block.frames)
        heard = [self._cut(sound) for sound in self._finder.feed(_mix(block.frames))]
        if self._position >= self._forget_at:
            self._forget()
        return heard

    def finish(self) -> list[Heard]:
        return [self._cut(sound) for sound in self._finder.finish()]

    def skip(self, seconds: float) -> None:
        """Time passes unheard. A sound in progress is dropped, since a splice would make it rough."""
        if self._finder.finish():
            self._last_end = self._position
        self._last_sound = None
        self._offset_s += seconds

    def _seconds(self, position: int) -> float:
        return self._offset_s + position / self.rate

    def _cut(self, sound: Sound) -> Heard:
        first = max(sound.start - round(ROOM_BEFORE_S * self.rate), self._last_end)
        end = min(sound.end, sound.start + round(LONGEST_TAKE_S * self.rate))
        last = end + (round(END_DELAY_S / FRAME_S) * self._finder.frame_samples if end == sound.end else 0)
        before, self._last_sound, self._last_end = self._last_sound, sound, sound.end
        middle = (sound.start + end) // 2
        excerpt = self._pieces(max(sound.start, middle - self.rate // 4), min(end, middle + self.rate // 4))
        column = voice_channel(np.concatenate(excerpt), self.rate)
        return Heard(
            np.concatenate([piece[:, column] for piece in self._pieces(first, last)]),
            self._seconds(first),
            self._seconds(sound.start),
            self._seconds(sound.end),
            any(sound.start <= loss <= end for loss in self._losses),
            before is not None
            and sound.end - sound.start < min(SYLLABLE_S * self.rate, 4 * (before.end - before.start))
            and sound.start - before.end < PAUSE_S * self.rate
            and before.level_db > sound.level_db - SAME_VOICE_DB,
        )

    def _pieces(self, first: int, last: int) -> list[Float32]:
        return [frames[max(0, first - at) : last - at] for at, frames in self._blocks if at < last]

    def _forget(self) -> None:
        self._forget_at = self._position + self.rate // 4  # not for every block, which may be tiny
        recent = self._position - LEAD_S * self.rate
        # Until the room has been heard, the stream's opening may turn out to be a vowel.
        if self._finder.noise_db is None:
            head = min(recent, self._last_end)
        else:
            head = recent - self.sounding_s * self.rate
        head_end = head + (LEAD_S + LONGEST_TAKE_S + END_DELAY_S) * self.rate
        self._blocks = [
            (at, frames)
            for at, frames in self._blocks
            if at + len(frames) > (head if at < head_end else recent)
        ]
        self._losses = [loss for loss in self._losses if loss >= self._blocks[0][0]]


def _compact(frames: Float32) -> Float32:
    """Many microphones give one signal on two channels. It is held once."""
    if frames.shape[1] == 2 and (frames[:, 0] == frames[:, 1]).all():
        return np.broadcast_to(frames[:, :1].copy(), frames.shape)
    return frames


def _mix(frames: Float32) -> Samples:
    """Only to find sounds by. The weights are unequal, so that a pair in opposite phase does not cancel."""
    total: Samples = frames[:, 0]
    for column in range(1, frames.shape[1]):
        total = total + 0.5 * frames[:, column]
    return total
