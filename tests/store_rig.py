"""Stored results for the tests of the store and of `edgevoice results`."""

import shutil
from functools import cache
from pathlib import Path

import numpy as np

import synthetic
from edgevoice import load_model
from edgevoice.listen.events import VisitEnded
from edgevoice.machine import utc_text
from edgevoice.results import rows
from edgevoice.results.codes import new_code
from edgevoice.results.database import writing
from edgevoice.results.store import Store, new_id
from kiosk_rig import RATE, record, spoken

# The first release wrote these to results-v1.db, which is never rewritten.
RECORDS = [
    record("BCDF-2345", "2026-03-01T23:59:59Z", site='=HYPERLINK("x") é <b>\x1b[2J'),
    record("GHJK-6789", "2026-03-02T00:00:00Z", decision="pathological", score=2.25, takes=3, uncertain=True),
    record(
        "MNPQ-2468",
        "2026-03-03T00:00:00Z",
        time_verified=False,
        decision="unusable",
        score=None,
        reason="too_noisy",
        takes=0,
        failures=3,
        measures={},
    ),
]
VOICE = np.zeros(100_000, np.float32)
MARCH_S = 1772323200  # 2026-03-01
ANNA, BEN, CARLA = "1234567889", "2000000030", "9876543202"


def released_store(folder):
    return Store(shutil.copy(Path(__file__).with_name("results") / "results-v1.db", folder))


def store_of(path, records):
    with writing(path) as database:
        database.executemany(rows.INSERT, (rows.to_row(each, new_id()) for each in records))
    return Store(path)


def hourly(count, **changes):
    return [record(new_code(), utc_text(MARCH_S + 3600 * hour), **changes) for hour in range(count)]


@cache
def screened(is_hoarse):
    samples = spoken(synthetic.HOARSE if is_hoarse else synthetic.HEALTHY)
    result = load_model().screen(samples, RATE, measures=True)
    return result._replace(severity=60.0 if is_hoarse else 10.0), samples


def visit_of(is_hoarse=False, **fields):
    """A visit of one synthetic take, as the default model hears it but for a round severity."""
    result, samples = screened(is_hoarse)
    return VisitEnded(result=result, failures=0, recordings=(samples,), rate=RATE)._replace(**fields)
