"""What each format's reader gives: a recording that is open, but not yet decoded."""

from collections.abc import Callable, Generator, Sequence
from typing import NamedTuple, TypeAlias

from edgevoice.arrays import AnyArray
from edgevoice.audio import Coding
from edgevoice.errors import AudioError

BLOCK_SAMPLES = 1 << 18  # over all channels; small enough to stay in the cache while it is converted

UNSUPPORTED = "Its sample format is not supported. Save it as 16- or 24-bit WAV."
SAMPLES_MISSING = "The file is damaged or cut short: some of its samples are missing."

# Arrays of [frame, channel], as floats or as integers that fill their type.
Blocks: TypeAlias = Generator[AnyArray, None, None]


class Source(NamedTuple):
    rate: int
    channels: int
    blocks: Callable[[], Blocks]  # each call starts again from the first frame
    frames: int | None  # the most that blocks() can give, if that is known
    counted: bool = False  # `frames` comes from the file's size, so memory may be set aside for it
    voice: int | None = None  # the voice's column, where the format says which it is
    coding: Coding | None = None  # None if it is lossless

    def columns(self, channel: int | None) -> Sequence[int]:
        """Those that may hold the voice, or that of the channel that was asked for."""
        if self.voice is not None:
            return [self.voice]
        return range(self.channels) if channel is None else [column_of(channel, self.channels)]


def column_of(channel: int, channels: int) -> int:
    if not 1 <= channel <= channels:
        raise AudioError(f"There is no channel {channel}. The file has {channels}, counted from 1.")
    return channel - 1
