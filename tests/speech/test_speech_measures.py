"""AVQI and the CPPS of speech."""

import numpy as np
import pytest
import soxr

import edgevoice
import synthetic
from benchmarks import praat_avqi
from edgevoice.demo_voice import demo_sentence


def measures(vowel, sentences, rate):
    return edgevoice.load_model().screen(vowel, rate, speech=[(own, rate) for own in sentences]).measures


@pytest.mark.usefixtures("data")
def test_they_agree_with_praat_on_the_same_audio():
    theirs, ours = praat_avqi.paired_values(step=30).swapaxes(0, 1)
    avqi_gap, _, cpps_gap_db = np.median(np.abs(ours - theirs), axis=0)
    assert avqi_gap < 0.2
    assert cpps_gap_db < 0.3


def test_wide_audio_is_taken_to_10_khz_as_in_praat(data):
    (vowel, rate), (sentence, _) = map(
        edgevoice.read_audio, (data / "pvqd/audio/LA7011.flac", data / "speech/LA7011-away.flac")
    )
    result = edgevoice.load_model().screen(vowel, rate, speech=[(sentence, rate)] * 2)
    found, vowel = result.measures, vowel[slice(*(round(time_s * rate) for time_s in result.span_s))]
    assert found["avqi_band_khz"] == 10
    assert found["avqi"] == pytest.approx(praat_avqi.avqi(vowel, [sentence] * 2, rate), abs=0.2)


def test_audio_of_16_khz_is_taken_to_8_khz_also_when_saved_at_a_higher_rate():
    vowel, sentence = synthetic.vowel(2, 16000), demo_sentence(3.5)
    plain = measures(vowel, [sentence], 16000)
    upsampled = measures(soxr.resample(vowel, 16000, 48000), [soxr.resample(sentence, 16000, 48000)], 48000)
    assert plain["avqi_band_khz"] == upsampled["avqi_band_khz"] == 8
    assert upsampled["avqi"] == pytest.approx(plain["avqi"], abs=0.3)


def test_avqi_needs_the_vowel_and_its_band():
    speech = [(demo_sentence(3.5), 16000)]
    for vowel in (synthetic.vowel(2, 8000), 8000), (np.zeros(16000), 16000):
        found = edgevoice.load_model().screen(*vowel, speech=speech).measures
        assert found["avqi"] is None and found["speech_cpps_db"] > 10
