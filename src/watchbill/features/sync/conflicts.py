"""Changes that broke a rule when they were merged. Every machine shows the same ones."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from typing import Annotated, NamedTuple

from watchbill.core import journal, journal_writer, replication
from watchbill.core.context import Context
from watchbill.core.entries import Action, Entry, entry_id, moment
from watchbill.core.errors import Refused
from watchbill.core.journal import Apply, Change
from watchbill.core.operations import operation
from watchbill.core.replication import UNREADABLE, Merger
from watchbill.core.text import digest, one_line
from watchbill.features.ledger import items

SETTLE = "sync.settle"  # Its subject is the change that the user has seen and let be.
APPLIERS: dict[str, Apply] = {SETTLE: lambda db, change: None}
_UNSETTLED = f"""
    SELECT conflict, {journal.COLUMNS} FROM journal AS lost WHERE conflict IS NOT NULL
    AND NOT EXISTS (SELECT 1 FROM journal WHERE subject = lost.replica || ':' || lost.sequence)
    ORDER BY clock
"""


class Conflict(NamedTuple):
    change: Change
    why: str
    redo: Action | None


def by_subject(ctx: Context) -> dict[str, list[Conflict]]:
    """Those that are still open, oldest first."""
    found = defaultdict[str, list[Conflict]](list)
    for why, *row in ctx.db.execute(_UNSETTLED).fetchall():
        change = journal.change_of(tuple(row))
        merger = next(it for it in ctx.extensions(Merger) if change.operation in it.operations)
        if why == UNREADABLE:
            found[change.subject].append(Conflict(change, why, None))
        elif merger.wish(change) not in map(merger.wish, replication.around(ctx.db, change, ">")):
            found[change.subject].append(Conflict(change, why, merger.redo(ctx.db, change)))
    return found


def entries(ctx: Context) -> Iterator[Entry]:
    found = list(by_subject(ctx).items())
    if more := found[items.IN_INBOX :]:
        yield Entry(
            id=entry_id("more-conflicts", len(more)),
            type="decision",
            reason="conflict",
            name="more-conflicts",
            title=f"Later conflicts that are not listed: {len(more):,}",
            detail="Each comes up as an earlier one is settled.",
            since=_since(ctx, more[0][1]),
            dismissible=True,
        )
    for subject, conflicts in found[: items.IN_INBOX]:
        item, ids = items.get(ctx.db, subject), " ".join(it.change.id for it in conflicts)
        let_be = Action("reject", "x", "sync settle", {"changes": ids}, label="leave it as it is")
        redo = next(filter(None, (each.redo for each in reversed(conflicts))), None)
        now = [f"It is {item.state} now."] if item else []
        yield Entry(
            id=entry_id(f"conflict-{digest(subject)}", ids),
            type="decision",
            reason="conflict",
            name=item.short if item else subject,
            title=one_line(f"Two machines disagree on: {(item and item.title) or subject}"),
            detail="\n".join([*map(_worded, conflicts), *now]),
            since=_since(ctx, conflicts),
            item=item.id if item else None,
            actions=(redo, let_be) if redo else (let_be,),
        )


def _since(ctx: Context, conflicts: list[Conflict]) -> datetime:
    return moment(min(conflicts[0].change.recorded_at, ctx.clock()))


def _worded(it: Conflict) -> str:
    """With the words that would otherwise be lost."""
    said = filter(None, map(it.change.fields.get, ("title", "note", "summary", "answer")))
    when = f"{moment(it.change.recorded_at).astimezone():%a %d %b %H:%M}"
    return "\n".join([f"{when}: {it.why}", *(f"> {one_line(each, 2000)}" for each in said)])


@operation("sync settle", group=None, current=False, user_only=True)
def settle(ctx: Context, changes: Annotated[str, "Their ids, with spaces between."]) -> str:
    """Leave changes that are in conflict without effect, on every machine."""
    with journal_writer.writing(ctx) as writer:
        still_open = {it.change.id for each in by_subject(ctx).values() for it in each}
        if not (found := sorted(still_open.intersection(changes.split()))):
            raise Refused("That is no open conflict.", remedy="`watchbill inbox` lists them.")
        for each in found:
            writer.record(SETTLE, each)
    return "It stays as it is."
