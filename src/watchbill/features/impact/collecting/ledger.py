"""An index of the ledger: a row for each item, and the steps of its life with their times."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from watchbill.core import journal, store
from watchbill.core.context import Context
from watchbill.core.files import locked
from watchbill.core.journal import Change
from watchbill.core.text import digest
from watchbill.features.impact import tables
from watchbill.features.ledger import items, links
from watchbill.features.ledger import tables as changes
from watchbill.features.ledger.kinds import MY_PR, OUTREACH, REVIEW, TASK, WORKSTREAM
from watchbill.features.ledger.model import Item
from watchbill.features.ledger.workstreams.membership import Members
from watchbill.features.outreach import rules
from watchbill.features.workers import table as worker_table
from watchbill.features.workers.briefing.task_types import USUAL

WAITING, OPEN, CLOSED, PRUNED = "waiting", "open", "closed", "pruned"
MERGED, DROPPED, DONE = "merged", "dropped", "done"
AT_A_TIME = 2000  # Few enough that no other writer is kept waiting.
_MARK = "ledger"
_DROPPED = ("declined", "dismissed", "cancelled", "rejected", "no-reply", "dropped")

Step = tuple[str, float, float | None]  # What, when, and the seconds or count that go with it.


class Position(NamedTuple):
    journal: int = 0
    workstreams: str = ""


def unread(ctx: Context) -> tuple[list[str], Position]:
    """The items whose rows are out of date, and the position after them."""
    old = tables.mark(ctx.db, _MARK, Position) or Position()
    with store.snapshot(ctx.db):
        streams = [
            (it.id, it.epic, it.channels, it.aliases, it.start, it.end, it.is_open or it.moved_at)
            for it in items.workstreams(ctx.db)
        ]
        new = Position(
            journal.end(ctx.db), digest(streams, links.nesting(ctx.db), ctx.settings.rules)
        )
        after = old.journal if old.workstreams == new.workstreams else 0
        return journal.subjects(ctx.db, after, *changes.APPLIERS), new


def refresh(ctx: Context, *, shows_progress: bool = False) -> None:
    with locked(ctx.paths.lock_for("impact index"), wait=True):
        ids, position = unread(ctx)
        if shows_progress and len(ids) > AT_A_TIME:
            with ctx.progress("Indexing the ledger", len(ids)) as advance:
                _index(ctx, ids, advance)
        else:
            _index(ctx, ids, lambda _: None)
        if position != tables.mark(ctx.db, _MARK, Position):
            tables.set_mark(ctx.db, _MARK, position)


def _index(ctx: Context, ids: list[str], advance: Callable[[int], object]) -> None:
    """An item's row also depends on its neighbours, which follow it on the list."""
    db, members, listed, changed = ctx.db, Members(ctx), set(ids), len(ids)
    for start in _starts(ids):
        rows, steps, gone = [], [], []
        with store.snapshot(db):
            for number, item_id in enumerate(batch := ids[start : start + AT_A_TIME], start):
                if (item := items.get(db, item_id)) is None:
                    gone.append([item_id])
                    continue
                history, stream = journal.history(db, item.id), members.of(item).workstream or ""
                related = [] if item.kind == WORKSTREAM.name else items.related(db, item.id)
                rows.append(_row(ctx, item, history, related, stream))
                own = _steps(item, history)
                steps += [(what, at, item.id, item.kind, stream, n) for what, at, n in own]
                if number < changed or stream != _indexed_under(db, item.id):
                    fresh = [each for each in _neighbours(related, history) if each not in listed]
                    ids += dict.fromkeys(fresh)
                    listed.update(fresh)
        with store.transaction(db):
            db.executemany("DELETE FROM impact_steps WHERE item = ?", [row[:1] for row in rows])
            db.executemany(f"REPLACE INTO impact_items VALUES (?{', ?' * 14})", rows)
            db.executemany("REPLACE INTO impact_steps VALUES (?, ?, ?, ?, ?, ?)", steps)
            db.executemany(f"UPDATE impact_items SET standing = '{PRUNED}' WHERE id = ?", gone)
        advance(len(batch))


def _indexed_under(db: store.Database, item_id: str) -> str:
    row = db.execute("SELECT workstream FROM impact_items WHERE id = ?", [item_id]).fetchone()
    return row[0] if row else ""


def _neighbours(related: list[tuple[str, Item]], history: list[Change]) -> list[str]:
    former = [it.fields["other"] for it in history if it.operation == changes.UNLINK]
    return [other.id for how, other in related if how != "part_of"] + former


def _starts(ids: list[str]) -> Iterator[int]:
    """Of each batch, while the list grows."""
    start = 0
    while start < len(ids):
        end = min(len(ids), start + AT_A_TIME)
        yield start
        start = end


def _row(
    ctx: Context, item: Item, history: list[Change], related: list[tuple[str, Item]], stream: str
) -> tuple[object, ...]:
    created = item.created_at.timestamp()
    pulls = [it for how, it in related if how == "produces" and it.kind == MY_PR.name]
    pulls.sort(key=lambda each: (each.state != MERGED, each.created_at))
    asked = items.unanswered(it for how, it in related if how == "blocked_by")
    is_waiting = any(map(_awaits_someone, (item, *asked, *pulls)))
    holder = next(filter(None, (it.fields.get("holder") for it in reversed(history))), "")
    worker = worker_table.worker(ctx.db, holder) if holder else None
    given = worker_table.assignment(ctx.db, item.id) if holder else None
    task_type = given.type if given else item.type or USUAL.get(item.kind, "")
    people = (item.requester, item.to, item.assignee, *(each.to for each in asked))
    origins = links.origins(ctx.db, item) if item.kind == TASK.name else []
    return (
        *(item.id, (WAITING if is_waiting else OPEN) if item.is_open else CLOSED),
        *(item.moved_at.timestamp(), created, item.title or item.id, item.kind, stream),
        f"{worker.name} {worker.agent}" if worker else "",
        *(
            ", ".join(filter(None, people)),
            task_type,
            _outcome(item, pulls),
            item.repo.lower(),
        ),
        min([created, *(it.created_at.timestamp() for it in origins if it.kind != TASK.name)]),
        next((it.at for it in history if it.fields.get("state") == "accepted"), None),
        pulls[0].id if pulls else "",
    )


def _awaits_someone(item: Item) -> bool:
    return item.state == "sent" or (item.state == "awaiting-review" and not item.draft)


def _outcome(item: Item, pulls: list[Item]) -> str:
    if item.is_open:
        return OPEN
    if item.state in _DROPPED or (item.kind, item.state) == (MY_PR.name, "closed"):
        return DROPPED
    return MERGED if any(each.state == MERGED for each in (item, *pulls)) else DONE


def _steps(item: Item, history: list[Change]) -> Iterator[Step]:
    created, moved = item.created_at.timestamp(), item.moved_at.timestamp()
    yield "opened", created, None
    if not item.is_open:
        yield "closed", moved, moved - created
        is_dropped = _outcome(item, []) == DROPPED
        if item.kind in (TASK.name, OUTREACH.name) and (is_dropped or item.kind == TASK.name):
            yield f"{item.kind} {DROPPED if is_dropped else DONE}", moved, moved - created
        elif item.state == MERGED:
            yield MERGED, moved, moved - created
    handed = asked = None
    for change in history:
        state = change.fields.get("state") if change.operation != changes.EDIT else None
        if state in ("delegated", "addressing") or change.fields.get("about") == "update":
            handed = handed or change.at
        elif change.operation == changes.REPORT:
            yield "reported", change.at, None
            if handed:
                yield "hand-over", change.at, change.at - handed
            handed = None
        elif state in ("requested", "rereview-requested", "sent"):
            asked, handed = asked or change.at, None
        elif state == "reviewed" and asked and item.kind == REVIEW.name:
            yield "review", change.at, max(0, change.at - asked)
            asked = None
        elif state == "replied" and asked:
            yield "reply", change.at, max(0, change.at - asked)
            nudges = (it for it in item.messages if it.type == rules.NUDGE)
            yield "nudges", change.at, sum(asked <= it.at.timestamp() <= change.at for it in nudges)
            asked = None
        elif state == "accepted":
            handed = None
