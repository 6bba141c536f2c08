"""Erasing on request, and after so many days whatever the clock does."""

import os
import resource
import time

import pytest

import support
from edgevoice import machine
from edgevoice.results.codes import new_code
from edgevoice.results.erasing import expire, rebuild
from edgevoice.results.recordings import Recordings
from edgevoice.results.steady_clock import DAY_S, SteadyClock
from edgevoice.results.store import Store
from kiosk_rig import record
from store_rig import ANNA, MARCH_S, RECORDS, VOICE, hourly, store_of


def test_erasing_leaves_no_trace_in_any_file(store, results):
    Recordings(store.path, 7, 10).save("GHJK-6789", [VOICE, VOICE], 16000)
    assert "Say what to erase" in results("erase", status=2)
    assert results("erase", "GHJK-6789") == "Erased 1 result and 2 recordings.\n"
    assert "1 result " in results("erase", "--before", "2026-03-02", "--yes")
    (left,) = (path.read_bytes() for path in store.path.parent.rglob("*") if path.is_file())
    assert b"MNPQ-2468" in left
    assert not any(trace in left for trace in (b"GHJK", b"BCDF", b"2026-03-02", b"120.5", b"pathological"))


@pytest.mark.parametrize("saved_through_link", [False, True])
def test_erasing_a_participant_through_a_link_takes_the_audio(store, results, tmp_path, saved_through_link):
    (link := Store(tmp_path / "link.db")).path.symlink_to(store.path)
    store.add(record("RSTV-3579", participant=ANNA))
    (recordings := Recordings(store.path, 7, 10)).save("RSTV-3579", [VOICE], 16000)
    if saved_through_link:  # as the first release did
        recordings.folder.rename(tmp_path / "link-recordings")
    assert results("erase", "--participant", ANNA, "--yes", on=link) == "Erased 1 result and 1 recording.\n"
    assert not list(tmp_path.rglob("*.wav"))
    assert ANNA.encode() not in store.path.read_bytes()
    assert "No result has the participant number" in results("--participant", ANNA, status=1)


def test_on_a_nearly_full_disk_erase_says_what_it_did(tmp_path):
    """A limit on the size of files lets the journal of a deletion through, but not that of a rebuild."""
    kept = hourly(2000)
    rebuild(store := store_of(tmp_path / "a.db", kept))

    def erase(code, limit_bytes, status):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (limit_bytes, limit_bytes))

        words = "results", "--store", store.path, "erase", code
        return support.run_edgevoice(*words, preexec_fn=limit, status=status)

    assert "Only 0 results and 0 recordings were erased" in erase(kept[0].code, 100, 1).stderr
    done = erase(kept[0].code, store.path.stat().st_size, 0)
    assert done.stdout.startswith("Erased 1 result")
    assert "not rebuilt" in done.stderr
    assert list(store.records()) == kept[1:]


class Board:
    """A kiosk that keeps results and audio for ten days, with clocks that the test moves."""

    def __init__(self, path, monkeypatch):
        self.wall_s, self.boot, self.uptime_s = MARCH_S + DAY_S / 2, 0, 0
        monkeypatch.setattr(time, "time", lambda: self.wall_s)
        monkeypatch.setattr(machine, "uptime", lambda: (str(self.boot), self.uptime_s))
        self.store, self.recordings, self.names = Store(path), Recordings(path, 10, 100), {}
        self.kiosk = self.store.claim(1)
        self.switch_off(0)

    def visit(self, name):
        self.names[code := new_code()] = name
        self.store.add(record(code, machine.utc_now(), kiosk=self.kiosk))
        self.recordings.save(code, [VOICE[:100]], 16000)
        os.utime(next(self.recordings.folder.glob(f"{code}*")), (self.wall_s,) * 2)

    def run(self, days):
        for _ in range(days):
            self.uptime_s += DAY_S
            self.jump(1)

    def jump(self, days):
        self.wall_s += days * DAY_S
        self.clock.tick()
        expire(self.store, self.clock, 10)
        self.recordings.prune(self.clock)

    def switch_off(self, days):
        self.boot, self.uptime_s, self.wall_s = self.boot + 1, 0, self.wall_s + days * DAY_S
        self.clock = SteadyClock(self.store)
        self.jump(0)

    def kept(self):
        codes = {each.code for each in self.store.records()}
        assert codes == {path.name[:9] for path in self.recordings.folder.iterdir()}
        return "".join(sorted(self.names[code] for code in codes))


@pytest.fixture
def board(tmp_path, monkeypatch):
    return Board(tmp_path / "board.db", monkeypatch)


def test_days_count_whether_the_kiosk_is_on_or_off(board):
    board.visit("a")
    board.run(3)
    board.visit("b")
    board.switch_off(6)
    assert board.kept() == "ab"
    board.switch_off(2)
    assert board.kept() == "b"
    board.run(3)
    assert board.kept() == ""


@pytest.mark.parametrize(
    ("how", "days"),
    [("jump", 365), ("jump", 30), ("jump", -365), ("switch_off", 365), ("switch_off", -20_000)],
)
@pytest.mark.parametrize("is_put_right", [False, True])
def test_a_clock_that_jumps_erases_nothing_early_and_keeps_nothing_for_ever(board, how, days, is_put_right):
    board.visit("a")
    board.run(2)
    getattr(board, how)(days)
    board.run(2)
    board.visit("b")
    board.jump(-days * is_put_right)
    board.switch_off(0)
    board.run(5)
    board.visit("c")
    assert board.kept() == "abc"
    board.run(4)
    assert board.kept() == "bc"
    board.run(3)
    assert board.kept() == "c"


@pytest.mark.parametrize(("days_later", "left"), [(5, 6), (365, 11)])
def test_a_store_with_no_log_counts_from_its_newest_result(tmp_path, monkeypatch, days_later, left):
    store = store_of(tmp_path / "old.db", hourly(24 * 30)[::24])
    monkeypatch.setattr(time, "time", lambda: MARCH_S + (29 + days_later) * DAY_S)
    (clock := SteadyClock(store)).tick()
    expire(store, clock, 10)
    assert len(list(store.records())) == left


def test_recordings_are_private_limited_in_size_and_expire_after_saving_is_turned_off(board):
    Recordings(board.store.path).save("BCDF-2345", [VOICE], 16000)
    board.recordings = recordings = Recordings(board.store.path, keep_days=2, max_megabytes=1)
    assert not recordings.folder.exists()
    for age_s, row in zip((30, 20, 10), RECORDS, strict=True):
        recordings.save(row.code, [VOICE], 16000)
        (path,) = recordings.folder.glob(f"{row.code}*")
        assert path.stat().st_mode & 0o077 == 0
        os.utime(path, (time.time() - age_s,) * 2)
    recordings.prune(None)
    board.recordings = Recordings(board.store.path)
    board.run(1)
    assert sorted(path.name[:4] for path in recordings.folder.iterdir()) == ["GHJK", "MNPQ"]
    board.run(1)
    assert not list(recordings.folder.iterdir())
