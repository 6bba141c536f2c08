"""The measures that clinicians know, for one take."""

from typing import Any, TypeAlias

import numpy as np

from edgevoice.arrays import Float32, Samples
from edgevoice.audio.samples import as_audio
from edgevoice.core import noise
from edgevoice.core.cpps import CEPSTRUM_RATE, cpps_contour
from edgevoice.core.grid import Grid
from edgevoice.core.pitch import Pitch, band_harmonicity, half_range, ratio_db
from edgevoice.core.pulses import find_pulses, jitter_percent, shimmer_percent
from edgevoice.limits import method_limits
from edgevoice.measures.table import MEASURES
from edgevoice.take import Refusal, Take
from edgevoice.take.recording import cut_take, whole_take
from edgevoice.take.spectrum import fills_band, spectrogram

Measures: TypeAlias = dict[str, float | None]

RATE = 2 * CEPSTRUM_RATE
HARMONICITY_BANDS_HZ = (500, 1500), (2500, 4000)
SHORTEST_S = 0.12  # one frame of CPPS
_FEWEST_VOICED_FRAMES = 5  # noise alone can pass for voiced in fewer
_HNR_SILENCE_SHARE = 0.1
_CLIFF_DB = 25
_TEST_SIGNALS = ("tone", "hum")  # no voice, but what people check a meter with


def measure(samples: Any, rate: int, *, whole: bool = False) -> Measures:
    """The clinical measures of the vowel that `screen` finds, or with `whole` of all the samples.

    One that cannot be had is None. They all are if the recording holds no usable vowel; `screen` says why.
    A steady tone is measured whole.
    """
    audio = as_audio(samples, rate)
    take = None if whole else cut_take(audio, method_limits("measures"))
    if whole or (isinstance(take, Refusal) and take.reason in _TEST_SIGNALS):
        take = _levelled(whole_take(audio))
    return dict.fromkeys(MEASURES) if take is None or isinstance(take, Refusal) else measure_take(take)


def measure_take(take: Take) -> Measures:
    """Every key of MEASURES, for samples that are finite, hold no DC and are not silent."""
    found: Measures = {**dict.fromkeys(MEASURES), "snr_db": take.snr_db}
    if len(take.samples) < SHORTEST_S * take.rate:
        return found
    samples, pitch = take.at(RATE), take.pitch(RATE)
    found["hnr_db"] = _mean_where_sounding(ratio_db(pitch.best_correlation), pitch)
    if np.count_nonzero(pitch.voiced) >= _FEWEST_VOICED_FRAMES:
        found |= _cycle_measures(samples, pitch)

    # The other measures need less band, and their windows are long enough to overlap at twice the hop.
    narrow, pitch = take.at(noise.RATE), pitch.thinned(2, noise.RATE)
    low_db, high_db = ratio_db(band_harmonicity(narrow, pitch, HARMONICITY_BANDS_HZ))
    found["harmonicity_low_db"] = _mean_where_sounding(low_db, pitch)
    found["harmonicity_high_db"] = _mean_where_sounding(high_db, pitch)
    if _reaches_5_khz(take):
        end_to_end = Grid.centred(len(narrow), noise.GNE_FRAME_SAMPLES, noise.GNE_FRAME_SAMPLES)
        found["cpps_db"] = _cpps_db(samples)
        found["gne"] = noise.gne(narrow, end_to_end.centres())[1]
        found["nne_db"] = _mean_where_sounding(
            noise.nne_db(narrow, pitch.grid.centres(), pitch.period_samples), pitch
        )
    return found


def _levelled(take: Take) -> Take | None:
    reach = half_range(take.samples)
    if not 1e-30 < reach < np.inf:
        return None
    scaled = take.samples / np.float32(reach)
    scaled -= scaled.mean()
    return Take(scaled, take.rate)


def _mean_where_sounding(contour: Float32, pitch: Pitch) -> float | None:
    """As in Praat's HNR, the fainter a frame is, the more periodic it must be to count."""
    sounding = contour[pitch.best_correlation > np.maximum(2 - pitch.relative_peak / _HNR_SILENCE_SHARE, 0)]
    return float(sounding.mean()) if len(sounding) else None


def _cycle_measures(samples: Samples, pitch: Pitch) -> Measures:
    f0_hz, pulses = np.sort(pitch.f0_hz[pitch.voiced]), find_pulses(samples, pitch)
    return {
        "f0_hz": float(f0_hz[len(f0_hz) // 2] + f0_hz[(len(f0_hz) - 1) // 2]) / 2,
        "f0_sd_semitones": 12 * float(np.log2(f0_hz).std(ddof=1)),
        "jitter_percent": jitter_percent(pulses),
        "shimmer_percent": shimmer_percent(pulses),
    }


def _reaches_5_khz(take: Take) -> bool:
    """Telephone audio does not, whatever rate it was saved at."""
    if take.rate < noise.RATE:
        return False
    # Common resamplers leave a skirt up to 4.8 kHz. A rate under 16 kHz has little band above that, so there
    # the test starts lower and needs a deeper fall.
    low_hz, empty_db = (4800, 65) if take.rate >= 16000 else (4400, 75)
    return fills_band(take.spectra or spectrogram(take.samples, take.rate), low_hz, 8000, empty_db, _CLIFF_DB)


def _cpps_db(samples: Samples) -> float:
    """Praat takes a frame every 2 ms. Some 80 frames, at most 40 ms apart, give nearly the same mean."""
    hop_s = min(0.04, max(0.01, len(samples) / RATE / 80))
    return float(cpps_contour(samples, RATE, hop_s).mean())
