"""An item as commands give it: its record, with what only this machine knows."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import cache
from typing import Annotated, Any

from msgspec import Struct
from msgspec.structs import asdict, replace

from watchbill.core.context import Context
from watchbill.core.entries import Action
from watchbill.core.output import Output, Table, table_of
from watchbill.core.text import age, dollars, tilde
from watchbill.features.ledger import items
from watchbill.features.ledger.book import Book
from watchbill.features.ledger.history import Step
from watchbill.features.ledger.model import Extension, Item

GROUP = "Work"
ItemName = Annotated[str, "An item's id or its start, its worker's name, or a PR or ticket."]
Force = Annotated[str, "A reason to go on though it still waits for something."]
At = Annotated[str, "When it happened, if not now."]
SHOWN_LINKS = 50
_NO_FACTS = (
    *("title", "ask", "done_when", "report", "warnings", "actions", "links", "history"),
    *("holder", "basis", "usd", "unpriced", "budget", "messages", "reply", "handed_at"),
)


class View(Item, frozen=True, kw_only=True):
    title: str
    worktree: str | None
    session: str | None
    activity: str | None  # What its worker is doing: queued, starting, working, reported and so on.
    warnings: list[str]
    agent: str = ""
    host: str = ""  # The other machine that works on it.
    waiting_on: tuple[str, ...] = ()  # People, each with the channel and how long.
    usd: float = 0  # What its sessions have cost at list prices, but for the `unpriced` models.
    unpriced: tuple[str, ...] = ()
    budget: float = 0
    actions: tuple[Action, ...] = ()


class Related(Struct):
    relation: str
    id: str
    state: str
    title: str


class Detail(View, frozen=True, kw_only=True):
    workstream: str | None
    basis: str
    links: list[Related]
    history: list[Step]


def of(ctx: Context, found: Sequence[Item]) -> list[View]:
    known = [extension.describe(ctx, found) for extension in ctx.extensions(Extension)]
    views = []
    for item in found:
        fields: dict[str, Any] = asdict(item)
        fields |= {"worktree": None, "session": None, "activity": None, "warnings": []}
        for more in known:
            fields |= more.get(item.id, {})
        views.append(View(**fields))
    return views


def written(book: Book, item: Item) -> View:
    """After the transaction."""
    (view,) = of(book.ctx, [book.get(item.id)])
    view.warnings.extend(dict.fromkeys(book.warnings))
    return view


def related(ctx: Context, item: Item) -> list[Related]:
    ends = sorted(items.related(ctx.db, item.id), key=lambda end: (end[0], end[1].id))
    return [Related(relation, other.id, other.state, other.title) for relation, other in ends]


def named(ctx: Context, found: Iterable[Step]) -> list[Step]:
    @cache
    def who(actor: str) -> str:
        role, _, worker_id = actor.partition(" ")
        asked = ctx.extensions(Extension) if role == "worker" else ()
        names = (each.name_of(ctx, worker_id) for each in asked)
        return next((f"worker {name}" for name in names if name), actor)

    return [replace(each, who=who(each.actor)) for each in found]


def show_one(it: View, ctx: Context) -> Output:
    activity = f" ({it.activity})" if it.activity else ""
    title = f": {it.title}" if it.title else ""
    return [f"{it.id} is {it.state}{activity}{title}", *it.warnings]


def show_links(it: View, ctx: Context) -> Output:
    found = related(ctx, it)
    return [*show_one(it, ctx), _links(found) if found else "It has no links."]


def show_many(found: list[View], ctx: Context) -> Output:
    if not found:
        return ['No item fits. Add a task with `watchbill task add "…"`.']
    now = ctx.clock()
    columns = {
        "ID": [each.short for each in found],
        "KIND": [each.kind for each in found],
        "STATE": [each.state for each in found],
        "WORKER": [each.activity or "" for each in found],
        "COST": [cost(each) for each in found],
        "FOR": [age(now - each.moved_at.timestamp()) for each in found],
        "TITLE": [_headline(each) for each in found],
    }
    return [table_of(columns)]


def facts(it: View, home: str) -> dict[str, str]:
    """Its short fields, as words."""
    fields = asdict(it) | {"cost": cost(it), "via": "" if long_via(it) else it.via}
    return {
        name.removesuffix("_at"): tilde(_worded(value), home)
        for name, value in fields.items()
        if value and name not in _NO_FACTS
    }


def long_via(it: View) -> str:
    """Several lines, such as a lesson's evidence, are no short field."""
    return it.via if "\n" in it.via else ""


def cost(it: View) -> str:
    if not (it.usd or it.unpriced or it.budget):
        return ""
    spent = f"{dollars(it.usd)} + unknown" if it.unpriced else dollars(it.usd)
    return f"{spent} of {dollars(it.budget)}" if it.budget else spent


def paragraphs(it: View) -> list[str]:
    parts = [*it.warnings, it.ask, long_via(it), it.done_when and f"Done when: {it.done_when}"]
    sent = (f"{each.type}, {_worded(each.at)}: {each.ref}" for each in it.messages)
    parts += ["\n".join(sent), it.reply]
    if report := it.report:
        lines = [f"Report: {report.summary}"]
        lines += [f"  result: {each}" for each in report.results]
        lines += [f"  open: {each}" for each in report.open_points]
        if report.ci != "none":
            lines.append(f"  CI: {report.ci}")
        parts.append("\n".join(lines))
    return [part for part in parts if part]


def show_detail(it: Detail, ctx: Context) -> Output:
    known = facts(it, ctx.home)
    if it.basis != "unassigned":
        known["workstream"] = it.basis
    sections: list[str | Table] = [Table((), list(known.items())), *paragraphs(it)]
    if it.links:
        sections.append(_links(it.links))
    blocks: list[str | Table] = [it.title or it.id]
    for section in [*sections, steps(it.history)]:
        blocks += ["", section]
    return blocks


def steps(found: Sequence[Step], *, with_item: bool = False) -> Table:
    if with_item:
        rows = [(_worded(s.at), s.item, s.who, s.what, s.text) for s in found]
        return Table(("WHEN", "ITEM", "WHO", "WHAT", ""), rows)
    told = (s for s in found if (s.what, s.text) != ("edit", "holder"))  # A move says the same.
    return Table(
        ("WHEN", "WHO", "WHAT", ""), [(_worded(s.at), s.who, s.what, s.text) for s in told]
    )


def _links(found: Sequence[Related]) -> Table:
    rows = [(each.relation, each.id, each.state, each.title) for each in found[:SHOWN_LINKS]]
    if more := len(found) - len(rows):
        rows.append(("…", f"{more:,} more", "", "`item show --json` gives all."))
    return Table(("LINK", "ITEM", "STATE", "TITLE"), rows)


def _headline(it: View) -> str:
    words = f"{it.to}: {it.title}" if it.to else it.title
    return f"⚠ {words}" if it.warnings else words


def _worded(value: object) -> str:
    if isinstance(value, datetime):
        return f"{value.astimezone():%Y-%m-%d %H:%M}"
    if isinstance(value, tuple):
        return ", ".join(value)
    return "yes" if value is True else str(value)
