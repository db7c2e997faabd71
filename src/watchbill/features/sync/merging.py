"""Putting what has arrived into the journal, and checking the outcome against a fresh start."""

import contextlib
import dataclasses
import hashlib
from typing import NamedTuple

from watchbill.core import journal, journal_writer, replication, store
from watchbill.core.caller import WATCHBILL
from watchbill.core.context import Context
from watchbill.core.replication import Merger, Row
from watchbill.core.store import Database
from watchbill.features.sync import gate
from watchbill.features.sync.model import State

_VERDICTS = "SELECT replica, sequence, void, conflict FROM journal WHERE void OR conflict NOT NULL"


def merge(ctx: Context, writer: journal_writer.Writer, state: State, rows: list[Row]) -> int:
    """Returns how many were new."""
    db, release = ctx.db, (journal.FORMAT, tuple(sorted(journal.appliers(ctx))))
    count = replication.admit(db, rows)
    starts = [replication.unsettled(db, state.merged)]
    if state.release != release:
        starts.append(replication.oldest_unread(db, state.release[1], state.release[0]))
    if found := [each for each in starts if each is not None]:
        settle(ctx, writer, min(found))
    state.merged, state.release = journal.end(db), release
    return count


def settle(ctx: Context, writer: journal_writer.Writer, start: int) -> None:
    acting = dataclasses.replace(ctx, known_caller=WATCHBILL, connection=ctx.db)
    mergers, subjects = ctx.extensions(Merger), replication.changed_since(ctx.db, start)
    with contextlib.ExitStack() as following:
        for each in mergers:
            following.enter_context(each.following(acting, writer, subjects))
        replication.settle(ctx.db, start, subjects, mergers, journal.appliers(ctx))
        writer.catch_up()


class Fingerprint(NamedTuple):
    hash: str  # The same on machines that have the same changes.
    changes: int
    agrees: bool  # The journal's verdicts are those of a machine that starts from nothing.


def fingerprint(ctx: Context) -> Fingerprint:
    """Of the tables that a new machine would make, which hold nothing local."""
    with store.snapshot(ctx.db):
        rows, verdicts = replication.rows(ctx.db), _verdicts(ctx.db)
    mergers, digest = ctx.extensions(Merger), hashlib.sha256()
    with contextlib.closing(store.in_memory(ctx.schema)) as fresh, store.transaction(fresh):
        replication.admit(fresh, map(gate.passed, rows))
        subjects = replication.changed_since(fresh, 0)
        replication.settle(fresh, 0, subjects, mergers, journal.appliers(ctx))
        for name in sorted(table for each in mergers for table in each.tables):
            digest.update(repr(sorted(map(repr, fresh.execute(f"SELECT * FROM {name}")))).encode())
        return Fingerprint(digest.hexdigest()[:16], len(rows), _verdicts(fresh) == verdicts)


def _verdicts(db: Database) -> set[tuple[object, ...]]:
    return set(db.execute(_VERDICTS))
