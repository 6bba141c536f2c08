import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import PureWindowsPath

import pytest

from edgevoice import machine
from edgevoice.cli.main import main
from edgevoice.errors import UsageError
from edgevoice.results import store as store_module
from edgevoice.results.codes import new_code, new_participant, parse_code, parse_participant
from edgevoice.results.database import MIGRATIONS, StoreError, address_of, reading, version_of
from edgevoice.results.erasing import erase, rebuild
from edgevoice.results.record import Record, Selection
from edgevoice.results.store import DayCounts, Store
from edgevoice.results.transfer import copy, merge
from kiosk_rig import record
from store_rig import ANNA, RECORDS, hourly, released_store, store_of

# Saves a result, but dies at the n-th statement, or when a file is written beyond n bytes.
DYING = """
import itertools, os, resource, shutil, signal, sqlite3, sys
from edgevoice.results.store import Store
connect, statements = sqlite3.connect, itertools.count()
def dying(*arguments, **options):
    database = connect(*arguments, **options)
    database.set_trace_callback(lambda _: next(statements) == n and os.kill(os.getpid(), signal.SIGKILL))
    return database
first = next(Store(sys.argv[1]).records())
for n in [*range(40), *range(2048, 50_000, 4096)]:
    path = shutil.copy(sys.argv[1], f"{sys.argv[1]}.{n}.db")
    if not os.fork():
        sqlite3.connect = dying
        if n > 100:
            signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_FSIZE, (n, n))
        Store(path).add(first._replace(time="2027-01-01T00:00:00Z"))
        os._exit(0)
    os.wait()
"""


def version(store):
    with reading(store.path) as database:
        return version_of(database, store.path)


def test_a_store_of_the_first_release_migrates_whole_at_its_first_write(tmp_path):
    old = released_store(tmp_path)
    kiosk, before = old.identity(), old.path.read_bytes()
    for action in ["list"], ["summary"], ["export"], ["copy", str(tmp_path / "copy.db")], ["--follow-up"]:
        assert main(["results", "--store", str(old.path), *action]) == 0
    assert list(old.records()) == RECORDS
    assert merge(old, Store(tmp_path / "all.db")) == 3
    assert old.path.read_bytes() == before
    old.check()
    assert version(old) == 1

    assert old.claim(1) == kiosk
    old.add(new := record("RSTV-3579", "2027-01-01T00:00:00Z", severity=31.5, lasting_change=False))
    assert (version(old), list(old.records())) == (2, [*RECORDS, new])


def test_stores_of_both_versions_merge_either_way(tmp_path):
    old = released_store(tmp_path)
    added = [record(time="2027-01-01T00:00:00Z", participant=ANNA, tasks="vowel+speech", language="de")]
    new = store_of(tmp_path / "new.db", added)
    assert (merge(old, new), merge(new, old)) == (3, 1)
    assert list(old.records()) == list(new.records()) == RECORDS + added


def test_a_migration_killed_at_any_point_loses_nothing(tmp_path):
    old = released_store(tmp_path)
    subprocess.run([sys.executable, "-c", DYING, old.path], check=True)
    assert len(list(tmp_path.glob("*-journal"))) > 10
    states = set()
    for killed in map(Store, list(tmp_path.glob("results-v1.db.*.db"))):
        kept = list(killed.records())
        states.add((version(killed), len(kept)))
        assert kept[:3] == RECORDS
        assert killed.claim(1) == old.identity()
        killed.check()
    assert states == {(1, 3), (2, 3), (2, 4)}


def test_every_field_has_a_column_with_the_same_default(tmp_path):
    (old := released_store(tmp_path)).claim(1)
    assert old.query(f"SELECT {', '.join(Record._field_defaults)} FROM results")[0] == tuple(
        Record._field_defaults.values()
    )


def test_a_slow_reader_does_not_hold_up_the_kiosk(store, monkeypatch):
    monkeypatch.setattr(store_module, "PAGE_ROWS", 2)
    reading = store.records()
    first = next(reading)
    store.add(late := record("RSTV-3579", RECORDS[-1].time))
    assert [first, *reading] == [*RECORDS, late]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("PRAGMA user_version = 99", "newer edgevoice"),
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


def test_any_wrong_digit_or_swap_spoils_a_participant_number():
    for number in (ANNA, *(new_participant() for _ in range(20))):
        for typed in f" {number[:5]}-{number[5:]}\r\n", f"{int(number):,}", f"{number},00", f"{number}.0":
            assert parse_participant(typed) == number
        slips = {number[:at] + digit + number[at + 1 :] for at in range(10) for digit in "0123456789"}
        slips |= {number[:at] + number[at + 1] + number[at] + number[at + 2 :] for at in range(9)}
        for typed in {*slips, number[1:], "", "1.23457E+09"} - {number}:
            with pytest.raises(UsageError, match="not a participant number"):
                parse_participant(typed)


def test_a_windows_share_is_part_of_the_path():
    assert address_of(PureWindowsPath(r"\\nas\voice\a b.db")) == "file:////nas/voice/a%20b.db?mode=rw"
    assert address_of(PureWindowsPath(r"C:\a#.db")) == "file:///C:/a%23.db?mode=rw"


def test_each_page_starts_where_the_last_ended(tmp_path, monkeypatch):
    """SQLite's steps are counted: searching from the filter's date for each page takes ten times as many."""
    monkeypatch.setattr(store_module, "PAGE_ROWS", 50)
    store, connect, thousands = store_of(tmp_path / "a.db", hourly(5000)), sqlite3.connect, []

    def counting(*arguments, **options):
        database = connect(*arguments, **options)
        database.set_progress_handler(lambda: thousands.append(1), 1000)
        return database

    monkeypatch.setattr(sqlite3, "connect", counting)
    assert len(list(store.records(Selection(since="2026-01-01")))) == 5000
    assert len(thousands) < 250


def test_the_queue_holds_only_what_was_meant_to_be_sent_in_the_order_of_saving(store, tmp_path):
    first, second, third = reversed(hourly(3))  # the clock runs backwards
    for number, each in (1, first), (2, second), (2, second), (3, third):
        store.add(each, f"id{number}", to_send=True)
    merge(store_of(tmp_path / "other.db", hourly(2)), store)
    assert store.unsent() == [("id1", first), ("id2", second), ("id3", third)]
    store.mark_sent(["id1"])
    erase(store, Selection(code=third.code))
    rebuild(store)
    store.add(third, "id4", to_send=True)
    assert (store.unsent(1), store.count_unsent()) == ([("id2", second)], 2)
    copy(store, tmp_path / "copy.db")
    assert Store(tmp_path / "copy.db").query("SELECT * FROM unsent") == []


def test_the_days_counts_are_this_kiosks_since_midnight(store, monkeypatch):
    noon_s = time.mktime((2026, 6, 2, 12, 0, 0, 0, 0, -1))
    kiosk = store.claim(1)
    for age_h, reasons in (13, ["hum"]), (11, ["cough", "too_noisy"]), (0, ["too_noisy"]):
        monkeypatch.setattr(time, "time", lambda age_h=age_h: noon_s - 3600 * age_h)
        store.add_refusals(reasons)
        for name in kiosk, "another":
            store.add(record(time=machine.utc_now(), kiosk=name, lasting_change=not age_h))
    decisions = {"normal": 2, "pathological": 0, "unusable": 0}
    assert store.day_counts() == DayCounts(decisions, 1, 2, {"too_noisy": 2, "cough": 1})


def test_a_boards_clock_counts_only_once_something_has_set_it(tmp_path):
    assert machine.clock_is_set(tmp_path)
    for folder in ("sys/firmware/devicetree", "sys/class/rtc/rtc0", "run/systemd/timesync"):
        (tmp_path / folder).mkdir(parents=True)
    assert not machine.clock_is_set(tmp_path)
    for since_epoch, is_set in ((int(time.time()), True), (40, False)):  # with a battery, and without
        (tmp_path / "sys/class/rtc/rtc0/since_epoch").write_text(f"{since_epoch}\n")
        assert machine.clock_is_set(tmp_path) == is_set
    for mark in "run/systemd/timesync/synchronized", "run/edgevoice-clock-set":
        (tmp_path / mark).touch()
        assert machine.clock_is_set(tmp_path)
        (tmp_path / mark).unlink()
