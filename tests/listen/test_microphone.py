"""Real PortAudio, reading a virtual microphone of a private PulseAudio server."""

import asyncio
import os
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import aiohttp
import numpy as np
import pytest
import soxr

import edgevoice
import support
import synthetic
from edgevoice.results.store import Store
from kiosk_rig import PATIENCE_S, RATE, pcm, spoken, until

SILENT = "[visit]\nmax_takes = 1\n[speaker]\ntones = false\n"
VOWEL = spoken()


@pytest.fixture
def kiosk(pulse, listen):
    pulse.start()
    daemon = listen("--device", "DEFA", config=SILENT, env=pulse.env)
    daemon.next("listening")
    return daemon


def works(pulse, daemon):
    pulse.play(VOWEL)
    return daemon.next("result")["score"] is not None


def test_real_recordings_get_the_decisions_that_screen_gives(data, pulse, kiosk):
    model, recordings = edgevoice.load_model(), []
    for path in sorted((data / "svd/audio").iterdir())[::50]:
        samples, rate = edgevoice.read_audio(path)
        played = synthetic.in_room(soxr.resample(samples, rate, RATE), RATE, 0.6)
        recordings.append(np.frombuffer(pcm(played), "<i2") / 32767)
    expected = [model.screen(recording, RATE) for recording in recordings]
    assert {result.decision for result in expected} == {"normal", "pathological"}
    pulse.play(np.concatenate(recordings))
    heard = [kiosk.next("result") for _ in recordings]
    assert [result["decision"] for result in heard] == [result.decision for result in expected]
    assert [record.code for record in Store(kiosk.store).records()] == [result["code"] for result in heard]
    assert kiosk.stop() == 0


def test_no_microphone_at_start_then_a_killed_server_that_comes_back(pulse, listen, short_path):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(short_path / "notify"))
        systemd.settimeout(PATIENCE_S)
        service = {"NOTIFY_SOCKET": str(short_path / "notify"), "WATCHDOG_USEC": "1"}
        daemon = listen(config=SILENT, env=pulse.env | service)
        assert systemd.recv(99).startswith(b"READY=1")
        assert systemd.recv(99) == b"WATCHDOG=1"  # it has tried again, and said nothing more
    pulse.start()
    daemon.next("listening")
    assert works(pulse, daemon)
    pulse.kill()
    daemon.next("microphone_away")
    pulse.start()
    daemon.next("listening")
    assert works(pulse, daemon)
    assert ["Waiting" in line for line in daemon.log.splitlines()] == [True, False, True, False]


def test_a_frozen_server_that_thaws(pulse, kiosk):
    pulse.process.send_signal(signal.SIGSTOP)
    assert "stopped sending audio" in kiosk.next("microphone_away")["message"]
    pulse.process.send_signal(signal.SIGCONT)
    kiosk.next("listening")
    assert works(pulse, kiosk)
    pulse.process.send_signal(signal.SIGSTOP)
    assert kiosk.stop() == 0


def test_a_close_that_hangs_for_good(pulse, kiosk):
    frozen = pulse.process
    frozen.send_signal(signal.SIGSTOP)
    try:
        pulse.socket.unlink()
        pulse.start()
        kiosk.next("restart")
        kiosk.next("listening")
        assert works(pulse, kiosk)
        assert len(kiosk.all("microphone_away")) == 1
    finally:
        frozen.kill()
        frozen.wait()


def test_an_unplugged_microphone_is_not_swapped_for_another(pulse, listen):
    pulse.start()
    pulse.run("pactl", "set-default-source", "mic.monitor", check=True)
    del pulse.env["PULSE_SOURCE"]
    daemon = listen(config=SILENT, env=pulse.env)
    daemon.next("listening")
    pulse.unplug()
    daemon.next("microphone_away")
    until(lambda: not pulse.run("pactl", "list", "short", "source-outputs").stdout)
    pulse.plug()
    pulse.run("pactl", "set-default-source", "speaker.monitor", check=True)
    assert "mic.monitor" in daemon.next("listening")["name"]
    assert works(pulse, daemon)


OVERFLOW = """
import time
import edgevoice
from edgevoice.listen import settings as config
from edgevoice.listen import listener
from edgevoice.listen.sound import microphone

microphone.BUFFER_S = 1.0
ear = listener.Listener(edgevoice.load_model(), config.VisitSettings(), starts_by_voice=False)
capture = microphone.Capture(config.MicrophoneSettings())
ear.start_visit()
print(flush=True)
while ear.view().sounding_s < 0.5:
    ear.feed(capture.read(60))
while not capture._has_lost:
    time.sleep(0.01)
while not (events := ear.feed(capture.read(60))):
    pass
print(events[0].result.reason)
capture.close()
"""


def test_an_overflow_in_the_middle_of_a_vowel_voids_the_take(pulse):
    pulse.start()
    command = [sys.executable, "-c", OVERFLOW]
    with subprocess.Popen(command, env=os.environ | pulse.env, stdout=subprocess.PIPE) as reader:
        try:
            reader.stdout.readline()
            pulse.play(spoken(duration_s=4))
            assert reader.communicate(timeout=PATIENCE_S)[0].strip() == b"dropout"
        finally:
            reader.kill()


async def touch(url):
    async with (
        aiohttp.ClientSession() as session,
        session.ws_connect(f"{url}socket", origin=url[:-1]) as page,
    ):
        await page.send_str("start")


def test_tones_are_played_and_not_listened_to(pulse, listen):
    pulse.start()
    daemon = listen("--ui", "0", config="[visit]\nsilence_s = 2", env=pulse.env | {"PULSE_SINK": "mic"})
    url = daemon.next("page")["url"]
    daemon.next("listening")
    with pulse.room_noise(), pulse.recorder() as microphone, ThreadPoolExecutor(1) as pool:
        time.sleep(1)  # the kiosk learns the room
        pool.submit(asyncio.run, touch(url)).result()  # Playwright may hold this thread's event loop
        until(lambda: np.frombuffer(microphone.read(RATE // 10), "<i2").max() > 1000)
        assert daemon.next("result")["reason"] == "silence"
    assert daemon.all("take") == []


def test_a_missing_library_gets_the_command_that_installs_it(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import ctypes.util\nctypes.util.find_library = lambda _: None"
    )
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    done = support.run_edgevoice("listen", "--store", tmp_path / "a.db", env=environment, status=1)
    assert done.stderr.endswith("sudo apt install libportaudio2\n")
