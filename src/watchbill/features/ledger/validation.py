"""Checking the ledger against its rules and its journal."""

import contextlib
import graphlib
import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import starmap, zip_longest
from operator import eq

from msgspec import Struct, ValidationError

from watchbill.core import journal, store
from watchbill.core.context import Context
from watchbill.core.feature import Finding
from watchbill.core.journal import Apply, Change
from watchbill.core.operations import operation
from watchbill.core.output import Output, Table
from watchbill.core.store import Database
from watchbill.core.text import plural
from watchbill.features.ledger import items, kinds, links, moves, names, tables, tickets
from watchbill.features.ledger.kinds import KINDS, TICKET, WORKSTREAM
from watchbill.features.ledger.model import INVERSES, Extension, Item, Link, suffix_of
from watchbill.features.ledger.views import GROUP

LATEST_CHANGES = 5000  # How far back `doctor` looks.


class Problem(Struct, frozen=True):
    level: str  # error, warning or note
    item: str
    message: str


def show_problems(found: list[Problem], ctx: Context) -> Output:
    rows = [(each.level, each.item, each.message) for each in found]
    return [Table((), rows) if rows else "Nothing is wrong."]


def any_serious(found: list[Problem]) -> bool:
    return any(each.level != "note" for each in found)


@operation(
    "item validate",
    group=GROUP,
    show=show_problems,
    current=False,
    local=True,
    failed=any_serious,
    doing="Replaying the journal",
)
def validate(ctx: Context) -> list[Problem]:
    """Check every rule, and that the ledger equals a replay of its journal."""
    return _problems(ctx, _of_everything)


def check(ctx: Context) -> Iterator[Finding]:
    """Years of history take too long to replay on each `doctor`."""
    is_long = journal.end(ctx.db) > LATEST_CHANGES
    found = _problems(ctx, _of_the_latest if is_long else _of_everything)
    if serious := [each for each in found if each.level != "note"]:
        message = (
            f"{plural(len(serious), 'problem')}, such as {serious[0].item}: {serious[0].message}"
        )
        is_error = any(each.level == "error" for each in serious)
        yield Finding(
            "error" if is_error else "warning",
            "ledger",
            message,
            "`watchbill item validate` lists them.",
        )
    elif is_long:
        message = "The items that changed last are sound. `watchbill item validate` checks all."
        yield Finding("ok", "ledger", message)


def _problems(ctx: Context, look: Callable[[Context], list[Problem]]) -> list[Problem]:
    with store.snapshot(ctx.db):
        missing = (f"A change of replica {each} is missing." for each in journal.gaps(ctx.db))
        gaps = [Problem("error", "journal", each) for each in missing]
        try:
            return gaps + look(ctx)
        except journal.Damaged as error:
            return [Problem("error", "journal", error.cause)]
        except ValidationError as error:
            return [Problem("error", "journal", f"A change holds a wrong value: {error}.")]


def _of_everything(ctx: Context) -> list[Problem]:
    others = [table for each in ctx.extensions(Extension) for table in each.journalled]
    history = _History(journal.appliers(ctx))
    with _replayed(ctx, history.appliers) as replayed:
        if found := list(_differences(ctx.db, replayed, ("items", "links", "item_text", *others))):
            return found  # The rules cannot be checked on records that may not even decode.
    everything = {item.id: item for item in items.everything(ctx.db)}
    return [
        *_of_names(everything),
        *_of_items(ctx, everything),
        *history.problems,
        *_of_links(everything, items.all_links(ctx.db)),
    ]


def _of_the_latest(ctx: Context) -> list[Problem]:
    """An item's own row follows from its own changes alone."""
    start = journal.end(ctx.db) - LATEST_CHANGES
    ids = journal.subjects(ctx.db, start, *tables.APPLIERS)
    with _replayed(ctx, tables.APPLIERS, ids) as replayed:
        which = "WHERE id IN (SELECT value FROM json_each(?))"
        if found := list(_differences(ctx.db, replayed, ["items"], which, json.dumps(ids))):
            return found
        latest = {item.id: item for item in items.everything(replayed)}
    return [*_of_names(latest), *_of_items(ctx, latest)]


@contextlib.contextmanager
def _replayed(
    ctx: Context, appliers: dict[str, Apply], only: list[str] | None = None
) -> Iterator[Database]:
    with contextlib.closing(store.in_memory(ctx.schema)) as db:
        db.executescript(tables.WITHOUT_SEARCH)
        journal.replay(ctx.db, db, appliers, only)
        yield db


def _differences(
    db: Database, replayed: Database, among: Iterable[str], which: str = "", *values: str
) -> Iterator[Problem]:
    for table in among:
        query = f"SELECT * FROM {table} {which}"
        pairs = zip_longest(db.execute(query, values), replayed.execute(query, values))
        if all(starmap(eq, pairs)):  # They are in the same order, unless sync has merged.
            continue
        ours, theirs = (set(it.execute(query, values)) for it in (db, replayed))
        for item_id in sorted({str(row[0]) for row in ours ^ theirs}):
            yield Problem("error", item_id, f"The {table} table differs from the journal.")


def _of_names(everything: dict[str, Item]) -> Iterator[Problem]:
    owners: dict[tuple[str, str], str] = {}
    for item in everything.values():
        known_as = [("suffix", suffix)] if (suffix := suffix_of(item.id)) else []
        if item.kind == WORKSTREAM.name:
            known_as = [("name", name) for name in sorted(names.names_of(item))]
        for name in known_as:
            if (owner := owners.setdefault(name, item.id)) != item.id:
                yield Problem("error", item.id, f"It shares its {name[0]} with {owner}.")


def _of_items(ctx: Context, everything: dict[str, Item]) -> Iterator[Problem]:
    trackers = ctx.settings.trackers
    for item in everything.values():
        if kinds.of_id(item.id) is not KINDS[item.kind] or item.state not in KINDS[item.kind].moves:
            yield Problem("error", item.id, f"Its id or its state is not that of a {item.kind}.")
        has_parent = item.is_open and item.asked_for in everything
        if has_parent and not items.link(ctx.db, item.asked_for, "blocked_by", item.id):
            yield Problem("error", item.id, f"Its parent {item.parent} does not wait for it.")
        if item.kind != TICKET.name:
            continue
        if item.status and not tickets.category(item.id, item.status, item.category, trackers):
            yield Problem("warning", item.id, f"No category is known for {item.status!r}.")
        elif item.read_at is None:
            yield Problem("note", item.id, "Its tracker has never been read.")


class _History:
    """Judges each change as the replay reads it, so that the journal is read only once."""

    def __init__(self, appliers: dict[str, Apply]) -> None:
        self.problems: list[Problem] = []
        self._states: dict[str, str] = {}
        judged = dict.fromkeys((tables.CREATE, tables.MOVE, tables.PRUNE), self._apply)
        self.appliers = appliers | judged

    def _apply(self, db: Database, change: Change) -> None:
        tables.APPLIERS[change.operation](db, change)
        self.problems += self._judge(change)

    def _judge(self, change: Change) -> Iterator[Problem]:
        item, fields, states = change.subject, change.fields, self._states
        if change.at > change.recorded_at:
            yield Problem("error", item, f"The change {change.id} is dated in the future.")
        if change.operation == tables.PRUNE:
            states.pop(item, None)
            return
        kind, state = KINDS[fields["kind"]], fields["state"]
        before = fields.get("before", kind.initial)
        if moves.is_acceptance(kind.name, before, state) and fields.get("actor") != "user":
            yield Problem("error", item, f"It was made {state}, but not by the user.")
        if change.operation == tables.CREATE:
            states.setdefault(item, state)
        elif states.get(item) != before:
            yield Problem(
                "warning", item, f"Its move to {state} had no effect: it was not {before}."
            )
        else:
            states[item] = state
            if state not in kind.moves.get(before, ()):
                yield Problem("error", item, f"It moved from {before} to {state}.")


def _of_links(everything: dict[str, Item], found: list[Link]) -> Iterator[Problem]:
    families = defaultdict[str, graphlib.TopologicalSorter[str]](graphlib.TopologicalSorter)
    homes = Counter(link.item for link in found if link.relation == "part_of")
    for link in found:
        item, other = everything.get(link.item), everything.get(link.other)
        if item is None or other is None or item is other:
            yield Problem("error", link.item, f"Its link to {link.other} leads to no other item.")
            continue
        if link.relation not in INVERSES:
            yield Problem("error", item.id, f"There is no relation {link.relation!r}.")
        if link.relation == "tracks" and other.kind != TICKET.name:
            yield Problem("error", item.id, f"It tracks {other.id}, which is no ticket.")
        if family := links.FAMILIES.get(link.relation):
            families[family].add(*links.edge(link))
        if link.relation == "part_of":
            too_deep = item.kind == WORKSTREAM.name and other.id in homes
            wrong_kind = item.kind == TICKET.name or other.kind != WORKSTREAM.name
            if homes[item.id] > 1 or too_deep or wrong_kind:
                yield Problem("error", item.id, f"It cannot be part of {other.id}.")
        if link.relation == "blocked_by" and other.is_open and not item.is_open:
            yield Problem("note", item.id, f"It is {item.state}, but {other.id} is still open.")
    for family, graph in families.items():
        try:
            graph.prepare()
        except graphlib.CycleError as error:
            cycle = error.args[1]
            yield Problem("error", cycle[0], f"A cycle of {family}: {' → '.join(cycle)}.")
