"""Tells a held vowel from talk, coughs, bangs, tones, hum and noise.

Periodicity is never demanded: a steady, nearly aperiodic sound with the formants of /a/ is a voice, and
the most disordered kind.
"""

import math
from functools import cached_property
from itertools import pairwise

import numpy as np

from edgevoice.arrays import Floats, Samples
from edgevoice.audio.resample import resample
from edgevoice.core.pitch import track_pitch
from edgevoice.take.contour import decibels, median, running_mean, runs
from edgevoice.take.spectrum import HOP_S, VOICE_TOP_HZ, Spectrogram

_ENVELOPE_EDGES_HZ = (100, 500, 900, 1400, 2000, 2800, 4000)
_LAG_FRAMES = round(0.1 / HOP_S)  # half a syllable, and whole cycles of both 50 and 60 Hz mains
_BRIEF_S = 0.8
_SHORTEST_COUGH_S = 0.1
_VOICING_RATE_HZ = 4000
_NARROWEST_FORMANT_HZ = 35

_TALK_CHANGE_DB = 3.0
_BRIEF_TALK_CHANGE_DB = 2.6
_CROWD_CHANGE_DB = 2.1  # many distant talkers blur into a steadier sound, but one with no formants
_CROWD_FLICKER_DB = 3.0
_UNSTEADY_CHANGE_DB = 6.5
_DYING_DB = 10.0
_BANG_DB = 20.0
_WAVER_DB = 0.8
_TRACE_OF_VOICE, _PARTLY_VOICED, _MOSTLY_VOICED = 0.1, 0.3, 0.5  # shares of the frames
_FAINT_ARCH_DB, _CLEAR_ARCH_DB = 6.0, 12.0
_TONE_REST_DB = -18.0
_TWO_TONES_REST_DB = -24.0
_FEWEST_HARMONICS = 4
_BEEP_UNDERTONE = 0.003
_MACHINE_FLICKER_DB = 0.2
_CLOSED_MOUTH_DB = -19.0
_HIGHEST_HUM_HZ = 300


class SoundKind:
    """What kind of sound the middle of a segment is."""

    def __init__(self, samples: Samples, rate: int, spectra: Spectrogram) -> None:
        self._samples, self._rate, self._spectra = samples, rate, spectra
        self._fine = spectra.fine()
        self._mean = self._fine.mean(axis=1)
        self._levels_db = spectra.vowel_levels_db()
        self._arch_db = spectra.arch_db()
        self._has_formants = self._arch_db > _CLEAR_ARCH_DB
        self._is_brief = len(self._levels_db) * HOP_S < _BRIEF_S

    def short_kind(self) -> str:
        """The reason code for a sound that is too short to screen, whatever it is."""
        if len(self._levels_db) * HOP_S < _SHORTEST_COUGH_S or self._is_narrow():
            return "bang"
        if self._voiced_share > _MOSTLY_VOICED:
            return "too_short"
        return "cough" if self._arch_db > _FAINT_ARCH_DB else "bang"

    def kind(self) -> str | None:
        """The reason code, or None for a vowel. It needs at least 0.2 s."""
        if self._is_tone():
            return "bang" if self._dies_away() else self._hum_or_tone()
        if self._dies_away() and self._voiced_share < _MOSTLY_VOICED:
            return self.short_kind()
        talk_db = _BRIEF_TALK_CHANGE_DB if self._is_brief else _TALK_CHANGE_DB
        change_db = self._envelope_change_db()
        is_crowd = (
            change_db > _CROWD_CHANGE_DB and not self._has_formants and self._flicker_db() > _CROWD_FLICKER_DB
        )
        if change_db > talk_db or is_crowd:
            return "speech" if self._voiced_share > _TRACE_OF_VOICE else "cough"
        if np.abs(_changes(self._levels_db)).mean() > _UNSTEADY_CHANGE_DB:
            return "unsteady" if self._voiced_share > _TRACE_OF_VOICE else "cough"
        if self._has_formants and self._spectra.density_db(600, 1400) > self._spectra.density_db(200, 500):
            return None  # plainly /a/, voiced or not
        return self._kind_without_clear_formants()

    def _kind_without_clear_formants(self) -> str | None:
        if self._is_machine_steady():
            return self._hum_or_tone()
        is_voiced = self._voiced_share > (_TRACE_OF_VOICE if self._has_formants else _PARTLY_VOICED)
        if decibels(self._spectra.between(500, 1500).mean() / self._mean[1:].sum()) < _CLOSED_MOUTH_DB:
            return "hum" if is_voiced else "noise"
        if is_voiced:
            return None
        if self._levels_db.max() > median(self._levels_db) + _BANG_DB:
            return "bang"
        # Breath wavers, while a fan or a tap holds its level.
        smooth_db = running_mean(self._levels_db, _LAG_FRAMES)
        wavers = np.abs(smooth_db - median(smooth_db)).mean() > _WAVER_DB
        return None if wavers and self._arch_db > _FAINT_ARCH_DB else "noise"

    @cached_property
    def _voiced_share(self) -> float:
        low_band = resample(self._samples, self._rate, _VOICING_RATE_HZ)
        # Differencing keeps rumble from passing for a pitch.
        pitch = track_pitch(np.diff(low_band), _VOICING_RATE_HZ, window_s=0.05)
        ringing = np.exp(-np.pi * _NARROWEST_FORMANT_HZ / pitch.f0_hz)  # what noise through a formant reaches
        return float(np.mean(pitch.voiced & (pitch.correlation > ringing)))

    def _is_tone(self) -> bool:
        if self._spectra.between(VOICE_TOP_HZ, math.inf).mean() > 100 * self._mean.sum():
            return True
        if self._is_narrow():
            # One harmonic can rule a high voice too, but the others still show, and it wavers.
            return self._peak_count() < _FEWEST_HARMONICS or self._is_machine_steady()
        # A beep is loudest at its pitch, with nothing under it.
        under = self._mean[2 : max(2, int(self._mean.argmax()) - 3)]
        return bool(under.max(initial=0) < self._mean.max() * _BEEP_UNDERTONE) and self._is_machine_steady()

    def _is_narrow(self) -> bool:
        """Whether nearly all power lies in two peaks, or in one that may glide as a whistle does."""
        rest = self._mean.copy()
        for _ in range(2):
            peak = int(rest.argmax())
            rest[max(0, peak - 2) : peak + 3] = 0
        if rest.sum() < self._mean.sum() * 10 ** (_TWO_TONES_REST_DB / 10):
            return True
        peaks = 4 * running_mean(self._fine.T, 4).max(axis=1)
        return median(1 - peaks / self._fine.sum(axis=0)) < 10 ** (_TONE_REST_DB / 10)

    def _peak_count(self) -> int:
        """Of those 10 dB over the spectrum 150 Hz to either side, and within 60 dB of the highest."""
        floor = np.maximum(np.maximum(self._mean[:-6], self._mean[6:]), self._mean.max() * 1e-7)
        return len(runs(self._mean[3:-3] > 10 * floor))

    def _is_machine_steady(self) -> bool:
        return self._flicker_db() < _MACHINE_FLICKER_DB

    def _flicker_db(self) -> float:
        """How much the strongest harmonics usually change in 0.1 s. A moving pitch makes it large."""
        return median(np.abs(_changes(decibels(self._fine[np.argsort(self._mean)[-4:]]))))

    def _hum_or_tone(self) -> str:
        loudest_hz = self._spectra.edges_hz[self._spectra.powers.mean(axis=1).argmax()]
        return "hum" if loudest_hz < _HIGHEST_HUM_HZ else "tone"

    def _dies_away(self) -> bool:
        """Whether it is loudest at once and then only falls, faster than a breath runs out."""
        levels_db = self._levels_db
        third = max(1, len(levels_db) // 3)
        fall_db = median(levels_db[:third]) - median(levels_db[-third:])
        steep_db = _DYING_DB * (0.7 if self._is_brief else 1)
        return fall_db > steep_db and int(levels_db.argmax()) <= max(3, len(levels_db) // 20)

    def _envelope_change_db(self) -> float:
        """How much the shape of the spectrum usually changes in 0.1 s."""
        bands = np.array([self._spectra.between(*edges) for edges in pairwise(_ENVELOPE_EDGES_HZ)])
        return median(_changes(decibels(running_mean(bands, 4))).std(axis=0))


def _changes(contours: Floats) -> Floats:
    return contours[..., _LAG_FRAMES:] - contours[..., :-_LAG_FRAMES]
