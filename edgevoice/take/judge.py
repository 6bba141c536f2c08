"""Cuts the steady part of the vowel out of a recording, or says why there is none to screen."""

import math

import numpy as np

from edgevoice.arrays import Samples
from edgevoice.audio.lossy import LossySamples
from edgevoice.core.contours import dc_offset
from edgevoice.take import Refusal, RoomSpectrum, Take
from edgevoice.take.faults import has_gap, is_clipped, is_spliced, is_too_faint
from edgevoice.take.finder import QUIETEST_SOUND_DB, Sound, VowelFinder
from edgevoice.take.kinds import HeldSound
from edgevoice.take.reasons import refuse
from edgevoice.take.span import find_room, find_span, is_drowned
from edgevoice.take.spectrum import FINE_HZ, HOP_S, WINDOW_S, fills_band, spectrogram

SHORTEST_S = 0.3
LONGEST_S = 15.0  # of a longer sound, only this much is analysed
LOWEST_SNR_DB = 15.0
HIGHEST_SNR_DB = 40.0
TAKE_RMS = 0.1

_GUARD_S = 0.03  # left out at each end, beyond the ramps
_ROOM_S = 1.0  # searched on each side of a sound
_SHORTEST_HELD_S = 0.2
_PADDING_SLACK = 2  # samples of a vowel that may pass for padding
_AMONG_OTHERS_S = 1.0  # a vowel that is not most of what was said must last this long
_MOST_SOUNDS = 200
_FAINTEST_DB = -110.0
_SILENT_PEAK_DB = -60.0  # whatever else is wrong with so faint a recording, this is what to mend first
_LARGEST_SAMPLE = 1e12  # squares beyond this would overflow when summed
_SPOILED_VOWEL = ("clipping", "dropout", "too_noisy", "narrow_band")


def cut_take(samples: Samples, rate: int, min_rate_hz: int) -> Take | Refusal:
    """The longest usable vowel, without its DC and at a set level. Gain and polarity change nothing."""
    if isinstance(samples, LossySamples):
        return refuse("lossy_coding")
    if not len(samples):
        return refuse("too_short")
    lowest, highest = float(samples.min()), float(samples.max())
    if not -_LARGEST_SAMPLE < lowest <= highest < _LARGEST_SAMPLE:
        return refuse("non_finite")
    if rate < min_rate_hz:
        return _narrow_band(min_rate_hz)
    first, end = _without_padding(samples)
    samples = samples[first:end]
    if len(samples) < WINDOW_S * rate:
        return refuse("too_short" if len(samples) else "silence")
    # A file may have been turned down after it was recorded, so its own peak sets what counts as quiet.
    peak_db = 20 * math.log10((highest - lowest) / 2)
    finder = VowelFinder(rate, math.inf, max(_FAINTEST_DB, min(QUIETEST_SOUND_DB, peak_db - 50)))
    sounds = finder.feed(samples) + finder.finish()
    outcome = _best_of(sounds, samples, rate, min_rate_hz) if sounds else refuse("bang")
    if isinstance(outcome, Take):
        return outcome._replace(start_s=outcome.start_s + first / rate)
    return refuse("silence") if peak_db < _SILENT_PEAK_DB else outcome


def _narrow_band(min_rate_hz: int) -> Refusal:
    return refuse("narrow_band", f"Record at {min_rate_hz} Hz or more, and not through a telephone.")


def _without_padding(samples: Samples) -> tuple[int, int]:
    """Digital silence at the ends is dropped to the sample, so that adding it changes nothing."""
    if len(samples) < 2:
        return 0, 0
    first, end = 0, len(samples)
    if samples[0] == 0 or samples[0] == samples[1]:
        first = int(np.argmax(samples != samples[0])) or end
    if samples[-1] == 0 or samples[-1] == samples[-2]:
        end -= int(np.argmax(samples[::-1] != samples[-1]))
    return first, end


def _best_of(sounds: list[Sound], samples: Samples, rate: int, min_rate_hz: int) -> Take | Refusal:
    longest, *others = sorted(sounds, key=lambda sound: sound.start - sound.end)
    outcome = _judge(longest, samples, rate, min_rate_hz)
    enough = _AMONG_OTHERS_S * rate
    if longest.end - longest.start < enough:
        # One drawn-out syllable of a sentence can pass for a short vowel.
        rest = sum(other.end - other.start for other in others if other.level_db > longest.level_db - 15)
        is_syllable = isinstance(outcome, Take) or outcome.reason == "too_short"
        return refuse("speech") if is_syllable and rest > longest.end - longest.start else outcome
    for sound in others[:_MOST_SOUNDS]:
        if isinstance(outcome, Take) or sound.end - sound.start < enough:
            break
        other = _judge(sound, samples, rate, min_rate_hz)
        if isinstance(other, Take):
            outcome = other if len(other.samples) >= 0.8 * enough else outcome
        elif other.reason in _SPOILED_VOWEL and outcome.reason not in _SPOILED_VOWEL:
            outcome = other
    return outcome


class _Excerpt:
    """One sound with the room around it."""

    def __init__(self, sound: Sound, samples: Samples, rate: int) -> None:
        self._hop, self._window = round(HOP_S * rate), round(WINDOW_S * rate)
        end, margin = min(sound.end, sound.start + round(LONGEST_S * rate)), round(_ROOM_S * rate)
        self.origin = max(0, sound.start - margin)
        self.samples = samples[self.origin : end + (margin if end == sound.end else 0)]
        self.samples = self.samples - dc_offset(samples[sound.start : end])
        self.samples *= np.float32(10 ** (-sound.level_db / 20))
        self.spectra = spectrogram(self.samples, rate)
        self._frame_count = self.spectra.powers.shape[1]
        first = min(max(0, (sound.start - self.origin) // self._hop - 1), self._frame_count - 1)
        self.body, self.held = find_span(
            self.spectra.vowel_levels_db(), first, (end - self.origin) // self._hop
        )

    def positions(self, frames: slice, guard: int = 0) -> slice:
        """A frame stands for the hop around its centre, and the outermost ones for the rest as well."""
        lead = (self._window - self._hop) // 2
        start = frames.start * self._hop + lead if frames.start else 0
        stop = frames.stop * self._hop + lead if frames.stop < self._frame_count else len(self.samples)
        return slice(start + guard, stop - guard)

    def room(self) -> tuple[float, RoomSpectrum] | tuple[None, None]:
        """The SNR in dB, and the spectra behind it."""
        quiet = find_room(self.spectra, self.held)
        if not quiet:
            return None, None
        powers, fine = self.spectra.between(FINE_HZ, math.inf), self.spectra.fine()
        voice_over_noise = float(powers[self.held].mean() / powers[quiet].mean()) - 1
        snr_db = min(HIGHEST_SNR_DB, 10 * math.log10(max(voice_over_noise, 0.01)))
        return snr_db, RoomSpectrum(FINE_HZ, fine[:, quiet].mean(axis=1), fine[:, self.held].mean(axis=1))


def _judge(sound: Sound, samples: Samples, rate: int, min_rate_hz: int) -> Take | Refusal:
    excerpt = _Excerpt(sound, samples, rate)
    held, spectra = excerpt.held, excerpt.spectra.during(excerpt.held)
    heard = HeldSound(excerpt.samples[excerpt.positions(held)], rate, spectra)
    body = excerpt.samples[excerpt.positions(excerpt.body)]
    if len(body) + _PADDING_SLACK < SHORTEST_S * rate or (held.stop - held.start) * HOP_S < _SHORTEST_HELD_S:
        return refuse(heard.short_kind())
    kept = excerpt.positions(held, round(_GUARD_S * rate))
    vowel = excerpt.samples[kept]
    vowel = vowel - np.einsum("i->", vowel) / np.float32(len(vowel))  # what little DC is left
    kind = heard.kind()
    # Damage can make a vowel sound like any of these.
    fault = _fault(vowel, body, rate) if kind in (None, "unsteady", "cough", "noise") else None
    if reason := fault or kind:
        return refuse(reason)
    snr_db, room = excerpt.room()
    if is_drowned(excerpt.spectra, held) if snr_db is None else snr_db < LOWEST_SNR_DB:
        return refuse("too_noisy")
    if not fills_band(spectra, rate, min_rate_hz):
        return _narrow_band(min_rate_hz)
    vowel *= np.float32(TAKE_RMS / math.sqrt(np.einsum("i,i", vowel, vowel) / len(vowel)))
    return Take(vowel, rate, (excerpt.origin + kept.start) / rate, snr_db, room)


def _fault(vowel: Samples, body: Samples, rate: int) -> str | None:
    if is_too_faint(vowel):
        return "silence"
    if is_clipped(vowel):
        return "clipping"
    return "dropout" if has_gap(body, rate) or is_spliced(vowel, rate) else None
