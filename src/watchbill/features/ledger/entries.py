"""The decisions that the ledger puts in the inbox."""

from collections.abc import Iterator
from itertools import islice

from watchbill.core.context import Context
from watchbill.core.entries import Action, Arguments, Entry, Subject, entry_id, person
from watchbill.core.text import capped
from watchbill.features.ledger import items, names
from watchbill.features.ledger.kinds import LESSON, MENTION, MY_PR, OUTREACH, TASK, UNDER_WAY
from watchbill.features.ledger.model import Item
from watchbill.features.ledger.workstreams import doubts

# What waits for the user by its state alone, and how a pile of it is named.
_PILES = (
    (TASK.name, "proposed", "proposed tasks"),
    (LESSON.name, "proposed", "proposed lessons"),
    (OUTREACH.name, "draft", "unsent questions"),
    (MENTION.name, "surfaced", "mentions"),
)


def about(
    item: Item, reason: str, title: str, detail: str, *actions: Action, version: object = ""
) -> Entry:
    """An item has one entry at most."""
    return Entry(
        id=entry_id(item.short, reason, title, detail, version),
        type="decision",
        reason=reason,
        name=item.short,
        title=title,
        detail=capped(detail),
        since=item.moved_at,
        item=item.id,
        actions=actions,
        concerns=(person(item.requester),) if item.requester else (),
        facts={name: getattr(item, name) for name in ("repo", "requester") if getattr(item, name)},
    )


def as_subject(ctx: Context, name: str) -> Subject | None:
    """A person as @name, or an item, by its whole id or as its service writes it."""
    if name.startswith("@") and len(name) > 1:
        return Subject(person(name), name)
    item = items.get(ctx.db, names.canonical(name)) or names.spelled(ctx.db, name)
    return Subject(item.short, item.short) if item else None


def moving(item: Item, state: str, name: str) -> tuple[Action, ...]:
    """`approve`, or `reject` with and without a reason, as a move."""
    this: Arguments = {"item": item.id, "state": state}
    if name == "approve":
        return (Action(name, "a", "item move", this, decides=True),)
    return (
        Action("reject", "x", "item move", this, decides=True),
        Action("reject with reason", "X", "item move", this, "note", decides=True),
    )


def provide(ctx: Context) -> Iterator[Entry]:
    for item, candidates in islice(doubts.current(ctx), items.IN_INBOX):
        yield _doubt(item, candidates)
    yield from map(_lesson, items.in_state(ctx.db, LESSON.name, "proposed"))
    yield from islice(_closed_unmerged(ctx), items.IN_INBOX)
    yield from _piles(ctx)


def _doubt(item: Item, candidates: tuple[str, ...]) -> Entry:
    link: Arguments = {"item": item.id, "relation": "part_of"}
    choose = Action("answer", "m", "item link", link, "other", decides=True)
    detail = f"The evidence points to: {', '.join(candidates)}.\nAnswer with one."
    return about(item, "decision", f"Which workstream? {item.title or item.id}", detail, choose)


def _lesson(item: Item) -> Entry:
    actions = (*moving(item, "applied", "approve"), *moving(item, "rejected", "reject"))
    return about(item, "proposed", f"Lesson: {item.title}", item.ask, *actions)


def _closed_unmerged(ctx: Context) -> Iterator[Entry]:
    for task in items.with_closed_pulls(ctx.db):
        pulls = [p for p in items.targets(ctx.db, task.id, "produces") if p.kind == MY_PR.name]
        if task.kind != TASK.name or task.state not in UNDER_WAY or any(p.is_open for p in pulls):
            continue
        closed = ", ".join(each.id for each in pulls if each.state == "closed")
        detail = (
            f"{closed} was closed unmerged.\nApprove if the task is done, or reject to drop it."
        )
        actions = (*moving(task, "done", "approve"), *moving(task, "dropped", "reject"))
        yield about(task, "decision", f"Its PR was closed: {task.title}", detail, *actions)


def _piles(ctx: Context) -> Iterator[Entry]:
    """One entry for all those that have none of their own."""
    for kind, state, words in _PILES:
        if (more := items.count(ctx.db, kind, state) - items.IN_INBOX) > 0:
            yield Entry(
                id=entry_id(f"more-{kind}", more),
                type="decision",
                reason="decision",
                name=f"more-{kind}",
                title=f"Older {words} that are not listed: {more:,}",
                detail="Each comes up as a newer one is settled."
                f" `watchbill item list --kind {kind} --state {state}` lists all.",
                since=items.in_state(ctx.db, kind, state, 1)[0].moved_at,
                dismissible=True,
            )
