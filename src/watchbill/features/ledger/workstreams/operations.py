"""What the user can do with workstreams."""

from typing import Annotated, Any

from msgspec import Struct

from watchbill.core import store
from watchbill.core.context import Context
from watchbill.core.dates import parse_day, parse_moment
from watchbill.core.errors import Misuse, Refused
from watchbill.core.operations import FROM_STDIN, operation
from watchbill.core.output import Output, Table
from watchbill.features.ledger import book, items, links, names, tickets, validation, views
from watchbill.features.ledger.kinds import WORKSTREAM
from watchbill.features.ledger.reading import Since
from watchbill.features.ledger.validation import Problem
from watchbill.features.ledger.views import GROUP, View, show_one
from watchbill.features.ledger.workstreams import lint, standup
from watchbill.features.ledger.workstreams.membership import EPIC, INHERITED, RULE, Members

RATINGS = ("on-track", "at-risk", "off-track")
Name = Annotated[str, "The workstream's id, slug or alias."]


class Overview(Struct):
    id: str
    state: str
    title: str
    within: str | None
    open: int
    target: str
    status: str


class Assigned(Struct):
    id: str
    title: str
    workstream: str
    basis: str
    linked: bool


class Standup(Struct):
    summaries: list[standup.Summary]
    text: str


@operation("ws add", group=GROUP, show=show_one, current=False)
def add(
    ctx: Context,
    slug: Annotated[str, "Its short name, such as billing-v2."],
    title: Annotated[str, "Its title."] = "",
    *,
    within: Annotated[str, "The workstream that it is part of."] = "",
    epic: Annotated[str, "Its epic, as a ticket's id."] = "",
    channel: Annotated[list[str] | None, "A channel whose asks are its own. Repeatable."] = None,
    repo: Annotated[list[str] | None, "A repo that it touches. Repeatable."] = None,
    alias: Annotated[list[str] | None, "Another name for it. Repeatable."] = None,
    area: Annotated[str, "Its knowledge area."] = "",
    start: Annotated[str, "Its first day."] = "",
    end: Annotated[str, "Its last day."] = "",
    target: Annotated[str, "The day by which it should be done."] = "",
) -> View:
    """Add a workstream, or change the given fields of one."""
    if ctx.caller.worker:
        raise Refused("A worker cannot change workstreams.", remedy="Put it in your report.")
    item_id = f"ws:{slug.strip().lower().removeprefix('ws:')}"
    if not WORKSTREAM.pattern.fullmatch(item_id):
        raise Misuse(
            f"{slug[:70]!r} cannot be a slug.",
            remedy="Use up to 64 letters, digits and dashes, as in billing-v2.",
        )
    days = {"start": start, "end": end, "target": target}
    fields: dict[str, Any] = {name: parse_day(day) for name, day in days.items() if day}
    fields |= {"title": title, "area": area, "channels": channel, "repos": repo, "aliases": alias}
    with book.writing(ctx) as ledger:
        fields["epic"] = epic and tickets.named(ledger, epic).id
        made = ledger.create(item_id, **fields)
        if made.end and made.end < made.start:
            raise Misuse("It would end before it starts.", remedy="Correct --start or --end.")
        others = [names.names_of(each) for each in items.workstreams(ctx.db) if each.id != made.id]
        if taken := names.names_of(made) & {"unassigned"}.union(*others):
            raise Refused(f"The name {min(taken)!r} is taken.", remedy="Choose another.")
        if within:
            ledger.link(made, "part_of", names.resolve(ctx.db, within, WORKSTREAM), move=True)
    return views.written(ledger, made)


def _show_list(found: list[Overview], ctx: Context) -> Output:
    rows = [
        (w.id, w.state, w.within or "", str(w.open), w.target, w.status.partition(" ")[0], w.title)
        for w in found
    ]
    headers = ("ID", "STATE", "WITHIN", "OPEN", "TARGET", "STATUS", "TITLE")
    return [Table(headers, rows) if rows else "There is none. Add one with `watchbill ws add`."]


@operation("ws list", group=GROUP, show=_show_list, current=False)
def list_(ctx: Context) -> list[Overview]:
    """List the workstreams. `item list --workstream` lists the items of one."""
    members = Members(ctx)
    counts = members.count(items.listed(ctx.db) if members.workstreams else ())
    return [
        Overview(
            *(each.id, each.state, each.title, members.outer.get(each.id)),
            open=counts[each.id],
            target=each.target,
            status=standup.latest_update(ctx.db, each),
        )
        for each in members.workstreams.values()
    ]


def _show_assigned(found: list[Assigned], ctx: Context) -> Output:
    if not found:
        return ["No open item rests on an epic or a rule alone."]
    rows = [(each.id, each.workstream, each.basis, each.title) for each in found]
    outcome = "These are now linked." if found[0].linked else "Add --yes to link these."
    return [Table(("ITEM", "WORKSTREAM", "BY", "TITLE"), rows), outcome]


@operation("ws assign", group=GROUP, show=_show_assigned, current=False, user_only=True)
def assign(
    ctx: Context, *, yes: Annotated[bool, "Do it. Without this, they are only listed."] = False
) -> list[Assigned]:
    """Turn what epics and rules imply into links, on the topmost items."""
    if not yes:
        with store.snapshot(ctx.db):
            return _implied(ctx, linked=False)
    with book.writing(ctx) as ledger:
        found = _implied(ctx, linked=True)
        for each in found:
            ledger.link(ledger.get(each.id), "part_of", ledger.get(each.workstream))
    return found


def _implied(ctx: Context, *, linked: bool) -> list[Assigned]:
    members, found = Members(ctx), []
    pending, seen = list(items.listed(ctx.db)), set()
    while pending:
        if (item := pending.pop()).id in seen:
            continue
        seen.add(item.id)
        member = members.of(item)
        if member.workstream and member.basis in (EPIC, RULE):
            found.append(Assigned(item.id, item.title, member.workstream, member.basis, linked))
        elif member.basis == INHERITED:  # Perhaps from one that has ended.
            pending += links.origins(ctx.db, item) + items.targets(ctx.db, item.id, "folded_into")
    return found


@operation(
    "ws lint",
    group=GROUP,
    show=validation.show_problems,
    current=False,
    failed=validation.any_serious,
)
def lint_(ctx: Context) -> list[Problem]:
    """List conflicts, unusable rules, passed targets and other oddities."""
    with store.snapshot(ctx.db):
        return list(lint.problems(ctx, Members(ctx)))


def _show_standup(it: Standup, ctx: Context) -> Output:
    return [it.text]


@operation("ws standup", group=GROUP, show=_show_standup, current=False)
def standup_(
    ctx: Context,
    workstream: Annotated[str, "One workstream. Without it, each, and then the unassigned."] = "",
    *,
    since: Since = "monday",
    markdown: Annotated[bool, "Write Markdown."] = False,
) -> Standup:
    """Sum up what shipped, is in review, waits, was decided, is blocked and comes next."""
    only = names.resolve(ctx.db, workstream, WORKSTREAM).id if workstream else None
    found = standup.summaries(ctx, parse_moment(since, ctx.clock()), only)
    text = "\n".join(line for each in found for line in standup.lines(each, markdown=markdown))
    return Standup(found, text.strip() or "Nothing to tell.")


@operation("ws update", group=GROUP, show=show_one, current=False, user_only=True)
def update(
    ctx: Context,
    workstream: Name,
    rating: Annotated[str, f"One of: {', '.join(RATINGS)}."],
    text: Annotated[str, "How it stands, or -.", FROM_STDIN] = "",
) -> View:
    """Save a dated status update."""
    if (rating := names.keyword(rating)) not in RATINGS:
        raise Misuse(f"{rating[:40]!r} is no rating.", remedy=f"Use: {', '.join(RATINGS)}.")
    with book.writing(ctx) as ledger:
        found = ledger.writable(workstream, WORKSTREAM)
        ledger.note(found, "status", text, rating=rating)
    return views.written(ledger, found)


ALL = (add, list_, assign, lint_, standup_, update)
