"""The SQLite file under a store: its tables, their migrations, and opening it safely."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from edgevoice.errors import EdgevoiceError

APPLICATION_ID = int.from_bytes(b"EdgV")
BUSY_S = 5.0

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
}


class StoreError(EdgevoiceError):
    """A store is missing, damaged, too new or cannot be written."""


@contextmanager
def connect(path: Path, *, create: bool = False) -> Iterator[sqlite3.Connection]:
    """Opens the file, and turns whatever goes wrong with it into a StoreError."""
    try:
        if create and not path.exists():
            path.parent.mkdir(0o700, parents=True, exist_ok=True)
            path.touch(0o600)
        if not path.is_file():
            raise StoreError(f"{path}: there is no store here. Name one with --store.")
        address = f"{path.absolute().as_uri()}?mode=rw"
        with closing(sqlite3.connect(address, BUSY_S, isolation_level=None, uri=True)) as database:
            database.execute("PRAGMA trusted_schema = OFF")
            yield database
    except (OSError, sqlite3.Error) as error:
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
