"""The clinical measures of read speech."""

from collections.abc import Sequence

import numpy as np

from edgevoice.arrays import Float32, Float64, Samples
from edgevoice.measures.table import SPEECH_MEASURES
from edgevoice.speech.avqi import avqi_parts, cpps_frames
from edgevoice.speech.judge import RATE_HZ
from edgevoice.take import Take
from edgevoice.take.judge import TAKE_RMS
from edgevoice.take.spectrum import fills_band

# AVQI's band, and the rate that it is worked out at: a resampler must leave the whole band alone.
_WIDE_HZ, _WIDE_RATE_HZ = 10000, 24000
_CLIFF_DB = 38.0


def cpps_of(sentence: Take) -> tuple[Float64, Float32]:
    return cpps_frames(sentence.samples, sentence.rate)


def measure_speech(
    sentences: Sequence[Take], spoken: Sequence[Take], vowel: Take | None
) -> dict[str, float | None]:
    """CPPS of the sentences, and AVQI of what was `spoken`. That needs cycles, and a vowel up to 8 kHz."""
    found: dict[str, float | None] = dict.fromkeys(SPEECH_MEASURES)
    found["speech_cpps_db"] = float(np.concatenate([each.once(cpps_of)[1] for each in sentences]).mean())
    if vowel is None or not _reaches(vowel, RATE_HZ // 2):
        return found
    takes = [*sentences, vowel]
    band_hz = _WIDE_HZ if all(_reaches(each, _WIDE_HZ) for each in takes) else RATE_HZ // 2
    rate = min(_WIDE_RATE_HZ, *(each.rate for each in takes))
    loudest = max(each.recorded_rms for each in takes)

    def as_recorded(take: Take) -> Samples:
        return take.at(rate) * np.float32(take.recorded_rms / loudest / TAKE_RMS)

    parts = avqi_parts(as_recorded(vowel), np.concatenate([*map(as_recorded, spoken)]), rate, band_hz)
    return found | {"avqi": parts.avqi, "avqi_band_khz": band_hz // 1000} if parts else found


def _reaches(take: Take, band_hz: int) -> bool:
    """Audio that was upsampled does not, whatever its rate."""
    if take.rate < 2 * band_hz:
        return False
    return take.spectra is None or fills_band(take.spectra, band_hz - 1600, band_hz - 800, cliff_db=_CLIFF_DB)
