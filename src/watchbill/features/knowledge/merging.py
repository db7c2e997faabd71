"""What becomes of facts that machines stated or decided without knowing of each other."""

import contextlib
from collections.abc import Iterator, Sequence

from watchbill.core import journal_writer
from watchbill.core.context import Context
from watchbill.core.entries import Action
from watchbill.core.journal import Change
from watchbill.core.replication import FINE, NEEDLESS, Merger, Verdict
from watchbill.core.store import Database
from watchbill.features.knowledge import erasing, facts, tables
from watchbill.features.knowledge.model import Fact, Status

_REDO = {Status.CONFIRMED: "confirm", Status.REJECTED: "reject"}
_OF_NOTHING = (
    "(subject NOT IN (SELECT id FROM kg_entities)"
    " OR coalesce(object, subject) NOT IN (SELECT id FROM kg_entities))"
)


class OfKnowledge(Merger):
    operations = tables.APPLIERS
    tables = ("kg_described", "kg_stated", "kg_sources")

    def judge(self, db: Database, change: Change) -> Verdict:
        """Facts about people are on one machine only, so they have no say."""
        body = change.fields.get("knowledge")
        if not body or change.operation not in (tables.DECIDE, tables.CLOSE):
            return FINE
        if not db.execute("SELECT 1 FROM kg_facts WHERE id = ?", [change.subject]).fetchone():
            return NEEDLESS  # It was erased here.
        fact = facts.get(db, change.subject)
        if change.operation == tables.CLOSE:
            if body["valid_to"] is not None:
                return NEEDLESS if fact.closed_at else FINE
            # It holds again only if what replaced it has not been replaced in turn.
            return NEEDLESS if set(_rivals(db, fact)) - {fact.replaced_by} else FINE
        wanted = body["status"]
        if fact.status != body["before"]:
            is_decision = wanted in _REDO and wanted != fact.status
            late = f"One machine {wanted} it, but it was {fact.status} on another."
            return Verdict(True, late if is_decision else None)
        if wanted == Status.CONFIRMED and body["one"] and (rivals := _rivals(db, fact)):
            two = f"Two machines confirmed two values of `{fact.predicate}`."
            return Verdict(True, f"{two} The earlier one holds, which is {rivals[0]}.")
        return FINE

    def clear(self, db: Database, changes: Sequence[Change]) -> None:
        bodies = (tables.body_of(each) for each in changes if each.operation == tables.ENTITY)
        stated = {each.subject for each in changes if each.operation != tables.ENTITY}
        tables.remove(db, {body["id"] for body in bodies if body}, stated)

    @contextlib.contextmanager
    def following(
        self, ctx: Context, writer: journal_writer.Writer, ids: set[str]
    ) -> Iterator[None]:
        """What others go on saying of an entity that was forgotten here is forgotten too."""
        yield
        if found := facts.where(ctx.db, f"id {facts.AMONG} AND {_OF_NOTHING}", facts.listed(ids)):
            erasing.carry_out(ctx.db, erasing.plan(ctx.db, (), [it.id for it in found], None))

    def wish(self, change: Change) -> object:
        """Any later decision on it will do."""
        return change.operation

    def redo(self, db: Database, change: Change) -> Action | None:
        verb = _REDO[change.fields["knowledge"]["status"]]
        return Action(
            "approve", "a", "kg decide", {"fact": change.subject, "verb": verb}, label=f"{verb} it"
        )


def _rivals(db: Database, fact: Fact) -> list[str]:
    others = facts.values_of(db, fact.subject, fact.predicate)
    return [it.id for it in others if it.is_current and not it.is_personal and it.id != fact.id]
