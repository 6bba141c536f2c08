"""The judge of a held vowel: cuts the steady part out of a segment, or says why it cannot be screened."""

import math

import numpy as np

from edgevoice.arrays import Samples
from edgevoice.audio import Audio
from edgevoice.core.contours import dc_offset
from edgevoice.core.pitch import half_range
from edgevoice.limits import Limits
from edgevoice.take import Refusal, Take
from edgevoice.take.faults import has_gap, is_clipped, is_spliced, is_too_faint
from edgevoice.take.kinds import SoundKind
from edgevoice.take.reasons import refuse
from edgevoice.take.segmenter import WHOLE_VOWEL_S, Segment
from edgevoice.take.span import find_span, is_among_others, is_drowned, measure_room, sample_span
from edgevoice.take.spectrum import HOP_S, WINDOW_S, fills_band, spectrogram

SHORTEST_S = 0.3
LOWEST_SNR_DB = 15.0
TAKE_RMS = 0.1

_GUARD_S = 0.03  # left out at each end, beyond the ramps
_SHORTEST_HELD_S = 0.2
_PADDING_SLACK = 2  # samples of a vowel that may pass for padding
_SILENT_PEAK = 1e-3  # whatever else is wrong with so faint a sound, this is what to mend first
_LARGEST_SAMPLE = 1e12  # squares beyond this would overflow when summed


def judge(segment: Segment, limits: Limits) -> Take | Refusal:
    """The vowel on the first channel where it is usable, without DC and at a set level.

    Gain and polarity change nothing. If no channel serves, the refusal is that of the voice's likeliest.
    """
    if refusal := refuse_outright(segment.audio, limits):
        return refusal
    refusals = []
    for channel in segment.by_voice:
        outcome = _judge_channel(segment, channel, limits)
        if isinstance(outcome, Take):
            return refuse("dropout") if segment.has_loss else outcome
        refusals.append(outcome)
    is_silent = half_range(segment.audio.channels[segment.by_voice[0]]) < _SILENT_PEAK
    return refuse("silence") if is_silent else refusals[0]


def refuse_outright(audio: Audio, limits: Limits) -> Refusal | None:
    """Why no sound in this audio could be screened, whatever it is."""
    if not limits.admits(audio.coding):
        return refuse("lossy_coding")
    return _narrow_band(limits) if audio.rate < limits.min_rate_hz else None


def refuse_without_sounds(audio: Audio) -> Refusal:
    """What to say of a recording in which nothing lasts long enough to be a sound."""
    peak = max(map(half_range, audio.channels))
    if not peak < _LARGEST_SAMPLE:
        return refuse("non_finite")
    if audio.duration_s < SHORTEST_S and (peak or not audio.duration_s):
        return refuse("too_short")
    return refuse("silence" if peak < _SILENT_PEAK else "bang")


def _narrow_band(limits: Limits) -> Refusal:
    return refuse("narrow_band", f"Record at {limits.min_rate_hz} Hz or more, and not through a telephone.")


def _judge_channel(segment: Segment, channel: int, limits: Limits) -> Take | Refusal:
    samples, rate, sound = segment.audio.channels[channel], segment.audio.rate, segment.sound
    if not half_range(samples) < _LARGEST_SAMPLE:
        return refuse("non_finite")
    if len(samples) < WINDOW_S * rate or sound.stop == sound.start:
        return refuse("too_short")
    samples = samples - dc_offset(samples[sound])
    samples *= np.float32(10 ** (-segment.level_db / 20))
    spectra = spectrogram(samples, rate)
    body, held = find_span(spectra, sound, rate)
    own_spectra = spectra.during(held)
    kind_of = SoundKind(samples[sample_span(held, spectra, len(samples), rate)], rate, own_spectra)
    body_samples = samples[sample_span(body, spectra, len(samples), rate)]
    # One drawn-out syllable of a sentence can pass for a short vowel.
    is_syllable = segment.duration_s < WHOLE_VOWEL_S and is_among_others(spectra, sound, rate)
    if (
        len(body_samples) + _PADDING_SLACK < SHORTEST_S * rate
        or (held.stop - held.start) * HOP_S < _SHORTEST_HELD_S
    ):
        kind: str | None = kind_of.short_kind()
        return refuse("speech" if is_syllable and kind == "too_short" else str(kind))
    kept = sample_span(held, spectra, len(samples), rate, round(_GUARD_S * rate))
    vowel = samples[kept] - np.einsum("i->", samples[kept]) / np.float32(kept.stop - kept.start)
    kind = kind_of.kind()
    # Damage can make a vowel sound like any of these.
    fault = _fault(vowel, body_samples, rate) if kind in (None, "unsteady", "cough", "noise") else None
    if reason := fault or kind:
        return refuse(reason)
    snr_db, room = measure_room(spectra, held)
    if is_drowned(spectra, held) if snr_db is None else snr_db < LOWEST_SNR_DB:
        return refuse("too_noisy")
    # Starting this high clears the skirt that a poor resampler leaves.
    if not fills_band(own_spectra, 0.3 * limits.min_rate_hz, 0.5 * limits.min_rate_hz):
        return _narrow_band(limits)
    if is_syllable:
        return refuse("speech")
    rms = math.sqrt(np.einsum("i,i", vowel, vowel) / len(vowel))
    vowel *= np.float32(TAKE_RMS / rms)
    start_s = segment.origin_s + kept.start / rate
    take = Take(vowel, rate, start_s, snr_db, room, own_spectra, segment.audio.coding, channel)
    take.recorded_rms = rms * 10 ** (segment.level_db / 20)
    return take


def _fault(vowel: Samples, body: Samples, rate: int) -> str | None:
    if is_too_faint(vowel):
        return "silence"
    if is_clipped(vowel):
        return "clipping"
    return "dropout" if has_gap(body, rate) or is_spliced(vowel, rate) else None
