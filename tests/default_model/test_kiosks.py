import numpy as np
import pytest
from scipy import signal

from edgevoice_export.training.channels import Kiosk, coloured_noise, record_in
from synthetic import vowel

RATE = 16000


def impulse_response(kiosk):
    click = np.zeros(2 * RATE, np.float32)
    click[1000] = 1
    return record_in(kiosk._replace(room_s=0), click, RATE, np.random.default_rng(0))


def test_the_room_has_its_reverberation_time_and_direct_share():
    energy = impulse_response(Kiosk(reverb_s=0.4, direct_db=10))[1000:].astype(float) ** 2
    assert 10 * np.log10(energy[0] / energy[1:].sum()) == pytest.approx(10, abs=0.1)
    assert 10 * np.log10(energy[800:1600].sum() / energy[2400:3200].sum()) == pytest.approx(15, abs=1)


def test_the_microphone_has_its_corner_and_peak():
    response = impulse_response(Kiosk(high_pass_hz=200, peak_db=6))
    _, gains = signal.freqz(response, worN=[100, 200, 3000], fs=RATE)
    assert 20 * np.log10(np.abs(gains)) == pytest.approx([-12.3, -3, 6], abs=0.3)


@pytest.mark.parametrize("kiosk", [Kiosk(noise_db=25), Kiosk(hum_db=25)])
def test_noise_and_hum_lie_under_the_voice(kiosk):
    heard = record_in(kiosk, vowel(rate=RATE), RATE, np.random.default_rng(0))
    assert 20 * np.log10(heard[RATE : 2 * RATE].std() / heard[: RATE // 2].std()) == pytest.approx(25, abs=1)


@pytest.mark.parametrize("slope", [0, 1, 2])
def test_noise_has_its_colour(slope):
    hz, power = signal.welch(
        coloured_noise(10 * RATE, RATE, slope, np.random.default_rng(0)), RATE, nperseg=1024
    )
    assert np.polyfit(np.log(hz[10:-1]), np.log(power[10:-1]), 1)[0] == pytest.approx(-slope, abs=0.05)
