"""The choice of devices and the mixer, on tables and listings in the form that a Pi gives them."""

import os
import sys

import pytest

from edgevoice.listen.settings import Config
from edgevoice.listen.sound import mixer
from edgevoice.listen.sound.choice import (
    Device,
    SoundError,
    choose_microphone,
    choose_speaker,
    may_be_unheard,
)

JACK = "bcm2835 Headphones: - (hw:0,0)"
HDMI = "vc4-hdmi-0: MAI PCM i2s-hifi-0 (hw:1,0)"
MICROPHONE = "Yeti Stereo Microphone: USB Audio (hw:2,0)"  # it has a headphone socket
SPEAKER = "UACDemoV1.0: USB Audio (hw:3,0)"
SPEAKERPHONE = "Jabra SPEAK 410 USB: Audio (hw:1,0)"
I2S = "snd_rpi_googlevoicehat_soundcar: Google voiceHAT SoundCard HiFi voicehat-hifi-0 (hw:2,0)"


def table(*names):
    return [Device(index, name, 48000, 2, name == "default") for index, name in enumerate(names)]


@pytest.mark.parametrize(
    ("inputs", "outputs", "microphone", "speaker", "is_doubtful"),
    [
        (
            [MICROPHONE],
            [JACK, HDMI, MICROPHONE, SPEAKER, "sysdefault", "default"],
            MICROPHONE,
            SPEAKER,
            False,
        ),
        ([MICROPHONE, "default"], [MICROPHONE, SPEAKER, "default", "dmix"], MICROPHONE, SPEAKER, False),
        ([SPEAKERPHONE], [JACK, SPEAKERPHONE, "default"], SPEAKERPHONE, SPEAKERPHONE, False),
        ([SPEAKERPHONE, MICROPHONE], [JACK, SPEAKERPHONE, MICROPHONE], MICROPHONE, SPEAKERPHONE, False),
        ([I2S], [JACK, I2S, SPEAKER], I2S, SPEAKER, False),
        ([MICROPHONE], [HDMI, MICROPHONE, JACK, "default"], MICROPHONE, JACK, True),
        ([MICROPHONE], [HDMI, MICROPHONE], MICROPHONE, MICROPHONE, True),
        ([MICROPHONE, "pulse", "default"], [SPEAKER, "pulse", "default"], "default", "default", False),
    ],
)
def test_the_devices_are_those_that_an_operator_expects(inputs, outputs, microphone, speaker, is_doubtful):
    recording = choose_microphone(table(*inputs), None)
    playing = choose_speaker(table(*outputs), None, recording.name)
    assert (recording.name, playing.name, may_be_unheard(playing, recording.name)) == (
        microphone,
        speaker,
        is_doubtful,
    )


def test_a_name_chooses_one_device_or_none():
    found = table("USB Mic: Audio (hw:2,0)", "USB Mic: Audio Pro (hw:3,0)")
    assert choose_microphone(found, "pro").index == 1
    assert choose_microphone(found, "USB Mic: Audio", exactly=True).index == 0
    assert choose_speaker(table(JACK, SPEAKER), "headphones", "").name == JACK
    with pytest.raises(SoundError, match="more than one"):
        choose_microphone(found, "usb")
    with pytest.raises(SoundError, match="No microphone named"):
        choose_microphone(found[1:], "USB Mic: Audio", exactly=True)


CM108 = """\
Simple mixer control 'Speaker',0
  Capabilities: pvolume pswitch pswitch-joined
  Limits: Playback 0 - 37
  Front Left: Playback 17 [46%] [-20.00dB] [on]
Simple mixer control 'Mic',0
  Capabilities: pvolume pvolume-joined cvolume cvolume-joined pswitch pswitch-joined cswitch cswitch-joined
  Limits: Playback 0 - 31 Capture 0 - 35
  Mono: Playback 16 [52%] [-7.00dB] [off] Capture 35 [100%] [23.00dB] [on]
Simple mixer control 'Auto Gain Control',0
  Capabilities: pswitch pswitch-joined
  Mono: Playback [on]
"""


@pytest.fixture
def amixer(tmp_path, monkeypatch):
    """A stand-in that lists the given controls. Gives the changes that were asked of it."""
    if sys.platform == "win32":
        pytest.skip("needs a shell")
    script = (
        f'#!/bin/sh\ncase "$4" in scontents) cat {tmp_path}/listing;; *) echo "$@" >> {tmp_path}/asked;; esac'
    )
    (tmp_path / "amixer").write_text(script)
    (tmp_path / "amixer").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")

    def run(listing, action):
        (tmp_path / "listing").write_text(listing)
        (tmp_path / "asked").write_text("")
        said = action()
        return said, (tmp_path / "asked").read_text().replace(
            "--mapped-volume --card 2 sset ", ""
        ).splitlines()

    return run


def test_automatic_gain_goes_off_and_the_gain_is_set(amixer):
    assert amixer(CM108, lambda: mixer.prepare_microphone(2, 55)) == (
        "Its gain is 55 %, and automatic gain is off.",
        ["'Auto Gain Control',0 off", "'Mic',0 capture 55% cap"],
    )
    said, asked = amixer("", lambda: mixer.prepare_microphone(2, 55))
    assert said.startswith("It has no gain control") and not asked


def test_a_speaker_is_turned_up_but_not_its_microphones_monitor(amixer):
    assert amixer(CM108, lambda: mixer.prepare_speaker(2))[1] == ["'Speaker',0 playback 80% unmute"]


def test_a_missing_amixer_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SoundError, match="apt install alsa-utils"):
        mixer.prepare_microphone(0, 70)


def test_the_staffs_gain_holds_until_the_setting_changes(tmp_path):
    config = Config(store=tmp_path / "results.db")
    assert mixer.gain_percent(config) == mixer.DEFAULT_GAIN_PERCENT
    mixer.remember_gain(config, 0)
    assert mixer.gain_percent(config) == 0
    assert mixer.gain_percent(config.changed({"microphone.gain_percent": 40})) == 40
