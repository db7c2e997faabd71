"""Writing to the knowledge base, inside one transaction."""

import contextlib
import secrets
from collections.abc import Iterator, Sequence
from typing import Any

from watchbill.core import journal_writer
from watchbill.core.context import Context
from watchbill.core.entries import moment
from watchbill.core.errors import Misuse, Refused
from watchbill.core.privacy import redacted
from watchbill.core.store import Database
from watchbill.core.text import digest, one_line, without_controls
from watchbill.features.knowledge import entities, facts, rules, schema, tables, words
from watchbill.features.knowledge.blocks import Blocks
from watchbill.features.knowledge.model import (
    Authority,
    Claim,
    Fact,
    Kind,
    Outcome,
    Source,
    Statement,
    Status,
)

ID_LENGTH, REF_LENGTH, QUOTE_LENGTH = 12, 300, 600
_STRENGTH = list(Authority)


class Base:
    def __init__(self, ctx: Context, writer: journal_writer.Writer) -> None:
        self.db, self.now, self.writer = ctx.db, writer.now, writer
        self.schema, self.blocks = schema.Schema(ctx.settings.knowledge), Blocks(ctx)

    def describe(self, entity: str, **fields: Any) -> None:
        handle = _name_for(schema.is_person(entity), entity)
        self._record(tables.ENTITY, handle, schema.is_person(entity), id=entity, **fields)

    def state(self, it: Statement, claim: Claim, sources: Sequence[Source]) -> Outcome:
        """The kinds of the sources are taken on trust. There is at least one."""
        fact_id, names_person = self._observe(it, claim, sources)
        fact = facts.get(self.db, fact_id)
        rival, risky = self._rival(fact), it.predicate.risky
        is_sure, why = rules.verdict(fact, sources, rival, risky=risky, names_person=names_person)
        if is_sure and fact.status is not Status.CONFIRMED:
            self.confirm(fact, claim.since)
            return Outcome(facts.get(self.db, fact.id), why, rival and facts.get(self.db, rival.id))
        if fact.status is Status.EXPIRED:
            self.decide(fact, Status.PROPOSED)
            fact = facts.get(self.db, fact.id)
        return Outcome(fact, why)

    def propose(self, it: Statement, claim: Claim) -> None:
        """A new fact, from sources that cannot confirm it."""
        self._observe(it, claim, claim.sources)

    def confirm(self, fact: Fact, since: float | None = None) -> None:
        """It replaces the current value, if there can be only one. No two hold at once."""
        _require_open(fact)
        if fact.status is Status.CONFIRMED:
            return
        start = fact.valid_from.timestamp() if since is None else since
        if self.has_one_value(fact):
            earlier = facts.values_of(self.db, fact.subject, fact.predicate)
            last = max((it.valid_to or it.valid_from for it in earlier), default=moment(0))
            if since is not None and moment(since) < last:
                raise Refused(
                    f"Another value of `{fact.predicate}` is known for a later time than that.",
                    remedy="Give a later time, or first `watchbill kg reject` the wrong fact.",
                )
            start = max(start, last.timestamp())
        if rival := self._rival(fact):
            self.close(rival, start, fact.id)
        self.decide(fact, Status.CONFIRMED, start)

    def withdraw(self, fact: Fact, status: Status) -> None:
        """It is not known to have been true, so what it replaced holds again."""
        _require_open(fact)
        what = fact.subject, fact.predicate
        is_successor = fact.is_current and self.has_one_value(fact)
        for each in facts.values_of(self.db, *what) if is_successor else ():
            if each.replaced_by == fact.id:
                for twin in facts.alike(self.db, *what, each.object, each.value):
                    if twin.closed_at is None:  # It was proposed again meanwhile.
                        self.decide(twin, Status.EXPIRED)
                        self.close(twin, self.now)
                self.close(each, None)
        if fact.status is not status:
            self.decide(fact, status)

    def decide(self, fact: Fact, status: Status, valid_from: float | None = None) -> None:
        step: dict[str, Any] = {"before": fact.status, "status": status, "valid_from": valid_from}
        step["one"] = self.has_one_value(fact)  # Another machine may have other settings.
        self._record(tables.DECIDE, fact.id, fact.is_personal, **step)

    def close(self, fact: Fact, at: float | None, successor: str | None = None) -> None:
        self._record(tables.CLOSE, fact.id, fact.is_personal, valid_to=at, replaced_by=successor)

    def _observe(self, it: Statement, claim: Claim, sources: Sequence[Source]) -> tuple[str, bool]:
        """Returns the fact's id, and whether it names a person."""
        names_person = admit(self.db, self.blocks, it, claim, self.now)
        for entity, name in it.names.items():
            if not entities.exists(self.db, entity):
                self.describe(entity, name=name)
        earlier = facts.alike(self.db, it.subject, it.predicate.name, it.object, it.value)
        # One that has ended can become true again, as a new fact.
        known = next((each for each in earlier if each.closed_at is None), None)
        by_user = any(each.kind in (Kind.USER, Kind.PROMPT) for each in sources)
        claimed = min(claim.authority, Authority.STAKEHOLDER, key=_STRENGTH.index)
        authorities = Authority.USER if by_user else claimed, known.authority if known else claimed
        # An agent's word must not move a fact that it could not have confirmed.
        may_move = by_user or not (known and known.status is Status.CONFIRMED)
        body: dict[str, Any] = {
            "authority": max(authorities, key=_STRENGTH.index),
            "rework": claim.rework or bool(known and known.rework),
            "rank": self._rank(it, claim.rank, is_new=not known) if may_move else None,
        }
        what = it.subject, it.predicate.name, tables.key_of(it.object, it.value), len(earlier)
        fact_id = known.id if known else _name_for(it.is_personal, *what)
        for source in sources:
            operation, stated = tables.OBSERVE, {}
            if not known and source is sources[0]:
                operation, stated = tables.STATE, self._stated(it, claim)
            quote = self._kept(source.quote, QUOTE_LENGTH)
            if words.is_evaluative(quote) and (names_person or entities.people_in(self.db, quote)):
                quote = ""
            at = source.at.timestamp() if source.at else self.now
            cited = {"kind": source.kind, "ref": self._kept(source.ref, REF_LENGTH), "at": at}
            self._record(operation, fact_id, it.is_personal, quote, **body, **stated, **cited)
        return fact_id, names_person

    def _stated(self, it: Statement, claim: Claim) -> dict[str, Any]:
        return {
            "subject": it.subject,
            "predicate": it.predicate.name,
            "object": it.object,
            "value": it.value,
            "valid_from": self.now if claim.since is None else claim.since,
        }

    def _kept(self, text: str, limit: int) -> str:
        kept = one_line(redacted(without_controls(text)), limit)
        return "" if self.blocks.named_in(kept) else kept

    def _rank(self, it: Statement, wanted: float | None, *, is_new: bool) -> float | None:
        """A step that is given no place goes last."""
        if it.predicate.name != "has_step" or wanted is not None or not is_new:
            return wanted
        query = "SELECT max(rank) FROM kg_facts WHERE subject = ? AND predicate = 'has_step'"
        return float(self.db.execute(query, [it.subject]).fetchone()[0] or 0) + 1

    def has_one_value(self, fact: Fact) -> bool:
        predicate = self.schema.predicates.get(fact.predicate)
        return bool(predicate and predicate.one)

    def _rival(self, fact: Fact) -> Fact | None:
        if not self.has_one_value(fact):
            return None
        others = facts.values_of(self.db, fact.subject, fact.predicate)
        return next((it for it in others if it.is_current and it.id != fact.id), None)

    def _record(
        self, operation: str, handle: str, is_personal: bool, quote: str = "", /, **body: Any
    ) -> None:
        fields: dict[str, Any] = {"personal" if is_personal else "knowledge": body}
        self.writer.record(operation, handle, None, **fields | ({"words": quote} if quote else {}))


def admit(db: Database, blocks: Blocks, it: Statement, claim: Claim, now: float) -> bool:
    """The checks that need the store. Returns whether it names a person."""
    if claim.since is not None and claim.since > now:
        raise Misuse("That time lies in the future.", remedy="Give when it became true.")
    for entity, name in it.names.items():
        if not entities.exists(db, entity):
            blocks.refuse(name, is_person=schema.is_person(entity))
    blocks.refuse(it.value, is_person=False)
    if names_person := it.is_personal or bool(it.value and entities.people_in(db, it.value)):
        rules.require_fair_to_people(it.value, claim.authority)
    return names_person


def _require_open(fact: Fact) -> None:
    if fact.closed_at:
        raise Refused(
            f"The fact {fact.id} has ended, and is kept as history.",
            remedy="If it holds again, state it with `watchbill kg add`.",
        )


def _name_for(is_personal: bool, *what: object) -> str:
    """The same on every machine, unless a guess at a person's name could be checked against it."""
    return secrets.token_hex(ID_LENGTH // 2) if is_personal else digest(*what, length=ID_LENGTH)


@contextlib.contextmanager
def writing(ctx: Context) -> Iterator[Base]:
    with journal_writer.writing(ctx) as writer:
        yield Base(ctx, writer)
