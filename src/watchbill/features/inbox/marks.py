"""Skips, snoozes, dismissals and mutes."""

from enum import StrEnum
from typing import NamedTuple

from watchbill.core.store import Database

MIGRATIONS = [
    """
    CREATE TABLE inbox_marks (
        kind TEXT NOT NULL,
        target TEXT NOT NULL,
        name TEXT NOT NULL,
        at REAL NOT NULL,
        until REAL,
        PRIMARY KEY (kind, target)
    )
    """
]


class Kind(StrEnum):
    SKIPPED = "skipped"  # Of a subject.
    MUTED = "muted"  # Of a subject.
    SNOOZED = "snoozed"  # Of an entry's id.
    DISMISSED = "dismissed"  # Of an entry's id.


class Mark(NamedTuple):
    kind: str
    target: str
    name: str
    at: float
    until: float | None = None


Marks = dict[tuple[str, str], Mark]


def load(db: Database) -> Marks:
    return {(row[0], row[1]): Mark(*row) for row in db.execute("SELECT * FROM inbox_marks")}


def put(db: Database, mark: Mark) -> None:
    db.execute("REPLACE INTO inbox_marks VALUES (?, ?, ?, ?, ?)", mark)


def remove(db: Database, kind: str, target: str) -> None:
    db.execute("DELETE FROM inbox_marks WHERE kind = ? AND target = ?", [kind, target])
