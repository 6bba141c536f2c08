import numpy as np
import pytest

import synthetic
from edgevoice import AudioError
from edgevoice.audio.samples import as_audio
from edgevoice.take.recording import voice_of

INTEGERS = np.round(synthetic.vowel(0.5, 16000) * 32768).astype(np.int16)
VOICE = INTEGERS / np.float32(32768)
FORMS = {
    "int16": INTEGERS,
    "big-endian": INTEGERS.astype(">i2"),
    "int32": INTEGERS.astype(np.int32) << 16,
    "uint16": (INTEGERS.astype(int) + 32768).astype(np.uint16),
    "integer list": INTEGERS.tolist(),
    "float list": VOICE.tolist(),
    "float64": VOICE.astype(float),
    "strided": np.repeat(VOICE, 2)[::2],
    "unaligned": np.frombuffer(b"\0" + VOICE.tobytes(), np.float32, offset=1),
    "column": VOICE[:, None],
    "frames first": np.stack([0 * INTEGERS, INTEGERS], 1),
    "channels first": np.stack([0 * VOICE, VOICE]),
}


def as_samples(samples, rate):
    audio = as_audio(samples, rate)
    return voice_of(audio), audio.rate


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_samples(form):
    samples, rate = as_samples(FORMS[form], np.float64(16000))
    assert (type(rate), samples.dtype) == (int, np.float32)
    assert samples.flags.c_contiguous and samples.flags.aligned
    np.testing.assert_array_equal(samples, VOICE)


def test_float32_is_not_copied():
    assert as_samples(VOICE, 16000)[0] is VOICE


def test_faulty_samples_are_left_for_the_judge():
    voice = VOICE.astype(float)
    voice[:3] = np.nan, np.inf, 1e300
    samples, _ = as_samples(np.stack([0 * VOICE, voice], 1), 16000)
    assert np.flatnonzero(~np.isfinite(samples)).tolist() == [0, 1, 2]
    signalling = np.full((4000, 2), 0x7F800001, np.uint32).view(np.float32)
    assert np.isnan(as_samples(signalling, 16000)[0]).all()
    assert len(as_samples(np.empty((0, 2)), 16000)[0]) == 0


@pytest.mark.parametrize(
    "samples",
    ["a.wav", b"RIFF", None, 3.0, [[1, 2], [3]], VOICE + 1j, np.zeros((9, 9, 9)), np.zeros((99, 99))],
)
def test_what_is_not_samples_is_refused(samples):
    with pytest.raises(AudioError):
        as_samples(samples, 16000)


@pytest.mark.parametrize("rate", [0, -16000, 7999, 192001, 44.1, 16000.5, "16000", None, np.nan, VOICE])
def test_a_wrong_rate_is_refused(rate):
    with pytest.raises(AudioError, match="sample rate"):
        as_samples(VOICE, rate)


def test_too_long_an_array_is_refused_before_it_is_converted():
    with pytest.raises(AudioError, match="20 minutes"):
        as_samples(np.broadcast_to(np.int16(0), 10**11), 16000)
