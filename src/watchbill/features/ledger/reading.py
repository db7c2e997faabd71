"""The operations that read the ledger."""

import math
from collections.abc import Iterator
from itertools import islice
from typing import Annotated

import msgspec
from msgspec import Struct
from msgspec.structs import asdict

from watchbill.core import journal, store
from watchbill.core.context import Context
from watchbill.core.dates import parse_moment
from watchbill.core.errors import Misuse
from watchbill.core.operations import operation
from watchbill.core.output import Output, Table
from watchbill.core.text import safe_json
from watchbill.features.ledger import history, items, links, names, tables, views
from watchbill.features.ledger.history import Step
from watchbill.features.ledger.kinds import KINDS, WORKSTREAM
from watchbill.features.ledger.links import Node
from watchbill.features.ledger.model import Item
from watchbill.features.ledger.views import GROUP, Detail, ItemName, View
from watchbill.features.ledger.workstreams.membership import Members

HIDDEN_AFTER_SECONDS = 30 * 86400
PAGE = 50
MAX_SEARCH = 1000
Since = Annotated[str, "A date, a weekday, or a span such as 2d."]
Limit = Annotated[int, "How many to give. 0 gives all."]


class Hit(Struct):
    id: str
    kind: str
    state: str
    title: str
    passage: str


def _show_list(found: list[View], ctx: Context) -> Output:
    more = ["There may be more: see --page and --limit."] if len(found) == PAGE else []
    return [*views.show_many(found, ctx), *more]


@operation("item list", group=GROUP, show=_show_list, current=False, tool=True)
def list_(
    ctx: Context,
    *,
    kind: Annotated[str, f"One of: {', '.join(KINDS)}."] = "",
    state: Annotated[str, "Only those in this state."] = "",
    workstream: Annotated[str, "Only its items, or `unassigned`."] = "",
    person: Annotated[str, "Who asked, is asked or is assigned."] = "",
    all: Annotated[bool, "Also those that ended over 30 days ago."] = False,
    limit: Limit = PAGE,
    page: Annotated[int, "Which page of that length."] = 1,
) -> list[View]:
    """List items: the open ones first, then by their latest move."""
    kind, state = names.keyword(kind), names.keyword(state)
    _require_among("kind", kind, list(KINDS))
    chosen = [KINDS[kind]] if kind else KINDS.values()
    _require_among("state", state, sorted({name for each in chosen for name in each.moves}))
    since = -math.inf if all else ctx.clock() - HIDDEN_AFTER_SECONDS
    person = person.strip().lstrip("@")
    found = items.listed(ctx.db, since, kind=kind, state=state, holding=person)
    if person:
        found = (item for item in found if _involves(item, person))
    if workstream:
        members = Members(ctx)
        unassigned = workstream.lower() == "unassigned"
        wanted = None if unassigned else names.resolve(ctx.db, workstream, WORKSTREAM).id
        found = (item for item in found if members.is_in(item, wanted))
    return views.of(ctx, list(islice(found, *_span(limit, page))))


@operation("item show", group=GROUP, show=views.show_detail, current=False, tool=True)
def show(ctx: Context, item: ItemName) -> Detail:
    """Show an item with its links and its history."""
    found = names.meant(ctx, item)
    member = Members(ctx).of(found)
    return Detail(
        **asdict(views.of(ctx, [found])[0]),
        workstream=member.workstream,
        basis=member.words,
        links=views.related(ctx, found),
        history=views.named(ctx, map(history.step, journal.history(ctx.db, found.id))),
    )


def _show_tree(roots: list[Node], ctx: Context) -> Output:
    def lines(node: Node, lead: str, rest: str) -> Iterator[tuple[str, str, str]]:
        yield lead + f"{node.relation} {node.id}".lstrip(), node.state, node.title
        for child in node.children:
            branch, trunk = ("└ ", "  ") if child is node.children[-1] else ("├ ", "│ ")
            yield from lines(child, rest + branch, rest + trunk)

    return [Table((), [row for root in roots for row in lines(root, "", "")])]


@operation("item tree", group=GROUP, show=_show_tree, current=False, tool=True)
def tree(ctx: Context, item: ItemName) -> list[Node]:
    """Show where an item came from, and what came of it."""
    return links.tree(ctx.db, names.meant(ctx, item))


def _show_hits(hits: list[Hit], ctx: Context) -> Output:
    rows = []
    for hit in hits:
        passage = hit.passage.replace(hit.id, "").strip()
        words = passage if passage.startswith(hit.title) else f"{hit.title} · {passage}"
        rows.append((hit.id, hit.state, words))
    return [Table(("ID", "STATE", "FOUND"), rows) if rows else "Nothing holds those words."]


@operation("item search", group=GROUP, show=_show_hits, current=False, tool=True)
def search(ctx: Context, text: Annotated[str, "Words to find."], *, limit: Limit = 20) -> list[Hit]:
    """Search titles, asks, reports, notes and what was said. Newest first."""
    if not any(map(str.isalnum, text)):
        raise Misuse("There is no word to search for.", remedy="Give letters or digits.")
    if len(text) > MAX_SEARCH:
        raise Misuse(f"That is over {MAX_SEARCH:,} characters.", remedy="Give a few words.")
    found = islice(items.matching(ctx.db, text), *_span(limit, 1))
    return [Hit(item.id, item.kind, item.state, item.title, passage) for item, passage in found]


def _show_steps(found: list[Step], ctx: Context) -> Output:
    return [views.steps(found, with_item=True) if found else "None in that time."]


@operation("item reports", group=GROUP, show=_show_steps, current=False)
def reports(ctx: Context, *, since: Since = "1d") -> list[Step]:
    """List every report since a time."""
    changes = journal.since(ctx.db, parse_moment(since, ctx.clock()), tables.REPORT)
    return views.named(ctx, map(history.step, changes))


@operation("item events", group=GROUP, show=_show_steps, current=False)
def events(ctx: Context, *, since: Since = "1d") -> list[Step]:
    """List what has happened: reports, what you said to workers, replies, spawned tasks, waits."""
    changes = journal.since(ctx.db, parse_moment(since, ctx.clock()), *history.EVENT_SOURCES)
    return views.named(ctx, history.events(changes))


def _show_lines(found: list[dict[str, object]], ctx: Context) -> Output:
    return [safe_json(msgspec.json.encode(each).decode()) for each in found]


@operation("item export", group=GROUP, show=_show_lines, current=False, local=True)
def export(
    ctx: Context, *, with_history: Annotated[bool, "Add each item's changes."] = False
) -> list[dict[str, object]]:
    """Print every item with its links, as a line of JSON each."""
    related: dict[str, list[dict[str, str]]] = {}
    with store.snapshot(ctx.db):
        for link in items.all_links(ctx.db):
            related.setdefault(link.item, []).append({"relation": link.relation, "id": link.other})
        found = []
        for item in items.everything(ctx.db):
            found.append(msgspec.to_builtins(item) | {"links": related.get(item.id, [])})
            if with_history:
                found[-1]["history"] = list(map(history.step, journal.history(ctx.db, item.id)))
    return found


def found_by(ctx: Context, text: str, limit: int) -> list[Item]:
    """For a filter: by the start of an id, by a kind or a state, and by words."""
    word, found = text.strip().lower(), list[Item]()
    if word in KINDS or any(word in kind.moves for kind in KINDS.values()):
        which = {"kind" if word in KINDS else "state": word}
        found += islice(items.listed(ctx.db, ctx.clock() - HIDDEN_AFTER_SECONDS, **which), limit)
    if exact := items.get(ctx.db, names.canonical(text)):
        found.append(exact)
    if len(word) > 2:
        found += items.with_suffix(ctx.db, word, limit)
    found += (item for item, _ in islice(items.matching(ctx.db, text[:MAX_SEARCH]), limit))
    return list({item.id: item for item in found}.values())[:limit]


def _involves(item: Item, person: str) -> bool:
    return any(names.has_word(each, person) for each in (item.requester, item.to, item.assignee))


def _require_among(what: str, value: str, known: list[str]) -> None:
    if value and value not in known:
        raise Misuse(f"There is no {what} {value[:40]!r}.", remedy=f"Use: {', '.join(known)}.")


def _span(limit: int, page: int) -> tuple[int, int | None]:
    if not (0 <= limit <= 10**9 and 1 <= page <= 10**9):
        raise Misuse("--limit counts from 0, and --page from 1.", remedy="Give such a number.")
    return limit * (page - 1), limit * page or None


ALL = (list_, show, tree, search, reports, events, export)
