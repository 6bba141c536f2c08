"""What the page says of the microphone while it listens: how loud the sound is, and whether it is muted."""

import numpy as np

from edgevoice.audio import Audio
from edgevoice.take.segmenter import Segment, Segmenter

FLOOR_DB, TOP_DB = -70.0, -15.0
DEAD_STEP = 2.5 / 32768  # a muted converter may still flicker by its last bit
MUTED_AFTER_S = 1.0
_EDGE_S = 0.1


def meter_level(segmenter: Segmenter) -> float:
    """From 0 for the room to 1 for a strong voice."""
    loudest = max(segmenter.endpointers, key=lambda each: each.level_db)
    room_db = min(max(loudest.noise_db or FLOOR_DB, FLOOR_DB), TOP_DB - 20)
    return min(max((loudest.level_db - room_db) / (TOP_DB - room_db), 0.0), 1.0)


class MuteWatch:
    """Notices when the samples stop moving. A noise gate does the same, so this alone never ends a visit."""

    def __init__(self) -> None:
        self._now_s = self._moved_at_s = 0.0

    @property
    def is_muted(self) -> bool:
        return self._now_s - self._moved_at_s >= MUTED_AFTER_S

    def restart(self, now_s: float) -> None:
        self._now_s = self._moved_at_s = now_s

    def feed(self, block: Audio, start_s: float) -> None:
        self._now_s = start_s + block.duration_s
        for samples in block.channels:
            moved = np.flatnonzero(np.abs(samples - samples[-1:]) > DEAD_STEP)
            if len(moved):
                self._moved_at_s = max(self._moved_at_s, start_s + int(moved[-1]) / block.rate)

    def has_cut(self, segment: Segment) -> bool:
        """Whether the microphone went dead in this sound. Behind a gate it was dead before the sound too."""
        edge, start = round(_EDGE_S * segment.audio.rate), segment.sound.start
        before = segment.audio.channels[segment.by_voice[0]][
            max(0, start - 3 * edge) : max(0, start - 2 * edge)
        ]
        was_live = len(before) == edge and float(np.ptp(before)) > DEAD_STEP
        is_dead = self._now_s - self._moved_at_s >= _EDGE_S
        return was_live and is_dead and abs(self._moved_at_s - segment.end_s) < _EDGE_S / 2
