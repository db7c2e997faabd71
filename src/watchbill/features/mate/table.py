"""The mate's one record."""

from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec.structs import replace

from watchbill.core.store import Database
from watchbill.features.mate.model import Mate

MIGRATIONS = [
    "CREATE TABLE mate (id INTEGER PRIMARY KEY CHECK (id = 1), record BLOB NOT NULL)",
    "CREATE TABLE mate_log (at REAL NOT NULL, what TEXT NOT NULL, count INT NOT NULL)",
]


def load(db: Database) -> Mate:
    row = db.execute("SELECT record FROM mate").fetchone()
    return msgspec.json.decode(row[0], type=Mate) if row else Mate()


def change(db: Database, **fields: Any) -> None:
    """Call it in a transaction."""
    found = load(db)
    if (changed := replace(found, **fields)) != found:
        db.execute("REPLACE INTO mate VALUES (1, ?)", [msgspec.json.encode(changed)])


def log(db: Database, at: float, counts: Mapping[str, int]) -> None:
    rows = [(at, what, count) for what, count in counts.items() if count]
    db.executemany("INSERT INTO mate_log VALUES (?, ?, ?)", rows)


def tally(db: Database, start: float, end: float) -> dict[str, int]:
    query = "SELECT what, sum(count) FROM mate_log WHERE at >= ? AND at < ? GROUP BY what"
    return dict(db.execute(query, [start, end]))


def logged(db: Database, what: str, start: float, end: float) -> list[tuple[float, int]]:
    """Each time and count, the latest first."""
    query = "SELECT at, count FROM mate_log WHERE what = ? AND at >= ? AND at < ? ORDER BY at DESC"
    return db.execute(query, [what, start, end]).fetchall()


def change_rations(db: Database, **fields: Any) -> None:
    change(db, rations=replace(load(db).rations, **fields))
