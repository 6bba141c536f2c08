"""From files and arrays to Audio, which is where every way into the pipeline meets."""

from typing import NamedTuple

from edgevoice.arrays import Samples


class Coding(NamedTuple):
    """A lossy coding, such as MP3, AAC or 8-bit samples. It adds and removes the noise that we measure."""

    name: str = "unknown"
    kbps: float = 0  # a channel


class Audio(NamedTuple):
    """A recording, or the next block of a stream."""

    channels: tuple[Samples, ...]
    rate: int
    coding: Coding | None = None  # None if nothing was lost

    @property
    def duration_s(self) -> float:
        return len(self.channels[0]) / self.rate
