"""The measures that clinicians know, for one take."""

import math
from typing import Any, TypeAlias

import numpy as np

from edgevoice.arrays import Float32, Samples
from edgevoice.audio.samples import as_audio
from edgevoice.core import noise
from edgevoice.core.cpps import CEPSTRUM_RATE, SPARSE, cpps_contour
from edgevoice.core.grid import Grid
from edgevoice.core.pitch import Pitch, band_harmonicity, best_correlation_at_full_band, half_range, ratio_db
from edgevoice.core.pulses import find_pulses, jitter_percent, shimmer_percent
from edgevoice.limits import DEFAULT_LIMITS
from edgevoice.measures.modulation import SHORTEST_TREMOR_S, period_doubling_percent, tremor
from edgevoice.measures.table import MEASURES
from edgevoice.measures.voice import Voice, follow_voice
from edgevoice.take import Refusal, Take
from edgevoice.take.contour import median
from edgevoice.take.recording import cut_take, whole_take
from edgevoice.take.spectrum import fills_band, spectrogram

Measures: TypeAlias = dict[str, float | None]
Findings: TypeAlias = dict[str, float | str]  # a value, or the key of the reason why there is none

RATE = 2 * CEPSTRUM_RATE
HARMONICITY_BANDS_HZ = (500, 1500), (2500, 4000)
SHORTEST_S = 0.12  # one frame of CPPS
_FEWEST_VOICED_FRAMES = 5  # noise alone can pass for voiced in fewer
_PERIODIC_CORRELATION, _PERIODIC_SHARE = 0.6, 0.4
_FAINTEST_TREMOR_SEMITONES = 0.15
_HNR_SILENCE_SHARE = 0.1
_OF_CYCLES = (
    "f0_hz",
    "f0_sd_semitones",
    "jitter_percent",
    "shimmer_percent",
    "period_doubling_percent",
    "tremor_semitones",
    "tremor_hz",
)
# Under these real bit rates a coding spoils all but a few measures, as benchmarks/lossy_measures.py shows.
_TRANSPARENT_FROM_KBPS = {"AAC": 109, "MP3": 109, "Opus": 79}
_SURVIVE_CODING = {"f0_hz", "f0_sd_semitones", "nne_db", "harmonicity_high_db", "snr_db", "tremor_semitones"}
_FRAMES = 48  # of a costly measure, over a vowel of the usual length
_CLIFF_DB = 25
_TEST_SIGNALS = ("tone", "hum")  # no voice, but what people check a meter with


def measure(samples: Any, rate: int, *, whole: bool = False) -> Measures:
    """The clinical measures of the vowel that `screen` finds, or with `whole` of all the samples.

    One that cannot be had is None. They all are if the recording holds no usable vowel; `screen` says why.
    Other vowels than /a/ are measured too, and a steady tone is measured whole.
    """
    audio = as_audio(samples, rate)
    take = None if whole else cut_take(audio, DEFAULT_LIMITS._replace(admits_any_vowel=True))
    if whole or (isinstance(take, Refusal) and take.reason in _TEST_SIGNALS):
        take = _levelled(whole_take(audio))
    return dict.fromkeys(MEASURES) if take is None or isinstance(take, Refusal) else measure_take(take)


def measure_take(take: Take) -> Measures:
    """Every key of MEASURES, for samples that are finite, hold no DC and are not silent."""
    return {key: None if isinstance(found, str) else found for key, found in take.once(_findings).items()}


def why_null(take: Take) -> dict[str, str]:
    """A key of NULL_REASONS for each measure that is None."""
    return {key: found for key, found in take.once(_findings).items() if isinstance(found, str)}


def _findings(take: Take) -> Findings:
    found: Findings = dict.fromkeys(MEASURES, "too_short")
    if take.duration_s >= SHORTEST_S:
        voice = take.once(follow_voice)
        found |= (
            _cycle_measures(take, voice) if _is_periodic(voice) else dict.fromkeys(_OF_CYCLES, "aperiodic")
        )
        found |= _noise_measures(take, voice.pitch)
    found["snr_db"] = "no_room" if take.snr_db is None else take.snr_db
    if take.coding and take.coding.kbps < _TRANSPARENT_FROM_KBPS.get(take.coding.name, math.inf):
        found |= {key: "lossy_coding" for key in MEASURES if key not in _SURVIVE_CODING}
    return found


def _levelled(take: Take) -> Take | None:
    reach = half_range(take.samples)
    if not 1e-30 < reach < np.inf:
        return None
    scaled = take.samples / np.float32(reach)
    scaled -= scaled.mean()
    return Take(scaled, take.rate)


def _is_periodic(voice: Voice) -> bool:
    """Whether the tracker follows cycles, and does not hop between the ringing of formants."""
    pitch = voice.pitch
    is_followed = voice.glides & (pitch.voiced & (pitch.correlation > _PERIODIC_CORRELATION))[1:]
    sounding = np.count_nonzero(pitch.relative_peak > _HNR_SILENCE_SHARE)
    return bool(np.count_nonzero(is_followed) >= max(_FEWEST_VOICED_FRAMES, _PERIODIC_SHARE * sounding))


def _cycle_measures(take: Take, voice: Voice) -> Findings:
    f0_hz = voice.pitch.f0_hz[voice.pitch.voiced]
    pulses = find_pulses(take.at(RATE), voice.pitch.thinned(1, RATE))
    found: Findings = {
        "f0_hz": median(f0_hz),
        "f0_sd_semitones": 12 * float(np.log2(f0_hz).std(ddof=1)),
        "jitter_percent": _or_aperiodic(jitter_percent(pulses)),
        "shimmer_percent": _or_aperiodic(shimmer_percent(pulses)),
        "period_doubling_percent": period_doubling_percent(take),
    }
    if take.duration_s >= SHORTEST_TREMOR_S:
        semitones, rate_hz = tremor(voice)
        found["tremor_semitones"] = semitones
        found["tremor_hz"] = rate_hz if semitones >= _FAINTEST_TREMOR_SEMITONES else "no_tremor"
    return found


def _noise_measures(take: Take, pitch: Pitch) -> Findings:
    samples = take.at(RATE)
    best = best_correlation_at_full_band(samples, pitch.thinned(1, RATE))
    found = {"hnr_db": _mean_where_sounding(ratio_db(best), pitch)}
    # The other measures need less band, and their windows are long enough for a wider hop.
    step = 2 if pitch.grid.frame_count < 4 * _FRAMES else 4
    narrow, pitch = take.at(noise.RATE, via=RATE), pitch.thinned(step, noise.RATE)
    low_db, high_db = ratio_db(band_harmonicity(narrow, pitch, HARMONICITY_BANDS_HZ))
    found["harmonicity_low_db"] = _mean_where_sounding(low_db, pitch)
    found["harmonicity_high_db"] = _mean_where_sounding(high_db, pitch)
    if not _reaches_5_khz(take):
        return found | dict.fromkeys(("cpps_db", "gne", "nne_db"), "narrow_band")
    nne_db = _mean_where_sounding(noise.nne_db(narrow, pitch.grid.centres(), pitch.period_samples), pitch)
    return found | {"cpps_db": _cpps_db(samples), "gne": _gne(narrow), "nne_db": nne_db}


def _or_aperiodic(value: float | None) -> float | str:
    return "aperiodic" if value is None else value


def _mean_where_sounding(contour: Float32, pitch: Pitch) -> float | str:
    """As in Praat's HNR, the fainter a frame is, the more periodic it must be to count."""
    sounding = contour[pitch.best_correlation > np.maximum(2 - pitch.relative_peak / _HNR_SILENCE_SHARE, 0)]
    return float(sounding.mean()) if len(sounding) else "aperiodic"


def _reaches_5_khz(take: Take) -> bool:
    """Telephone audio does not, whatever rate it was saved at."""
    if take.rate < noise.RATE:
        return False
    # Common resamplers leave a skirt up to 4.8 kHz. A rate under 16 kHz has little band above that, so there
    # the test starts lower and needs a deeper fall.
    low_hz, empty_db = (4800, 65) if take.rate >= 16000 else (4400, 75)
    return fills_band(take.spectra or spectrogram(take.samples, take.rate), low_hz, 8000, empty_db, _CLIFF_DB)


def _cpps_db(samples: Samples) -> float:
    """Praat takes a frame every 2 ms. A few dozen, at most 80 ms apart, give its mean to about 0.1 dB."""
    hop_s = min(max((len(samples) / RATE - SHORTEST_S) / (_FRAMES - 1), 0.01), 0.08)
    return float(cpps_contour(samples, RATE, hop_s, SPARSE).mean())


def _gne(narrow: Samples) -> float:
    frame_samples = noise.MICHAELIS.frame_samples
    hop_samples = min(max((len(narrow) - frame_samples) // (_FRAMES - 1), frame_samples), 2 * frame_samples)
    return noise.gne(narrow, Grid.centred(len(narrow), frame_samples, hop_samples).centres())[1]
