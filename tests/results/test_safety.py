"""Nothing that `results` does loses a result, or passes off a damaged store as whole."""

import os
import threading
from pathlib import Path

import pytest

import support
from edgevoice.errors import EdgevoiceError
from edgevoice.files import refuse_other_kind
from edgevoice.results import database, rescue
from edgevoice.results import store as store_module
from edgevoice.results.erasing import erase
from edgevoice.results.record import Selection
from edgevoice.results.store import Store
from edgevoice.results.transfer import merge
from kiosk_rig import record
from store_rig import RECORDS, hourly, released_store, store_of

PAGE_BYTES = 4096
MODELS = support.ROOT / "tests/model/released"
SAMPLES = {
    "model": [(MODELS / f"hmm-discrete.{suffix}").read_bytes() for suffix in ("evm", "npz", "onnx")],
    "store": [Path(__file__).with_name("results-v1.db").read_bytes()],
    "page": [b"<!doctype html>\n<p>a, b", b"\n<HTML>"],
    "figure": [b"\x89PNG\r\n", b"%PDF-1.4", b'<?xml version="1.0"?>\n<!DOCTYPE svg\n "x">\n<svg>'],
    "table": [b"a,b\r\n1,2", b"\xef\xbb\xbfa,b"],
    None: [
        (MODELS / "synthetic.flac").read_bytes(),
        b"PK\3\4" + bytes(26) + b"[Content_Types].xml",
        b"a = 1",
    ],
}


@pytest.mark.parametrize("kind", list(SAMPLES)[:-1])
def test_a_file_is_replaced_only_by_its_own_kind(tmp_path, kind):
    path = tmp_path / "out"
    refuse_other_kind(path, kind)
    for found, contents in SAMPLES.items():
        for content in contents:
            path.write_bytes(content)
            if found == kind:
                refuse_other_kind(path, kind)
            else:
                with pytest.raises(EdgevoiceError, match="will not replace it"):
                    refuse_other_kind(path, kind)


@pytest.mark.parametrize("action", [["export", "-o"], ["copy"], ["report", "-o"], ["numbers", 1, "-o"]])
def test_no_output_replaces_the_store_or_another_kiosks(store, results, tmp_path, action):
    other, unused = store_of(tmp_path / "all.db", hourly(1)), Store(tmp_path / "unused.db")
    unused.claim(1)
    assert "the store itself" in results(*action, store.path, status=1)
    for path in other.path, unused.path:
        before = path.read_bytes()
        assert "Name another file" in results(*action, path, status=1)
        assert path.read_bytes() == before
    assert list(store.records()) == RECORDS
    assert not list(tmp_path.glob(".*"))


def test_a_copy_replaces_an_older_copy_only_if_nothing_is_lost(store, results, tmp_path):
    kiosk, copy = store.claim(1), Store(tmp_path / "copy.db")
    results("copy", copy.path)
    store.add(record())
    results("copy", copy.path)
    assert (len(list(copy.records())), copy.identity()) == (4, kiosk)
    results("erase", "GHJK-6789")
    assert "holds results that the copy would not" in results("copy", copy.path, status=1)
    results("copy", tmp_path / "new.db", "--since", "2026-01-01")
    assert merge(copy, Store(tmp_path / "new.db")) == 0  # a copy remembers what was erased


def test_a_copy_can_go_down_a_pipe(store, results, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = threading.Thread(
        target=lambda: (tmp_path / "got.db").write_bytes(pipe.read_bytes()), daemon=True
    )
    reader.start()
    results("copy", pipe)
    reader.join()
    assert list(Store(tmp_path / "got.db").records()) == RECORDS


def test_merging_adds_each_result_once_and_never_an_erased_one(store, tmp_path):
    other, central = Store(tmp_path / "other.db"), Store(tmp_path / "central.db")
    other.add(record(kiosk="other"))  # the same code by chance, but another person
    assert [merge(source, central) for source in (store, other, store, central)] == [3, 1, 0, 0]
    erase(central, Selection(code="GHJK-6789"))
    erase(store, Selection(code="MNPQ-2468"))  # a kiosk that is emptied must not empty the archive
    assert merge(store, central) == 0
    assert [row.code for row in central.records()] == ["BCDF-2345", "BCDF-2345", "MNPQ-2468"]


def test_a_long_merge_lets_the_kiosk_in(store, tmp_path, monkeypatch):
    monkeypatch.setattr(store_module, "PAGE_ROWS", 10)
    monkeypatch.setattr(database, "TURN_S", 0)
    monkeypatch.setattr(database, "BUSY_S", 0)
    monkeypatch.setattr(database.time, "sleep", lambda pause_s: pause_s and store.add(record(kiosk="own")))
    assert merge(store_of(tmp_path / "other.db", hourly(50)), store) == 50
    assert store.counts(Selection(kiosk="own"))[0]["results"] == 5


def overwrite(content, at, new):
    return content[:at] + new + content[at + len(new) :]


def page_of(content, text):
    return content.index(text) // PAGE_BYTES * PAGE_BYTES


DAMAGE = {
    "a page of rows": lambda c: overwrite(c, page_of(c, b"2026-03-09T04:00:00Zkiosk"), bytes(PAGE_BYTES)),
    "an index": lambda c: overwrite(c, 4 * PAGE_BYTES, b"\xff" * PAGE_BYTES),
    "cut short": lambda c: c[: len(c) - 6 * PAGE_BYTES - 100],
    "a cell's JSON": lambda c: c.replace(b'{"f0_hz"', b'?"f0_hz"', 1),
    "a cell's text": lambda c: c.replace(b"model@1", b"\xffodel@1", 1),
    "a time": lambda c: c.replace(b"03-09T04", b"03-09T?4"),
    "the schema": lambda c: c.replace(b"CREATE TABLE unsent", b"CREATE TAB\xffE unsent"),
    "a decision": lambda c: c.replace(b"normal", b"nosmal", 1),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_store_gives_up_what_can_be_read_and_exit_1(results, tmp_path, damage):
    kept = hourly(600)
    broken = store_of(tmp_path / "broken.db", kept)
    broken.path.write_bytes(content := DAMAGE[damage](broken.path.read_bytes()))
    assert "is damaged" in results("copy", tmp_path / "copy.db", on=broken, status=1)
    rescued = list(Store(tmp_path / "copy.db").records())
    assert 450 < len(rescued) <= 600
    assert all(each in kept for each in rescued)
    assert f"{len(rescued)} results could be read" in results("list", on=broken, status=1)
    assert len(results.out.splitlines()) == len(rescued)
    good = released_store(tmp_path)
    assert "is damaged" in results("merge", broken.path, good.path, on=Store(tmp_path / "all.db"), status=1)
    assert len(list(Store(tmp_path / "all.db").records())) == len(rescued) + 3
    assert "copy` rescues" in results("erase", kept[0].code, on=broken, status=1)
    assert broken.path.read_bytes() == content


def test_a_store_too_large_to_check_first_still_shows_its_damage(results, tmp_path, monkeypatch):
    monkeypatch.setattr(rescue, "SMALL_STORE_BYTES", 0)
    broken = store_of(tmp_path / "broken.db", hourly(600))
    broken.path.write_bytes(DAMAGE["a page of rows"](broken.path.read_bytes()))
    assert "copy` rescues" in results("list", on=broken, status=1)
    assert "could be read" in results("copy", tmp_path / "copy.db", on=broken, status=1)


def test_an_empty_file_is_no_store_until_something_is_saved_to_it(store, results, tmp_path):
    (empty := Store(tmp_path / "empty.db")).path.touch()
    for action in ["list"], ["summary"], ["export"], ["copy", tmp_path / "a"], ["erase", "BCDF-2345"]:
        assert "is empty" in results(*action, on=empty, status=1)
    assert "is empty" in results("merge", empty.path, status=1)
    assert "3 new results" in results("merge", store.path, on=empty)
