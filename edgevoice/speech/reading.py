"""What one person read aloud: the sentences, what a model makes of each, and why some do not count."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from edgevoice.arrays import Float64, Floats
from edgevoice.errors import UsageError
from edgevoice.measures.table import SPEECH_MEASURES
from edgevoice.take import Refusal, Take

DEFAULT_LANGUAGE = "en"
ENOUGH_S = 3.0  # in all of one person's recordings together

_LANGUAGE_TAG = r"[a-z]{2,3}([-_][a-z0-9]{1,8})*"
_OTHER_NAMES = {"eng": "en", "english": "en", "deu": "de", "ger": "de", "german": "de", "deutsch": "de"}
_OTHER_NAMES |= {"spa": "es", "spanish": "es", "español": "es", "fra": "fr", "french": "fr"}


class ScoredSpeech(NamedTuple):
    """The usable sentences of one recording."""

    sentences: tuple[Take, ...]
    ratings: Float64 | None  # [sentence, rating]; None if the model takes no speech, or not in this language
    left_out: tuple[Refusal, ...]
    whole: Take | None  # the recording with its pauses, if none of it was left out

    @property
    def duration_s(self) -> float:
        return sum(sentence.duration_s for sentence in self.sentences)


@dataclass(eq=False)
class Reading:
    """All of one person's speech."""

    recordings: tuple[ScoredSpeech | Refusal, ...]
    language: str
    checked_languages: tuple[str, ...]  # the model's; none if it takes no speech
    _measures: dict[Take | None, dict[str, float | None]] = field(
        default_factory=dict, init=False, repr=False
    )

    @property
    def _usable(self) -> list[ScoredSpeech]:
        return [each for each in self.recordings if isinstance(each, ScoredSpeech)]

    @property
    def sentences(self) -> list[Take]:
        return [sentence for each in self._usable for sentence in each.sentences]

    @property
    def refusals(self) -> list[Refusal]:
        by_recording = (
            each.left_out if isinstance(each, ScoredSpeech) else (each,) for each in self.recordings
        )
        return [refusal for own in by_recording for refusal in own]

    @property
    def duration_s(self) -> float:
        return sum(each.duration_s for each in self._usable)

    @property
    def is_enough(self) -> bool:
        return self.duration_s >= ENOUGH_S

    @property
    def ratings(self) -> Float64 | None:
        """The speech's share of each rating. None if it may not move the verdict."""
        rated = [each.ratings for each in self._usable if each.ratings is not None]
        if not self.is_enough or len(rated) < len(self._usable):
            return None
        return mean_by_duration(np.concatenate(rated), [sentence.duration_s for sentence in self.sentences])

    @property
    def remark(self) -> str | None:
        """Why the speech, or a part of it, does not count in the verdict."""
        first = next(iter(self.refusals), None)
        if not self.is_enough and first:
            return f"The speech was not used ({first.reason}). {first.message}"
        if not self.is_enough:
            return (
                f"The speech was not used (too_short). It takes {ENOUGH_S:g} s: read three short sentences."
            )
        if not self.checked_languages:
            return "This model decides by the vowel alone, so the speech only adds its measures."
        if self.language not in self.checked_languages:
            return f"This model was not checked on speech in {self.language!r}, so it only adds its measures."
        return f"Part of the speech was left out ({first.reason}). {first.message}" if first else None

    def measures(self, vowel: Take | None) -> dict[str, float | None]:
        """Every key of SPEECH_MEASURES, worked out once. AVQI also needs the vowel."""
        if not self.is_enough:
            return dict.fromkeys(SPEECH_MEASURES)
        if vowel not in self._measures:
            from edgevoice.speech.measures import measure_speech

            # AVQI has its own way to find the voice, which is sensitive to where the audio is cut.
            spoken = [
                take for each in self._usable for take in ([each.whole] if each.whole else each.sentences)
            ]
            self._measures[vowel] = measure_speech(self.sentences, spoken, vowel)
        return self._measures[vowel]


def mean_by_duration(ratings: Floats, durations_s: Sequence[float] | Float64) -> Float64:
    """Over the sentences, which lie along the last axis but one."""
    mean: Float64 = np.average(ratings, axis=-2, weights=durations_s)
    return mean


def language_code(tag: str | None) -> str:
    """The bare code: en for en, EN-gb, English or no tag at all."""
    plain = (tag or "").strip().lower() or DEFAULT_LANGUAGE
    if plain not in _OTHER_NAMES and not re.fullmatch(_LANGUAGE_TAG, plain):
        raise UsageError(f"{tag!r} is not a language's code. Give one such as en, de or pt-BR.")
    code = re.split("[-_]", plain)[0]
    return _OTHER_NAMES.get(code, code)
