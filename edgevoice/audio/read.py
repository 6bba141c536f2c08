"""From a file to Audio."""

import math
import os
from collections import deque
from collections.abc import Iterable, Sequence
from contextlib import ExitStack

import numpy as np

from edgevoice.arrays import AnyArray, Samples
from edgevoice.audio import Audio
from edgevoice.audio.channels import ranked, voice_strengths
from edgevoice.audio.formats import open_source
from edgevoice.audio.samples import MAX_HELD_BYTES, copy_at_full_scale
from edgevoice.audio.source import Source
from edgevoice.errors import AudioError
from edgevoice.limits import check_audio


def read_file(path: str | os.PathLike[str], channel: int | None = None) -> Audio:
    """The channels that may hold the voice, or only the given one (from 1)."""
    try:
        with ExitStack() as cleanup:
            source = open_source(path, channel, cleanup)
            return Audio(decode(source, source.columns(channel)), source.rate, source.coding)
    except AudioError as error:
        raise AudioError(f"{os.fspath(path)}: {error}") from None
    except OSError as error:
        raise AudioError(f"{os.fspath(path)}: {error.strerror or error}.") from None


def decode(source: Source, columns: Sequence[int]) -> tuple[Samples, ...]:
    """Memory is set aside only for frames that were counted, never for those that a header claims."""
    check_audio(source.frames or 0, source.rate, source.channels)
    most_frames = math.inf if len(columns) == 1 else MAX_HELD_BYTES / 4 / source.channels
    if source.counted and source.frames is not None and source.frames <= most_frames:
        return _join(source.blocks(), columns, source.frames)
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
        if (source.frames or math.inf) > most_frames:
            strengths += voice_strengths(block, source.rate)
        decoded_bytes += block.nbytes
        held.append(block)
        if decoded_bytes > room_bytes:
            held.clear()
    blocks = (held.popleft() for _ in range(len(held))) if held else source.blocks()
    return _join(blocks, columns if frames <= most_frames else ranked(strengths)[:1], frames)


def _join(blocks: Iterable[AnyArray], columns: Sequence[int], frames: int) -> tuple[Samples, ...]:
    channels = tuple(np.empty(frames, np.float32) for _ in columns)
    done = 0
    for block in blocks:
        count = min(len(block), frames - done)
        for column, samples in zip(columns, channels, strict=True):
            copy_at_full_scale(block[:count, column], samples[done : done + count])
        done += count
    if done < frames:
        raise AudioError("The file shrank while it was being read.")
    return channels
