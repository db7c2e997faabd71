"""What becomes of changes to the ledger that machines made without knowing of each other."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence

from watchbill.core import journal_writer, replication
from watchbill.core.context import Context
from watchbill.core.entries import Action, Arguments
from watchbill.core.errors import Refused
from watchbill.core.journal import Change
from watchbill.core.replication import FINE, NEEDLESS, Merger, Verdict
from watchbill.core.store import Database
from watchbill.features.ledger import items, links, tables
from watchbill.features.ledger.book import Book
from watchbill.features.ledger.kinds import HELD_STATES, KINDS
from watchbill.features.ledger.model import Extension, Item
from watchbill.features.ledger.tables import CREATE, LINK, MOVE, PRUNE, UNLINK

_PRUNED = "It was pruned on one machine, and changed on another."
_HANDED_TWICE = (
    "It was handed over on two machines. The later worker keeps it. What the earlier one has done"
    " stays in its worktree."
)


class OfLedger(Merger):
    operations = tables.APPLIERS
    tables = ("items", "links")

    def judge(self, db: Database, change: Change) -> Verdict:
        state, operation = _state(db, change.subject), change.operation
        if operation == CREATE:
            return _made_again(db, change, state) if state else FINE
        if not state:
            return NEEDLESS if operation in (PRUNE, UNLINK) else Verdict(True, _PRUNED)
        if operation == MOVE:
            return _moved(change, state)
        if operation == LINK:
            return _linked(db, change)
        if operation == PRUNE and replication.unseen(db, change):
            return Verdict(False, _PRUNED)
        return FINE

    def clear(self, db: Database, changes: Sequence[Change]) -> None:
        tables.clear(db, {each.subject for each in changes})

    def entangled(self, db: Database, changes: Sequence[Change]) -> Iterable[str]:
        """Pruning an item also removes the links to it, which are other items' changes."""
        others = {each.fields.get("other", "") for each in changes if each.operation == LINK}
        yield from replication.having(db, PRUNE, others)
        if pruned := {each.subject for each in changes if each.operation == PRUNE}:
            yield from replication.naming(db, LINK, "other", pruned)

    def wish(self, change: Change) -> object:
        if change.operation == LINK:
            return LINK, change.fields.get("relation"), change.fields.get("other")
        return change.fields.get("state", change.id)

    def redo(self, db: Database, change: Change) -> Action | None:
        fields, item = change.fields, items.get(db, change.subject)
        this: Arguments = {"item": change.subject}
        if item and change.operation == LINK and fields["relation"] == "part_of":
            this |= {"relation": "part_of", "other": fields["other"], "move": True}
            return Action("approve", "a", "item link", this, label=f"move to {fields['other']}")
        state = fields.get("state", "")
        if item and state in KINDS[item.kind].moves[item.state] and state not in HELD_STATES:
            this["state"] = state
            return Action("approve", "a", "item move", this, decides=True, label=f"make it {state}")
        return None

    @contextlib.contextmanager
    def following(
        self, ctx: Context, writer: journal_writer.Writer, ids: set[str]
    ) -> Iterator[None]:
        before = {it.id: it for it in items.among(ctx.db, ids)}
        yield
        ledger, extensions = Book(ctx, writer), ctx.extensions(Extension)
        after = {it.id: it for it in items.among(ctx.db, ids) if it.is_open or it.id in before}
        for name in sorted(before | after):
            was, now = before.get(name), after.get(name)
            for extension in extensions if _standing(was) != _standing(now) else ():
                with contextlib.suppress(Refused):  # Or no later change could arrive either.
                    if now:
                        extension.arrived(ledger, now, was)
                    else:
                        extension.vanished(ledger, name)


def _standing(item: Item | None) -> object:
    return item and (item.state, item.moved_at, item.holder)


def _state(db: Database, item_id: str) -> str:
    found = db.execute("SELECT state FROM items WHERE id = ?", [item_id]).fetchone()
    return found[0] if found else ""


def _made_again(db: Database, change: Change, state: str) -> Verdict:
    wanted = change.fields["state"]
    if any(each.fields.get("state") == wanted for each in replication.around(db, change, "<")):
        return FINE
    return Verdict(True, f"Two machines made it, and the later one as {wanted}. It was {state}.")


def _moved(change: Change, state: str) -> Verdict:
    before, wanted = change.fields["before"], change.fields["state"]
    if state == before:
        return FINE
    if state != wanted:
        return Verdict(True, f"Its move from {before} to {wanted} came late: it was {state}.")
    if state in HELD_STATES:
        return Verdict(True, _HANDED_TWICE)
    return NEEDLESS


def _linked(db: Database, change: Change) -> Verdict:
    relation, name = change.fields["relation"], change.fields["other"]
    item, other = items.get(db, change.subject), items.get(db, name)
    lost = f"Its link {relation} {name} has no effect."
    if item is None or other is None:
        return Verdict(True, f"{lost} That was pruned.")
    if items.link(db, item.id, relation, other.id):
        return FINE
    try:
        links.check(db, item, relation, other)
    except Refused as error:
        return Verdict(True, f"{lost} {error.cause}")
    if relation == "part_of" and (homes := items.targets(db, item.id, relation)):
        return Verdict(True, f"{lost} It was part of {homes[0].id} already.")
    return FINE
