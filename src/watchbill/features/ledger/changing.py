"""The operations that change items and links."""

from typing import Annotated

from watchbill.core.context import Context
from watchbill.core.dates import parse_moment
from watchbill.core.errors import Misuse, Refused
from watchbill.core.operations import FROM_STDIN, operation
from watchbill.features.ledger import book, items, links, names, tickets, views
from watchbill.features.ledger.book import Book
from watchbill.features.ledger.kinds import KINDS, LESSON
from watchbill.features.ledger.model import INVERSES, Extension, Item, Link
from watchbill.features.ledger.moves import Evidence
from watchbill.features.ledger.views import GROUP, At, Force, ItemName, View, show_one

Relation = Annotated[str, f"One of {', '.join(INVERSES)}, or its inverse."]
Other = Annotated[str, "The other item."]
_MADE_BY = {
    "task": "task add",
    "out": "outreach add",
    "outreach": "outreach add",
    "learn": "item add lesson",
    "ws": "ws add",
    "workstream": "ws add",
}


def when(ctx: Context, text: str) -> float | None:
    return parse_moment(text, ctx.clock()) if text else None


def witnessed(ctx: Context, item: Item, state: str, evidence: Evidence) -> Evidence:
    """A worker's move is refused whatever the service shows, so none asks it."""
    is_due = state in KINDS[item.kind].moves[item.state] and not ctx.caller.worker
    for extension in ctx.extensions(Extension) if is_due else ():
        evidence = extension.witness(ctx, item, state, evidence)
    return evidence


@operation("item add", group=GROUP, show=show_one, current=False)
def add(
    ctx: Context,
    item: Annotated[str, "Its id, such as review:acme/api#7 or jira:API-12. Or `lesson`."],
    title: Annotated[str, "Its title."] = "",
    *,
    ask: Annotated[str, "What is asked, or -.", FROM_STDIN] = "",
    requester: Annotated[str, "Who asked."] = "",
    to: Annotated[str, "Who reviews it."] = "",
    url: Annotated[str, "Its address."] = "",
    branch: Annotated[str, "A PR's branch."] = "",
    at: At = "",
) -> View:
    """Record a review, PR, mention, ticket or lesson. Adding it again updates its fields."""
    if ctx.caller.worker:
        raise Refused("A worker can add only tasks and outreach.", remedy="Report the rest.")
    item_id = names.canonical(item)
    if command := _MADE_BY.get(item_id.partition(":")[0]):
        raise Misuse("That kind has a command of its own.", remedy=f"Use `watchbill {command}`.")
    with book.writing(ctx) as ledger:
        if item_id == LESSON.name:
            if not ledger.clean("title", title):
                raise Misuse("A lesson needs a title.", remedy="Say in a line what was learnt.")
            item_id = names.draw(ctx.db, LESSON, ledger.now)
        fields = {"title": title, "ask": ask, "requester": requester, "to": to, "url": url}
        made = ledger.create(item_id, at=when(ctx, at), state="", branch=branch, **fields)
    return views.written(ledger, made)


@operation("item edit", group=GROUP, show=show_one, current=False, user_only=True)
def edit(
    ctx: Context,
    item: ItemName,
    *,
    title: Annotated[str | None, "Its title."] = None,
    ask: Annotated[str | None, "What is asked, or -.", FROM_STDIN] = None,
    done_when: Annotated[str | None, "When it counts as done."] = None,
    requester: Annotated[str | None, "Who asked."] = None,
    area: Annotated[str | None, "Its process or product area."] = None,
) -> View:
    """Change an item's words. A worker that holds it is told only by `task update`."""
    given = {
        "title": title,
        "ask": ask,
        "done_when": done_when,
        "requester": requester,
        "area": area,
    }
    fields = {name: value for name, value in given.items() if value is not None}
    if not fields:
        raise Misuse("There is nothing to set.", remedy="Give --title, --ask or another field.")
    with book.writing(ctx) as ledger:
        if ledger.clean("title", title) == "":
            raise Misuse("The title is empty.", remedy="Say in a line what it is about.")
        changed = ledger.edit(ledger.get(item), **fields)
    return views.written(ledger, changed)


@operation("item note", group=GROUP, show=show_one, current=False, tool=True)
def note(ctx: Context, item: ItemName, text: Annotated[str, "The note, or -.", FROM_STDIN]) -> View:
    """Add a note to an item's history."""
    with book.writing(ctx) as ledger:
        if not ledger.clean("note", text):
            raise Misuse("The note is empty.", remedy="Give some text.")
        ledger.note(found := ledger.writable(item), "note", text)
    return views.written(ledger, found)


@operation("item move", group=GROUP, show=show_one, current=False, tool=True)
def move(
    ctx: Context,
    item: ItemName,
    state: Annotated[str, "Its new state."],
    *,
    note: Annotated[str, "Why, or -.", FROM_STDIN] = "",
    ref: Annotated[str, "The message or page that shows it."] = "",
    answer: Annotated[str, "A reply's answer, in one line, or -.", FROM_STDIN] = "",
    commit: Annotated[str, "The commit that was reviewed."] = "",
    at: At = "",
    force: Force = "",
) -> View:
    """Move an item to another state."""
    evidence, state = Evidence(when(ctx, at), ref, answer, commit), names.keyword(state)
    evidence = witnessed(ctx, names.meant(ctx, item), state, evidence)
    with book.writing(ctx) as ledger:
        moved = ledger.move(ledger.writable(item), state, note, force=force, evidence=evidence)
    return views.written(ledger, moved)


@operation("item link", group=GROUP, show=views.show_links, current=False, tool=True)
def link(
    ctx: Context,
    item: ItemName,
    relation: Relation,
    other: Other,
    *,
    move: Annotated[bool, "With part_of: take it out of its present workstream."] = False,
) -> View:
    """Link two items. A ticket that is new is created."""
    with book.writing(ctx) as ledger:
        if relation.strip().lower() == "tracks" and not (
            names.lookup(ctx.db, other) or names.spelled(ctx.db, other)
        ):
            tickets.named(ledger, other)
        made = _link(ledger, item, relation, other)
        ledger.link(ledger.get(made.item), made.relation, ledger.get(made.other), move=move)
    return views.written(ledger, ledger.get(item))


@operation("item unlink", group=GROUP, show=views.show_links, current=False)
def unlink(ctx: Context, item: ItemName, relation: Relation, other: Other) -> View:
    """Remove a link."""
    if ctx.caller.worker:
        raise Refused("A worker cannot remove links.", remedy="Put it in your report.")
    with book.writing(ctx) as ledger:
        ledger.unlink(_link(ledger, item, relation, other))
    return views.written(ledger, ledger.get(item))


@operation("item fold", group=GROUP, show=show_one, current=False)
def fold(
    ctx: Context,
    item: ItemName,
    into: Annotated[str, "The item inside which the work goes on."],
    *,
    force: Force = "",
) -> View:
    """End an item whose work goes on inside another."""
    with book.writing(ctx) as ledger:
        folded, target = ledger.writable(item), ledger.get(into)
        way_out = KINDS[folded.kind].way_out
        if not way_out:
            raise Refused("A ticket ends only at its tracker.", remedy="Link it as duplicate_of.")
        is_linked = items.link(ctx.db, folded.id, "folded_into", target.id)
        if not is_linked and (earlier := items.targets(ctx.db, folded.id, "folded_into")):
            raise Refused(
                f"{folded.short} is folded into {earlier[0].short} already.",
                remedy=f"First run `watchbill item unlink {folded.short} folded_into"
                f" {earlier[0].short}`.",
            )
        if not (is_linked or target.is_open or ledger.clean("note", force)):
            raise Refused(
                f"{target.short} is {target.state}, so the work would go on nowhere.",
                remedy="Choose an open item, or give a reason with --force.",
            )
        ledger.link(folded, "folded_into", target)
        if folded.is_open:
            ledger.move(folded, way_out, f"Folded into {target.id}. {force}", force=force)
        if target.holder and not is_linked:
            ledger.warnings.append(
                f"The worker on {target.short} has not been told. To pass the ask on:"
                f" watchbill task update {target.short} --from {folded.short}"
            )
    return views.written(ledger, folded)


@operation("item mirror", group=GROUP, show=show_one, current=False, user_only=True)
def mirror(
    ctx: Context,
    ticket: Annotated[str, "The ticket's id."],
    status: Annotated[str, "Its status, in the tracker's words."],
    *,
    category: Annotated[str, "The category that the tracker gives that status."] = "",
    title: Annotated[str | None, "Its title."] = None,
    url: Annotated[str | None, "Its address."] = None,
    assignee: Annotated[str | None, "Who has it."] = None,
    parent: Annotated[str, "Its parent ticket."] = "",
    at: At = "",
) -> View:
    """Record what a tracker shows for a ticket."""
    with book.writing(ctx) as ledger:
        above = tickets.named(ledger, parent).id if parent else None
        fields = {"title": title, "url": url, "assignee": assignee, "parent": above}
        found = tickets.mirror(ledger, ticket, status, category, when(ctx, at), **fields)
    return views.written(ledger, found)


def _link(ledger: Book, item: str, relation: str, other: str) -> Link:
    made = links.stored_form(ledger.writable(item).id, relation, ledger.get(other).id)
    # A worker must not widen its own reach, nor hold up what is not its own.
    if made.relation != "relates_to":
        ledger.writable(made.item)
    if links.FAMILIES.get(made.relation) == "origin":
        ledger.writable(made.other)
    return made


ALL = (add, edit, note, move, link, unlink, fold, mirror)
