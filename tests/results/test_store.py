import csv
import io
import json
import os
import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from edgevoice import machine
from edgevoice.cli.main import main
from edgevoice.results import store as store_module
from edgevoice.results.codes import new_code, parse_code
from edgevoice.results.database import MIGRATIONS, StoreError
from edgevoice.results.record import Selection
from edgevoice.results.recordings import DAY_S, Recordings
from edgevoice.results.store import Store
from kiosk_rig import record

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


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path / "state" / "résultats #1?.db")
    for row in RECORDS:
        store.add(row)
    return store


@pytest.fixture
def results(store, capsys):
    def run(*words, status=0):
        assert main(["results", "--store", str(store.path), *map(str, words)]) == status
        captured = capsys.readouterr()
        return captured.err if status else captured.out

    return run


def test_a_store_of_the_first_release_still_opens_and_takes_results(tmp_path):
    old = Store(shutil.copy(Path(__file__).with_name("results-v1.db"), tmp_path))
    assert list(old.records()) == RECORDS
    assert old.identity() == old.claim(1)
    old.add(record("RSTV-3579", "2027-01-01T00:00:00Z"))
    assert Store(tmp_path / "new.db").merge(old) == 4


def test_only_the_owner_can_read_the_store_or_what_is_made_from_it(store, results, tmp_path):
    results("copy", tmp_path / "copy.db")
    results("export", "-o", tmp_path / "out.csv")
    for path in (store.path, store.path.parent, tmp_path / "copy.db", tmp_path / "out.csv"):
        assert path.stat().st_mode & 0o077 == 0
    assert list(Store(tmp_path / "copy.db").records()) == RECORDS


def test_listing_summing_and_looking_up(results):
    listed = results()
    assert len(listed.splitlines()) == 3
    assert "\x1b" not in listed
    assert listed.count("(unverified)") == 1
    assert json.loads(results("--on", "2026-03-02", "--json"))["code"] == "GHJK-6789"
    assert results("summary").splitlines()[-1].split() == ["all", "3", "1", "1", "1", "1"]
    assert "should be checked (score +2.25, 3 takes, uncertain)" in results("show", "ghjk 6789")
    assert "no result has the code" in results("show", "ZZZZ-ZZZZ", status=1)
    assert "not a code" in results("show", "' OR 1 --", status=2)


def test_csv_keeps_text_as_text_and_numbers_as_numbers(results):
    rows = list(csv.DictReader(io.StringIO(results("export"))))
    assert rows[0]["site"].startswith("'=HYPERLINK")
    assert [(row["score"], row["f0_hz"]) for row in rows] == [("-1.5", "120.5"), ("2.25", "120.5"), ("", "")]


@pytest.mark.parametrize("action", [["export", "-o"], ["copy"]])
def test_an_output_never_replaces_the_store(store, results, action):
    assert "the store itself" in results(*action, store.path, status=1)
    assert list(store.records()) == RECORDS


def test_merging_adds_each_result_once_and_never_an_erased_one(store, tmp_path):
    other, central = Store(tmp_path / "other.db"), Store(tmp_path / "central.db")
    other.add(record(kiosk="other"))  # the same code by chance, but another person
    assert [central.merge(source) for source in (store, other, store, central)] == [3, 1, 0, 0]
    central.erase(Selection(code="GHJK-6789"))
    store.erase(Selection(code="MNPQ-2468"))  # a kiosk that is emptied must not empty the archive
    assert central.merge(store) == 0
    assert [row.code for row in central.records()] == ["BCDF-2345", "BCDF-2345", "MNPQ-2468"]


def test_erasing_leaves_no_trace_in_any_file(store, results):
    Recordings(store.path, 7, 10).save("GHJK-6789", [VOICE, VOICE], 16000)
    assert "Say what to erase" in results("erase", status=2)
    assert results("erase", "GHJK-6789") == "Erased 1 result and 2 recordings.\n"
    assert "1 result " in results("erase", "--before", "2026-03-02", "--yes")
    (left,) = (path.read_bytes() for path in store.path.parent.rglob("*") if path.is_file())
    assert b"MNPQ-2468" in left
    assert not any(trace in left for trace in (b"GHJK", b"BCDF", b"2026-03-02", b"120.5", b"pathological"))


def test_a_slow_reader_does_not_hold_up_the_kiosk(store, monkeypatch):
    monkeypatch.setattr(store_module, "PAGE_ROWS", 2)
    reading = store.records()
    first = next(reading)
    store.add(late := record("RSTV-3579", RECORDS[-1].time))
    assert [first, *reading] == [*RECORDS, late]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("PRAGMA user_version = 2", "newer edgevoice"),
        ("PRAGMA application_id = 0", "not a store"),
        (None, "not a database"),
    ],
)
def test_another_file_is_refused_and_left_alone(store, change, message):
    if change:
        with closing(sqlite3.connect(store.path)) as database:
            database.execute(change)
    else:
        store.path.write_bytes(b"code,time\n" * 100)
    before = store.path.read_bytes()
    for action in (lambda: store.add(record()), lambda: list(store.records())):
        with pytest.raises(StoreError, match=message):
            action()
    assert store.path.read_bytes() == before


def test_each_migration_happens_whole_or_not_at_all(store, monkeypatch):
    last = max(MIGRATIONS)
    monkeypatch.setitem(MIGRATIONS, last + 1, ["ALTER TABLE results ADD kept"])
    monkeypatch.setitem(MIGRATIONS, last + 2, ["ALTER TABLE results ADD undone", "nonsense"])
    with pytest.raises(StoreError, match="syntax"):
        store.add(record())
    with closing(sqlite3.connect(store.path)) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (last + 1,)
        assert database.execute("SELECT * FROM results").description[-1][0] == "kept"
    assert list(store.records()) == RECORDS


def test_reading_makes_no_store(tmp_path):
    assert main(["results", "--store", str(tmp_path / "typo.db")]) == 1
    assert not list(tmp_path.iterdir())


def test_a_copied_card_gets_its_own_identity(store):
    first = store.claim(1)
    assert store.claim(1) == store.identity() == first
    assert store.claim(2) != first


def test_codes_are_random_and_easy_to_type():
    codes = {new_code() for _ in range(1000)}
    assert len(codes) == 1000
    assert all(parse_code(code.lower().replace("-", " ")) == code for code in codes)


def test_a_boards_clock_counts_only_once_something_has_set_it(tmp_path):
    assert machine.clock_is_set(tmp_path)
    for folder in ("sys/firmware/devicetree", "sys/class/rtc/rtc0", "run/systemd/timesync"):
        (tmp_path / folder).mkdir(parents=True)
    assert not machine.clock_is_set(tmp_path)
    for reading, is_set in ((int(time.time()), True), (40, False)):  # with a battery, and without
        (tmp_path / "sys/class/rtc/rtc0/since_epoch").write_text(f"{reading}\n")
        assert machine.clock_is_set(tmp_path) == is_set
    (tmp_path / "run/systemd/timesync/synchronized").touch()
    assert machine.clock_is_set(tmp_path)


def test_recordings_are_private_and_limited_in_size_and_age(store):
    Recordings(store.path).save("BCDF-2345", [VOICE], 16000)
    recordings = Recordings(store.path, keep_days=2, max_megabytes=1)
    assert not recordings.folder.exists()
    for age_s, row in zip((30, 20, 10), RECORDS, strict=True):
        recordings.save(row.code, [VOICE], 16000)
        (path,) = recordings.folder.glob(f"{row.code}*")
        assert path.stat().st_mode & 0o077 == 0
        os.utime(path, (time.time() - age_s,) * 2)
    turned_off = Recordings(store.path)
    turned_off.prune(time.time() + DAY_S)
    assert sorted(path.name[:4] for path in recordings.folder.iterdir()) == ["GHJK", "MNPQ"]
    turned_off.prune(time.time() + 2 * DAY_S)
    assert not list(recordings.folder.iterdir())
