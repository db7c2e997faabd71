"""Those of the sessions' waits that were for the user, with their part in working hours."""

import math
import time

from watchbill.adapters.agents.reading import Reason
from watchbill.core import store
from watchbill.core.context import Context
from watchbill.core.text import digest
from watchbill.features.impact import classes, tables
from watchbill.features.sessions import waits

PROMPT_SECONDS = 30  # Between the end of a wait, and the record of the prompt that ended it.
_MARK = "hours"
_TYPED = (
    "SELECT 1 FROM impact_turns INDEXED BY impact_turns_by_conversation"
    " WHERE conversation = ? AND at BETWEEN ? AND ? AND class = ?"
)


def read(ctx: Context) -> None:
    """A finished turn was such a wait only if the user came back and typed."""
    db, day, rows = ctx.db, ctx.settings.day, []
    hours, seal = day.hours(), digest(day, time.tzname, time.timezone)
    with store.snapshot(db):
        stored = "SELECT at, name, reason, seconds FROM impact_waits"
        known = set(db.execute(stored) if seal == tables.mark(db, _MARK, str) else ())
        for it in waits.ended(db, 0, math.inf):
            is_turn = it.reason == Reason.STOPPED
            row = it.since, it.name, "finished turn" if is_turn else it.reason, it.until - it.since
            if row not in known and (not is_turn or _ended_by_typing(db, it)):
                rows.append((*row, hours.between(it.since, it.until)))
    with store.transaction(db):
        db.executemany("REPLACE INTO impact_waits VALUES (?, ?, ?, ?, ?)", rows)
        tables.set_mark(db, _MARK, seal)


def _ended_by_typing(db: store.Database, it: waits.Wait) -> bool:
    around = max(it.since, it.until - PROMPT_SECONDS), it.until + PROMPT_SECONDS
    return bool(db.execute(_TYPED, [it.conversation, *around, classes.TYPED]).fetchone())
