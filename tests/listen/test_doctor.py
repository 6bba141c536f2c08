import json
import os

import numpy as np
import pytest
import soundfile

import support
from edgevoice.listen.doctor import explain_absence
from edgevoice.listen.sound.check import check_sound
from kiosk_rig import RATE, spoken

GOOD = spoken(duration_s=3, room_s=2)
TIMES_S = np.arange(len(GOOD)) / RATE
NOISE = np.random.default_rng(1).standard_normal(len(GOOD))


def gained(times_s, gains_db):
    return GOOD * 10 ** (np.interp(TIMES_S, times_s, gains_db) / 20)


@pytest.mark.parametrize(
    ("samples", "expected"),
    [
        (GOOD, {}),
        (GOOD + 0.2, {}),
        (GOOD * 0, {"level": "problem"}),
        (np.clip(GOOD * 10, -1, 1), {"level": "problem"}),
        (GOOD / 60 + NOISE * 2e-5, {"level": "warning"}),
        (GOOD + NOISE * 0.015, {"noise floor": "problem"}),
        (NOISE * 1e-3, {"level": "warning"}),
        (GOOD * (abs(TIMES_S - 3.5) < 1.6), {"gating": "problem"}),
        (gained([2, 2.2, 5, 7], [0, -12, -12, 0]), {"automatic gain": "problem"}),
        (gained([2.5, 3.5, 5, 5.1], [0, -15, -15, 0]), {"automatic gain": "warning"}),
    ],
    ids=["good", "offset", "muted", "clipped", "faint", "noisy", "room", "gate", "agc", "suppression"],
)
def test_each_fault_of_a_microphone_is_named_with_a_remedy(samples, expected):
    faults = [found for found in check_sound(samples.astype(np.float32), RATE) if found.status != "ok"]
    assert {found.check: found.status for found in faults} == expected
    assert all(found.remedy for found in faults)


def test_missing_busy_and_forbidden_are_told_apart(tmp_path, monkeypatch):
    status = tmp_path / "proc/asound/card1/pcm0c/sub0/status"
    for path in (status, tmp_path / "dev/snd/pcmC1D0c"):
        path.parent.mkdir(parents=True)
        path.write_text("closed\n")
    assert explain_absence("", tmp_path).message.startswith("Missing")
    status.write_text("state: RUNNING\nowner_pid   : 812\n")
    assert explain_absence("", tmp_path).message == "Busy: process 812 is recording from card1."
    monkeypatch.setattr(os, "access", lambda *_: False)  # root may open anything
    assert explain_absence("", tmp_path).message.startswith("Forbidden")


def doctor(*words, **options):
    lines = support.run_edgevoice("doctor", "--json", *words, **options).stdout.splitlines()
    return {found["check"]: found for found in map(json.loads, lines)}


def test_a_good_setup_passes_and_a_bad_model_and_store_do_not(tmp_path):
    soundfile.write(tmp_path / "a.wav", GOOD, RATE)
    found = doctor("--input", tmp_path / "a.wav", "--store", tmp_path / "new/results.db")
    assert all(found[check]["status"] == "ok" for check in ("model", "store", "level", "gating", "take"))
    assert not (tmp_path / "new").exists()
    found = doctor(
        *(w for flag in ("--input", "--store", "--model") for w in (flag, tmp_path / "a.wav")), status=1
    )
    assert found["model"]["status"] == found["store"]["status"] == "problem"


def test_a_missing_and_a_silent_microphone(pulse, tmp_path):
    words, options = (
        ("--seconds", 3, "--store", tmp_path / "a.db"),
        {"status": 1, "env": os.environ | pulse.env},
    )
    assert doctor(*words, **options)["microphone"]["status"] == "problem"
    pulse.start()
    found = doctor(*words, **options)
    assert found["found"]["message"].startswith("default")
    assert found["chosen"]["message"] == found["speaker"]["message"] == "default"
    assert doctor("--devices", env=options["env"]).keys() == {"found", "found output", "chosen", "speaker"}
    assert "digital silence" in found["level"]["message"]
