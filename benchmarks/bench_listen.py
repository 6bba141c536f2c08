"""The kiosk's latency, idle cost and memory. Needs Linux and PulseAudio."""

import queue
import statistics
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.timing import Row, duration_text, real_vowel
from edgevoice.arrays import Samples
from edgevoice.audio import Audio
from edgevoice.audio.samples import split_channels
from edgevoice.cli.listen import ready_model
from edgevoice.listen.events import Block, VisitEnded
from edgevoice.listen.listener import Listener
from edgevoice.listen.settings import Config, VisitSettings
from edgevoice.listen.sound.microphone import BLOCK_S

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
rig = import_module("kiosk_rig")

ONE_TAKE = "[visit]\nmax_takes = 1\n"
IDLE_S = 15
LIVE_VOWELS_S = (2.0, 2.02, 3.04, 3.06, 10.0)  # they end at different places in a block
DAY_S, VISITS = 86400, 5000


def room(duration_s: float, rate: int) -> Samples:
    return (3e-4 * np.random.default_rng(0).standard_normal(round(duration_s * rate))).astype(np.float32)


def in_room(vowel_s: float, total_s: float, rate: int) -> Samples:
    """The vowel starts after one second, and stops dead."""
    samples, vowel = room(total_s, rate), real_vowel(1, rate)[rate // 4 :]
    vowel = np.pad(vowel, (0, round(vowel_s * rate) - len(vowel)), "reflect")
    samples[rate : rate + len(vowel)] += 0.3 * vowel / np.abs(vowel).max()
    return samples


def memory_mib(pid: int, field: str) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().partition(f"{field}:")[2].split()[0]) / 1024


def cpu_s(pid: int) -> float:
    return (
        sum(int(path.read_text().split()[0]) for path in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9
    )


def judging() -> Iterator[Row]:
    rate, model = 48000, ready_model(Config())
    for vowel_s in (3, 14):
        samples, size = in_room(vowel_s, vowel_s + 2, rate), round(BLOCK_S * rate)
        frames, times_s = np.stack([samples, samples], 1), []
        listener = Listener(model, VisitSettings(max_takes=1), starts_by_voice=True)
        for _ in range(20):
            for first in range(0, len(frames), size):
                start = time.perf_counter()
                events = listener.feed(
                    Block(Audio(split_channels(frames[first : first + size], range(frames.shape[1])), rate))
                )
                if events and isinstance(events[-1], VisitEnded) and events[-1].recordings:
                    times_s.append(time.perf_counter() - start)
        work = f"listen: end detected to result, {vowel_s} s vowel, 48 kHz stereo (median of {len(times_s)})"
        yield Row(work, duration_text(statistics.median(times_s)))


def voice_stops(monitor: Any, stops: "queue.SimpleQueue[float]") -> None:
    """A second reader of the virtual microphone, in steps of 5 ms, notes when each vowel stops."""
    loud_at, was_loud = 0.0, False
    while chunk := monitor.read(2 * (rig.RATE // 200)):
        if np.abs(np.frombuffer(chunk, "<i2")).max() > 300:
            loud_at, was_loud = time.monotonic(), True
        elif was_loud and time.monotonic() > loud_at + 0.1:
            was_loud = False
            stops.put(loud_at)


def live(folder: Path) -> Iterator[Row]:
    pulse = rig.Pulse(folder)
    pulse.start()
    daemon = rig.Daemon(folder, config=ONE_TAKE, env=pulse.env)
    try:
        daemon.next("listening")
        pid, stops, delays_s = daemon.process.pid, queue.SimpleQueue[float](), []
        with pulse.recorder(latency_ms=5) as monitor:
            threading.Thread(target=voice_stops, args=(monitor, stops), daemon=True).start()
            for vowel_s in LIVE_VOWELS_S:
                threading.Thread(target=pulse.play, args=[in_room(vowel_s, vowel_s + 1.6, rig.RATE)]).start()
                daemon.next("take")
                delays_s.append(time.monotonic() - stops.get(timeout=5))
                time.sleep(1)  # the closing tone
        work = f"listen: voice stopping to take printed, through PulseAudio (worst of {len(delays_s)})"
        yield Row(work, duration_text(max(delays_s)))
        start, start_cpu_s = time.monotonic(), cpu_s(pid)
        pulse.play(room(IDLE_S, rig.RATE))
        share = (cpu_s(pid) - start_cpu_s) / (time.monotonic() - start)
        yield Row("listen: idle, 44.1 kHz stereo through PulseAudio", f"{100 * share:.2f} % of a core")
        yield Row(
            "listen: peak memory, with tones and without the page", f"{memory_mib(pid, 'VmHWM'):.1f} MiB"
        )
    finally:
        daemon.stop()
        pulse.kill()


def reading(folder: Path) -> Iterator[Row]:
    pulse, (vowel, sentences) = rig.Pulse(folder), rig.reader("SJ4002")
    pulse.start()
    config = f"{ONE_TAKE}reading = true\nstart_by_voice = true\n"
    daemon = rig.Daemon(folder, "--ui", "0", config=config, env=pulse.env)
    try:
        daemon.next("listening")
        with pulse.room_noise():
            for sound in vowel, *sentences:
                pulse.play(np.pad(sound, rig.RATE))
            assert daemon.next("result")["tasks"] == "vowel+speech"
        peak_mib = memory_mib(daemon.process.pid, "VmHWM")
        yield Row("listen: peak memory, with the page and reading", f"{peak_mib:.1f} MiB")
    finally:
        daemon.stop()
        pulse.kill()


def day(folder: Path) -> Iterator[Row]:
    rate = 16000
    visit = rig.pcm(in_room(3, DAY_S / VISITS, rate))
    daemon = rig.Daemon(folder, "--input", "-", config=ONE_TAKE)
    try:
        start, sizes_mib = time.monotonic(), []
        daemon.send(rig.endless_wav_header(rate))
        for count in range(1, VISITS + 1):
            daemon.send(visit)
            if count % (VISITS // 10) == 0:
                sizes_mib.append(memory_mib(daemon.process.pid, "VmRSS"))
        rig.until(lambda: sum(bool(result["code"]) for result in daemon.all("result")) == VISITS)
        yield Row(
            "listen: replay of 24 h with 5,000 visits, from a pipe", duration_text(time.monotonic() - start)
        )
        yield Row(
            "listen: memory after 500, 2,500 and 5,000 of them",
            ", ".join(f"{sizes_mib[tenth]:.1f}" for tenth in (0, 4, 9)) + " MiB",
        )
    finally:
        daemon.stop()


def rows() -> Iterator[Row]:
    yield from judging()
    for part in (live, reading, day):
        with tempfile.TemporaryDirectory() as folder:
            yield from part(Path(folder))
