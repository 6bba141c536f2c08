"""What the `reading` method sees of one sentence: the encoder's input, and statistics of the voice in it."""

from typing import NamedTuple

import numpy as np

from edgevoice.arrays import AnyArray, Float32, Floats, Indices
from edgevoice.core import noise
from edgevoice.core.pitch import band_harmonicity
from edgevoice.core.pulses import find_pulses, jitter_percent, shimmer_percent
from edgevoice.speech import encoder
from edgevoice.speech.judge import LOUD_SHARE, frame_levels_db
from edgevoice.speech.measures import cpps_of
from edgevoice.take import Take
from edgevoice.take.contour import quantile
from edgevoice.take.endpointer import FRAME_S

VERSION = 1
STATISTIC_COUNT = 31
POOLED_COUNT = 2 * encoder.WIDTH  # the mean and the standard deviation of each of the encoder's outputs

_RMS = 0.1  # of the pooled frames
_POOLED_DB, _VOWELS_DB = 25.0, 15.0  # under the loud frames
_OVER_ROOM_DB = 6.0
_POOLED_STEP = 2  # neighbouring frames say the same, and each costs more than its convolutions
_PITCH_RATE_HZ = 8000
_BANDS_HZ = (100, 500), (500, 1000), (1000, 1500), (1500, 2500), (2500, 3600)
_LARGEST_STEP_SEMITONES = 1.0  # so that one octave jump does not outweigh the rest
_WORST_JITTER_PERCENT, _WORST_SHIMMER_PERCENT = 5.0, 20.0  # stand in where there are no cycles to compare


class SentenceInputs(NamedTuple):
    log_mel: Float32  # [frame of 10 ms, band]
    pooled_frames: Indices  # of the encoder's, which are 20 ms apart
    statistics: Float32


def sentence_inputs(sentence: Take) -> SentenceInputs:
    samples = sentence.at(encoder.RATE_HZ)
    levels_db = frame_levels_db(samples, encoder.RATE_HZ)[: encoder.MOST_FRAMES]
    under_loud_db = quantile(levels_db, LOUD_SHARE) - levels_db
    # In a noisy room, the pauses come within reach.
    is_pooled = under_loud_db < np.clip((sentence.snr_db or np.inf) - _OVER_ROOM_DB, _VOWELS_DB, _POOLED_DB)
    gain = _RMS / np.sqrt(np.mean(10 ** (levels_db[is_pooled] / 10)))
    return SentenceInputs(
        encoder.log_mel(samples[: len(levels_db) * encoder.FRAME_SAMPLES] * np.float32(gain)),
        np.flatnonzero(is_pooled)[::_POOLED_STEP],
        _statistics(sentence, under_loud_db),
    )


def describe(model: encoder.Encoder, inputs: SentenceInputs) -> Float32:
    """The POOLED_COUNT outputs of the encoder, then the statistics: what the model's weights multiply."""
    frames = model.encode(inputs.log_mel, inputs.pooled_frames)
    return np.concatenate([frames.mean(axis=0), frames.std(axis=0), inputs.statistics])


def _statistics(sentence: Take, under_loud_db: Floats) -> Float32:
    """Over the loudest frames, which are mostly vowels: how periodic they are, and how steady."""

    def in_vowels(times_s: Floats) -> Indices:
        depths_db = under_loud_db[np.minimum(times_s / FRAME_S, len(under_loud_db) - 1).astype(np.intp)]
        return np.flatnonzero(depths_db <= max(_VOWELS_DB, depths_db.min()))

    samples, pitch = sentence.at(_PITCH_RATE_HZ), sentence.pitch(_PITCH_RATE_HZ)
    times_s = pitch.grid.centres() / _PITCH_RATE_HZ
    chosen = in_vowels(times_s)
    correlations = np.vstack([band_harmonicity(samples, pitch, _BANDS_HZ), pitch.correlation])[
        :, chosen
    ].clip(0, 1)
    harmonicity_db = 10 * np.log10((correlations + 0.1) / (1.001 - correlations))
    cpps_times_s, cpps_db = sentence.once(cpps_of)
    gne, _ = noise.gne(sentence.at(noise.RATE), (times_s[chosen[::4]] * noise.RATE).astype(np.int32))
    contours = *harmonicity_db, cpps_db[in_vowels(cpps_times_s)], -np.log(1.02 - gne)

    pulses, semitones = find_pulses(samples, pitch), 12 * np.log2(pitch.period_samples)
    unsteadiness = [
        (jitter_percent(pulses) or _WORST_JITTER_PERCENT) + 0.05,
        (shimmer_percent(pulses) or _WORST_SHIMMER_PERCENT) + 0.05,
        *(_mean_step(semitones, order, chosen) + 0.005 for order in (1, 2)),
        quantile(semitones[chosen], 0.75) - quantile(semitones[chosen], 0.25) + 0.2,
    ]
    summaries = [(own.mean(), quantile(own, 0.1), quantile(own, 0.9)) for own in contours]
    voicing = pitch.voiced[chosen].mean(), quantile(semitones[chosen], 0.5)
    return np.concatenate([*summaries, np.log(unsteadiness), voicing], dtype=np.float32)


def _mean_step(semitones: AnyArray, order: int, chosen: Indices) -> float:
    steps = np.abs(np.diff(semitones, order, prepend=[semitones[0]] * order))
    return float(np.minimum(steps[chosen], _LARGEST_STEP_SEMITONES).mean())
