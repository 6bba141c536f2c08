"""Copying a store and merging stores, a page of rows at a time, beside a running kiosk."""

import shutil
import sqlite3
import tempfile
from pathlib import Path

from edgevoice.files import refuse_other_kind, replacing
from edgevoice.results import rows
from edgevoice.results.database import (
    LONG_WORK_CACHE_KIB,
    StoreError,
    address_of,
    connect,
    version_of,
    write_in_turns,
    writing,
)
from edgevoice.results.record import EVERYTHING, Selection
from edgevoice.results.store import PAGE_ROWS, Store

BACKUP_PAGES = 16_384  # 64 MiB under one lock. SQLite starts again if the kiosk writes in between.


def merge(source: Store, target: Store, selection: Selection = EVERYTHING) -> int:
    """Adds the results that the target never had, and returns how many. If cut short, it can be run again."""
    source.identity()  # refuses a wrong file before the target is made
    if target.path.exists() and source.path.samefile(target.path):
        return 0
    pages, added = source.pages(selection), 0

    def add_page(database: sqlite3.Connection) -> bool:
        nonlocal added
        page = next(pages, [])
        added += _insert(database, page)
        return bool(page)

    for _ in write_in_turns(target.path, add_page):
        pass
    return added


def copy(source: Store, path: Path, selection: Selection = EVERYTHING) -> None:
    """Writes a store of these results. It replaces no store that holds anything which the copy lacks."""
    refuse_other_kind(path, "store")
    with replacing(path, 0o600) as stream:
        if path.exists() and not path.is_file():  # SQLite cannot write to a pipe
            with tempfile.TemporaryDirectory() as folder:
                _fill(Path(folder, "copy.db"), source, selection)
                with Path(folder, "copy.db").open("rb") as content:
                    shutil.copyfileobj(content, stream)
            return
        unfinished = Path(stream.name)
        try:
            _fill(unfinished, source, selection)
        except StoreError as error:
            raise type(error)(str(error).replace(str(unfinished), str(path))) from None
        if path.exists() and path.stat().st_size:
            _refuse_to_lose(Store(path), Store(unfinished))


def _insert(database: sqlite3.Connection, page: list[rows.Row]) -> int:
    return database.executemany(rows.INSERT, (row[: rows.ROWID] for row in page)).rowcount


def _fill(path: Path, source: Store, selection: Selection) -> None:
    if selection == EVERYTHING:
        with connect(source.path) as original, connect(path, create=True) as database:
            original.backup(database, pages=BACKUP_PAGES)
            if version_of(database, path) > 1:  # the queue is the kiosk's alone
                database.execute("DELETE FROM unsent")
        return
    with writing(path) as database:
        database.execute(f"PRAGMA cache_size = -{LONG_WORK_CACHE_KIB}")
        for page in source.pages(selection):
            _insert(database, page)
        database.executemany("INSERT INTO identity VALUES (?, ?)", source.query("SELECT * FROM identity"))
        sql, after = f"SELECT id FROM erased WHERE id > :after ORDER BY id LIMIT {PAGE_ROWS}", ""
        while erased := source.query(sql, {"after": after}):
            database.executemany("INSERT INTO erased VALUES (?)", erased)
            (after,) = erased[-1]


def _refuse_to_lose(old: Store, new: Store) -> None:
    advice = "Name another file, or use merge."
    if old.identity() not in (None, new.identity()):
        raise StoreError(f"{old.path}: this is another kiosk's store. {advice}")
    with connect(old.path) as database:
        database.execute("ATTACH ? AS new", [address_of(new.path)])
        sql = "SELECT 1 FROM main.results WHERE id NOT IN (SELECT id FROM new.results) LIMIT 1"
        if database.execute(sql).fetchone():
            raise StoreError(f"{old.path}: this store holds results that the copy would not. {advice}")
