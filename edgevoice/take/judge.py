"""The judge of a held vowel: cuts the steady part out of a segment, or says why it cannot be screened."""

import math

import numpy as np

from edgevoice.arrays import Float32
from edgevoice.audio import Audio
from edgevoice.core.contours import dc_offset
from edgevoice.core.pitch import half_range
from edgevoice.limits import Limits
from edgevoice.take import Refusal, Take
from edgevoice.take.contour import median
from edgevoice.take.faults import Damage, damage, find_damage
from edgevoice.take.kinds import Opinion, recognise
from edgevoice.take.pitch_range import is_out_of_range
from edgevoice.take.reasons import refuse
from edgevoice.take.segmenter import WHOLE_VOWEL_S, Segment
from edgevoice.take.span import find_span, is_among_others, is_drowned, measure_room, sample_span
from edgevoice.take.spectrum import HOP_S, VOICE_TOP_HZ, WINDOW_S, Spectrogram, fills_band, spectrogram
from edgevoice.take.traits import rough_pitch_hz, traits

SHORTEST_VOICE_S = 0.1  # anything briefer is a click
SHORTEST_S = 0.3
SURE_S = 0.7
LOWEST_SNR_DB = 15.0
TAKE_RMS = 0.1

_GUARD_S = 0.03  # left out at each end, beyond the ramps
_SHORTEST_HELD_S = 0.2
_LEAST_ROOM_S = 0.1
_AMPLE_S = 2.5
_HIGHEST_HUM_HZ = 300
_BANG_DB = 20.0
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
        return refuse("too_short", is_attempt=False)
    return refuse("silence" if peak < _SILENT_PEAK else "bang")


def _narrow_band(limits: Limits) -> Refusal:
    return refuse("narrow_band", f"Record at {limits.min_rate_hz} Hz or more, and not through a telephone.")


class Excerpt:
    """One channel of a segment, without DC and at a set level; its spectra, and its sound's frames."""

    def __init__(self, segment: Segment, channel: int) -> None:
        samples, self.rate = segment.audio.channels[channel], segment.audio.rate
        self.samples = samples - dc_offset(samples[segment.sound])
        self.samples *= np.float32(10 ** (-segment.level_db / 20))
        self.spectra = spectrogram(self.samples, self.rate)
        self.body, self.held = find_span(self.spectra, segment.sound, self.rate)

    def span(self, frames: slice, guard_s: float = 0) -> slice:
        return sample_span(frames, self.spectra, len(self.samples), self.rate, round(guard_s * self.rate))

    def traits(self, frames: slice) -> Float32:
        return traits(self.samples[self.span(frames)], self.rate, self.spectra.during(frames))

    def is_too_short(self) -> bool:
        body = self.span(self.body)
        is_brief: bool = body.stop - body.start + _PADDING_SLACK < SHORTEST_S * self.rate
        return is_brief or _seconds(self.held) < _SHORTEST_HELD_S

    def damage(self) -> Damage | None:
        """Its `intact` counts frames here, and is empty unless they are enough to screen."""
        body, kept = self.span(self.body), self.span(self.held, _GUARD_S)
        if not body.start <= kept.start < body.stop:  # the longest unbroken stretch lies past a long break
            body = self.span(self.held)
        within = slice(kept.start - body.start, kept.stop - body.start)
        found = find_damage(self.samples[body], self.rate, within)
        if not found:
            return None
        first, last = (
            (body.start + at) // round(HOP_S * self.rate) for at in (found.intact.start, found.intact.stop)
        )
        intact = slice(first + 1, last - 1)
        # Overload comes and goes with the voice, while one lost block may mean that others went unseen.
        least_s = min(2 / 3 * _seconds(self.held), _AMPLE_S) if found.reason == "dropout" else 0
        is_enough = _seconds(intact) >= max(least_s, WHOLE_VOWEL_S)
        is_enough = is_enough and not damage(self.samples[self.span(intact)], self.rate)
        return found._replace(intact=intact if is_enough else slice(0, 0))


def _seconds(frames: slice) -> float:
    return float((frames.stop - frames.start) * HOP_S)


def _judge_channel(segment: Segment, channel: int, limits: Limits) -> Take | Refusal:
    samples, rate, sound = segment.audio.channels[channel], segment.audio.rate, segment.sound
    if not half_range(samples) < _LARGEST_SAMPLE:
        return refuse("non_finite")
    if len(samples) < WINDOW_S * rate or sound.stop == sound.start:
        return refuse("too_short", is_attempt=False)
    excerpt = Excerpt(segment, channel)
    if _seconds(excerpt.held) < SHORTEST_VOICE_S:
        return refuse("bang")
    # One drawn-out syllable of a sentence can pass for a short vowel.
    is_syllable = segment.duration_s < WHOLE_VOWEL_S and is_among_others(excerpt.spectra, sound, rate)
    is_too_short = excerpt.is_too_short()
    fault = None if is_too_short else excerpt.damage()
    frames = fault.intact if fault and fault.intact.stop else excerpt.held
    found, spectra = excerpt.traits(frames), excerpt.spectra.during(frames)
    opinion = recognise(found)
    if is_syllable and opinion.is_attempt:
        return refuse("speech")
    if is_too_short:
        stray = opinion.reason if opinion.reason in ("cough", "speech") else "bang"
        return refuse("too_short" if opinion.is_attempt else stray)
    if fault and not fault.intact.stop and _is_spoiled(fault, opinion):
        return refuse(fault.reason, is_attempt=opinion.is_attempt or not fault.may_be_tone)
    snr_db, room = measure_room(excerpt.spectra, excerpt.held)
    is_all_sound = max(sound.start, len(samples) - sound.stop) < _LEAST_ROOM_S * rate
    if is_all_sound and snr_db is not None and snr_db < LOWEST_SNR_DB and opinion.is_voice_alone:
        snr_db = room = None  # what passed for the room is more of the same voice
    if opinion.is_attempt and _is_too_noisy(snr_db, excerpt, opinion):
        return refuse("too_noisy")
    if opinion.reason and not (opinion.reason == "other_vowel" and limits.admits_any_vowel):
        return refuse(_true_reason(opinion.reason, spectra, snr_db), is_attempt=opinion.is_attempt)
    # Starting this high clears the skirt that a poor resampler leaves.
    if not fills_band(spectra, 0.3 * limits.min_rate_hz, 0.5 * limits.min_rate_hz):
        return _narrow_band(limits)
    kept = excerpt.span(frames, _GUARD_S)
    vowel = excerpt.samples[kept] - np.einsum("i->", excerpt.samples[kept]) / np.float32(
        kept.stop - kept.start
    )
    rms = math.sqrt(np.einsum("i,i", vowel, vowel) / len(vowel))
    vowel *= np.float32(TAKE_RMS / rms)
    start_s = segment.origin_s + kept.start / rate
    take = Take(vowel, rate, start_s, snr_db, room, spectra, segment.audio.coding, channel)
    if is_out_of_range(take, rough_pitch_hz(found)):
        return refuse("pitch_range")
    take.recorded_rms = rms * 10 ** (segment.level_db / 20)
    doubts = "too_short" if take.duration_s < SURE_S else None, fault.reason if fault else None, opinion.doubt
    take.doubts = tuple(filter(None, doubts))
    return take


def _is_spoiled(fault: Damage, opinion: Opinion) -> bool:
    """Whether the damage is what to mend. It can make a vowel sound uneven, or like a cough or noise."""
    return opinion.is_attempt or not fault.may_be_tone or opinion.reason in ("unsteady", "cough", "noise")


def _is_too_noisy(snr_db: float | None, excerpt: Excerpt, opinion: Opinion) -> bool:
    if snr_db is not None:
        return snr_db < LOWEST_SNR_DB
    # The weak ends of a fading voice can look like noise.
    return opinion.noise_chance > 0.5 and is_drowned(excerpt.spectra, excerpt.held)


def _true_reason(kind: str, spectra: Spectrogram, snr_db: float | None) -> str:
    """The network's kind, unless what can be measured outright says otherwise."""
    if kind == "too_noisy" and snr_db is not None and snr_db >= LOWEST_SNR_DB:
        return "noise"  # it is not the room's
    powers = spectra.powers.mean(axis=1)
    loudest_hz = spectra.edges_hz[powers.argmax()]
    if loudest_hz >= VOICE_TOP_HZ and np.sort(powers)[-2:].sum() > 0.9 * powers.sum():
        return "tone"  # too high for the network to hear
    levels_db = spectra.vowel_levels_db()
    if kind == "noise" and levels_db.max() > median(levels_db) + _BANG_DB:
        return "bang"  # the noise around it is only the room
    return "hum" if kind == "tone" and loudest_hz < _HIGHEST_HUM_HZ else kind
