"""Cuts the steady part of the vowel out of a recording, or says why there is none to screen."""

import math

import numpy as np

from edgevoice.arrays import Samples
from edgevoice.take import Refusal, RoomSpectrum, Take
from edgevoice.take.faults import has_dropout, is_clipped, is_too_faint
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
_AMONG_OTHERS_S = 1.0  # a vowel that is not most of what was said must last this long
_MOST_SOUNDS = 200
_LARGEST_SAMPLE = 1e12  # squares beyond this would overflow when summed
_SPOILED_VOWEL = ("clipping", "dropout", "too_noisy", "narrow_band")


def cut_take(samples: Samples, rate: int, min_rate_hz: int) -> Take | Refusal:
    """The longest usable vowel, without its DC and at a set level. Gain and polarity change nothing."""
    if not len(samples):
        return refuse("too_short")
    if not -_LARGEST_SAMPLE < samples.min() <= samples.max() < _LARGEST_SAMPLE:
        return refuse("non_finite")
    if rate < min_rate_hz:
        return _narrow_band(min_rate_hz)
    first, end = _without_padding(samples)
    samples = samples[first:end]
    if len(samples) < WINDOW_S * rate:
        return refuse("too_short" if len(samples) else "silence")
    finder = VowelFinder(rate, longest_sound_s=math.inf)
    sounds = finder.feed(samples) + finder.finish()
    if not sounds:
        return refuse("silence" if samples.std() < 10 ** (QUIETEST_SOUND_DB / 20 + 1) else "bang")
    outcome = _best_of(sounds, samples, rate, min_rate_hz)
    return outcome._replace(start_s=outcome.start_s + first / rate) if isinstance(outcome, Take) else outcome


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


def _judge(sound: Sound, samples: Samples, rate: int, min_rate_hz: int) -> Take | Refusal:
    hop, window = round(HOP_S * rate), round(WINDOW_S * rate)
    end = min(sound.end, sound.start + round(LONGEST_S * rate))
    margin = round(_ROOM_S * rate)
    origin = max(0, sound.start - margin)
    raw = samples[origin : end + (margin if end == sound.end else 0)]
    scaled = raw - samples[sound.start : end].mean()
    scaled *= np.float32(10 ** (-sound.level_db / 20))
    spectra = spectrogram(scaled, rate)
    levels_db = spectra.vowel_levels_db()
    first = min(max(0, (sound.start - origin) // hop - 1), len(levels_db) - 1)
    body, held = find_span(levels_db, first, (end - origin) // hop)

    def in_samples(frames: slice, guard: int = 0) -> slice:
        """A frame stands for the hop around its centre, and the outermost ones for the rest as well."""
        start = frames.start * hop + (window - hop) // 2 if frames.start else 0
        stop = frames.stop * hop + (window - hop) // 2 if frames.stop < len(levels_db) else len(raw)
        return slice(start + guard, stop - guard)

    held_spectra = spectra.during(held)
    heard = HeldSound(scaled[in_samples(held)], rate, held_spectra)
    if (
        len(raw[in_samples(body)]) < SHORTEST_S * rate - 2
        or held.stop - held.start < _SHORTEST_HELD_S / HOP_S
    ):
        return refuse(heard.short_kind())
    kept = in_samples(held, round(_GUARD_S * rate))
    powers = spectra.between(FINE_HZ, math.inf)
    snr_db = room_spectrum = None
    if room := find_room(spectra, held):
        voice_over_noise = float(powers[held].mean() / powers[room].mean()) - 1
        snr_db = min(HIGHEST_SNR_DB, 10 * math.log10(max(voice_over_noise, 0.01)))
        room_spectrum = RoomSpectrum(FINE_HZ, *(spectra.fine()[:, own].mean(axis=1) for own in (room, held)))
    vowel = scaled[kept] - scaled[kept].mean()
    reason = heard.kind()
    if reason in (None, "unsteady", "cough", "noise"):
        if is_too_faint(raw[kept]):
            return refuse("silence")
        if is_clipped(vowel):
            return refuse("clipping")
        if reason in (None, "unsteady") and has_dropout(raw[kept], rate):
            return refuse("dropout")
    if reason:
        return refuse(reason)
    if (snr_db is not None and snr_db < LOWEST_SNR_DB) or is_drowned(held_spectra):
        return refuse("too_noisy")
    if not fills_band(held_spectra, rate, min_rate_hz):
        return _narrow_band(min_rate_hz)
    vowel *= np.float32(TAKE_RMS / math.sqrt(np.square(vowel).mean()))
    return Take(vowel, rate, (origin + kept.start) / rate, snr_db, room_spectrum)
