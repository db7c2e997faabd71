"""Making changes: each gets its replica, its number and its place in the one order."""

import contextlib
import os
import secrets
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from watchbill.core import store
from watchbill.core.journal import FORMAT, appliers, bodies_of, change_of

if TYPE_CHECKING:
    from watchbill.core.context import Context

RULES = 1  # Of the checks that a change passed when it was made.
COUNTER_BITS = 16  # A clock is milliseconds, then a counter for when they stand still or go back.
AHEAD_SECONDS = 600  # Another machine's clock that is further ahead does not pull this one along.
_NAMING_SUBJECTS = ("other", "item", "parent")


class Writer:
    """Makes the changes of one transaction. Each takes effect at once, so the next one sees it."""

    def __init__(self, ctx: "Context") -> None:
        self.db, self.now = ctx.db, ctx.clock()
        self._command, self._appliers = ctx.command, appliers(ctx)
        self._stamp_file = Path(f"{ctx.paths.database}-stamp")
        stored = self.db.execute("SELECT id, file, sequence, clock FROM replica").fetchone()
        replica, stamp, sequence, clock = stored or ("", "", 0, 0)
        self._is_new = stamp != _stamp(self._stamp_file)
        if self._is_new:
            replica, sequence = secrets.token_hex(8), 0
        self._replica: str = replica
        self._clock: int = clock
        self._first, self._place = sequence + 1, 0
        self._made: list[tuple[int, tuple[Any, ...]]] = []
        self.catch_up()

    def catch_up(self) -> None:
        """What is made from now on comes after all that the journal holds."""
        latest = "SELECT coalesce(max(clock), 0) FROM journal"
        plausible = int((self.now + AHEAD_SECONDS) * 1000) << COUNTER_BITS
        both = f"SELECT ({latest} WHERE clock <= ?), ({latest})"
        pulled, self._horizon = self.db.execute(both, [plausible]).fetchone()
        self._clock = max(self._clock, pulled)

    def record(self, operation: str, subject: str, at: float | None = None, **fields: Any) -> None:
        self._clock = max(self._clock + 1, int(self.now * 1000) << COUNTER_BITS)
        if self._horizon >= self._clock:  # It must still come after what it builds on.
            query = "SELECT coalesce(max(clock), 0) FROM journal WHERE subject IN (?, ?, ?, ?)"
            named = subject, *map(fields.get, _NAMING_SUBJECTS)
            self._place = max(self._place, self.db.execute(query, named).fetchone()[0])
        self._place = max(self._place + 1, self._clock)
        name = f"{self._replica}:{self._first + len(self._made)}"
        happened = self.now if at is None else at
        row = name, self._command, operation, subject, self.now, happened, *bodies_of(fields)
        self._appliers[operation](self.db, change_of(row))  # Exactly as a replay will read it.
        self._made.append((self._place, row[2:]))

    def replica(self) -> str:
        """This database's id, which no copy of it has."""
        if self._is_new:
            self._keep(self._first - 1)
        return self._replica

    def close(self) -> None:
        if not self._made:
            return
        last = self._first + len(self._made) - 1
        shared = self._first, last, self._command, FORMAT, RULES
        self.db.executemany(
            f"INSERT INTO journal VALUES (NULL{', ?' * 15}, 0, 0, NULL)",
            (
                (self._replica, sequence, clock, *shared, *rest)
                for sequence, (clock, rest) in enumerate(self._made, self._first)
            ),
        )
        self._keep(last)

    def _keep(self, sequence: int) -> None:
        self.db.execute("DELETE FROM replica")
        state = self._replica, _stamp_anew(self._stamp_file), sequence, self._clock
        self.db.execute("INSERT INTO replica VALUES (?, ?, ?, ?)", state)


@contextlib.contextmanager
def writing(ctx: "Context") -> Iterator[Writer]:
    """One transaction, which is on the disk before it is acknowledged."""
    with store.durable(ctx.db):
        writer = Writer(ctx)
        yield writer
        writer.close()


def _stamp(path: Path) -> str | None:
    """What ties a database to its place and its latest write. No copy can keep a file's ctime.

    A copy must not count on under the same id, and one put back in place has the same path and
    inode. A write that dies before its commit also costs a new id, which does no harm.
    """
    try:
        found = path.stat()
    except FileNotFoundError:
        return None
    return f"{found.st_ino} {found.st_mtime_ns} {found.st_ctime_ns}"


def _stamp_anew(path: Path) -> str | None:
    path.touch(0o600)
    now = time.time_ns()  # Finer than the time that the system would give it.
    os.utime(path, ns=(now, now))
    return _stamp(path)
