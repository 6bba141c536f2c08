"""CPPS and the noise measures against plain float64 oracles, one frame at a time."""

import numpy as np
import pytest

from edgevoice.core import noise
from edgevoice.core.cpps import cpps_contour
from edgevoice.core.grid import Grid
from synthetic import HEALTHY, HOARSE, vowel

pytestmark = pytest.mark.usefixtures("instruction_set")
VOICES = pytest.mark.parametrize("voice", [HEALTHY, HOARSE], ids=["healthy", "hoarse"])
# Both ends, and a count that fills no whole number of vectors.
CENTRES = np.linspace(0, 4000, 19).astype(np.int32)


def around(samples, centre, length):
    start = np.clip(centre - length // 2, 0, len(samples) - length)
    return samples[start : start + length].astype(float)


def parabola_top(before, middle, after, reach):
    bend, slope, _ = np.polyfit([-1, 0, 1], [before, middle, after], 2)
    offset = np.clip(-slope / (2 * bend), -reach, reach) if bend < 0 else reach * np.sign(slope)
    return offset, middle + slope * offset + bend * offset**2


def cpps_oracle(samples, rate, centre):
    length, step = rate // 10, rate // 500
    frame = around(samples, centre, length + 4 * step + 1)
    emphasised = frame[1:] - np.exp(-2 * np.pi * 50 / rate) * frame[:-1]
    pieces = np.lib.stride_tricks.sliding_window_view(emphasised, length)[::step]
    window = np.exp(-48 * ((np.arange(1, length + 1) - (length + 1) / 2) / (length + 1)) ** 2) - np.exp(-12)
    spectra = np.fft.rfft((pieces - pieces.mean(axis=1, keepdims=True)) * window, 1024 * rate // 10000)
    power = np.mean(np.fft.irfft(np.log(np.abs(spectra[:, :513]) ** 2)) ** 2, axis=0)[:513]
    nearby = [power[max(q - 5, 0) : q + 6] for q in range(513)]
    level = 10 * np.log10([np.trapezoid(part) / (len(part) - 1) for part in nearby])
    slope = np.sort(level[257:] - level[:256])[127] / 257
    intercept = np.median(level - slope * np.arange(513))
    tops = []
    for q in range(31, 167):
        is_peak = level[q - 1] < level[q] >= level[q + 1]
        offset, height = parabola_top(*level[q - 1 : q + 2], 0.5) if is_peak else (0, level[q])
        tops.append((height, q + offset))
    height, position = max(tops)
    return height - intercept - slope * position


@VOICES
@pytest.mark.parametrize("rate", [10000, 20000])
def test_cpps_matches_its_oracle(rate, voice):
    samples = vowel(0.48, rate, 150, **voice)
    centres = Grid.centred(len(samples), round(0.108 * rate) + 1, rate // 50).centres()
    expected = [cpps_oracle(samples, rate, centre) for centre in centres]
    # The medians are found to 0.004 dB, and single precision shows in the log of a spectral null.
    np.testing.assert_allclose(cpps_contour(samples, rate), expected, atol=0.02)


def period_spectrum(samples, centre, period, periods, pedestal):
    half = int(np.float32(period) * np.float32(periods / 2))
    window = pedestal + (1 - pedestal) * np.cos(np.pi * np.arange(-half, half + 1) / (period * periods)) ** 2
    size = next(size for size in (256, 512, 1024, 2048) if period * periods <= 0.83 * size)
    power = np.abs(np.fft.rfft(around(samples, centre, 2 * half + 1) * window, size)) ** 2
    return power, np.fft.rfftfreq(size, 1 / noise.RATE)


def runs(labels):
    return np.split(np.arange(len(labels)), np.flatnonzero(np.diff(labels)) + 1)


def de_krom_oracle(samples, centre, period):
    power, hz = period_spectrum(samples, centre, period, 10, 0)
    power, hz = power[hz <= 2500], hz[hz <= 2500]
    band, bins = (hz >= 60) & (hz <= 2000), np.arange(len(power))
    cepstrum = np.fft.irfft(np.log(power + 1e-11 * power[band].sum()))[bins]
    peak = max(bins[np.abs(bins - period / 2) <= 0.15 * period / 2], key=cepstrum.__getitem__)
    spacing = peak + parabola_top(*cepstrum[peak - 1 : peak + 2], 0.5)[0]
    is_positive = (cepstrum > 0) & (bins > spacing / 2)
    rahmonics = np.zeros(len(bins))
    for run in runs(is_positive):
        if is_positive[run[0]] and (np.abs(run - spacing * np.round(run / spacing)) < 1).any():
            rahmonics[run] = cepstrum[run]
    ripple = np.fft.hfft(rahmonics)[bins]
    floor = power / np.exp(ripple)
    for run in runs(np.floor(bins * spacing / (2 * bins[-1]))):
        floor[run] *= np.exp(ripple[run].min())
    return 10 * np.log10(power[band].sum() / floor[band].sum())


def kasuya_oracle(samples, centre, period):
    power, hz = period_spectrum(samples, centre, period, 7, 0.08)
    harmonic = hz * period / noise.RATE
    is_peak = np.abs(harmonic - np.round(harmonic)) < 2 / 7
    floor, parts = power.copy(), runs(is_peak)
    for index in range(2, len(parts), 2):
        # A valley that the top of the band cuts short is not used.
        valleys = [parts[near] for near in (index - 1, index + 1) if near < len(parts) - 1]
        floor[parts[index]] = np.mean([power[valley].mean() for valley in valleys])
    return min(0, 10 * np.log10(floor[hz >= 1000].sum() / power[hz >= 1000].sum()))


@VOICES
@pytest.mark.parametrize("f0_hz", [61.3, 119.1, 231.7, 587.3])
@pytest.mark.parametrize(
    ("kernel", "oracle"), [(noise.cepstral_hnr_db, de_krom_oracle), (noise.nne_db, kasuya_oracle)]
)
def test_noise_between_harmonics_matches_its_oracle(kernel, oracle, f0_hz, voice):
    samples = vowel(0.4, noise.RATE, f0_hz, **voice)
    # At 119 and 232 Hz, these periods fall either side of a change in the transform's size.
    periods = (noise.RATE / f0_hz * np.linspace(0.98, 1.02, len(CENTRES))).astype(np.float32)
    expected = [oracle(samples, *frame) for frame in zip(CENTRES, periods.tolist(), strict=True)]
    np.testing.assert_allclose(kernel(samples, CENTRES, periods), expected, atol=0.01)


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
