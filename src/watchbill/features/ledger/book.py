"""Writing to the ledger. Every rule is checked here, inside the write's own transaction."""

import contextlib
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from watchbill.core import journal_writer
from watchbill.core.caller import WATCHBILL, Caller
from watchbill.core.context import Context
from watchbill.core.entries import moment
from watchbill.core.errors import Misuse, Refused
from watchbill.features.ledger import items, links, moves, names, tables
from watchbill.features.ledger.kinds import KINDS, MY_PR, TASK, UNDER_WAY, Kind
from watchbill.features.ledger.model import Extension, Item, Link
from watchbill.features.ledger.moves import Evidence
from watchbill.features.ledger.scrubbing import MAX_TEXT, scrubbed

CLOCK_SLACK_SECONDS = 60


class Book:
    def __init__(self, ctx: Context, writer: journal_writer.Writer) -> None:
        self.ctx, self.db, self.now, self.writer = ctx, ctx.db, writer.now, writer
        self._extensions = ctx.extensions(Extension)
        self.warnings: list[str] = []

    @property
    def moment(self) -> datetime:
        return moment(self.now)

    @property
    def actor(self) -> str:
        return _actor(self.ctx.caller)

    def get(self, item_id: str) -> Item:
        return names.meant(self.ctx, item_id)

    def clean(self, name: str, value: Any) -> Any:
        """A field as it would be stored."""
        return scrubbed(name, value, self.warnings)

    def writable(self, name: str, kind: Kind | None = None) -> Item:
        """A worker may write only to its own item and what that has spawned."""
        item, caller = names.meant(self.ctx, name, kind), self.ctx.caller
        if caller.worker and links.lineage(self.db, item).keys().isdisjoint(caller.items):
            raise Refused(
                f"A worker may change only its own item and what it spawns, not {item.id}.",
                remedy="Put it in your report as an open point.",
            )
        return item

    def origin(self, name: str) -> Item | None:
        """What a new item hangs under. A worker's always hangs under something of its own."""
        caller = self.ctx.caller
        if caller.worker and not name and len(caller.items) != 1:
            raise Refused("It is not clear which item this belongs to.", remedy="Name your item.")
        return self.writable(name or caller.items[0]) if name or caller.worker else None

    def create(
        self, item_id: str, *, at: float | None = None, state: str = "", **fields: Any
    ) -> Item:
        """Creating an id again updates its fields, and never its state."""
        kind = names.kind_of(item_id)
        if named := kind.pattern.fullmatch(item_id):
            fields |= {name: value for name, value in named.groupdict().items() if value}
        fields = {name: value for name, value in fields.items() if value}
        if known := items.get(self.db, item_id):
            return self.edit(known, **fields)
        names.require_in_mask(fields.get("repo", ""), self.ctx.settings.scope.repos)
        self.record(
            tables.CREATE, item_id, at, kind=kind.name, state=state or kind.initial, **fields
        )
        return self.get(item_id)

    def edit(self, item: Item, **fields: Any) -> Item:
        cleaned = {name: self.clean(name, value) for name, value in fields.items()}
        if changed := {name: v for name, v in cleaned.items() if getattr(item, name) != v}:
            self.record(tables.EDIT, item.id, **changed)
        return self.get(item.id)

    def note(self, item: Item, about: str, note: str = "", **fields: Any) -> None:
        self.record(tables.NOTE, item.id, about=about, note=note, **fields)

    def said(self, item: Item, words: str) -> None:
        """What the user typed to its worker. A hook tells of it, but the words are the user's."""
        kept = self.clean("words", words[:MAX_TEXT])
        self.writer.record(tables.NOTE, item.id, actor="user", about="said", words=kept)

    def move(
        self,
        item: Item,
        state: str,
        note: str = "",
        *,
        force: str = "",
        evidence: Evidence | None = None,
    ) -> Item:
        given = (evidence or Evidence())._asdict()
        evidence = Evidence(**{name: self.clean(name, value) for name, value in given.items()})
        fields = moves.check(item, state, evidence, by_user=self.ctx.caller.is_user, now=self.now)
        for extension in self._extensions:
            extension.moving(self, item, state)
        ends = state in KINDS[item.kind].final
        if ends and (blockers := items.blockers(self.db, item.id)):
            note += " " + self._override(item, state, blockers, self.clean("note", force), evidence)
        step = {"kind": item.kind, "before": item.state, "state": state}
        self.record(tables.MOVE, item.id, evidence.at, **step, note=note, **fields)
        moved = self.get(item.id)
        for extension in self._extensions:
            extension.moved(self, moved)
        if ends:
            for relation in ("produces", "blocked_by"):
                for task in items.sources(self.db, item.id, relation):
                    self._finish_if_merged(task, evidence.at)
        return self.get(item.id)

    def finish(self, item: Item, why: str, at: float | None = None) -> Item:
        """Make a task done, unless it has ended or still waits for something."""
        if item.kind != TASK.name or item.state not in UNDER_WAY:
            return item
        if items.blockers(self.db, item.id):
            return item
        # The facts settle it, so what the caller may not do is no bar.
        caller, self.ctx.known_caller = self.ctx.caller, WATCHBILL
        try:
            return self.move(item, "done", why, evidence=Evidence(at, confirmed=True))
        finally:
            self.ctx.known_caller = caller

    def link(self, item: Item, relation: str, other: Item, *, move: bool = False) -> None:
        if items.link(self.db, item.id, relation, other.id):
            return
        links.check(self.db, item, relation, other)
        homes = items.targets(self.db, item.id, relation) if relation == "part_of" else []
        for earlier in homes:
            if not move:
                raise Refused(
                    f"{item.short} is part of {earlier.id} already.",
                    remedy=f"Run `watchbill item link {item.short} part_of {other.id} --move`.",
                )
            self.unlink(Link(item.id, relation, earlier.id))
        self.record(tables.LINK, item.id, relation=relation, other=other.id)
        if relation == "produces":
            self._finish_if_merged(item)

    def unlink(self, link: Link) -> None:
        found = items.link(self.db, link.item, link.relation, link.other)
        if found is None:
            raise Refused(
                f"There is no link {link.item} {link.relation} {link.other}.",
                remedy=f"`watchbill item show {link.item}` lists its links.",
            )
        other = self.get(link.other)
        if link.relation == "blocked_by" and other.asked_for == link.item:
            raise Refused(
                f"{other.short} is that item's own outreach.",
                remedy=f"Drop it with `watchbill item move {other.short} dropped`.",
            )
        seen = found.changes.split()
        self.record(tables.UNLINK, link.item, relation=link.relation, other=link.other, seen=seen)
        self._finish_if_merged(self.get(link.item))

    def record(self, operation: str, subject: str, at: float | None = None, **fields: Any) -> None:
        if at is not None:
            if at > self.now + CLOCK_SLACK_SECONDS:
                raise Misuse("That time lies in the future.", remedy="Give when it happened.")
            at = min(at, self.now)
        cleaned = {name: self.clean(name, value) for name, value in fields.items()}
        if not cleaned.get("note"):
            cleaned.pop("note", None)
        self.writer.record(operation, subject, at, actor=self.actor, **cleaned)

    def _finish_if_merged(self, item: Item, at: float | None = None) -> None:
        produced = items.targets(self.db, item.id, "produces")
        if {each.state for each in produced if each.kind == MY_PR.name} == {"merged"}:
            self.finish(self.get(item.id), "Every PR that it produced has merged.", at)

    def _override(
        self, item: Item, state: str, blockers: list[Item], force: str, evidence: Evidence
    ) -> str:
        """Lets an item end though it waits for these, or refuses. Returns what the note says."""
        if state in moves.FACTS or (evidence.confirmed and item.kind != TASK.name):
            for each in blockers:
                if each.asked_for == item.id and each.purpose == "review":
                    why = f"{item.id} is {state}."
                    self.move(each, "dropped", why, force=why, evidence=Evidence(evidence.at))
            left = [each.id for each in items.blockers(self.db, item.id)]
            return f"Still open: {', '.join(left)}." if left else ""
        if not force or self.ctx.caller.worker:
            moves.require_unblocked(item, blockers)
        return f"Forced past {', '.join(each.id for each in blockers)}: {force}"


def _actor(caller: Caller) -> str:
    if caller.worker:
        return f"worker {caller.worker}"
    if caller.is_user:
        return "user"
    return f"session {caller.session}" if caller.session else caller.agent


@contextlib.contextmanager
def writing(ctx: Context) -> Iterator[Book]:
    ctx.caller  # noqa: B018 (it may take a while, so before the store is locked)
    with journal_writer.writing(ctx) as writer:
        yield Book(ctx, writer)
