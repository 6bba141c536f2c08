"""Cuts each sound out of a recording or a stream, with the room around it.

What it gives depends only on the samples, never on the size of the blocks, so that a file, a pipe and a
microphone get the same answer.
"""

import math
from copy import deepcopy
from typing import NamedTuple

import numpy as np

from edgevoice.arrays import Samples
from edgevoice.audio import Audio
from edgevoice.audio.channels import ranked_by_voice
from edgevoice.take.endpointer import END_DELAY_S, Endpointer, Sound

ROOM_S = 1.0  # kept on each side of a sound
WHOLE_VOWEL_S = 1.0  # a shorter sound may be a syllable, which only what follows can show
_LEAST_ROOM_S = 0.3
# A sound may turn out to have begun this long before the endpointer says so.
_ONSET_DOUBT_S = 0.15


class Caps(NamedTuple):
    """How much of a long sound counts. Live, they bound the memory and the wait."""

    longest_take_s: float
    longest_sound_s: float  # what goes on for longer is taken for the room


RECORDED, LIVE = Caps(15.0, math.inf), Caps(8.0, 30.0)


class Segment(NamedTuple):
    """One sound and the room around it. Times count from the start of the recording or stream."""

    audio: Audio
    origin_s: float  # of the audio's first sample
    sound: slice  # of the audio; of a long sound, only its start
    end_s: float  # of the whole sound
    level_db: float
    by_voice: tuple[int, ...]  # the channels, the likeliest to hold the voice first
    has_loss: bool  # the driver lost audio inside the sound

    @property
    def start_s(self) -> float:
        return self.origin_s + int(self.sound.start) / self.audio.rate

    @property
    def duration_s(self) -> float:
        return self.end_s - self.start_s


class Segmenter:
    """Feed it blocks in order. It holds them without copying, and only for as long as a sound may need them.

    A whole vowel with room before it is given as soon as its end is certain, unless `room_after_s` asks for
    more. Any other sound is given ROOM_S after its end.
    """

    def __init__(
        self, rate: int, caps: Caps, room_after_s: float = END_DELAY_S, endpointer: Endpointer | None = None
    ) -> None:
        self.rate, self.room_after_s = rate, room_after_s
        # Many microphones give one signal on two channels, so they share an endpointer until they differ.
        self.endpointers = [endpointer or Endpointer(rate, caps.longest_sound_s)]
        self._longest, self._room = round(caps.longest_take_s * rate), round(ROOM_S * rate)
        self._blocks: list[tuple[int, int, Audio]] = []  # each with its start and end
        self._waiting: list[tuple[Sound, int]] = []  # each with its channel
        self._losses: list[int] = []
        self._position = self._unbroken_from = self._forget_at = 0
        self._padding: list[float] | None = []  # each channel's first sample, until any channel moves
        self._chosen: tuple[Sound, tuple[int, ...]] = Sound(0, 0, 0), (0,)

    @property
    def now_s(self) -> float:
        return self._position / self.rate

    @property
    def settled_s(self) -> float:
        """Every sound that began before this time has been given."""
        earliest = min(sound.start for sound, _ in self._waiting) if self._waiting else self._position
        for endpointer in self.endpointers:
            if endpointer.sounding_s and (sound := endpointer.sound):
                earliest = min(earliest, sound.start)
        return earliest / self.rate - _ONSET_DOUBT_S

    @property
    def sounding_s(self) -> float:
        """How long the current sound has lasted, or 0."""
        return max(each.sounding_s for each in self.endpointers)

    def feed(self, block: Audio, *, follows_loss: bool = False) -> list[Segment]:
        """The sounds that this block completes."""
        if self._padding is not None:
            block = self._without_padding(block, self._padding)
        if follows_loss:
            self._losses.append(self._position)
        first, *others = block.channels
        if len(self.endpointers) == 1 and others:
            if all(np.array_equal(first, other) for other in others):
                block = block._replace(channels=(first,) * len(block.channels))
            else:
                self.endpointers += [deepcopy(self.endpointers[0]) for _ in others]
        self._blocks.append((self._position, self._position + len(first), block))
        self._position += len(first)
        for channel, endpointer in enumerate(self.endpointers):
            for sound in endpointer.feed(block.channels[channel]):
                self._waiting.append((sound, channel))
        segments = self._release(self._position) if self._waiting else []
        if self._position >= self._forget_at:
            self._forget()
        return segments

    def finish(self) -> list[Segment]:
        """The sounds that remain at the end of the audio. One that reaches the end counts as whole."""
        for channel, endpointer in enumerate(self.endpointers):
            self._waiting += [(sound, channel) for sound in endpointer.finish()]
        return self._release(math.inf)

    def skip(self, seconds: float) -> None:
        """Time passes unheard. Sounds not yet given are dropped, since a splice would make a voice rough."""
        self._waiting.clear()
        self._pass_over(round(seconds * self.rate))

    def drop_sound_in_progress(self) -> None:
        """Those that have already ended are still given."""
        for endpointer in self.endpointers:
            endpointer.resume_at(self._position)

    def _pass_over(self, sample_count: int) -> None:
        self._position = self._unbroken_from = self._position + sample_count
        self.drop_sound_in_progress()

    def _without_padding(self, block: Audio, padding: list[float]) -> Audio:
        """Digital silence at the start is dropped to the sample, so that adding it changes nothing."""
        if not len(block.channels[0]):
            return block
        is_first = not padding
        padding += [float(samples[0]) for samples in block.channels] if is_first else []
        count = min(map(_run_length, block.channels, padding))
        if count < len(block.channels[0]):
            self._padding = None
            count = 0 if is_first and count == 1 and any(padding) else count
        self._pass_over(count)
        return block._replace(channels=tuple(samples[count:] for samples in block.channels))

    def _due_at(self, sound: Sound) -> int:
        is_whole = sound.end - sound.start >= WHOLE_VOWEL_S * self.rate
        has_room = sound.start - self._unbroken_from >= _LEAST_ROOM_S * self.rate
        is_prompt = is_whole and has_room and self.room_after_s <= END_DELAY_S
        return sound.end + (self.endpointers[0].end_delay_samples if is_prompt else self._room)

    def _release(self, position: float) -> list[Segment]:
        """Those that are due, in the order of their ends."""
        self._waiting.sort(key=lambda each: (each[0].end, each[1]))
        segments = []
        while self._waiting and self._due_at(self._waiting[0][0]) <= position:
            sound, channel = self._waiting.pop(0)
            if segment := self._cut(sound, channel):
                segments.append(segment)
        return segments

    def _cut(self, sound: Sound, channel: int) -> Segment | None:
        """None if the sound is stronger on another channel, whose own endpointer finds it there."""
        first, end = max(sound.start - self._room, self._unbroken_from), sound.start + self._longest
        if (audio := self._between(first, self._due_at(sound) if sound.end <= end else end)) is None:
            return None
        by_voice = self._ranked(sound, audio, slice(sound.start - first, sound.end - first))
        if by_voice[0] != channel:
            return None
        samples = audio.channels[channel]
        length, trailing = len(samples), _run_length(samples[::-1], samples[-1])
        if trailing > 1 or samples[-1] == 0:
            length -= trailing
            audio = audio._replace(channels=tuple(each[:length] for each in audio.channels))
        frame = self.endpointers[0].frame_samples
        start, stop = sound.start - first, min(sound.end, end) - first
        if stop > length:  # its last frame ran into the padding
            stop -= frame * math.ceil((stop - length) / frame)
        has_loss = any(sound.start <= loss <= first + stop for loss in self._losses)
        own, end_s = slice(start, max(start, stop)), sound.end / self.rate
        return Segment(audio, first / self.rate, own, end_s, sound.level_db, by_voice, has_loss)

    def _ranked(self, sound: Sound, audio: Audio, during: slice) -> tuple[int, ...]:
        """One sound, found on several channels, is ranked once, so that exactly one of them gives it."""
        if len(self.endpointers) == 1:
            return (0,)
        last, by_voice = self._chosen
        shared = min(last.end, sound.end) - max(last.start, sound.start)
        if 2 * shared <= max(last.end - last.start, sound.end - sound.start):
            by_voice = ranked_by_voice([samples[during] for samples in audio.channels], self.rate)
            self._chosen = sound, by_voice
        return by_voice

    def _between(self, first: int, last: int) -> Audio | None:
        """None if some of it is no longer held."""
        pieces = [
            [samples[max(0, first - at) : last - at] for samples in block.channels]
            for at, end, block in self._blocks
            if first < end and at < last
        ]
        if sum(len(piece[0]) for piece in pieces) < min(last, self._position) - first:
            return None
        columns = list(zip(*pieces, strict=True))[: len(self.endpointers)]
        joined = (column[0] if len(column) == 1 else np.concatenate(column) for column in columns)
        return self._blocks[-1][2]._replace(channels=tuple(joined))

    def _forget(self) -> None:
        self._forget_at = self._position + self.rate  # not for every block, which may be tiny
        recent = self._position - round(_ONSET_DOUBT_S * self.rate)
        starts = [sound.start for sound, _ in self._waiting]
        starts += [sound.start for each in self.endpointers if (sound := each.sound)]
        # Of long sounds only the starts are kept, so there may be a gap before the recent blocks.
        first, last = (
            min(starts, default=recent) - self._room,
            max(starts, default=0) + self._longest + self._room,
        )
        self._blocks = [
            block for block in self._blocks if block[1] > (first if block[0] < last else recent - self._room)
        ]
        self._losses = [loss for loss in self._losses if loss >= first]


def _run_length(samples: Samples, value: float) -> int:
    """How many samples at the start have this value."""
    if samples[0] != value:
        return 0
    if len(samples) > 1 and samples[1] != value:
        return 1
    return int(np.argmax(samples != value)) or len(samples)
