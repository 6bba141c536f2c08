"""Kills a replaying kiosk at random moments, and looks for every code that it showed.

python -m benchmarks.kills [COUNT]
"""

import json
import os
import random
import shutil
import signal
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import soundfile

from edgevoice.cli.listen import ready_model
from edgevoice.cli.main import main
from edgevoice.demo_voice import demo_vowel
from edgevoice.listen.settings import Config
from edgevoice.results.store import Store

RELEASED_STORE = Path(__file__).resolve().parents[1] / "tests/results/results-v1.db"
KILLS_A_STORE = 20
RATE = 16000


def many_visits(path: Path) -> Path:
    """A synthetic vowel, over and over, with a pause long enough for the next person."""
    soundfile.write(path, np.tile(np.pad(demo_vowel(RATE, 1.0), (0, RATE // 2), "wrap"), 300), RATE)
    return path


class ForkedKiosk:
    """`edgevoice listen` in a forked process, which spares each run Python's start."""

    def __init__(self, words: list[str], printed: Path) -> None:
        self._printed = printed
        with printed.open("wb") as stream:
            self._pid = os.fork()
            if not self._pid:
                try:
                    os.dup2(stream.fileno(), 1)
                    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
                    main(["listen", "--json", *words])
                finally:
                    os._exit(0)

    def codes(self) -> set[str]:
        return {json.loads(line).get("code") for line in self._printed.read_bytes().split(b"\n")[:-1]} - {
            None
        }

    def wait_until(self, condition: Callable[[], object], every_s: float) -> None:
        while not condition():
            if os.waitpid(self._pid, os.WNOHANG)[0]:
                raise RuntimeError("The kiosk ended before it was killed.")
            time.sleep(every_s)

    def kill(self) -> None:
        os.kill(self._pid, signal.SIGKILL)
        os.waitpid(self._pid, 0)


def kill_repeatedly(folder: Path, kills: int) -> dict[str, int]:
    """Every so often the kiosk starts again from a store of version 1, and is killed as it migrates."""
    chance = random.Random(0)
    (folder / "one.toml").write_text("[visit]\nmax_takes = 1\n")
    store, journal = Store(folder / "results.db"), folder / "results.db-journal"
    words = [
        "--input",
        many_visits(folder / "visits.wav"),
        "--config",
        folder / "one.toml",
        "--store",
        store.path,
    ]
    ready_model(Config())
    shown: set[str] = set()
    lost: set[str | None] = set()
    during_a_write = 0
    for number in range(kills):
        if is_new := number % KILLS_A_STORE == 0:
            shutil.copy(RELEASED_STORE, store.path)
            expected = {record.code for record in store.records()}
        kiosk = ForkedKiosk(list(map(str, words)), folder / "printed")
        if not is_new:
            kiosk.wait_until(kiosk.codes, 0.002)
        if is_new or chance.random() < 0.5:  # a write is brief, so half of the kills wait for one
            kiosk.wait_until(journal.exists, 0.0005)
            time.sleep(chance.uniform(0, 0.002))
        else:
            time.sleep(chance.uniform(0, 0.05))
        kiosk.kill()
        during_a_write += journal.exists()
        shown |= kiosk.codes()
        expected |= kiosk.codes()
        lost |= expected - {record.code for record in store.records()}
        store.check()
    return {"kills": kills, "during_a_write": during_a_write, "codes_shown": len(shown), "lost": len(lost)}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        tally = kill_repeatedly(Path(name), int(sys.argv[1]) if sys.argv[1:] else 1000)
    print(json.dumps(tally))
    sys.exit(tally["lost"] > 0)
