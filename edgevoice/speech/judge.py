"""The judge of read speech: cuts a recording into sentences at its pauses, and says which cannot be used."""

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from edgevoice.arrays import Float32, Samples
from edgevoice.audio import Audio
from edgevoice.audio.channels import ranked_by_voice
from edgevoice.core import waveform
from edgevoice.core.contours import dc_offset
from edgevoice.core.pitch import half_range
from edgevoice.limits import MAX_DURATION_S, Limits
from edgevoice.speech.reading import ENOUGH_S
from edgevoice.take import Refusal, Take
from edgevoice.take.contour import decibels, quantile, running_mean
from edgevoice.take.endpointer import DIGITAL_SILENCE_DB, FRAME_S, Endpointer
from edgevoice.take.faults import damage
from edgevoice.take.judge import LOWEST_SNR_DB, TAKE_RMS, refuse_outright, refuse_without_sounds
from edgevoice.take.kinds import chance_of
from edgevoice.take.reasons import refuse
from edgevoice.take.segmenter import ROOM_S, Caps, Segmenter
from edgevoice.take.spectrum import Spectrogram, fills_band, spectrogram
from edgevoice.take.traits import traits

RATE_HZ = 16000  # the least that carries what the encoder hears
MOST_S = 120.0  # what follows so much speech is left out
PAUSE_S = 0.4
SHORTEST_SENTENCE_S, LONGEST_SENTENCE_S = 1.2, 4.5  # what the model is trained on
LOUD_SHARE = 0.9  # the quantile of the frames' levels that stands for the loud ones

_SHORTEST_WORD_S = 0.15
_MARGIN_S = 0.04
_BREATH_DB = 15.0  # a sound that stays this far under the speech is a breath, or someone further off
_DIGITAL_SILENCE_DB = 100.0  # under the peak
_VOWELS_DB = 15.0  # under the loud frames
_FORMANT_EDGES_HZ = 200, 600, 1000, 1600, 2400, 4000
_LEAST_MOVEMENT_DB = 2.8  # held vowels move by about 1.6, and sentences by about 6
_LEAST_SPEECH_CHANCE = 0.03  # low, since the network is less sure of a whisper
_TOP_BAND_HZ, _CLIFF_DB = (6000, 7200), 38.0

ADVICE = {
    "silence": "Little or no sound was picked up. Check the microphone, come closer and read aloud.",
    "too_short": f"It takes at least {ENOUGH_S:g} s of speech. Read three short sentences.",
    "too_noisy": "The room is too loud beside the voice. Come closer, or find a quieter place.",
    "noise": "That did not sound like reading. Read a few sentences aloud, in your usual voice.",
    "narrow_band": f"Record speech at {RATE_HZ} Hz or more, and not through a telephone.",
}


def refuse_speech(reason: str) -> Refusal:
    """With advice that fits reading, where the vowel's does not."""
    refusal = refuse(reason)
    return refusal._replace(message=ADVICE.get(reason, refusal.message))


def judge_speech(audio: Audio, limits: Limits) -> list[Take | Refusal]:
    """Each sentence, without DC and at a set level, from the first channel with a usable one; or why not."""
    if refusal := refuse_outright(audio, limits._replace(min_rate_hz=RATE_HZ)):
        return [refuse_speech(refusal.reason)]
    outcomes = []
    for channel in ranked_by_voice(audio.channels, audio.rate) if len(audio.channels) > 1 else (0,):
        outcomes.append(_judge_channel(audio, channel))
        if any(isinstance(each, Take) for each in outcomes[-1]):
            return outcomes[-1]
    return outcomes[0]


def frame_levels_db(samples: Samples, rate: int) -> Float32:
    """The level of each whole FRAME_S, as the endpointer hears it: without DC and most rumble."""
    return np.array(
        waveform.frame_levels_db(samples, round(rate * FRAME_S / 4), 4, DIGITAL_SILENCE_DB), np.float32
    )


def _judge_channel(audio: Audio, channel: int) -> list[Take | Refusal]:
    if (fault := refuse_without_sounds(audio._replace(channels=(audio.channels[channel],))).reason) != "bang":
        return [refuse_speech(fault)]
    rate, peak = audio.rate, half_range(audio.channels[channel])
    samples = audio.channels[channel] / np.float32(peak)
    room_db = _room_db(frame_levels_db(samples, rate))
    outcomes: list[Take | Refusal] = []
    heard_s = 0.0
    for start, pieces in _sentences(_phrases(samples, rate, room_db), rate):
        outcome = _judge_sentence(pieces, rate, room_db)
        if isinstance(outcome, Take):
            outcome.start_s, outcome.coding, outcome.channel = start / rate, audio.coding, channel
            outcome.recorded_rms *= peak
        outcomes.append(outcome)
        if (heard_s := heard_s + sum(map(len, pieces)) / rate) >= MOST_S:
            break
    return outcomes or [refuse_speech("noise")]


def _room_db(levels_db: Float32) -> float:
    """The quietest 60 ms. In speech that lies between two words, if nowhere else."""
    heard_db = levels_db[levels_db > -_DIGITAL_SILENCE_DB]
    if len(heard_db) < 3:
        return -_DIGITAL_SILENCE_DB
    return float(np.maximum.reduce([heard_db[:-2], heard_db[1:-1], heard_db[2:]]).min())


def _phrases(samples: Samples, rate: int, room_db: float) -> list[tuple[int, Samples]]:
    """The sounds between pauses, each with its position, but for clicks and breaths."""
    endpointer = Endpointer(rate, pause_s=PAUSE_S, known_room_db=room_db)
    endpointer.expects_speech = True
    segmenter = Segmenter(rate, Caps(MAX_DURATION_S, math.inf), ROOM_S, endpointer)
    segments = segmenter.feed(Audio((samples,), rate)) + segmenter.finish()
    words = [each for each in segments if each.sound.stop - each.sound.start >= _SHORTEST_WORD_S * rate]
    if not words:
        return []
    levels_db = np.repeat(
        [each.level_db for each in words], [round(each.duration_s / FRAME_S) for each in words]
    )
    faintest_db, margin = quantile(levels_db, 0.75) - _BREATH_DB, round(_MARGIN_S * rate)
    phrases = []
    for each in words:
        if each.level_db > faintest_db:
            first = max(0, each.sound.start - margin)
            phrases.append(
                (
                    round(each.origin_s * rate) + first,
                    each.audio.channels[0][first : each.sound.stop + margin],
                )
            )
    return phrases


def _sentences(phrases: list[tuple[int, Samples]], rate: int) -> list[tuple[int, list[Samples]]]:
    """Short phrases are put together and long ones cut, so that each is about as long as a sentence."""
    groups: list[tuple[int, list[Samples]]] = []
    for start, phrase in (part for each in phrases for part in _cut_where_quiet(*each, rate)):
        lengths_s = (sum(map(len, groups[-1][1])) / rate if groups else math.inf), len(phrase) / rate
        if (
            min(lengths_s) < SHORTEST_SENTENCE_S
            and sum(lengths_s) <= LONGEST_SENTENCE_S + SHORTEST_SENTENCE_S
        ):
            groups[-1][1].append(phrase)
        else:
            groups.append((start, [phrase]))
    return groups


def _cut_where_quiet(start: int, phrase: Samples, rate: int) -> Iterator[tuple[int, Samples]]:
    shortest, longest = round(SHORTEST_SENTENCE_S * rate), round(LONGEST_SENTENCE_S * rate)
    while len(phrase) > longest:
        levels_db = running_mean(
            frame_levels_db(phrase[shortest : min(longest, len(phrase) - shortest)], rate), 7
        )
        cut = shortest + round((int(levels_db.argmin()) + 3.5) * FRAME_S * rate)
        yield start, phrase[:cut]
        start, phrase = start + cut, phrase[cut:]
    yield start, phrase


def _judge_sentence(pieces: list[Samples], rate: int, room_db: float) -> Take | Refusal:
    offset = dc_offset(max(pieces, key=len))
    pieces = [piece - offset for piece in pieces]
    if reason := next(filter(None, (damage(piece, rate) for piece in pieces)), None):
        return refuse_speech(reason)
    samples = np.concatenate(pieces)
    snr_db = quantile(frame_levels_db(samples, rate), LOUD_SHARE) - room_db
    if snr_db < LOWEST_SNR_DB:
        return refuse_speech("too_noisy")
    rms = math.sqrt(np.einsum("i,i", samples, samples) / len(samples))
    samples *= np.float32(TAKE_RMS / rms)
    spectra = spectrogram(samples, rate)
    levels_db = spectra.vowel_levels_db()
    vowels = spectra._replace(
        powers=spectra.powers[:, levels_db > quantile(levels_db, LOUD_SHARE) - _VOWELS_DB]
    )
    is_still = _movement_db(vowels) < _LEAST_MOVEMENT_DB
    if is_still or chance_of("speech", traits(samples, rate, spectra)) < _LEAST_SPEECH_CHANCE:
        return refuse_speech("noise")
    if not fills_band(vowels, *_TOP_BAND_HZ, cliff_db=_CLIFF_DB):
        return refuse_speech("narrow_band")
    return Take(samples, rate, snr_db=snr_db, spectra=spectra, recorded_rms=rms)


def _movement_db(spectra: Spectrogram) -> float:
    """How much the shape of the spectrum changes. Words change it, whether voiced or whispered."""
    bands_db = np.array([decibels(spectra.between(*edges)) for edges in pairwise(_FORMANT_EDGES_HZ)])
    shapes_db = running_mean(bands_db - bands_db.mean(axis=0), min(3, bands_db.shape[1]))
    return math.sqrt(shapes_db.var(axis=1).mean())
