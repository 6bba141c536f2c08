"""`edgevoice results` on a made-up store of a million results: the time and peak memory of each action."""

import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.timing import Row, duration_text, fastest_s
from edgevoice.machine import utc_text
from edgevoice.measures.table import MEASURES
from edgevoice.results.codes import new_code, new_participant
from edgevoice.results.database import writing
from edgevoice.results.record import Record
from edgevoice.results.rows import INSERT, to_row
from edgevoice.results.store import Store, new_id

RESULTS = 1_000_000
PEOPLE = 20_000
START_S = 1_767_225_600  # 2026-01-01
# A process starts with its parent's peak memory, so a small one stands between this and the command.
MEASURED = """
import os, subprocess, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
sys.exit(status != 0)
"""


def made_up(count: int, people: list[str]) -> Iterator[Record]:
    """Two years at twenty sites."""
    chance = random.Random(0)
    for number in range(count):
        site, severity = chance.randrange(20), chance.expovariate(1 / 15)
        yield Record(
            *(new_code(), utc_text(START_S + number * 63e6 / count), True, f"kiosk{site}", f"School {site}"),
            decision="pathological" if severity > 23 else "normal",
            score=severity / 10 - 2.3,
            uncertain=False,
            reason=None,
            takes=1,
            failures=0,
            measures={name: chance.uniform(0, 30) for name in MEASURES},
            model="measures@0",
            severity=severity,
            lasting_change=chance.random() < 0.05,
            participant=chance.choice(people),
        )


def rows(count: int = RESULTS) -> Iterator[Row]:
    people = [new_participant() for _ in range(PEOPLE)]
    with tempfile.TemporaryDirectory() as folder:
        store = Store(Path(folder, "results.db"))
        with writing(store.path) as database:
            database.execute("PRAGMA cache_size = -200000")
            database.executemany(INSERT, (to_row(each, new_id()) for each in made_up(count, people)))
        roster = (f"{number},Name {number},{number}@example.org\n" for number in set(people))
        Path(folder, "roster.csv").write_text("participant,name,contact\n" + "".join(roster))
        first = next(store.records())
        (save_s,) = fastest_s(lambda: store.add(first._replace(code=new_code(), participant=None)))
        yield Row(f"Saving one result among {count:,}", duration_text(save_s))
        for words in (
            f"show {first.code}",
            "list --since 2027-12-01",
            "list --since 2026-01-01",
            "summary",
            "export -o all.csv",
            "export --follow-up --roster roster.csv -o follow-up.csv",
            f"report --participant {first.participant} -o one.html",
            "report -o programme.html",
            "copy copy.db",
            "copy part.db --since 2026-01-01",
            "merge results.db --store merged.db",
            "erase --before 2027-01-01 --yes",
        ):
            command = [sys.executable, "-m", "edgevoice", "results", "--store", "results.db", *words.split()]
            usage = subprocess.check_output([sys.executable, "-c", MEASURED, *command], cwd=folder)
            wall_s, cpu_s, peak_kib = map(float, usage.split())
            ours = f"{duration_text(wall_s)} ({duration_text(cpu_s)} of CPU), {peak_kib / 1024:.0f} MiB"
            yield Row(f"`results {words}`, {count:,} results", ours)
