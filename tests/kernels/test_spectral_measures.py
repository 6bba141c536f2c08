"""CPPS and the noise measures against Praat, signals whose answers are known, and a full-rate GNE."""

import numpy as np
import pytest

from edgevoice.core import noise
from edgevoice.core.cpps import AS_IN_PRAAT, SPARSE, cpps_contour
from synthetic import HEALTHY, HOARSE, vowel

pytestmark = pytest.mark.usefixtures("instruction_set")
VOICES = pytest.mark.parametrize("voice", [HEALTHY, HOARSE], ids=["healthy", "hoarse"])
# Both ends, and a count that fills no whole number of vectors.
CENTRES = np.linspace(0, 4000, 19).astype(np.int32)


def around(samples, centre, length):
    start = np.clip(centre - length // 2, 0, len(samples) - length)
    return samples[start : start + length].astype(float)


# By Praat 6.1.38, with the commands in docs/measures.md. It has no build for ARM, where these tests also run.
@pytest.mark.parametrize(
    ("voice", "f0_hz", "praats_db"),
    [
        (HEALTHY, 95, 21.65),
        (HEALTHY, 230, 17.45),
        (HOARSE, 95, 10.18),
        (HOARSE, 230, 6.99),
        ({"breath_db": 10}, 95, 2.75),
        ({"breath_db": 10}, 230, 2.58),
    ],
)
@pytest.mark.parametrize("averaging", [AS_IN_PRAAT, SPARSE])
def test_cpps_is_praats(voice, f0_hz, praats_db, averaging):
    samples = vowel(0.5, 20000, f0_hz, **voice)
    assert cpps_contour(samples, 20000, 0.002, averaging).mean() == pytest.approx(praats_db, abs=0.2)


def harmonics_in_noise(f0_hz, ratio_db):
    """Equal harmonics with white noise `ratio_db` under them, in any band. Also frames, and their periods."""
    rng, time_s = np.random.default_rng(0), np.arange(2 * noise.RATE) / noise.RATE
    harmonics = sum(np.sin(2 * np.pi * (hz * time_s + rng.random())) for hz in np.arange(f0_hz, 5000, f0_hz))
    samples = harmonics + rng.standard_normal(len(time_s)) * harmonics.std() * 10 ** (-ratio_db / 20)
    centres = np.linspace(0, len(time_s), 51).astype(np.int32)
    return samples.astype(np.float32), centres, np.full(51, noise.RATE / f0_hz, np.float32)


# At 119 and 232 Hz the windows just fill a transform.
PITCHES = pytest.mark.parametrize("f0_hz", [61.3, 119.1, 231.7, 587.3])


@PITCHES
@pytest.mark.parametrize("ratio_db", [0, 10, 20])
def test_nne_is_the_known_share_of_noise(f0_hz, ratio_db):
    share_db = -10 * np.log10(1 + 10 ** (ratio_db / 10))
    assert noise.nne_db(*harmonics_in_noise(f0_hz, ratio_db)).mean() == pytest.approx(share_db, abs=0.7)


@PITCHES
def test_de_kroms_hnr_follows_the_known_ratio(f0_hz):
    """Its floor follows the troughs of the noise, so it reads about 2 dB high."""
    ratios_db = np.array([10, 15, 20])
    found_db = [noise.cepstral_hnr_db(*harmonics_in_noise(f0_hz, own)).mean() for own in ratios_db]
    assert found_db == pytest.approx(ratios_db + 2, abs=1.5)


@pytest.mark.parametrize("kernel", [noise.cepstral_hnr_db, noise.nne_db])
def test_a_frame_does_not_depend_on_its_neighbours_in_a_vector(kernel):
    samples = vowel(0.4, noise.RATE, 119.1, **HOARSE)
    periods = (noise.RATE / 119.1 * np.linspace(0.98, 1.02, len(CENTRES))).astype(np.float32)
    alone = [kernel(samples, CENTRES[at : at + 1], periods[at : at + 1])[0] for at in range(len(CENTRES))]
    np.testing.assert_allclose(kernel(samples, CENTRES, periods), alone, atol=1e-4)


def envelopes_oracle(samples, centre):
    """[band, sample] at the full rate, over 40 ms and a little more."""
    frame = around(samples, centre, 525)
    frame -= frame.mean()
    windowed = frame[69:469] * np.hanning(400)
    correlation = np.correlate(windowed, windowed, "full")[399:413]
    correlation[0] *= 1 + 1e-5
    predictor = np.linalg.solve(correlation[np.abs(np.arange(13)[:, None] - np.arange(13))], correlation[1:])
    spectrum = np.fft.fft(np.convolve(frame, [1, *-predictor], "valid"))
    off_centre = (np.fft.fftfreq(512, 1 / noise.RATE) - np.arange(500, 4501, 300)[:, None]) / 1000
    bands = np.where(np.abs(off_centre) < 0.5, np.cos(np.pi * off_centre) ** 2, 0)
    return np.abs(np.fft.ifft(spectrum * bands))[:, 55:463]


def gne_oracle(envelopes):
    """Of [frame, band, sample], at every whole lag within 0.3 ms."""
    centred = envelopes - envelopes.mean(axis=(0, 2), keepdims=True)
    middle = centred[..., 4:-4]
    sizes = np.sqrt(np.sum(middle**2, axis=(0, 2)))
    lagged = [np.einsum("fan,fbn->ab", middle, centred[..., 4 + lag : 404 + lag]) for lag in range(-3, 4)]
    return np.triu(np.max(lagged, axis=0) / np.outer(sizes, sizes), 2).max()


@VOICES
@pytest.mark.parametrize("f0_hz", [90, 240])
def test_gne_matches_a_full_rate_oracle(f0_hz, voice):
    samples = vowel(0.4, noise.RATE, f0_hz, **voice)
    envelopes = np.array([envelopes_oracle(samples, centre) for centre in CENTRES])
    contour, together = noise.gne(samples, CENTRES)
    # The kernel reads every fourth point of an envelope, and finds the lags between with a parabola.
    np.testing.assert_allclose(contour, [gne_oracle(frame[None]) for frame in envelopes], atol=0.01)
    assert together == pytest.approx(gne_oracle(envelopes), abs=0.005)
