"""The daemon and a real Mosquitto, which these tests start on loopback. The vowels are synthetic."""

import contextlib
import getpass
import json
import signal
import socket
import sqlite3
import subprocess
import threading

import numpy as np
import pytest
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

import support
from edgevoice import __version__
from edgevoice.results.store import Store
from kiosk_rig import endless_wav_header, pcm, record, spoken, until

RATE = 8000
VISIT = pcm(spoken(rate=RATE, duration_s=3.2, room_s=1.2))


class Broker:
    """With one subscriber, for whom it keeps messages across its own restarts."""

    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as free, socket.create_server(("127.0.0.1", 0)) as other:
            self.port, self.guarded_port = free.getsockname()[1], other.getsockname()[1]
        self.folder, self.process, self.messages = folder, None, []
        self._subscriber = None

    def start(self, guarded_listener=""):
        settings = [f"user {getpass.getuser()}", "per_listener_settings true", "max_queued_messages 0"]
        settings += ["persistence true", f"persistence_location {self.folder}/"]
        settings += [f"listener {self.port} 127.0.0.1", "allow_anonymous true", guarded_listener]
        (self.folder / "broker.conf").write_text("\n".join(settings) + "\n")
        command = [support.require_program("mosquitto"), "-c", self.folder / "broker.conf"]
        self.process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
        until(self._answers)
        self._subscriber = self._subscriber or self.subscribe("subscriber", self.messages)

    def _answers(self):
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True
        return False

    def subscribe(self, name, messages):
        client, subscribed = Client(CallbackAPIVersion.VERSION2, name, clean_session=False), threading.Event()
        client.on_message = lambda _, __, got: messages.append((got.topic, json.loads(got.payload)))
        client.on_subscribe = lambda *_: subscribed.set()
        client.reconnect_delay_set(1, 1)
        client.connect("127.0.0.1", self.port)
        client.subscribe("#", qos=1)
        client.loop_start()
        until(subscribed.is_set)
        return client

    def all(self, kind):
        return [message for topic, message in tuple(self.messages) if topic.endswith(f"/{kind}")]

    def stop(self):
        self.process.terminate()
        self.process.wait()

    def close(self):
        if self.process:
            self.stop()
            self._subscriber.loop_stop()


@pytest.fixture
def broker(tmp_path):
    with contextlib.closing(Broker(tmp_path)) as server:
        yield server


def settings(port, more="tls = false"):
    return f'site = "Hall"\n[mqtt]\nhost = "localhost"\nport = {port}\n{more}\n'


def piped(listen, config, **options):
    daemon = listen("--input", "-", config=config, **options)
    daemon.send(endless_wav_header(RATE))
    return daemon


def stored_ids(path):
    with contextlib.closing(sqlite3.connect(path)) as database:
        return {row[0] for row in database.execute("SELECT id FROM results")}


def feed_until_killed(daemon):
    with contextlib.suppress(OSError):
        while True:
            daemon.send(VISIT)


def test_1000_results_all_arrive_across_restarts_of_the_broker_and_kills_of_the_daemon(broker, listen):
    broker.start()
    for turn, count in enumerate(np.random.default_rng(0).multinomial(1000, [1 / 6] * 6)):
        daemon = piped(listen, settings(broker.port))
        threading.Thread(target=feed_until_killed, args=[daemon], daemon=True).start()
        for number in range(count):
            daemon.next("result")
            if number == count // 2 and turn in (1, 2, 4, 5):  # away in mid-stream, and for a whole start
                broker.stop() if turn % 3 == 1 else broker.start()
        daemon.stop(signal.SIGKILL)
    piped(listen, settings(broker.port))
    expected = stored_ids(daemon.store)
    assert len(expected) >= 1000
    until(lambda: {message["id"] for message in broker.all("result")} == expected)
    until(lambda: Store(daemon.store).count_unsent() == 0)


def test_only_new_results_are_sent_and_health_has_a_last_will(broker, listen, tmp_path):
    Store(tmp_path / "results.db").add(record())
    broker.start()
    daemon = piped(listen, settings(broker.port))
    daemon.send(VISIT)
    shown = daemon.next("result")
    ((topic, sent),) = until(lambda: [each for each in broker.messages if each[0].endswith("result")])
    assert topic == f"edgevoice/{shown['kiosk']}/result"
    assert all(shown[key] == value for key, value in sent.items() if key != "id")
    assert "participant" in shown and "participant" not in sent

    retained = []
    late = broker.subscribe("late", retained)
    health = until(lambda: [each for _, each in retained if each.get("microphone")])[-1]
    late.loop_stop()
    assert (health["online"], health["version"], health["model"]) == (True, __version__, shown["model"])
    assert health["disk_free_mb"] > 0 and {"time_verified", "refusal_rate"} <= health.keys()
    daemon.stop(signal.SIGKILL)
    until(lambda: broker.all("health")[-1] == {"online": False, "kiosk": shown["kiosk"]})


def test_participant_numbers_are_sent_if_asked_and_a_replay_waits_for_its_results(broker, listen, tmp_path):
    Store(tmp_path / "results.db").add(record(participant="1234566"), to_send=True)
    broker.start()
    daemon = piped(listen, settings(broker.port, "tls = false\nparticipants = true"))
    daemon.send(VISIT)
    daemon.process.stdin.close()
    assert daemon.process.wait(60) == 0
    until(lambda: [message["participant"] for message in broker.all("result")] == ["1234566", None])
    until(lambda: broker.all("health")[-1]["online"] is False)


@pytest.fixture
def guarded(broker, tmp_path):
    """A listener with TLS and passwords, on which only `kiosk` may publish results."""
    key, certificate, passwords = (tmp_path / name for name in ("key.pem", "broker.pem", "passwords"))
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=localhost"
    words = [*request.split(), "-addext", "subjectAltName=DNS:localhost", "-keyout", key, "-out", certificate]
    subprocess.run([support.require_program("openssl"), *words], check=True, capture_output=True)
    passwords.touch(0o600)
    for user in "kiosk", "guest":
        subprocess.run(
            [support.require_program("mosquitto_passwd"), "-b", passwords, user, "sésame"], check=True
        )
    (tmp_path / "rights").write_text(
        "user kiosk\ntopic write edgevoice/#\nuser guest\ntopic write edgevoice/+/health\n"
    )
    lines = (
        f"certfile {certificate}",
        f"keyfile {key}",
        f"password_file {passwords}",
        f"acl_file {tmp_path}/rights",
    )
    broker.start("\n".join([f"listener {broker.guarded_port} 127.0.0.1", *lines]))
    return broker


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ('username = "kiosk"\npassword = "sésame"', "certificate verify failed"),
        ('ca_file = "broker.pem"\nusername = "kiosk"\npassword = "wrong"', "refused the connection"),
        ('ca_file = "broker.pem"\nusername = "guest"\npassword = "sésame"', "/result (Not authorized)"),
    ],
)
def test_what_a_broker_refuses_waits_until_the_settings_are_right(guarded, listen, tmp_path, more, cause):
    daemon = piped(listen, settings(guarded.guarded_port, more))
    daemon.send(VISIT)
    until(lambda: daemon.all("fault") and daemon.all("result"))
    assert cause in daemon.all("fault")[0]["message"]
    assert daemon.stop() == 0 and "sésame" not in daemon.log
    assert guarded.all("result") == []

    (tmp_path / "mqtt-password").write_text("sésame", "utf-8")
    right = settings(guarded.guarded_port, 'ca_file = "broker.pem"\nusername = "kiosk"')
    piped(listen, right, env={"CREDENTIALS_DIRECTORY": str(tmp_path)})
    assert until(lambda: guarded.all("result"))[0]["code"] == daemon.all("result")[0]["code"]


@pytest.mark.parametrize(
    "more", ['topic = "a/#"', 'password = "x"', 'ca_file = "config.toml"', 'ca_file = "none"']
)
def test_settings_that_cannot_work_get_one_line(tmp_path, more):
    (tmp_path / "config.toml").write_text(settings(1, more))
    words = "--config", tmp_path / "config.toml", "--store", tmp_path / "a.db", "--input", "-"
    (line,) = support.run_edgevoice("listen", *words, status=1, input="").stderr.splitlines()
    assert f"mqtt.{more.split()[0]}" in line
