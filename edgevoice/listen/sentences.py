"""The sentences of a visit: finds where each one ends, and has it analysed while the next is read."""

from collections import deque
from concurrent.futures import Executor, Future

import numpy as np

from edgevoice.arrays import Samples
from edgevoice.assessment import Assessment
from edgevoice.audio import Audio
from edgevoice.model import Model
from edgevoice.speech.judge import LOUD_SHARE, frame_levels_db
from edgevoice.speech.reading import ScoredSpeech
from edgevoice.take import Refusal
from edgevoice.take.contour import quantile
from edgevoice.take.segmenter import Segment

# From first to last, and of sound: a faint voice is heard only in pieces. Less is a cough or a false start.
SHORTEST_S, LEAST_SOUND_S = 0.9, 0.45
LONGEST_S = 15.0
PAUSE_S = 0.9  # ends a sentence
FALSE_START_S = 3.0  # after such a pause, what was too short for a sentence is forgotten
ROOM_S = 0.4
BYSTANDER_DB = 15.0  # of the loud syllables, under the person's own vowel


class Sentences:
    """Give it every block of the visit, and each sound that is heard while a sentence is on show."""

    def __init__(self, model: Model, language: str, worker: Executor) -> None:
        self._model, self._language, self._worker = model, language, worker
        self._blocks: deque[tuple[float, Audio]] = deque()  # each with its time
        self._analyses: list[Future[ScoredSpeech | Refusal]] = []
        self._start_s = self._end_s = self._spoken_s = 0.0
        self._channel = 0
        self._has_loss = False
        self.count = 0  # read so far

    def keep(self, block: Audio, start_s: float, settled_s: float) -> None:
        """Holds the audio from `settled_s`, or from the start of the sentence in hand."""
        self._blocks.append((start_s, block))
        needed_s = max(self._start_s if self._spoken_s else settled_s, start_s - 2 * LONGEST_S) - ROOM_S
        while len(self._blocks) > 1 and self._blocks[1][0] <= needed_s:
            self._blocks.popleft()

    def hear(self, segment: Segment, vowel_db: float) -> bool:
        """Returns whether the sound is taken for part of the sentence."""
        levels_db = frame_levels_db(
            segment.audio.channels[segment.by_voice[0]][segment.sound], segment.audio.rate
        )
        if not len(levels_db) or quantile(levels_db, LOUD_SHARE) < vowel_db - BYSTANDER_DB:
            return False
        if not self._spoken_s:
            self._start_s, self._channel, self._has_loss = segment.start_s, segment.by_voice[0], False
        self._end_s = segment.end_s
        self._spoken_s += segment.duration_s
        self._has_loss |= segment.has_loss
        return True

    def end_sentence(self, settled_s: float) -> bool:
        """Returns whether one has ended. Every sound that began before `settled_s` has been heard."""
        pause_s = settled_s - self._end_s
        if self._spoken_s < LEAST_SOUND_S or self._end_s - self._start_s < SHORTEST_S:
            self._spoken_s *= pause_s < FALSE_START_S
            return False
        if pause_s < PAUSE_S and self._end_s - self._start_s < LONGEST_S:
            return False
        if not self._has_loss:
            self._analyses.append(self._worker.submit(self._model.score_speech, self._cut(), self._language))
        self._spoken_s = 0.0
        self.count += 1
        return True

    def added_to(self, vowels: Assessment) -> Assessment:
        """Waits for the last analysis. Sentences that were refused are left out."""
        return vowels.with_speech([analysis.result() for analysis in self._analyses], self._language)

    def _cut(self) -> Audio:
        first_s = self._start_s - ROOM_S
        last_s = min(self._end_s + ROOM_S, first_s + LONGEST_S)
        pieces: list[Samples] = []
        for start_s, block in self._blocks:
            first, last = (max(0, round((at_s - start_s) * block.rate)) for at_s in (first_s, last_s))
            pieces.append(block.channels[self._channel][first:last])
        return block._replace(channels=(np.concatenate(pieces),))
