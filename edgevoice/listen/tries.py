"""One person's tries at the vowel: which of them count, and whether another is wanted."""

from dataclasses import dataclass, field

from edgevoice.arrays import Samples
from edgevoice.assessment import Assessment, ScoredTake
from edgevoice.listen.settings import VisitSettings
from edgevoice.model import Model
from edgevoice.take import Refusal, Take
from edgevoice.take.reasons import refuse
from edgevoice.take.same_voice import is_same_voice
from edgevoice.take.segmenter import Segment


def is_scrap(take: Take) -> bool:
    """Whether a usable vowel was too short to be sure of."""
    return "too_short" in take.doubts


@dataclass
class Tries:
    model: Model  # scores of two models have no median
    settings: VisitSettings
    refusal: Refusal | None = None  # of the latest try
    failures: int = 0  # refused tries
    _scraps: int = 0  # usable tries that were too short
    _whole: int = 0  # the other usable ones
    _heard: list[tuple[ScoredTake, Samples]] = field(default_factory=list)  # each with its room

    @property
    def count(self) -> int:
        return self.failures + self._scraps + self._whole

    @property
    def takes(self) -> tuple[ScoredTake, ...]:
        return Assessment(self.model, tuple(scored for scored, _ in self._heard)).counted

    @property
    def recordings(self) -> tuple[Samples, ...]:
        counted = [scored.take for scored in self.takes]
        return tuple(samples for scored, samples in self._heard if scored.take in counted)

    @property
    def has_whole_vowel(self) -> bool:
        return any(not is_scrap(scored.take) for scored, _ in self._heard)

    @property
    def advice(self) -> str | None:
        """The reason for which the latest try should be made better, if there is one."""
        if self.refusal:
            return self.refusal.reason
        return next(iter(self._heard[-1][0].take.doubts), None) if self._heard else None

    @property
    def wants_another(self) -> bool:
        if self.failures + self._scraps >= self.settings.max_failures:
            return False
        if not self.has_whole_vowel:
            return True
        return self._whole < self.settings.max_takes and Assessment(self.model, self.takes).result().uncertain

    def is_another_voice(self, take: Take) -> bool:
        """Only the first take is compared, so that a chain of likenesses cannot lead to another person."""
        return bool(self._heard) and not is_same_voice(self.takes[0].take, take)

    def add(self, heard: Assessment, segment: Segment, *, is_new_try: bool) -> None:
        """The rest of a vowel that broke is heard, but uses up no try."""
        for scored in heard.takes:
            self._heard.append((scored, segment.audio.channels[scored.take.channel]))
            self._scraps += is_new_try and is_scrap(scored.take)
            self._whole += is_new_try and not is_scrap(scored.take)
        if is_new_try or heard.takes:
            self.refusal = heard.refusal
        self.failures += is_new_try and not heard.takes

    def assessment(self, *, was_asked_for_longer: bool) -> Assessment:
        """Somebody who was asked for a longer vowel and gave none gets no pass from the scraps."""
        assessment = Assessment(
            self.model, self.takes, None if self._heard else self.refusal or refuse("silence")
        )
        has_only_scraps = bool(self._heard) and not self.has_whole_vowel
        if has_only_scraps and was_asked_for_longer and assessment.result().decision == "normal":
            return Assessment(self.model, (), refuse("too_short"))
        return assessment
