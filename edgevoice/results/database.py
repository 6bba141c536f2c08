"""The SQLite file under a store: its tables, their migrations, and opening it safely."""

import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path, PurePath
from urllib.parse import quote

from edgevoice.errors import EdgevoiceError

APPLICATION_ID = int.from_bytes(b"EdgV")
BUSY_S = 5.0
LONG_WORK_CACHE_KIB = 32_000
TURN_S = 0.5
PAUSE_S = 0.12  # a connection that waits for the lock asks again every 0.1 s
# Text that is no longer UTF-8 raises either, with no code of SQLite's.
READING_ERRORS = (sqlite3.DatabaseError, UnicodeDecodeError)

# By the version that each one leads to. A released migration never changes.
MIGRATIONS = {
    1: (
        f"PRAGMA application_id = {APPLICATION_ID}",
        """CREATE TABLE results (
        code TEXT NOT NULL, time TEXT NOT NULL, time_verified INTEGER NOT NULL, kiosk TEXT NOT NULL,
        site TEXT NOT NULL, decision TEXT NOT NULL, score REAL, uncertain INTEGER NOT NULL, reason TEXT,
        takes INTEGER NOT NULL, failures INTEGER NOT NULL, measures TEXT NOT NULL, model TEXT NOT NULL,
        id TEXT NOT NULL UNIQUE)""",
        "CREATE INDEX results_by_code ON results (code)",
        "CREATE INDEX results_by_time ON results (time)",
        # Only the random id stays, so that a later merge cannot bring an erased result back.
        "CREATE TABLE erased (id TEXT PRIMARY KEY) WITHOUT ROWID",
        "CREATE TABLE identity (kiosk TEXT NOT NULL, machine INTEGER NOT NULL)",
    ),
    2: (
        "ALTER TABLE results ADD severity REAL",
        "ALTER TABLE results ADD roughness REAL",
        "ALTER TABLE results ADD breathiness REAL",
        "ALTER TABLE results ADD borderline INTEGER NOT NULL DEFAULT 0",
        "ALTER TABLE results ADD takes_disagree INTEGER NOT NULL DEFAULT 0",
        "ALTER TABLE results ADD tasks TEXT NOT NULL DEFAULT 'vowel'",
        "ALTER TABLE results ADD language TEXT",
        "ALTER TABLE results ADD lasting_change INTEGER",
        "ALTER TABLE results ADD participant TEXT",
        "CREATE INDEX results_by_participant ON results (participant, time) WHERE participant IS NOT NULL",
        "CREATE TABLE unsent (position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE)",
        "CREATE TABLE refusals (hour TEXT NOT NULL, reason TEXT NOT NULL)",
        "CREATE TABLE clock (steady_s REAL, wall_s REAL, boot TEXT, uptime_s REAL)",
    ),
}


class StoreError(EdgevoiceError):
    """A store is missing, damaged, too new or cannot be written."""


class DamagedError(StoreError):
    """Part of the file cannot be read."""


def damaged(path: Path) -> DamagedError:
    return DamagedError(f"{path}: the store is damaged. `edgevoice results copy` rescues what can be read.")


def address_of(path: PurePath) -> str:
    """SQLite takes no host in a URI, so a Windows share's server becomes part of the path."""
    name = os.fsencode(path.as_posix())
    return f"file://{'' if name.startswith(b'/') else '/'}{quote(name, safe='/:')}?mode=rw"


def is_damage(error: Exception) -> bool:
    code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
    return isinstance(error, READING_ERRORS) and code == sqlite3.SQLITE_CORRUPT


@contextmanager
def connect(path: Path, *, create: bool = False) -> Iterator[sqlite3.Connection]:
    """Opens the file, and turns whatever goes wrong with it into a StoreError."""
    try:
        if create and not path.exists():
            path.parent.mkdir(0o700, parents=True, exist_ok=True)
            path.touch(0o600)
        if not path.is_file():
            raise StoreError(f"{path}: there is no store here. Name one with --store.")
        address = address_of(path.absolute())
        with closing(sqlite3.connect(address, BUSY_S, isolation_level=None, uri=True)) as database:
            database.execute("PRAGMA trusted_schema = OFF")
            yield database
    except (OSError, sqlite3.Error, UnicodeDecodeError) as error:
        if is_damage(error):
            raise damaged(path) from None
        raise StoreError(f"{path}: {getattr(error, 'strerror', None) or error}.") from None


def version_of(database: sqlite3.Connection, path: Path) -> int:
    """The last migration that the file has had. Refuses a file that this release must not touch."""
    application, version, tables = database.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if tables and application != APPLICATION_ID:
        raise StoreError(f"{path}: this database is not a store of edgevoice results.")
    if version > max(MIGRATIONS):
        raise StoreError(f"{path}: a newer edgevoice wrote this store. Upgrade to open it.")
    return int(version) if tables else 0


@contextmanager
def reading(path: Path) -> Iterator[sqlite3.Connection]:
    """One transaction on a store of any version, which stays as it is."""
    with connect(path) as database:
        database.execute("BEGIN")
        if not version_of(database, path):
            raise StoreError(f"{path}: this file is empty, and is no store. Was it copied whole?")
        yield database


@contextmanager
def writing(path: Path) -> Iterator[sqlite3.Connection]:
    """One transaction, after one for each migration that the file lacks."""
    with connect(path, create=True) as database:
        # The default rollback journal, unlike a write-ahead log, leaves one file and no old rows.
        database.executescript("PRAGMA synchronous = EXTRA; PRAGMA secure_delete = ON; BEGIN IMMEDIATE")
        while (version := version_of(database, path) + 1) in MIGRATIONS:
            for statement in (*MIGRATIONS[version], f"PRAGMA user_version = {version}", "COMMIT"):
                database.execute(statement)
            database.execute("BEGIN IMMEDIATE")
        if path.stat().st_mode & 0o077:
            with suppress(PermissionError):  # a FAT stick has no permissions
                path.chmod(0o600)
        yield database
        database.commit()


def write_in_turns(path: Path, step: Callable[[sqlite3.Connection], bool]) -> Iterator[None]:
    """Repeats a step until it returns False, letting a kiosk in between turns. Yields after each commit."""
    has_more = True
    while has_more:
        with writing(path) as database:
            database.execute(f"PRAGMA cache_size = -{LONG_WORK_CACHE_KIB}")
            end = time.monotonic() + TURN_S
            while (has_more := step(database)) and time.monotonic() < end:
                pass
        yield
        time.sleep(PAUSE_S * has_more)
