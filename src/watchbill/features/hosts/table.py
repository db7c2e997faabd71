"""What each host last showed, how its link stands, and the tasks that were handed to it."""

from typing import NamedTuple

import msgspec

from watchbill.core.entries import Entry
from watchbill.core.store import Database
from watchbill.features.sessions.operations import Summary

MIGRATIONS = [
    """
    CREATE TABLE host_links (
        host TEXT PRIMARY KEY,
        daemon INT NOT NULL,
        since REAL NOT NULL,
        cause TEXT NOT NULL,
        remedy TEXT NOT NULL,
        version TEXT NOT NULL
    );
    CREATE TABLE host_rows (
        host TEXT NOT NULL,
        key TEXT NOT NULL,
        kind TEXT NOT NULL,
        record BLOB NOT NULL,
        PRIMARY KEY (host, key)
    );
    CREATE TABLE host_tasks (item TEXT PRIMARY KEY, host TEXT NOT NULL, copy TEXT NOT NULL)
    """,
    """
    CREATE TABLE host_starts (
        item TEXT NOT NULL,
        host TEXT NOT NULL,
        copy TEXT NOT NULL,
        PRIMARY KEY (host, copy)
    );
    INSERT INTO host_starts SELECT * FROM host_tasks
    """,
]

_entry = msgspec.json.Decoder(Entry).decode
_session = msgspec.json.Decoder(Summary).decode


class LinkState(NamedTuple):
    host: str
    daemon: int = 0  # The process that held the link. It is down without it.
    since: float = 0
    cause: str = ""  # Why it is down.
    remedy: str = ""
    version: str = ""


class Handed(NamedTuple):
    item: str
    host: str
    copy: str  # Its id there.


def link(db: Database, host: str) -> LinkState:
    row = db.execute("SELECT * FROM host_links WHERE host = ?", [host]).fetchone()
    return LinkState(*row) if row else LinkState(host)


def put_link(db: Database, state: LinkState) -> None:
    db.execute("REPLACE INTO host_links VALUES (?, ?, ?, ?, ?, ?)", state)


def entries(db: Database, host: str) -> list[Entry]:
    return list(map(_entry, _records(db, host, Entry)))


def sessions(db: Database, host: str) -> list[Summary]:
    return list(map(_session, _records(db, host, Summary)))


def put_row(db: Database, host: str, key: str, row: Entry | Summary) -> None:
    values = [host, key, type(row).__name__, msgspec.json.encode(row)]
    db.execute("REPLACE INTO host_rows VALUES (?, ?, ?, ?)", values)


def keys(db: Database, host: str) -> set[str]:
    return {key for (key,) in db.execute("SELECT key FROM host_rows WHERE host = ?", [host])}


def drop_row(db: Database, host: str, key: str) -> None:
    db.execute("DELETE FROM host_rows WHERE host = ? AND key = ?", [host, key])


def forget(db: Database, host: str) -> None:
    for name in ("host_links", "host_rows", "host_tasks", "host_starts"):
        db.execute(f"DELETE FROM {name} WHERE host = ?", [host])


def handed(db: Database) -> dict[str, Handed]:
    return {row[0]: Handed(*row) for row in db.execute("SELECT * FROM host_tasks")}


def put_handed(db: Database, task: Handed) -> None:
    db.execute("REPLACE INTO host_tasks VALUES (?, ?, ?)", task)


def drop_handed(db: Database, item: str) -> None:
    db.execute("DELETE FROM host_tasks WHERE item = ?", [item])


def started(db: Database) -> list[Handed]:
    """Ended or not, the latest first. `item` is empty for one that this ledger never had."""
    return [Handed(*row) for row in db.execute("SELECT * FROM host_starts ORDER BY rowid DESC")]


def put_started(db: Database, task: Handed) -> None:
    verb = "REPLACE" if task.item else "INSERT OR IGNORE"
    db.execute(f"{verb} INTO host_starts VALUES (?, ?, ?)", task)


def _records(db: Database, host: str, kind: type) -> list[bytes]:
    query = "SELECT record FROM host_rows WHERE host = ? AND kind = ?"
    return [record for (record,) in db.execute(query, [host, kind.__name__])]
