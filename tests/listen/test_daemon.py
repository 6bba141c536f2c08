"""The whole command, fed from files and pipes."""

import json
import os
import queue
import resource
import shutil
import signal
import socket
import subprocess
import sys
import threading
from unittest.mock import Mock

import numpy as np
import pytest
import soundfile

import edgevoice
import support
import synthetic
from edgevoice.listen.events import Status, View
from edgevoice.listen.outputs import Output, Outputs, Wiring, lights
from edgevoice.listen.outputs.lights import Lights
from edgevoice.listen.settings import Config, GpioSettings
from edgevoice.model import find_model
from edgevoice.results.store import Store
from edgevoice.take.reasons import ADVICE
from kiosk_rig import PATIENCE_S, RATE, endless_wav_header, pcm, spoken, until

ONE_TAKE = "[visit]\nmax_takes = 1\n"
VOWEL = spoken(room_s=1.1)[round(0.4 * RATE) :]  # some models wait for a second of room after it


@pytest.fixture
def wav(tmp_path):
    soundfile.write(tmp_path / "two.wav", np.concatenate([VOWEL, spoken(synthetic.HOARSE)]), RATE)
    (tmp_path / "one.toml").write_text(ONE_TAKE)
    return tmp_path / "two.wav"


def piped(listen, config=ONE_TAKE, **options):
    daemon = listen("--input", "-", config=config, **options)
    daemon.send(endless_wav_header())
    daemon.next("listening")
    return daemon


def visit(daemon):
    daemon.send(pcm(VOWEL))
    return daemon.next("result")


def test_a_replay_prints_and_stores_each_result_and_keeps_no_audio(wav, tmp_path):
    words = ("listen", "--config", tmp_path / "one.toml", "--input", wav)
    environment = os.environ | {"XDG_STATE_HOME": str(tmp_path / "state")}
    printed = support.run_edgevoice(*words, env=environment).stdout
    stored = support.run_edgevoice("results", "--json", env=environment).stdout.splitlines()
    assert len(stored) == 2
    for result in map(json.loads, stored):
        assert f"Code {result['code']}" in printed
        assert result["measures"]["f0_hz"] == pytest.approx(120, abs=3)
    assert [path.name for path in (tmp_path / "state/edgevoice").iterdir()] == ["results.db"]


@pytest.mark.parametrize("layout", [("WAV", "PCM_24"), ("WAVEX", "FLOAT"), ("FLAC", "PCM_16")])
def test_a_pipe_gives_what_its_file_gives(listen, tmp_path, layout):
    soundfile.write(tmp_path / "a", np.stack([VOWEL * 0, VOWEL], 1), RATE, layout[1], format=layout[0])
    from_file = listen("--input", tmp_path / "a").next("result")
    daemon = listen("--input", "-")
    daemon.send((tmp_path / "a").read_bytes())
    daemon.process.stdin.close()
    assert daemon.next("result")["score"] == from_file["score"] is not None
    assert daemon.process.wait(PATIENCE_S) == 0


@pytest.mark.parametrize("content", ["", "RIFF....WAVEfmt ", "hello"])
def test_a_pipe_of_something_else_gets_one_line(tmp_path, content):
    done = support.run_edgevoice("listen", "--input", "-", "--store", tmp_path / "a", input=content, status=1)
    assert len(done.stderr.splitlines()) == 1


def test_a_lossy_recording_is_not_replayed(tmp_path):
    soundfile.write(tmp_path / "a.mp3", VOWEL, RATE, compression_level=0.9)
    done = support.run_edgevoice("listen", "--input", tmp_path / "a.mp3", "--store", tmp_path / "a", status=1)
    assert ADVICE["lossy_coding"] in done.stderr


def test_saved_audio_gives_the_same_score_again(listen, tmp_path):
    daemon = piped(listen, ONE_TAKE + "[recordings]\nkeep_days = 7")
    result = visit(daemon)
    assert daemon.stop() == 0
    (path,) = (tmp_path / "results-recordings").glob(f"{result['code']}*")
    assert edgevoice.load_model().screen(*edgevoice.read_audio(path)).score == result["score"]


@pytest.mark.parametrize(("how", "status"), [(signal.SIGTERM, 0), (signal.SIGINT, 130)])
def test_stopping_gives_an_open_visit_its_result(listen, how, status):
    daemon = piped(listen, config="")
    daemon.send(pcm(np.clip(VOWEL * 8, -1, 1)))
    assert daemon.next("take")["reason"] == "clipping"
    assert daemon.stop(how) == status
    assert [record.decision for record in Store(daemon.store).records()] == ["unusable"]


def test_sighup_loads_a_good_model_and_keeps_the_old_for_a_bad_one(listen, tmp_path):
    model = shutil.copy(find_model(None), tmp_path / "first.evm")
    daemon = piped(listen, 'model = "first.evm"\n' + ONE_TAKE)
    shutil.copy(model, tmp_path / "second.evm")
    model.write_bytes(model.read_bytes()[:-9])
    daemon.process.send_signal(signal.SIGHUP)
    assert "Keeping the model first@" in daemon.next("fault")["message"]
    assert visit(daemon)["model"].startswith("first@")
    daemon.config.write_text('model = "second.evm"')
    daemon.process.send_signal(signal.SIGHUP)
    daemon.next("model")
    assert visit(daemon)["model"].startswith("second@")


def test_a_disk_that_takes_no_more_is_reported_once_and_screening_goes_on(listen):
    """A limit on the size of files fails writes as a full disk does, and needs no privileges."""
    daemon = piped(listen)
    codes = [visit(daemon)["code"]]
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (2048, resource.RLIM_INFINITY))
    for unsaved in (visit(daemon), visit(daemon)):
        assert unsaved["code"] is None
        assert unsaved["score"] is not None
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    codes.append(visit(daemon)["code"])
    assert daemon.log.count("Results are not being saved") == daemon.log.count("store works again") == 1
    first, *retried, last = (record.code for record in Store(daemon.store).records())
    assert ([first, last], len(retried)) == (codes, 2)


def test_a_store_that_cannot_be_made_and_a_full_stdout_do_not_stop_it(wav, tmp_path):
    command = [*support.EDGEVOICE, "listen", "--config", tmp_path / "one.toml", "--input", wav, "--store"]
    done = subprocess.run([*command, wav / "results.db"], capture_output=True, text=True)
    assert (done.stdout.count("Not saved."), done.returncode) == (2, 1)
    with open("/dev/full", "wb") as full:  # noqa: PTH123
        done = subprocess.run([*command, tmp_path / "a.db"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.stderr.count("Results cannot be printed") == 1
    assert len(list(Store(tmp_path / "a.db").records())) == 2


def test_the_journal_gets_no_outcome_measure_or_code(wav, tmp_path):
    with (tmp_path / "journal").open("wb") as journal:
        status = os.fstat(journal.fileno())
        subprocess.run(
            [*support.EDGEVOICE, "listen", "--json", "--input", wav, "--store", tmp_path / "a.db"],
            stdout=journal,
            stderr=journal,
            env=os.environ | {"JOURNAL_STREAM": f"{status.st_dev}:{status.st_ino}"},
            check=True,
        )
    assert list(Store(tmp_path / "a.db").records())
    assert (tmp_path / "journal").read_text() == f"edgevoice: Listening on {wav} (44100 Hz, 1 channel).\n"


def test_the_watchdog_is_fed_by_audio_alone(listen, short_path):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(short_path / "notify"))
        systemd.settimeout(PATIENCE_S)
        daemon = piped(listen, env={"NOTIFY_SOCKET": str(short_path / "notify"), "WATCHDOG_USEC": "1"})
        assert systemd.recv(99).startswith(b"READY=1")
        daemon.process.send_signal(signal.SIGHUP)  # the loop turns, with no audio
        daemon.next("model")
        daemon.send(pcm(VOWEL[:100]))
        assert systemd.recv(99) == b"WATCHDOG=1"
        daemon.stop()
        assert systemd.recv(99) == b"STOPPING=1"


def test_an_output_that_hangs_or_fails_delays_no_other():
    outputs, seen, released = Outputs(), [], threading.Event()
    for part, handle in [("log", seen.append), ("stuck", lambda _: released.wait()), ("broken", float)]:
        notices = (View, Status) if part == "log" else (View,)
        members = {"part": part, "notices": notices, "patience_s": 0.1, "handle": staticmethod(handle)}
        outputs.add(type(part, (Output,), members)())
    for phase in ("idle", "listening"):
        outputs.send(View(phase))
    until(lambda: len(seen) == 3)
    outputs.close()
    released.set()
    assert [notice.phase for notice in seen if isinstance(notice, View)] == ["idle", "listening"]
    assert [notice.details for notice in seen if isinstance(notice, Status)] == [{"part": "broken"}]


def test_a_reader_that_stalls_holds_up_no_visit_and_one_that_leaves_ends_the_command(tmp_path):
    soundfile.write(tmp_path / "many.wav", np.tile(VOWEL, 12), RATE)
    (tmp_path / "one.toml").write_text(ONE_TAKE)
    words = ["--json", "--config", tmp_path / "one.toml", "--input", tmp_path / "many.wav"]
    command = [*support.EDGEVOICE, "listen", *words, "--store", tmp_path / "a.db"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, pipesize=4096) as process:
        until(lambda: process.stdout.peek(1) and len(list(Store(tmp_path / "a.db").records())) == 12)
        process.stdout.close()
        assert process.wait(PATIENCE_S) == 141


def test_the_button_and_lights(monkeypatch):
    from gpiozero import Device
    from gpiozero.pins.mock import MockFactory

    monkeypatch.setattr(Device, "pin_factory", pins := MockFactory())
    presses = queue.SimpleQueue()
    panel = Lights(Wiring(Config(gpio=GpioSettings(17, 22, 23, 24)), presses.put, Outputs(), None))
    pins.pin(17).drive_low()
    assert presses.get(timeout=PATIENCE_S) == "start"
    for view, lit in [
        (View("listening"), [22]),
        (View("result", outcome="normal"), [23]),
        (View("result", outcome="pathological"), [24]),
        (View("result"), []),
    ]:
        panel.handle(view)
        assert [pin for pin in (22, 23, 24) if pins.pin(pin).state] == lit
    panel.handle(View("away"))
    until(lambda: pins.pin(22).state)
    panel.close()


def test_the_headers_chip_is_found_by_its_label(monkeypatch, tmp_path):
    labels = {0: "gpio-brcmstb@107d508500", 15: "pinctrl-rp1"}
    for chip in labels:
        (tmp_path / f"gpiochip{chip}").touch()
    lgpio = Mock(error=OSError, gpiochip_open=int, gpio_get_chip_info=lambda chip: [0, 54, "", labels[chip]])
    monkeypatch.setitem(sys.modules, "lgpio", lgpio)
    monkeypatch.setitem(sys.modules, "gpiozero.pins.lgpio", Mock(LGPIOFactory=dict))
    monkeypatch.setattr(lights, "DEVICES", tmp_path)
    assert lights._header_pins() == {"chip": 15}


def test_a_button_stops_visits_starting_by_voice_unless_it_is_broken(listen):
    config = ONE_TAKE + "[gpio]\nbutton = 17"
    daemon = piped(listen, config, env={"GPIOZERO_PIN_FACTORY": "mock"})
    daemon.send(pcm(VOWEL))
    daemon.process.stdin.close()
    assert daemon.process.wait(PATIENCE_S) == 0
    assert not list(Store(daemon.store).records())
    daemon = piped(listen, config, env={"GPIOZERO_PIN_FACTORY": "absent"})
    assert visit(daemon)["code"]
    assert "button and lights cannot be used" in daemon.log
