"""The tables of the cost feature. Writing what has been read a second time changes nothing."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from watchbill.core.store import Database

MIGRATIONS = [
    """
    CREATE TABLE cost_responses (
        key INT NOT NULL UNIQUE,
        conversation TEXT NOT NULL,
        at REAL NOT NULL,
        model TEXT NOT NULL,
        input INT NOT NULL,
        output INT NOT NULL,
        cache_write INT NOT NULL,
        cache_read INT NOT NULL,
        subagent INT NOT NULL,
        hour_write INT NOT NULL,
        searches INT NOT NULL,
        fast INT NOT NULL,
        began REAL,
        nanodollars INT
    );
    CREATE INDEX cost_responses_by_conversation ON cost_responses (conversation, at);
    CREATE INDEX cost_responses_by_time ON cost_responses (at);
    CREATE TABLE cost_files (
        path BLOB PRIMARY KEY,
        stamp TEXT NOT NULL,
        offset INT NOT NULL,
        seal INT NOT NULL,
        memo BLOB NOT NULL
    ) WITHOUT ROWID;
    CREATE TABLE cost_own_totals (
        conversation TEXT PRIMARY KEY,
        began REAL NOT NULL,
        at REAL NOT NULL,
        input INT NOT NULL,
        output INT NOT NULL,
        cache_write INT NOT NULL,
        cache_read INT NOT NULL,
        usd REAL NOT NULL,
        listed TEXT
    ) WITHOUT ROWID;
    CREATE TABLE cost_windows (
        agent TEXT,
        name TEXT,
        at REAL NOT NULL,
        used_percent REAL NOT NULL,
        resets_at REAL NOT NULL,
        PRIMARY KEY (agent, name)
    ) WITHOUT ROWID;
    CREATE TABLE cost_prices (
        model TEXT,
        fast INT,
        source TEXT NOT NULL,
        tariff BLOB NOT NULL,
        PRIMARY KEY (model, fast)
    ) WITHOUT ROWID
    """,
    # The sums of days that are over. A response that is new or has changed removes its day.
    """
    CREATE TABLE cost_days (until REAL PRIMARY KEY, first REAL NOT NULL, sums TEXT NOT NULL);
    CREATE TRIGGER cost_response_changed AFTER UPDATE ON cost_responses BEGIN
        DELETE FROM cost_days WHERE until BETWEEN old.at AND old.at + 2 * 86400 AND first <= old.at;
    END
    """,
]

# What `Spend.of` takes.
SUMS = (
    "sum(input), sum(output), sum(cache_write), sum(cache_read), total(nanodollars) / 1e9,"
    " json_group_array(DISTINCT model) FILTER (WHERE nanodollars IS NULL)"
)
ROWS_PER_WRITE = 4000  # Few enough that no other writer is kept waiting.
# For a long scan, whose every write touches pages all over the indexes. Both are in pages.
_IN_BULK = {"cache_size": 2500, "wal_autocheckpoint": 5000}

# A response with its id hashed, as `cost_responses` has it but for the price. Its flags are
# numbers, and `began` is 0 for none: sqlite3 binds a bool or None several times slower.
Usage = tuple[int, str, float, str, int, int, int, int, int, int, int, int, float]


class Cursor(NamedTuple):
    """How far a file has been read."""

    stamp: str = ""  # The file's, if it was read to its end.
    offset: int = 0
    seal: int = 0  # A checksum of the bytes before `offset`, which tells of a rewritten file.
    memo: bytes = b""


class Cursors(NamedTuple):
    """A table that has the columns of `cost_files`."""

    table: str

    def stamps(self, db: Database, first: bytes, last: bytes) -> dict[bytes, str]:
        query = f"SELECT path, stamp FROM {self.table} WHERE path BETWEEN ? AND ?"
        return dict(db.execute(query, [first, last]))

    def get(self, db: Database, path: bytes) -> Cursor:
        query = f"SELECT stamp, offset, seal, memo FROM {self.table} WHERE path = ?"
        return Cursor(*db.execute(query, [path]).fetchone() or ())

    def save(self, db: Database, cursors: Iterable[tuple[bytes, Cursor]]) -> None:
        rows = ((path, *each) for path, each in cursors)
        db.executemany(f"REPLACE INTO {self.table} VALUES (?, ?, ?, ?, ?)", rows)


CURSORS = Cursors("cost_files")


@contextlib.contextmanager
def in_bulk(db: Database) -> Iterator[None]:
    with contextlib.ExitStack() as afterwards:
        for name, value in _IN_BULK.items():
            (usual,) = db.execute(f"PRAGMA {name}").fetchone()
            afterwards.callback(db.execute, f"PRAGMA {name} = {usual}")
            db.execute(f"PRAGMA {name} = {value}")
        yield


def save_responses(db: Database, priced: Sequence[tuple[Any, ...]]) -> None:
    if times := [each[2] for each in priced]:  # A trigger for each row would slow the first scan.
        db.execute("DELETE FROM cost_days WHERE until > ? AND first <= ?", [min(times), max(times)])
    # Not one upsert: that could fire the trigger, so SQLite would keep an undo log for each row.
    insert = (
        "INSERT INTO cost_responses VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, nullif(?, 0), ?)"
        " ON CONFLICT DO NOTHING"
    )
    execute = db.cursor().execute
    known = [each for each in priced if not execute(insert, each).rowcount]
    counts = "input, output, cache_write, cache_read, hour_write, searches, nanodollars"
    db.executemany(
        f"UPDATE cost_responses SET ({counts}) = (?5, ?6, ?7, ?8, ?10, ?11, ?14)"
        " WHERE key = ?1 AND ?6 > output",
        known,
    )


def save_own_totals(db: Database, totals: Iterable[tuple[object, ...]]) -> None:
    db.executemany("REPLACE INTO cost_own_totals VALUES (?, ?, ?, ?, ?, ?, ?, ?, NULL)", totals)


def sum_listed(db: Database, conversations: Iterable[str]) -> None:
    """Keep beside each own total the sums of the responses that it covers.

    Those of a resumed conversation came after the total that it wrote.
    """
    query = f"""
        UPDATE cost_own_totals AS own SET listed = (
            SELECT json_array({SUMS} || '') FROM cost_responses
            WHERE conversation = ?1 AND at >= own.began AND at < coalesce((
                SELECT min(at) FROM cost_responses
                WHERE conversation = ?1 AND at > own.at AND NOT subagent
            ), 9e999)
        ) WHERE conversation = ?1
    """
    db.executemany(query, ([each] for each in conversations))


def save_windows(db: Database, windows: Iterable[tuple[object, ...]]) -> None:
    db.executemany(
        "INSERT INTO cost_windows VALUES (?, ?, ?, ?, ?) ON CONFLICT (agent, name)"
        " DO UPDATE SET (at, used_percent, resets_at) = (?3, ?4, ?5) WHERE ?3 >= at",
        windows,
    )
