"""Real parts for the kiosk's tests: the daemon as a process, and a private PulseAudio server."""

import io
import json
import os
import signal
import subprocess
import threading
import time
from contextlib import contextmanager

import numpy as np
import soundfile
import soxr

import support
import synthetic
from edgevoice.audio import Audio
from edgevoice.listen.events import Block
from edgevoice.results.record import Record

PATIENCE_S = 60
RATE = 44100  # what ALSA's pulse plugin offers as its own rate
LAYOUT = ["--format=s16le", f"--rate={RATE}", "--channels=1"]
OTHER_PERSON = {"f0_hz": 170.0}


def until(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.002)
    return value


def spoken(kind=synthetic.HEALTHY, duration_s=1.0, rate=RATE, room_s=0.7):
    return synthetic.in_room(synthetic.vowel(duration_s, rate, **kind), rate, room_s)


def reader(speaker, rate=RATE):
    """A rated person's vowel and three sentences."""
    paths = support.reader_paths(speaker)
    vowel, *sentences = (soxr.resample(*soundfile.read(path, dtype="float32"), rate) for path in paths)
    return vowel, sentences


def room(seconds, rate=16000, level=3e-4):
    return (np.random.default_rng(0).standard_normal(round(seconds * rate)) * level).astype(np.float32)


def fed(listener, *sounds, rate=16000, size=1600, lost_block=None):
    samples = np.concatenate(sounds)
    frames, events = samples.reshape(len(samples), -1), []
    for index, first in enumerate(range(0, len(frames), size)):
        if index != lost_block:
            audio = Audio(tuple(frames[first : first + size].T.copy()), rate)
            events += listener.feed(Block(audio, index - 1 == lost_block))
    return events


def only(kind, events):
    return [event for event in events if isinstance(event, kind)]


def pcm(samples):
    return np.round(samples * 32767).astype("<i2").tobytes()


def endless_wav_header(rate=RATE):
    header = io.BytesIO()
    soundfile.write(header, np.zeros(0), rate, "PCM_16", format="WAV")
    return header.getvalue()[:-4] + b"\xff" * 4


def record(code="BCDF-2345", time="2026-03-01T10:00:00Z", **changes):
    measures = {"f0_hz": 120.5, "snr_db": None}
    plain = Record(code, time, True, "kiosk", "", "normal", -1.5, False, None, 1, 0, measures, "model@1")
    return plain._replace(**changes)


class Daemon:
    def __init__(self, folder, *words, config="", env=(), **options):
        self.store, self.config = folder / "results.db", folder / "config.toml"
        self.config.write_text(config, "utf-8")
        self._log = folder / "log.txt"
        command = [*support.EDGEVOICE, "listen", "--json", "--store", self.store, "--config", self.config]
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                [*command, *words],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                env=os.environ | dict(env),
                **options,
            )
        self.events, self._seen = [], 0
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        with self.process.stdout as lines:
            for line in lines:
                self.events.append(json.loads(line))

    @property
    def log(self):
        return self._log.read_text("utf-8")

    def all(self, kind):
        return [event for event in self.events if event["event"] == kind]

    def next(self, kind):
        """Waits for the first event of this kind after the one last waited for."""
        while True:
            until(lambda: self._seen < len(self.events) or not self._reader.is_alive())
            assert self._seen < len(self.events), self.log
            self._seen += 1
            if self.events[self._seen - 1]["event"] == kind:
                return self.events[self._seen - 1]

    def send(self, content):
        self.process.stdin.write(content)
        self.process.stdin.flush()

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        status = self.process.wait(PATIENCE_S)
        self._reader.join()
        assert "Traceback" not in self.log, self.log
        return status


class Pulse:
    """A server with a virtual microphone and speaker, that only processes given `env` can reach."""

    def __init__(self, folder):
        for program in ("pulseaudio", "pactl", "pacat"):
            support.require_program(program)
        (folder / "alsa.conf").write_text("pcm.!default { type pulse }\nctl.!default { type pulse }\n")
        self.socket, self.process = folder / "socket", None
        self.env = {
            "HOME": str(folder),
            "PULSE_SERVER": f"unix:{self.socket}",
            "PULSE_RUNTIME_PATH": str(folder / "run"),
            "PULSE_STATE_PATH": str(folder / "state"),
            "PULSE_COOKIE": str(folder / "cookie"),
            "ALSA_CONFIG_PATH": str(folder / "alsa.conf"),
            "PULSE_SOURCE": "mic.monitor",
            "PULSE_SINK": "speaker",
            "DBUS_SESSION_BUS_ADDRESS": f"unix:path={folder}/none",
            "DBUS_SYSTEM_BUS_ADDRESS": f"unix:path={folder}/none",
        }

    def start(self):
        self.process = subprocess.Popen(
            [
                *["pulseaudio", "-n", "--daemonize=no", "--exit-idle-time=-1", "--use-pid-file=no"],
                *["--realtime=no", "--disable-shm"],
                *["-L", f"module-native-protocol-unix socket={self.socket} auth-anonymous=1"],
                *(word for name in ("mic", "speaker") for word in ("-L", " ".join(self._sink(name)))),
            ],
            env=os.environ | self.env,
            stderr=subprocess.DEVNULL,
        )
        until(lambda: self.run("pactl", "info").returncode == 0)

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def run(self, *words, **options):
        return subprocess.run(words, env=os.environ | self.env, capture_output=True, timeout=120, **options)

    def play(self, samples):
        """Buffered whole, so that a busy machine cannot put a gap in it."""
        self.run("pacat", "-d", "mic", *LAYOUT, "--latency-msec=4000", input=pcm(samples), check=True)

    @contextmanager
    def room_noise(self, duration_s=120):
        """Without it the virtual microphone gives exact zeros, as a muted one does."""
        path = self.socket.with_name("room.raw")
        path.write_bytes(pcm(3e-4 * np.random.default_rng(0).standard_normal(duration_s * RATE)))
        command = ["pacat", "-d", "mic", *LAYOUT, "--latency-msec=4000", path]
        with subprocess.Popen(command, env=os.environ | self.env) as process:
            try:
                yield
            finally:
                process.kill()

    @contextmanager
    def recorder(self, latency_ms=50, sink="mic"):
        """A stream of the microphone's, or the speaker's, 16-bit samples."""
        command = ["pacat", "--record", "-d", f"{sink}.monitor", *LAYOUT, f"--latency-msec={latency_ms}"]
        process = subprocess.Popen(command, env=os.environ | self.env, stdout=subprocess.PIPE)
        try:
            process.stdout.read(2)
            yield process.stdout
        finally:
            process.kill()
            process.wait()

    def unplug(self):
        modules = self.run("pactl", "list", "short", "modules", text=True).stdout.splitlines()
        self.run("pactl", "unload-module", next(m for m in modules if "=mic" in m).split()[0], check=True)

    def plug(self):
        self.run("pactl", "load-module", *self._sink("mic"), check=True)

    @staticmethod
    def _sink(name):
        return f"module-null-sink sink_name={name} rate={RATE} channels=1 format=s16le norewinds=1".split()
