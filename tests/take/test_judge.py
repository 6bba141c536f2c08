import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

import not_vowels as other
from edgevoice import read_audio
from edgevoice.audio import Audio, Coding
from edgevoice.core.resample import resample
from edgevoice.limits import Limits
from edgevoice.take import Take
from edgevoice.take.contour import quantile, runs
from edgevoice.take.judge import TAKE_RMS
from edgevoice.take.reasons import ADVICE
from edgevoice.take.recording import cut_take
from edgevoice_export.training.channels import Kiosk, record_in
from not_vowels import RATE, with_room
from synthetic import HOARSE, in_room, vowel

VOWEL = vowel(2.0)


def cut(samples, rate=RATE, min_rate_hz=8000):
    return cut_take(Audio((np.asarray(samples, np.float32),), rate), Limits(min_rate_hz))


def reason(*arguments):
    return getattr(cut(*arguments), "reason", None)


def with_zeros(samples, count):
    damaged = samples.copy()
    damaged[len(samples) // 2 :][:count] = 0
    return damaged


OTHER_SOUNDS = {
    "noise": [
        other.noise(0),
        other.noise(1),
        other.noise(2),
        other.fan(150),
        other.fan(400),
        other.fan(1000),
    ],
    "hum": [other.tones(50), other.tones(120), other.buzz(60, 8), other.buzz(100, 30), other.humming()],
    "tone": [
        other.tones(440),
        other.tones(6000),
        other.tones(697, 1209),
        other.buzz(440, 20),
        other.whistle(),
        other.buzz(550, 12),
        other.buzz(900, 8),
    ],
    "cough": [other.cough(0.25), other.cough(0.6), np.tile(other.cough(0.35), 4)],
    "bang": [other.bang(0.01), other.bang(0.15), other.bang(0.05, 200), other.bang(0.4, 800)],
    "unsteady": [other.laugh()],
    "too_short": [vowel(0.2)],
    "clipping": [np.clip(VOWEL, -0.15, 0.15), np.clip(VOWEL, -1, 0.1) / 2],
    "dropout": [with_zeros(VOWEL, 64), with_zeros(VOWEL, 2048)],
}


@pytest.mark.parametrize(
    ("code", "index"), [(code, i) for code, sounds in OTHER_SOUNDS.items() for i in range(len(sounds))]
)
def test_names_what_is_wrong(code, index):
    sound = OTHER_SOUNDS[code][index]
    assert reason(sound) == code
    if code != "dropout":  # noise under the zeros makes them a mere break in the voice
        assert reason(with_room(sound)) == code


@pytest.mark.parametrize(
    "voice",
    [
        {"jitter": 0, "shimmer": 0},
        HOARSE,
        {"jitter": 0.05, "shimmer": 0.3, "breath_db": 0},
        {"breath_db": 30},
        {"f0_hz": 70},
        {"f0_hz": 350},
        {"f0_hz": 450, "jitter": 0.01, "shimmer": 0.1},
        {"f0_hz": 590, "jitter": 0.01, "shimmer": 0.1},
        {"duration_s": 0.3},
    ],
)
def test_screens_any_vowel_however_disordered(voice):
    assert reason(vowel(**voice)) is None
    assert reason(with_room(vowel(**voice))) is None


def test_each_reason_has_its_own_advice():
    assert len(set(ADVICE.values())) == len(ADVICE)
    assert cut(other.cough()).message == ADVICE["cough"]


@pytest.mark.parametrize(
    ("samples", "code"),
    [
        ([], "too_short"),
        (np.zeros(RATE), "silence"),
        (np.full(RATE, 0.4), "silence"),
        (np.random.default_rng(0).integers(-1, 2, RATE) / 2**15, "silence"),
        (np.round(VOWEL * 20) / 128, "silence"),
        (np.append(VOWEL, np.nan), "non_finite"),
        (np.append(VOWEL, -np.inf), "non_finite"),
    ],
)
def test_refuses_what_holds_no_usable_signal(samples, code):
    assert reason(samples) == code


def test_an_all_vowel_file_loses_little():
    take = cut(VOWEL + 0.2)
    assert take.span_s == pytest.approx((0, 2), abs=0.04)
    assert take.snr_db is None
    assert take.samples.mean() == pytest.approx(0, abs=1e-6)
    assert take.samples.std() == pytest.approx(TAKE_RMS)


@pytest.mark.parametrize("gain", [-1, 1e-3, 3.3, 32768])
def test_gain_changes_nothing(gain):
    recording = in_room(VOWEL, RATE)
    assert cut(recording * gain).samples * np.sign(gain) == pytest.approx(cut(recording).samples, abs=1e-5)


def test_added_silence_changes_nothing_and_is_not_room():
    take = cut(np.pad(VOWEL, (12345, 54321)))
    assert (take.samples == cut(VOWEL).samples).all()
    assert take.start_s == pytest.approx(cut(VOWEL).start_s + 12345 / RATE)
    assert take.snr_db is None


def test_leaves_out_slow_ramps():
    start_s, end_s = cut(with_room(VOWEL * signal.windows.tukey(len(VOWEL), 0.4), gap_s=1)).span_s
    assert 1.15 < start_s < 1.4
    assert 2.6 < end_s < 2.85


@pytest.mark.parametrize(("true_db", "found_db"), [(18, 18), (30, 30), (60, 40)])
def test_snr_comes_from_the_room_even_for_a_breathy_voice(true_db, found_db):
    assert cut(in_room(vowel(breath_db=10), RATE, noise_db=-true_db)).snr_db == pytest.approx(found_db, abs=1)


@pytest.mark.parametrize("noise_db", [0, 5, 12])
def test_refuses_a_loud_room(noise_db):
    assert reason(record_in(Kiosk(noise_db=noise_db), VOWEL, RATE, np.random.default_rng(0))) == "too_noisy"


def test_finds_clipping_that_was_resampled_afterwards():
    assert reason(resample(np.clip(vowel(**HOARSE), -0.08, 0.08), RATE, 44100), 44100) == "clipping"


def test_finds_a_block_that_is_simply_missing():
    smooth = resample(VOWEL, RATE, 48000)
    assert reason(np.delete(smooth, slice(40000, 40512)), 48000) == "dropout"


@pytest.mark.parametrize(
    "upsample", [lambda x: resample(x, 8000, 48000), lambda x: signal.resample_poly(x, 6, 1)]
)
def test_upsampled_telephone_audio_is_narrow(upsample):
    telephone = upsample(resample(VOWEL, RATE, 8000))
    assert reason(telephone, 48000, 8000) is None
    assert reason(telephone, 48000, 25000) == "narrow_band"
    assert reason(telephone, 48000, 16000) == "narrow_band"
    assert reason(VOWEL, RATE, 25000) is None


def test_refuses_samples_from_a_lossy_file():
    assert cut_take(Audio((VOWEL,), RATE, Coding("MP3", 64)), Limits()).reason == "lossy_coding"


def test_a_low_rate_is_narrow():
    assert "25000 Hz" in cut(resample(VOWEL, RATE, 16000), 16000, 25000).message


@pytest.mark.parametrize("gap_s", [0.1, 0.6])
def test_takes_the_vowel_after_a_cough(gap_s):
    start_s = 2 * gap_s + 0.4
    take = cut(with_room(other.cough() * 3, VOWEL, gap_s=gap_s))
    assert take.span_s == pytest.approx((start_s, start_s + 2), abs=0.06)


def test_leaves_out_a_bang_within_the_vowel():
    recording = vowel(3.0) / 8
    recording[2 * RATE :][: len(other.bang(0.02))] += 3 * other.bang(0.02)
    assert cut(recording).span_s == pytest.approx((0, 2), abs=0.06)


def test_finds_one_vowel_among_longer_sounds_in_ten_minutes():
    recording = with_room(other.noise(1, 20), VOWEL, other.tones(440), other.fan(400), gap_s=115)
    assert cut(recording).span_s == pytest.approx((250, 252), abs=0.06)


def test_analyses_only_the_start_of_an_endless_vowel():
    assert cut(np.tile(np.concatenate([VOWEL, VOWEL[::-1]]), 15)).span_s == pytest.approx((0, 15), abs=0.06)


PARTS = [VOWEL, other.noise(1), other.tones(300), np.zeros(RATE), np.ones(RATE), np.eye(1, RATE, 9)[0]]


@given(
    st.lists(
        st.tuples(st.sampled_from(PARTS), st.integers(1, 20000), st.integers(-9, 9)), min_size=1, max_size=5
    ),
    st.sampled_from([8000, 11025, 44100, 192000]),
)
def test_any_patchwork_gets_a_take_or_a_reason(parts, rate):
    outcome = cut(np.concatenate([part[:count] * 10.0**power for part, count, power in parts]), rate)
    assert np.isfinite(outcome.samples).all() if isinstance(outcome, Take) else outcome.reason in ADVICE


@given(st.lists(st.floats(-100, 100), min_size=1), st.floats(0, 1))
def test_quantile_agrees_with_numpy(values, share):
    assert quantile(np.array(values), share) == pytest.approx(np.quantile(values, share), abs=1e-9)


def test_runs_bridge_short_gaps():
    flags = np.array([0, 1, 1, 0, 1, 0, 0, 1], bool)
    assert runs(flags) == [(1, 3), (4, 5), (7, 8)]
    assert runs(flags, 1) == [(1, 5), (7, 8)]
    assert runs(flags & False) == []


@pytest.mark.parametrize(
    ("folder", "least", "most"), [("svd", 0, 0.02), ("pvqd", 0, 0.02), ("speech", 0.95, 1)]
)
def test_share_of_real_recordings_refused(data, folder, least, most):
    refused = [reason(*read_audio(path)) is not None for path in (data / folder).rglob("*.flac")]
    assert least <= np.mean(refused) <= most


@pytest.mark.parametrize("talkers", [1, 3, 5, 10])
def test_distant_talk_gets_no_verdict(data, talkers):
    rng = np.random.default_rng(talkers)
    sentences = [resample(*read_audio(path), 8000) for path in sorted((data / "speech").glob("*.flac"))]
    talk = np.concatenate([sentence / sentence.std() / 50 for sentence in sentences])
    for _ in range(10):
        crowd = sum(np.roll(talk, rng.integers(len(talk)))[:32000] for _ in range(talkers))
        assert reason(record_in(Kiosk(reverb_s=0.7, direct_db=-5, noise_db=30), crowd, 8000, rng), 8000)
