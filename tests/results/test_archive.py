"""The kiosk's side of the store: it waits for nothing long, gives a code only when safe, and tries again."""

import json
import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest
import soundfile

import support
from edgevoice.listen.outputs import archive as archive_module
from edgevoice.listen.outputs.archive import Archive
from edgevoice.listen.settings import load_config
from edgevoice.machine import utc_text
from edgevoice.results.store import Store
from kiosk_rig import RATE, record, spoken, until
from store_rig import store_of, visit_of


@pytest.fixture
def archive(tmp_path, monkeypatch):
    monkeypatch.setattr(archive_module, "WAKE_EVERY_S", 0.01)
    monkeypatch.setattr(archive_module, "SAVE_WAIT_S", 60)

    def start(settings=""):
        (tmp_path / "kiosk.toml").write_text(f'store = "results.db"\n{settings}')
        return Archive(load_config(tmp_path / "kiosk.toml"), start.faults.__setitem__)

    start.faults = {}
    return start


def test_a_result_that_is_locked_out_shows_no_code_and_is_saved_later(archive, monkeypatch):
    monkeypatch.setattr(archive_module, "SAVE_WAIT_S", 0.05)
    kiosk = archive()
    with closing(sqlite3.connect(kiosk.store.path, 60)) as merge:
        merge.execute("BEGIN IMMEDIATE")
        given = [kiosk.save(visit_of(failures=failures)) for failures in (0, 1)]
        assert ([each.code for each in given], kiosk.unsaved) == ([None, None], 2)
    until(lambda: not kiosk.unsaved)
    assert kiosk.close()
    assert [each._replace(code=None) for each in kiosk.store.records()] == given


def test_a_save_that_fails_after_it_took_is_not_stored_twice(archive, monkeypatch):
    add, failures = Store.add, [RuntimeError("BCDF-2345")]

    def add_and_fail_once(*arguments, **options):
        add(*arguments, **options)
        if failures:
            raise failures.pop()

    monkeypatch.setattr(Store, "add", add_and_fail_once)
    kiosk = archive()
    kiosk.save(visit_of())
    assert kiosk.close()
    assert len(list(kiosk.store.records())) == 1
    assert not any(archive.faults.values())


def test_closing_tells_of_a_result_that_was_never_saved(archive, tmp_path):
    (tmp_path / "results.db").write_text("not a store" * 100)
    kiosk = archive()
    assert kiosk.save(visit_of()).code is None
    assert not kiosk.close()
    assert "Results are not being saved" in archive.faults["store"]


def test_only_results_made_with_mqtt_on_are_queued_and_refusals_are_counted(archive):
    codes = []
    for settings in "", '[mqtt]\nhost = "localhost"':
        kiosk = archive(settings)
        codes.append(kiosk.save(visit_of()).code)
        kiosk.count_refusal("too_short")
        assert kiosk.close()
    assert [each.code for _, each in kiosk.store.unsent()] == codes[1:]
    assert kiosk.store.query("SELECT reason FROM refusals") == [("too_short",)] * 2


@pytest.mark.parametrize(("settings", "left"), [("", 2), ("[results]\nkeep_days = 30", 1)])
def test_old_results_are_erased_only_if_asked(archive, tmp_path, settings, left):
    ages = {"BBBB-2222": 32, "CCCC-3333": 29}
    old = [record(code, utc_text(time.time() - days * 86400)) for code, days in ages.items()]
    store = store_of(tmp_path / "results.db", old)
    assert archive(settings).close()
    assert list(store.records()) == old[-left:]
    assert (b"BBBB" in store.path.read_bytes()) == (left == 2)


def test_audio_expires_even_when_the_store_cannot_be_opened(archive, tmp_path):
    (tmp_path / "results.db").write_text("not a store" * 100)
    (tmp_path / "results-recordings").mkdir()
    made_s = int(time.time()) - 3 * 86400
    for keep_days in 2, 4:
        (path := tmp_path / f"results-recordings/BCDF-2345.1.{made_s + keep_days * 86400}.wav").touch()
        os.utime(path, (made_s, made_s))
    archive().close()
    assert list(path.parent.iterdir()) == [path]


def test_a_replay_that_could_not_save_exits_1(tmp_path):
    soundfile.write(tmp_path / "a.wav", spoken(), RATE)
    words = "listen", "--input", tmp_path / "a.wav", "--store", tmp_path / "a.wav" / "results.db"
    assert "Not saved" in support.run_edgevoice(*words, status=1).stdout


def test_kills_at_random_moments_lose_no_result_whose_code_was_shown():
    tally = json.loads(
        subprocess.check_output([sys.executable, "-m", "benchmarks.kills", "30"], cwd=support.ROOT)
    )
    assert tally["codes_shown"] >= 28
    assert tally["lost"] == 0
