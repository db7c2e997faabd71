"""The changes that the store does not have yet."""

from watchbill.core import replication
from watchbill.core.replication import Row
from watchbill.core.store import Database
from watchbill.features.sync.model import State


def unpacked(db: Database, state: State) -> list[Row]:
    if state.resend:
        return replication.rows(db)
    fresh = replication.rows(db, state.packed, made_here=True)
    return [row for row in fresh if row.sequence > state.sequences.get(row.replica, 0)]


def count(db: Database, state: State) -> int:
    return len(unpacked(db, state)) + state.underway
