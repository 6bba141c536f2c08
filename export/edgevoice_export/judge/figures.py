"""How often the judge errs, as the default model's users meet it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple
from unittest import mock

import numpy as np
from numpy.random import Generator

from edgevoice import load_model
from edgevoice.arrays import Float64
from edgevoice.audio import Audio
from edgevoice.audio.read import read_file
from edgevoice.core.resample import resample
from edgevoice.take import kinds
from edgevoice_export.judge import synthesis, voices
from edgevoice_export.judge.scenes import at_8_khz, without_room
from edgevoice_export.judge.sources import Source
from edgevoice_export.judge.synthesis import RATE, unit
from edgevoice_export.training.channels import Kiosk, coloured_noise, record_in

_QUIET_ROOM = Kiosk(noise_db=50)
_NOISE_RATE = 16000


class Trial(NamedTuple):
    """One recording, and whether it was one of the errors that its figure counts."""

    figure: str
    source: Source
    is_counted: bool


class _Outcome(NamedTuple):
    is_refused: bool
    is_attempt: bool
    is_doubted: bool
    is_unsure: bool
    is_sure_referral: bool
    duration_s: float


def trials(network: kinds.Network, sources: Sequence[Source], rng: Generator) -> list[Trial]:
    """With this network in place of the built-in one. A second voice is drawn from the same sources."""
    with mock.patch.object(kinds, "built_in_network", lambda: network):
        return list(_Trials(sources, rng))


def shares(found: Iterable[Trial]) -> dict[str, tuple[int, int]]:
    """For each figure, how many were counted, and of how many."""
    counted = defaultdict(list)
    for trial in found:
        counted[trial.figure].append(trial.is_counted)
    return {figure: (sum(flags), len(flags)) for figure, flags in sorted(counted.items())}


class _Trials:
    def __init__(self, sources: Sequence[Source], rng: Generator) -> None:
        self._sources, self._rng, self._model = sources, rng, load_model()
        self._healthy = [each for each in sources if each.task == "vowel" and each.is_healthy]
        self._sentences = [each for each in sources if each.task == "speech"]

    def __iter__(self) -> Iterator[Trial]:
        for source in self._sources:
            found = self._of_vowel(source) if source.kind == "vowel" else self._of_other_sound(source)
            yield from (Trial(figure, source, is_counted) for figure, is_counted in found)

    def _screen(self, audio: Audio) -> _Outcome:
        assessment = self._model.assess(audio)
        result, refusal = assessment.result(), assessment.refusal
        if refusal:
            return _Outcome(True, refusal.is_attempt, False, False, False, 0)
        is_sure_referral = result.decision == "pathological" and not result.uncertain
        duration_s = assessment.typical.take.duration_s
        return _Outcome(False, True, bool(assessment.doubts), result.uncertain, is_sure_referral, duration_s)

    def _in_quiet_room(self, sound: Float64) -> _Outcome:
        return self._screen(
            Audio((record_in(_QUIET_ROOM, (sound / 30).astype(np.float32), RATE, self._rng),), RATE)
        )

    def _of_other_sound(self, source: Source) -> Iterator[tuple[str, bool]]:
        outcome = self._screen(read_file(source.path, None))
        name = {"speech": "sentences", "i": "/i/ and /u/", "u": "/i/ and /u/"}.get(
            source.task, "everyday sounds"
        )
        yield f"Given a verdict: {name}", not outcome.is_refused
        if source.kind != "other_vowel":
            yield f"Taken for a try at a vowel: {name}", outcome.is_attempt

    def _of_vowel(self, source: Source) -> Iterator[tuple[str, bool]]:
        outcome = self._screen(read_file(source.path, None))
        yield "Refused: all real /a/", outcome.is_refused
        yield f"Refused: {source.corpus}", outcome.is_refused
        if outcome.duration_s >= 1:
            yield f"Doubted by the judge, 1 s or more: {source.corpus}", outcome.is_doubted
            yield "Unsure for any cause, 1 s or more", outcome.is_unsure
        if source.corpus != "rated" and source not in self._healthy:
            return
        voice = without_room(at_8_khz(source))
        if source.corpus == "rated":
            long = voices.drawn_out(voice, 15, self._rng)
            yield "Refused: rated, drawn out to 15 s", self._in_quiet_room(long).is_refused
        if source in self._healthy:
            for name, mixed in self._with_company(voice, source):
                yield f"Sure referrals of the healthy: with {name}", mixed.is_sure_referral
                yield f"Neither refused nor doubted: with {name}", not (mixed.is_refused or mixed.is_doubted)

    def _with_company(self, voice: Float64, source: Source) -> Iterator[tuple[str, _Outcome]]:
        rng = self._rng
        for name, pool in ("a second vowel", self._healthy), ("talk", self._sentences):
            others = [each for each in pool if each != source]
            other = without_room(at_8_khz(others[rng.integers(len(others))]))
            yield (
                f"{name} at equal level",
                self._in_quiet_room(voice + unit(voices.repeated(other, len(voice), rng))),
            )
        yield "synthetic music 6 dB down", self._in_quiet_room(voice + synthesis.music(len(voice), rng) / 2)
        wide = resample(voice.astype(np.float32), RATE, _NOISE_RATE)
        noisy = wide + 10**-0.5 * coloured_noise(len(wide), _NOISE_RATE, 1, rng)
        yield (
            "pink noise 10 dB down and no room",
            self._screen(Audio(((noisy / 30).astype(np.float32),), _NOISE_RATE)),
        )
        yield "nothing added", self._in_quiet_room(voice)
