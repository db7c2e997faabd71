"""The one SQLite file: connections, transactions, migrations and backups."""

import contextlib
import os
import re
import sqlite3
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from watchbill.core.errors import Refused
from watchbill.core.files import locked
from watchbill.core.paths import Paths

Database = sqlite3.Connection
# For each owner of tables, its SQL scripts in order. A released script is never edited.
Schema = Mapping[str, Sequence[str]]

MIGRATION_BACKUPS = 3
BUSY_SECONDS = 10
BACKING_UP = "backup"  # The lock for making or changing one.
# By the time a backup is restored, what it holds as unfinished may have been done, and its next
# sequence numbers may have been used. By owner.
_IN_A_BACKUP = {
    "outbox": "UPDATE outbox SET why = 'The database was restored from a backup.',"
    " state = 'unconfirmed' WHERE state IN ('queued', 'started')",
    "journal": "UPDATE replica SET file = ''",
    "proposals": "DELETE FROM grants",  # They may have been revoked since.
}


class _Store(sqlite3.Connection):
    """It may outlast a migration by a newer watchbill, as that of an open view does."""

    schema: Schema
    shape: int | None = None

    def refuse_if_newer(self) -> None:
        if (shape := self.execute("PRAGMA schema_version").fetchone()[0]) != self.shape:
            pending(self, self.schema)
            self.shape = shape


def connect(paths: Paths, schema: Schema) -> Database:
    """Open the store, creating it or bringing it up to date."""
    if is_read_only(paths):
        return _read_only(paths, schema)
    paths.prepare()
    with contextlib.ExitStack() as on_error, locked(paths.schema_lock, wait=True):
        _refuse_if_emptied(paths)
        # Made here so that it, and the files SQLite puts beside it, are private. Only if new:
        # closing a descriptor would drop the locks of this process's other connections.
        with contextlib.suppress(FileExistsError):
            paths.database.touch(0o600, exist_ok=False)
        db = sqlite3.connect(
            paths.database,
            timeout=BUSY_SECONDS,
            isolation_level=None,
            check_same_thread=False,
            factory=_Store,
        )
        db.schema = schema
        on_error.callback(db.close)
        db.execute("PRAGMA journal_mode = WAL")
        db.execute("PRAGMA synchronous = NORMAL")
        db.execute("PRAGMA fullfsync = ON")  # On macOS a plain fsync stops at the drive's cache.
        _migrate(db, paths, schema)
        on_error.pop_all()
    return db


def _refuse_if_emptied(paths: Paths) -> None:
    """SQLite takes an empty file for a new store, whose backups would push the true ones out."""
    with contextlib.suppress(FileNotFoundError):
        if not paths.database.stat().st_size and any(paths.backups.glob("daily-*.db")):
            raise sqlite3.DatabaseError("its file is empty")


def is_read_only(paths: Paths) -> bool:
    """As it is inside an agent's sandbox."""
    return paths.database.exists() and not os.access(paths.state, os.W_OK)


def _read_only(paths: Paths, schema: Schema) -> Database:
    # With no log beside it nobody has it open, and SQLite could not make the files that it locks.
    mode = "mode=ro" if os.path.exists(f"{paths.database}-wal") else "immutable=1"
    db = sqlite3.connect(f"{paths.database.as_uri()}?{mode}", uri=True, isolation_level=None)
    db.execute("PRAGMA query_only = ON")  # So that a write fails at its start, and for this reason.
    _migrate(db, paths, schema)
    return db


def inspect(paths: Paths) -> Database:
    """Open the store as it is, for a reader that must change nothing."""
    _refuse_if_emptied(paths)
    db = sqlite3.connect(f"{paths.database.as_uri()}?mode=rw", uri=True, timeout=BUSY_SECONDS)
    db.execute("PRAGMA query_only = ON")
    return db


def in_memory(schema: Schema) -> Database:
    db = sqlite3.connect(":memory:", isolation_level=None)
    db.executescript(";\n".join(pending(db, schema)))
    return db


@contextlib.contextmanager
def transaction(db: Database) -> Iterator[None]:
    db.execute("BEGIN IMMEDIATE")
    with db:
        if isinstance(db, _Store):
            db.refuse_if_newer()
        yield


@contextlib.contextmanager
def durable(db: Database) -> Iterator[None]:
    """A transaction that outlasts a loss of power."""
    db.execute("PRAGMA synchronous = FULL")
    try:
        with transaction(db):
            yield
    finally:
        db.execute("PRAGMA synchronous = NORMAL")


@contextlib.contextmanager
def snapshot(db: Database) -> Iterator[None]:
    """For several reads that must see one state. It holds up no writer."""
    db.execute("BEGIN")
    with db:
        yield


def pending(db: Database, schema: Schema) -> list[str]:
    """The scripts that this store still lacks. Refuses a store from a later release."""
    versions = _versions(db)
    if any(version > len(schema.get(owner, ())) for owner, version in versions.items()):
        raise Refused(
            "The database was written by a newer watchbill.",
            remedy="Upgrade watchbill, or start this again if you have. The database is unchanged.",
        )
    return [
        script for owner, scripts in schema.items() for script in scripts[versions.get(owner, 0) :]
    ]


def back_up(db: Database, paths: Paths, kind: str, label: str, keep: int) -> Path:
    with locked(paths.lock_for(BACKING_UP), wait=True):
        return _back_up(db, paths, kind, label, keep)


def _back_up(db: Database, paths: Paths, kind: str, label: str, keep: int) -> Path:
    paths.backups.mkdir(mode=0o700, exist_ok=True)
    target = paths.backups / f"{kind}-{label}.db"
    partial = paths.backups / f".{kind}.partial"
    partial.unlink(missing_ok=True)
    partial.touch(0o600)
    try:
        db.execute("VACUUM INTO ?", [str(partial)])
        with contextlib.closing(sqlite3.connect(partial, isolation_level=None)) as copy:
            for owner in _IN_A_BACKUP.keys() & _versions(db):
                copy.execute(_IN_A_BACKUP[owner])
        with partial.open("rb") as written:
            os.fsync(written.fileno())
        partial.replace(target)
    finally:  # One that did not fit would hold the last of the disk.
        partial.unlink(missing_ok=True)
    older = sorted(set(paths.backups.glob(f"{kind}-*.db")) - {target}, reverse=True)
    for outdated in older[keep - 1 :]:
        outdated.unlink()
    return target


def rows_holding(db: Database, texts: Sequence[str], fits: Callable[[str], bool]) -> dict[str, int]:
    """By table, how many rows have the words of one of these texts, and `fits` agrees."""
    patterns = [f"%{'%'.join(re.findall('[A-Za-z0-9]+', text))}%" for text in texts]
    counts = {}
    for (table,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
        columns = db.execute("SELECT name, type FROM pragma_table_info(?)", [table])
        parts = [f"coalesce(\"{it}\", '')" for it, kind in columns if kind in ("TEXT", "BLOB")]
        row = " || ' ' || ".join(["''", *parts])
        sieve = " OR ".join([f"({row}) LIKE ?"] * len(patterns))
        rows = db.execute(f'SELECT CAST({row} AS BLOB) FROM "{table}" WHERE {sieve}', patterns)
        counts[table] = sum(fits(data.decode(errors="replace")) for (data,) in rows)
    return {table: count for table, count in counts.items() if count}


def _versions(db: Database) -> dict[str, int]:
    if not db.execute("SELECT 1 FROM sqlite_master WHERE name = 'versions'").fetchone():
        return {}
    return dict(db.execute("SELECT owner, version FROM versions"))


def _migrate(db: Database, paths: Paths, schema: Schema) -> None:
    if not (scripts := pending(db, schema)):
        return
    if _versions(db):
        back_up(db, paths, "migration", str(time.time_ns()), MIGRATION_BACKUPS)
    versions = "CREATE TABLE IF NOT EXISTS versions (owner TEXT PRIMARY KEY, version INT NOT NULL)"
    with db:  # All scripts or none.
        db.executescript(";\n".join(["BEGIN IMMEDIATE", versions, *scripts]))
        db.executemany(
            "REPLACE INTO versions VALUES (?, ?)",
            [(owner, len(scripts)) for owner, scripts in schema.items()],
        )
