"""An emulated board with no network, its microphone, and a root shell to watch it through."""

import json
import os
import re
import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress

import numpy as np

PATIENCE_S = 3600
RATE_HZ = 44100  # that of the guest's sound card, so that qemu need not resample
ROOM_NOISE = 2e-4
KERNEL_WORDS = (
    "console=ttyAMA0 systemd.debug_shell=hvc0 systemd.mask=serial-getty@hvc0.service"
    " systemd.default_timeout_start_sec=900 systemd.default_device_timeout_sec=900"
)


def wait_for(what, condition, patience_s=PATIENCE_S, pause_s=3):
    deadline = time.monotonic() + patience_s
    while not (found := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(pause_s)
    return found


class Room:
    """Plays quiet noise into a PulseAudio sink without end, and a voice when asked."""

    def __init__(self, environment):
        self.environment, self._voice = environment, np.zeros(0)

    def say(self, samples):
        self._voice = samples

    def feed(self, stream):
        generator = np.random.default_rng(0)
        with suppress(OSError, ValueError):
            while True:
                block = generator.normal(0, ROOM_NOISE, RATE_HZ // 10)
                voice, self._voice = self._voice[: block.size], self._voice[block.size :]
                block[: voice.size] += voice
                stream.write(block.astype("<f4").tobytes())


@contextmanager
def running(words, **options):
    process = subprocess.Popen(list(map(str, words)), **options)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


@contextmanager
def open_room(folder):
    (folder / "alsa.conf").write_text("pcm.!default { type pulse }\nctl.!default { type pulse }\n")
    environment = os.environ | {
        "HOME": str(folder),
        "PULSE_SERVER": f"unix:{folder}/pulse",
        "PULSE_RUNTIME_PATH": str(folder / "pulse-run"),
        "PULSE_SOURCE": "room.monitor",
        "PULSE_SINK": "speaker",
        "ALSA_CONFIG_PATH": str(folder / "alsa.conf"),
    }
    server = [
        "pulseaudio",
        "-n",
        "--daemonize=no",
        "--exit-idle-time=-1",
        "--use-pid-file=no",
        "--realtime=no",
    ]
    server += ["-L", f"module-native-protocol-unix socket={folder}/pulse auth-anonymous=1"]
    for sink in ("room", "speaker"):
        server += ["-L", f"module-null-sink sink_name={sink} rate={RATE_HZ} format=s16le norewinds=1"]
    player = ["pacat", "-d", "room", "--format=float32le", f"--rate={RATE_HZ}", "--channels=1"]
    with running(server, env=environment, stderr=subprocess.DEVNULL):
        ask = {"args": ["pactl", "info"], "env": environment, "capture_output": True}
        wait_for("PulseAudio", lambda: subprocess.run(**ask).returncode == 0, 60)
        with running(player, env=environment, stdin=subprocess.PIPE, bufsize=0) as process:
            room = Room(environment)
            threading.Thread(target=room.feed, args=[process.stdin], daemon=True).start()
            yield room


def _connect(path):
    connection = socket.socket(socket.AF_UNIX)
    wait_for(path.name, lambda: connection.connect_ex(str(path)) == 0, 60, 0.5)
    connection.settimeout(PATIENCE_S)
    return connection


class Guest:
    def __init__(self, process, folder):
        self._process = process
        self._shell = _connect(folder / "shell")
        self._monitor = _connect(folder / "monitor").makefile("rw")
        self.control("qmp_capabilities")
        self._read_until(rb"# ")
        self._shell.sendall(b"stty -echo -onlcr; PS1=; export SYSTEMD_PAGER= TERM=dumb SYSTEMD_COLORS=0\n")

    def _read_until(self, pattern):
        received = b""
        while not (found := re.search(pattern, received, re.DOTALL)):
            if not (block := self._shell.recv(65536)):
                raise ConnectionError("the emulator stopped")
            received += block
        return found

    def shell(self, command):
        self._shell.sendall(f"echo BE''GIN; ( {command} ) </dev/null 2>&1 | cat; echo FI''NISH\n".encode())
        return self._read_until(rb"BEGIN(.*)FINISH")[1].decode(errors="replace").strip()

    def control(self, command, **arguments):
        print(json.dumps({"execute": command, "arguments": arguments}), file=self._monitor, flush=True)
        while "return" not in (answer := json.loads(self._monitor.readline())):
            assert "error" not in answer, answer

    def plug_in(self, stick):
        self.control("blockdev-add", driver="file", filename=str(stick), **{"node-name": stick.stem})
        self.control("device_add", driver="usb-storage", drive=stick.stem, id=stick.stem, removable=True)

    def pull_out(self, stick):
        self.control("device_del", id=stick.stem)

    def shut_down(self):
        self._shell.sendall(b"systemctl poweroff\n")
        self._process.wait(PATIENCE_S)


@contextmanager
def powered(image, command_line, kernel, folder, room, screen=False):
    """Leaving the block cuts the power."""
    for name in ("shell", "monitor"):
        (folder / name).unlink(missing_ok=True)
    options = {
        "-M": ["virt"],
        "-cpu": ["cortex-a53"],
        "-smp": [2],
        "-m": [2048 if screen else 1024],
        "-nic": ["none"],
        "-display": ["none"],
        "-kernel": [kernel / "vmlinuz"],
        "-initrd": [kernel / "initrd"],
        "-append": [f"{command_line} {KERNEL_WORDS}"],
        # A power cut here kills only the emulator, so the host need not flush.
        "-drive": [f"file={image},format=raw,if=virtio,cache=unsafe"],
        "-serial": [f"file:{folder}/console.log"],
        "-qmp": [f"unix:{folder}/monitor,server=on,wait=off"],
        "-chardev": [f"socket,id=shell,path={folder}/shell,server=on,wait=off"],
        "-audiodev": [f"alsa,id=room,in.frequency={RATE_HZ},out.frequency={RATE_HZ},in.try-poll=off"],
        "-device": [
            *(
                "virtio-serial",
                "virtconsole,chardev=shell",
                "qemu-xhci",
                "intel-hda",
                "hda-micro,audiodev=room",
            ),
            *["virtio-gpu-pci", "usb-tablet"] * screen,
        ],
    }
    words = [word for option, values in options.items() for value in values for word in (option, value)]
    with running(["qemu-system-aarch64", *words], env=room.environment, stdin=subprocess.DEVNULL) as process:
        yield Guest(process, folder)
