"""Kills a replaying kiosk at random moments, and looks for every code that it showed.

python -m benchmarks.kills [COUNT]
"""

import json
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from edgevoice.demo_vowel import demo_vowel
from edgevoice.results.store import Store

RELEASED_STORE = Path(__file__).resolve().parents[1] / "tests/results/results-v1.db"
KILLS_A_STORE = 20
RATE = 16000


class Tally(NamedTuple):
    kills: int
    during_a_write: int  # those that left a journal
    codes_shown: int
    codes_lost: int


def kill_repeatedly(folder: Path, recording: Path, kills: int, seed: int = 0) -> Tally:
    """`recording` holds many visits. Every so often the kiosk starts again from a store of version 1."""
    chance = random.Random(seed)
    (folder / "one.toml").write_text("[visit]\nmax_takes = 1\n")
    store, journal = Store(folder / "results.db"), folder / "results.db-journal"
    command = [sys.executable, "-m", "edgevoice", "listen", "--json", "--input", str(recording)]
    command += ["--config", str(folder / "one.toml"), "--store", str(store.path)]
    shown: set[str] = set()
    lost: set[str] = set()
    during_a_write = 0
    for number in range(kills):
        if is_new := number % KILLS_A_STORE == 0:
            journal.unlink(missing_ok=True)
            shutil.copy(RELEASED_STORE, store.path)
            expected = {str(record.code) for record in store.records()}
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as kiosk:
            assert kiosk.stdout
            lines = []
            while not is_new and (line := kiosk.stdout.readline()):  # most of a run is Python starting
                lines.append(line)
                if json.loads(line)["event"] == "result":
                    break
            if is_new or chance.random() < 0.5:  # a write is brief, so half of the kills wait for one
                while not journal.exists() and kiosk.poll() is None:
                    time.sleep(0.0002)
                time.sleep(chance.uniform(0, 0.002))
            else:
                time.sleep(chance.uniform(0, 0.1))
            if kiosk.poll() is not None:
                raise RuntimeError("The kiosk ended before it was killed.")
            kiosk.kill()
            lines += kiosk.stdout.readlines()
        during_a_write += journal.exists()
        codes = {json.loads(line).get("code") for line in lines if line.endswith(b"\n")} - {None}
        shown |= codes
        expected |= codes
        lost |= expected - {record.code for record in store.records()}
        store.check()
    return Tally(kills, during_a_write, len(shown), len(lost))


def many_visits(path: Path, count: int = 300) -> Path:
    """A synthetic vowel, over and over, with a pause long enough for the next person."""
    soundfile.write(path, np.tile(np.pad(demo_vowel(RATE, 1.0), (0, RATE // 2), "wrap"), count), RATE)
    return path


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        count = int(sys.argv[1]) if sys.argv[1:] else 1000
        print(tally := kill_repeatedly(Path(name), many_visits(Path(name, "visits.wav")), count))
    sys.exit(tally.codes_lost > 0)
