"""From a file to the samples of the voice's channel."""

import math
import os
from collections import deque
from collections.abc import Iterable
from contextlib import ExitStack

import numpy as np

from edgevoice.arrays import AnyArray, Samples
from edgevoice.audio.channels import strongest, voice_strengths
from edgevoice.audio.formats import open_source
from edgevoice.audio.lossy import marked
from edgevoice.audio.samples import copy_at_full_scale
from edgevoice.audio.source import Source, column_of
from edgevoice.errors import AudioError
from edgevoice.limits import check_audio

# While a recording's length or its voice's channel is unknown, more than this is decoded twice, not held.
MAX_HELD_BYTES = 128 << 20


def read_audio(path: str | os.PathLike[str], channel: int | None = None) -> tuple[Samples, int]:
    """The voice's channel, or the given one (from 1), as float32 with full scale at 1, and the rate.

    Samples from a lossy format carry a mark, by which screening may refuse them. numpy.asarray() drops it.
    """
    try:
        with ExitStack() as cleanup:
            source = open_source(path, channel, cleanup)
            samples = decode(source, channel)
            return marked(samples, source.coding) if source.coding else samples, source.rate
    except AudioError as error:
        raise AudioError(f"{os.fspath(path)}: {error}") from None
    except OSError as error:
        raise AudioError(f"{os.fspath(path)}: {error.strerror or error}.") from None


def decode(source: Source, channel: int | None) -> Samples:
    """Memory is set aside only for frames that were counted, never for those that a header claims."""
    check_audio(source.frames or 0, source.rate, source.channels)
    column = source.voice
    if column is None and (channel is not None or source.channels == 1):
        column = column_of(1 if channel is None else channel, source.channels)
    if source.counted and source.frames is not None and column is not None:
        return _join(source.blocks(), column, source.frames)
    if source.counted:
        room_bytes = 0.0  # reading it again costs less than fresh memory does
    else:
        room_bytes = math.inf if source.channels == 1 and source.frames is not None else MAX_HELD_BYTES
    held: deque[AnyArray] = deque()
    frames = decoded_bytes = 0
    strengths = np.zeros(source.channels)
    for block in source.blocks():
        frames += len(block)
        check_audio(frames, source.rate)
        if column is None:
            strengths += voice_strengths(block, source.rate)
        decoded_bytes += block.nbytes
        held.append(block)
        if decoded_bytes > room_bytes:
            held.clear()
    blocks = (held.popleft() for _ in range(len(held))) if held else source.blocks()
    return _join(blocks, strongest(strengths) if column is None else column, frames)


def _join(blocks: Iterable[AnyArray], column: int, frames: int) -> Samples:
    samples = np.empty(frames, np.float32)
    done = 0
    for block in blocks:
        count = min(len(block), frames - done)
        copy_at_full_scale(block[:count, column], samples[done : done + count])
        done += count
    if done < frames:
        raise AudioError("The file shrank while it was being read.")
    return samples
