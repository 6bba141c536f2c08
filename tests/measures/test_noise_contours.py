import numpy as np
import pytest

from edgevoice.measures.noise import NAMES, noise_contours
from synthetic import HOARSE, vowel


def contours(samples, names=NAMES):
    return noise_contours(samples, 16000, 640, 320, names)


def with_white_noise(samples, noise_db):
    hiss = np.random.default_rng(1).standard_normal(len(samples)) * samples.std() * 10 ** (noise_db / 20)
    return (samples + hiss).astype(np.float32)


@pytest.mark.parametrize("f0_hz", [80, 120, 220, 400])
@pytest.mark.parametrize("kind", ["breath", "white"])
def test_each_measure_moves_steadily_with_added_noise(kind, f0_hz):
    levels_db = range(-40, 1, 5)
    if kind == "breath":
        voices = [vowel(2, 16000, f0_hz, breath_db=level) for level in levels_db]
    else:
        voices = [with_white_noise(vowel(2, 16000, f0_hz, breath_db=-60), level) for level in levels_db]
    hnr_db, gne, nne_db = np.transpose([contours(voice).mean(axis=1) for voice in voices])
    assert np.diff(hnr_db).max() < -1
    assert np.diff(nne_db).min() > 0.5
    # GNE starts near 1 and ends on the floor that 40 ms of pure noise gives, so at either end it is level.
    assert np.diff(gne)[gne[:-1] > 0.52].max() < 0
    assert gne[0] > 0.9 > 0.75 > gne[-1]


@pytest.mark.parametrize("f0_hz", [60, 120, 400, 600])
def test_de_krom_hnr_is_near_the_true_ratio(f0_hz):
    assert 20 < contours(vowel(1, 16000, f0_hz, breath_db=-20), ["hnr"]).mean() < 26


def test_aperiodic_sound_reads_as_worse_than_a_hoarse_voice():
    aperiodic, hoarse = contours(vowel(1, 16000, breath_db=60)), contours(vowel(1, 16000, **HOARSE))
    assert np.isfinite(aperiodic).all()
    assert ((hoarse.mean(axis=1) - aperiodic.mean(axis=1)) * [1, 1, -1] > 0).all()


@pytest.mark.parametrize("count", [640, 959, 960, 5001])
def test_frames_follow_the_cepstra(count):
    found = contours(vowel(0.4, 16000, 60)[:count])
    assert (found.shape, found.dtype) == ((3, (count - 640) // 320 + 1), np.float32)
    assert np.isfinite(found).all()


def test_windows_are_centred_on_the_frames():
    samples = vowel(2, 16000, 200)
    samples[15200:17440] = vowel(2, 16000, 200, breath_db=30)[15200:17440]  # centred on frame 50
    for contour in contours(samples):
        disturbed = np.flatnonzero(np.abs(contour - np.median(contour)) > np.ptp(contour) / 2)
        assert disturbed.mean() == pytest.approx(50, abs=0.6)


def test_a_subset_gives_the_same_rows():
    samples = vowel(0.5, 16000, **HOARSE)
    everything = dict(zip(NAMES, contours(samples), strict=True))
    for names in (["gne"], ["nne", "hnr"]):
        np.testing.assert_array_equal(
            contours(samples, names), np.reshape([everything[n] for n in names], (-1, 24))
        )


@pytest.mark.parametrize(("gain", "offset"), [(1e-4, 0), (-1, 0), (3e4, 0), (0.1, 0.4)])
def test_gain_polarity_and_offset_change_nothing(gain, offset):
    samples = vowel(0.5, 16000, **HOARSE)
    np.testing.assert_allclose(
        contours(samples * np.float32(gain) + np.float32(offset)), contours(samples), atol=0.02
    )
