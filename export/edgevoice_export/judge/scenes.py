"""What a kiosk might hear, made at random from the recordings of one fold, each with its right answer.

Every kind of sound passes through the same rooms, microphones and noise, so that none of those gives it away.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import ndimage, signal

from edgevoice.arrays import Float64, Samples
from edgevoice.audio.channels import ranked_by_voice
from edgevoice.audio.read import read_file
from edgevoice.core.resample import resample
from edgevoice_export.judge import synthesis, voices
from edgevoice_export.judge.sources import Source
from edgevoice_export.judge.synthesis import RATE, spread, unit
from edgevoice_export.training.channels import Kiosk, Room, coloured_noise, random_kiosk, record_in

_TELEPHONE = signal.butter(4, (300, 3400), "bandpass", fs=RATE, output="sos")
_STEADY_NOISES = ("rain", "sea waves", "helicopter")
# SVD has most of the vowels, but they are short and from one studio.
_VOWEL_SHARES = {"svd-more": 1.0, "voiced": 1.5, "rated": 5.0, "telephone": 4.0, "parkinsons": 6.0}
# These are the nearest to a vowel.
_SOUND_SHARES = {
    "chainsaw": 3.0,
    "baby cry": 3.0,
    "rooster": 3.0,
    "counting": 2.0,
    "breathing": 2.0,
    "sea waves": 2.0,
}

_BARE_SOUNDS = 14  # a round

Labelled = tuple[Float64, str]  # a sound, and its kind


class Scene(NamedTuple):
    samples: Samples
    kind: str  # one of take.kinds.KINDS
    recipe: str


def at_8_khz(source: Source) -> Float64:
    channels, rate, _ = read_file(source.path, None)
    narrow = resample(channels[ranked_by_voice(channels, rate)[0]], rate, RATE).astype(np.float64)
    return unit(narrow - narrow.mean())


def without_room(recording: Float64) -> Float64:
    """From the first to the last 20 ms within 12 dB of the loud ones."""
    frame = RATE // 50
    powers = recording[: len(recording) // frame * frame].reshape(-1, frame).var(axis=1)
    loud = np.flatnonzero(powers > np.quantile(powers, 0.85) / 16)
    return unit(recording[loud[0] * frame : (loud[-1] + 1) * frame])


def _denoised(heard: Samples, rng: Generator) -> Samples:
    """As by a telephone, which takes any steady sound for noise and turns it down, band by band."""
    if len(heard) < RATE / 4:
        return heard
    spectra = signal.stft(heard, nperseg=256)[2]
    sizes = np.abs(spectra)
    memory = 1 - 1 / spread(rng, 20, 120)
    steady = signal.lfilter([1 - memory], [1, -memory], ndimage.uniform_filter1d(sizes, 5, axis=0))
    gains = np.maximum(1 - rng.uniform(0.6, 1.6) * steady / (sizes + 1e-12), spread(rng, 0.1, 0.4))
    quietened: Samples = signal.istft(spectra * ndimage.uniform_filter(gains, 3))[1].astype(np.float32)
    return quietened


class Stage:
    """Makes scenes from its sources."""

    def __init__(self, sources: Sequence[Source], rooms: Sequence[Room], rng: Generator) -> None:
        self._rooms, self._rng = rooms, rng
        self._recordings = {source: at_8_khz(source) for source in sources}
        self._pools: dict[str, list[Source]] = defaultdict(list)
        for source in sources:
            self._pools["everyday" if source.corpus == "not-vowels" else source.kind].append(source)
            if source.task in _STEADY_NOISES:
                self._pools["steady noise"].append(source)
            if source.kind == "vowel" and source.is_healthy:
                self._pools["healthy"].append(source)
        shares = _VOWEL_SHARES | _SOUND_SHARES
        self._odds = {
            name: np.cumsum([shares.get(each.task, shares.get(each.corpus, 1.0)) for each in pool])
            for name, pool in self._pools.items()
        }

    def scenes(self, rounds: int) -> Iterator[Scene]:
        """Each recording as it is, and then about 120 changed or synthetic ones a round."""
        for source, recording in self._recordings.items():
            yield Scene((recording / 30).astype(np.float32), source.kind, "as recorded")
        recipes: dict[Callable[[], Labelled], int] = {
            self._vowel: 18,
            self._ailing_vowel: 14,
            self._synthetic_vowel: 6,
            self._vowel_with_another_sound: 14,
            self._vowel_in_noise: 6,
            self._other_vowel: 5,
            self._talk: 6,
            self._everyday_sound: 17,
            self._synthetic_sound: 14,
            self._exact_vowel: 2,
            self._ailing_buzz: 5,
        }
        for recipe, count in recipes.items():
            for _ in range(rounds * count):
                sound, kind = recipe()
                yield Scene(self._recorded(sound, kind), kind, recipe.__name__.strip("_"))
        for _ in range(rounds * _BARE_SOUNDS):
            yield self._bare_sound()

    def _chance(self, share: float) -> bool:
        return self._rng.random() < share

    def _count(self, shortest_s: float, longest_s: float) -> int:
        return round(RATE * spread(self._rng, shortest_s, longest_s))

    def _pick(self, pool: str) -> Source:
        odds = self._odds[pool]
        return self._pools[pool][int(np.searchsorted(odds, self._rng.random() * odds[-1]))]

    def _varied(self, source: Source, most: float) -> Float64:
        """As from a smaller or a larger mouth."""
        return voices.played_at(self._recordings[source], spread(self._rng, 1 / most, most))

    def _part(self, sound: Float64, count: int) -> Float64:
        return sound[self._rng.integers(max(1, len(sound) - count)) :][:count]

    def _voice(self, pool: str = "vowel") -> Float64:
        voice = without_room(self._varied(self._pick(pool), 1.12))
        if pool == "speech" or self._chance(0.75):
            return voice
        return voices.at_other_pitch(voice, spread(self._rng, 0.8, 1.5))

    def _held(self, voice: Float64) -> Float64:
        """Whole, cut short or drawn out, so that the length does not tell which corpus it is from."""
        if self._chance(0.25):
            voice = self._part(voice, self._count(0.15, 1.2))
        elif len(voice) < 2 * RATE and self._chance(0.4):
            voice = voices.repeated(voice, self._count(1.5, 4), self._rng)
        return voices.with_ends(voice[: 6 * RATE], self._rng) if self._chance(0.6) else voice[: 6 * RATE]

    def _vowel(self) -> Labelled:
        if self._chance(0.3):
            return self._varied(self._pick("vowel"), 1.1)[: 8 * RATE], "vowel"
        return self._held(self._voice()), "vowel"

    def _ailing_vowel(self) -> Labelled:
        rng, voice = self._rng, self._voice()
        if self._chance(0.25):
            voice = voices.with_breath(voice, rng.uniform(-15, 15), rng)
        if self._chance(0.25):
            voice = voices.softened(voice, rng)
        if self._chance(0.15) and len(voice) > RATE / 4:
            voice = voices.with_subharmonics(voice, rng)
        if self._chance(0.3):
            return self._held(voice), "vowel"
        return voices.drawn_out(voice, spread(rng, 1, 8), rng, 0.6), "vowel"

    def _synthetic_vowel(self) -> Labelled:
        return self._held(synthesis.vowel(self._count(0.8, 3), self._rng)), "vowel"

    def _exact_vowel(self) -> Labelled:
        breath_db = self._rng.uniform(-70, -25)
        return synthesis.vowel(self._count(1, 2.5), self._rng, "a", breath_db, is_exact=True), "vowel"

    def _clear_voice(self) -> Float64:
        """Mostly healthy, since it is those that another sound turns into false referrals."""
        if self._chance(0.06):
            return unit(synthesis.vowel(self._count(1, 3), self._rng, "a", -30))
        voice = self._voice("healthy" if self._chance(0.75) else "vowel")[: 4 * RATE]
        if self._chance(0.1):
            return unit(voices.drawn_out(voice, spread(self._rng, 1.5, 6), self._rng, 0.4))
        return voices.repeated(voice, max(len(voice), self._count(0.6, 2.5)), self._rng)

    def _vowel_with_another_sound(self) -> Labelled:
        rng, voice, which = self._rng, self._clear_voice(), self._rng.random()
        if which < 0.5:
            other, under_db = voices.repeated(self._clear_voice(), len(voice), rng), rng.uniform(-1, 7)
        elif which < 0.75:
            other, under_db = self._talkers(len(voice), 1), rng.uniform(-2, 8)
        else:
            other, under_db = synthesis.music(len(voice), rng), rng.uniform(0, 14)
        other = unit(other)
        if self._chance(0.2):  # it starts late or ends early
            other = other * (np.arange(len(voice)) < rng.uniform(0.5, 1) * len(voice))[:: rng.choice([-1, 1])]
        return voice + other * 10 ** (-under_db / 20), "other_sound"

    def _vowel_in_noise(self) -> Labelled:
        rng, voice = self._rng, self._clear_voice()
        margin = self._count(0.2, 0.8) * self._chance(0.25)
        voice = np.pad(voice, margin)
        if self._chance(0.75):
            noise = coloured_noise(len(voice), RATE, np.clip(rng.normal(0.9, 0.4), 0, 1.6), rng)
        else:
            noise = unit(voices.repeated(self._varied(self._pick("steady noise"), 1.2), len(voice), rng))
        return voice + noise * 10 ** (-rng.uniform(2, 16) / 20), "too_noisy"

    def _other_vowel(self) -> Labelled:
        if self._chance(0.25):
            voice = synthesis.vowel(
                self._count(0.8, 3), self._rng, self._rng.choice(["i", "u"]), self._rng.uniform(-45, -10)
            )
        else:
            voice = self._voice("other_vowel")
        if self._chance(0.25):
            return voices.drawn_out(voice, spread(self._rng, 1, 6), self._rng, 0.5), "other_vowel"
        return self._held(voice), "other_vowel"

    def _talkers(self, count: int, talkers: int) -> Float64:
        talk = np.zeros(count)
        for _ in range(talkers):
            sentences = [self._voice("speech") for _ in range(1 + count // (2 * RATE))]
            talk += np.resize(np.roll(np.concatenate(sentences), self._rng.integers(RATE)), count)
        return talk

    def _talk(self) -> Labelled:
        if self._chance(0.5):
            return self._varied(self._pick("speech"), 1.2), "speech"
        talk = self._talkers(self._count(1, 8), self._rng.choice([1, 1, 1, 2, 3, 6, 10]))
        far = Kiosk(reverb_s=self._rng.uniform(0.3, 1), direct_db=self._rng.uniform(-8, 6), room_s=0)
        return record_in(far, talk.astype(np.float32), RATE, self._rng).astype(np.float64), "speech"

    def _everyday_sound(self) -> Labelled:
        source = self._pick("everyday")
        sound = self._varied(source, 1.2 if source.kind == "speech" else 1.4)
        if self._chance(0.3):
            part = self._part(sound, self._count(0.6, 2.5))
            sound = part if part.std() > 0.3 else sound
        elif source.task in (*_STEADY_NOISES, "chainsaw") and self._chance(0.25):
            sound = voices.repeated(sound, self._count(4, 9), self._rng)
        return sound, source.kind

    def _synthetic_sound(self) -> Labelled:
        makers: list[tuple[Callable[[int, Generator], Float64], str]] = [
            *[(synthesis.buzz, "tone")] * 4,
            *[(synthesis.tone, "tone"), (synthesis.music, "tone")] * 2,
            *[(synthesis.noise, "noise"), (synthesis.cry, "noise")] * 2,
            *[(synthesis.engine, "noise")] * 5,
            (synthesis.humming, "hum"),
            (synthesis.cough, "cough"),
            (synthesis.bang, "bang"),
            (lambda count, rng: voices.laughing(self._voice(), rng), "unsteady"),
        ]
        make, kind = makers[self._rng.integers(len(makers))]
        return make(self._count(0.6, 5), self._rng), kind

    def _ailing_buzz(self) -> Labelled:
        """An electroglottograph's trace wavers and breaks as its voice does, so that tells nothing."""
        rng = self._rng
        trace = voices.drawn_out(synthesis.buzz(self._count(1, 2), rng), spread(rng, 0.8, 4), rng, 0.7)
        if self._chance(0.4):  # as in speech
            trace = voices.played_at(trace, 2 ** (0.25 * synthesis.wander(len(trace), 3, rng)))
            trace *= 10 ** (rng.uniform(2, 9) * synthesis.wander(len(trace), 8, rng) / 20)
        larynx = synthesis.wander(len(trace), spread(rng, 3, 30), rng) * rng.uniform(0, 0.5)
        return unit(trace) + larynx, "tone"

    def _bare_sound(self) -> Scene:
        """Straight from a program, as people try a meter with. No recording is so clean."""
        rng = self._rng
        makers = [(synthesis.tone, "tone")] * 5 + [(synthesis.cough, "cough")] * 3
        makers += [(synthesis.buzz, "tone"), (synthesis.bang, "bang"), (synthesis.bang, "bang")]
        make, kind = makers[rng.integers(len(makers))]
        sound = unit(make(self._count(0.6, 3), rng))
        if self._chance(0.5):
            sound = np.pad(sound, RATE // 2)
            sound += rng.standard_normal(len(sound)) * 10 ** (-rng.uniform(35, 75) / 20)
        return Scene((sound / 30).astype(np.float32), kind, "bare_sound")

    def _recorded(self, sound: Float64, kind: str) -> Samples:
        """In a studio, at a kiosk or by telephone, and now and then overloaded."""
        rng = self._rng
        if self._chance(0.5):
            kiosk = Kiosk(noise_db=rng.uniform(35, 75), noise_slope=rng.uniform(0, 1.5))
        else:
            kiosk = random_kiosk(rng, self._rooms)._replace(coding=None)
            kiosk = kiosk._replace(noise_db=rng.uniform(23 if kind in ("vowel", "other_sound") else 15, 55))
        if self._chance(0.2):  # echoes of a wavering pitch are much like a second voice
            kiosk = kiosk._replace(reverb_s=rng.uniform(0.3, 0.9), direct_db=rng.uniform(-2, 8))
        kiosk = kiosk._replace(room_s=0.5 if kind != "too_noisy" and self._chance(0.55) else 0.0)
        heard = record_in(kiosk, sound.astype(np.float32), RATE, rng)
        if self._chance(0.12):
            heard = signal.sosfilt(_TELEPHONE, heard).astype(np.float32)
        if self._chance(0.1):
            heard = _denoised(heard, rng)
        heard *= np.float32(0.5 / np.abs(heard).max())
        ceiling = np.float32(rng.uniform(0.1, 0.4) if self._chance(0.04) else 1)
        return heard.clip(-ceiling, ceiling)
