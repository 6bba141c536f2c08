"""The voice kernels give finite values for any samples, and refuse plans that would lead them astray."""

import numpy as np
import pytest

from edgevoice.core import cpps, noise, pitch
from edgevoice.core.grid import Grid, run_on_frames
from edgevoice.core.library import Plan
from edgevoice.core.pulses import find_pulses

pytestmark = pytest.mark.usefixtures("instruction_set")
NOISE = np.random.default_rng(0).standard_normal(3000).astype(np.float32)
TONE = np.sin(np.arange(3000, dtype=np.float32) / 9)
SOUNDS = {
    "empty": NOISE[:0],
    "one sample": NOISE[:1],
    "short": TONE[:201],
    "silence": np.zeros(3000, np.float32),
    "constant": np.ones(3000, np.float32),
    "noise": NOISE,
    "denormal": NOISE * np.float32(1e-41),
    "huge": TONE * np.float32(3e38),
    "click": np.eye(1, 3000, 1500, np.float32)[0],
    "nan": np.where(NOISE > 3, np.nan, TONE),
    "infinite": np.where(np.abs(NOISE) > 3, np.inf * NOISE, TONE),
}


@pytest.mark.parametrize("name", SOUNDS)
def test_any_samples_give_finite_values(name):
    samples = SOUNDS[name]
    track = pitch.track_pitch(samples, noise.RATE)
    centres, periods = track.grid.centres(), track.period_samples
    assert 58 < track.f0_hz.min() <= track.f0_hz.max() < 613
    for values in (
        *track[2:],
        pitch.band_harmonicity(samples, track, ((500, 1500), (2500, 9000))),
        pitch.best_correlation_at_full_band(samples, track),
        *noise.gne(samples, bands=noise.NARROW),
        *find_pulses(samples, track),
        cpps.cpps_contour(samples, noise.RATE),
        noise.cepstral_hnr_db(samples, centres, periods),
        noise.nne_db(samples, centres, periods),
        *noise.gne(samples, centres),
    ):
        assert np.isfinite(values).all()


def test_any_periods_and_centres_give_finite_values():
    periods = np.array([np.nan, np.inf, -np.inf, -5, 0, 1e-3, 1e9], np.float32)
    centres = np.array([-(2**31), -1, 0, 1500, 3000, 3001, 2**31 - 1], np.int32)
    track = pitch.track_pitch(TONE, noise.RATE, Grid(0, 500, 7))._replace(period_samples=periods)
    assert np.isfinite(pitch.band_harmonicity(TONE, track, ((500, 1500),))).all()
    assert (np.diff(find_pulses(TONE, track).times_s) > 0).all()
    assert np.isfinite(noise.cepstral_hnr_db(TONE, centres, periods)).all()
    assert np.isfinite(noise.nne_db(TONE, centres, periods)).all()


PLANS = {
    "ev_harmonicity": (
        lambda: pitch._harmonicity_plan(8000, 256, ((500, 1500),), 60),
        "ev_harmonicity_plan",
        2,
    ),
    "ev_cpps": (lambda: cpps._plan(10000)[0], "ev_cpps_plan", 1),
    "ev_cepstral_hnr": (lambda: noise._noise_plan(noise._DE_KROM, 1024), "ev_noise_plan", 2),
    "ev_nne": (lambda: noise._noise_plan(noise._KASUYA, 1024), "ev_noise_plan", 2),
    "ev_gne": (lambda: noise._gne_plan(noise.MICHAELIS), "ev_gne_plan", 1),
}


@pytest.mark.parametrize("kernel", PLANS)
@pytest.mark.parametrize("wrong", [-1, 2**31 - 1])
def test_every_size_in_a_plan_is_checked(kernel, wrong):
    make_plan, type_name, array_count = PLANS[kernel]
    fields, arrays = make_plan()._fields, np.full((array_count, 2), 50, np.float32)

    def run(**changes):
        run_on_frames(kernel, Plan(type_name, **fields | changes), TONE, np.zeros(1, np.int32), 0, *arrays)

    run()
    for name in (name for name, value in fields.items() if isinstance(value, int)):
        with pytest.raises(ValueError, match="out of range"):
            run(**{name: wrong})


def test_frames_that_do_not_fit_are_refused():
    track = pitch.track_pitch(TONE, noise.RATE)
    with pytest.raises(ValueError, match="out of range"):
        find_pulses(TONE[:1000], track)
    with pytest.raises(ValueError, match="out of range"):
        pitch.track_pitch(TONE, noise.RATE, window_s=0)
    with pytest.raises(ValueError, match="too short"):
        pitch.band_harmonicity(TONE, track._replace(period_samples=track.period_samples[:3]), ((500, 1500),))
