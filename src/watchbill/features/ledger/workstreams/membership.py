"""Which workstream an item belongs to. It is worked out on each read, and never stored."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from watchbill.core.context import Context
from watchbill.core.dates import local_day
from watchbill.core.settings.records import Rule
from watchbill.features.ledger import items, links, names
from watchbill.features.ledger.kinds import KINDS, OUTREACH, TICKET, WORKSTREAM
from watchbill.features.ledger.model import Item

EPIC_HOPS = 3
DEEPEST = 100  # Steps of inheritance.
OWN, INHERITED, EPIC, RULE = "its own link", "inherited", "its ticket's epic", "a rule"


class Membership(NamedTuple):
    basis: str = ""
    candidates: tuple[str, ...] = ()

    @property
    def workstream(self) -> str | None:
        return self.candidates[0] if len(self.candidates) == 1 else None

    @property
    def words(self) -> str:
        if not self.candidates:
            return "unassigned"
        found = f"{' or '.join(self.candidates)} ({self.basis})"
        return found if self.workstream else f"unassigned: {found}"


class Members:
    """Good for one read of the store."""

    def __init__(self, ctx: Context) -> None:
        self._db = ctx.db
        self.workstreams = {each.id: each for each in items.workstreams(ctx.db)}
        self.outer = links.nesting(ctx.db)
        self.unusable: dict[str, str] = {}  # Rules, with why.
        self._rules = [
            (each, Rule(channel=channel))
            for each in self.workstreams.values()
            for channel in each.channels
        ]
        for name, rule in ctx.settings.rules.items():
            self._add_rule(name, rule)
        self._needs_channels = any(rule.channel for _, rule in self._rules)
        self._known: dict[str, Membership] = {}
        self._path: list[str] = []
        self._cuts = 0

    def of(self, item: Item) -> Membership:
        if item.id in self._known or not self.workstreams or item.kind == TICKET.name:
            return self._known.get(item.id, Membership())
        # Links of different families can form a loop.
        if item.id in self._path or len(self._path) > DEEPEST:
            self._cuts += 1
            return Membership()
        cuts = self._cuts
        self._path.append(item.id)
        found = next(self.evidence(item), Membership())
        self._path.pop()
        # What was found past a cut holds only for the item that was asked about.
        if self._cuts == cuts or not self._path:
            self._known[item.id] = found
        return found

    def is_in(self, item: Item, workstream: str | None) -> bool:
        """The outer includes the inner's items. None stands for the unassigned."""
        own = self.of(item).workstream
        if workstream is None:
            return own is None and item.kind not in (TICKET.name, WORKSTREAM.name)
        return own is not None and workstream in (own, self.outer.get(own))

    def count(self, found: Iterable[Item]) -> Counter[str | None]:
        """How many of these each workstream includes."""
        own = Counter(self.of(item).workstream for item in found if item.kind != WORKSTREAM.name)
        for inner, outer in self.outer.items():
            own[outer] += own[inner]
        return own

    def evidence(self, item: Item) -> Iterator[Membership]:
        """What each level says, the strongest first."""
        for basis, found in self._levels(item):
            if found and (inner := found - {self.outer.get(each) for each in found}):
                yield Membership(basis, tuple(sorted(inner)))

    def _levels(self, item: Item) -> Iterator[tuple[str, set[str]]]:
        linked = items.target_ids(self._db, item.id)
        yield OWN, set(linked["part_of"])
        if item.kind == WORKSTREAM.name:
            return
        yield (
            INHERITED,
            self._passed_on(*linked["spawned_from"], *linked["produced_by"], item.asked_for),
        )
        if linked["folded_into"]:
            yield INHERITED, self._passed_on(*linked["folded_into"])
        if above := {each for ticket in linked["tracks"] for each in self._up(ticket)}:
            yield EPIC, {each.id for each in self.workstreams.values() if each.epic in above}
        channels = (
            _channels_of(item, links.origins(self._db, item)) if self._needs_channels else set()
        )
        yield RULE, {each.id for each, rule in self._rules if _fits(item, channels, rule, each)}

    def _passed_on(self, *ids: str) -> set[str]:
        return set(filter(None, map(self._of_origin, filter(None, ids))))

    def _of_origin(self, item_id: str) -> str | None:
        if item_id in self.workstreams:
            return item_id
        if item_id in self._known:
            return self._known[item_id].workstream
        item = items.get(self._db, item_id)
        return self.of(item).workstream if item else None

    def _up(self, ticket_id: str) -> Iterator[str]:
        for _ in range(EPIC_HOPS + 1):
            if ticket := items.get(self._db, ticket_id):
                yield ticket.id
                ticket_id = ticket.parent

    def _add_rule(self, name: str, rule: Rule) -> None:
        wanted = (rule.workstream or name).lower().removeprefix("ws:")
        target = next((w for w in self.workstreams.values() if wanted in names.names_of(w)), None)
        if target is None:
            self.unusable[name] = f"There is no workstream {wanted!r}."
        elif not (rule.repos or rule.words or rule.channel):
            self.unusable[name] = "It needs repos, words or a channel. A kind alone is too wide."
        elif rule.kind and rule.kind not in KINDS:
            self.unusable[name] = f"There is no kind {rule.kind!r}."
        else:
            self._rules.append((target, rule))


def _fits(item: Item, channels: set[str], rule: Rule, workstream: Item) -> bool:
    return (
        rule.kind in ("", item.kind)
        and (not rule.channel or _channel(rule.channel) in channels)
        and (not rule.words or any(names.has_word(item.title, word) for word in rule.words))
        and (not rule.repos or (bool(item.repo) and names.fits(item.repo, rule.repos)))
        and _is_within_dates(item, workstream)
    )


def _is_within_dates(item: Item, workstream: Item) -> bool:
    day = local_day(item.created_at.timestamp())
    ended = "" if workstream.is_open else local_day(workstream.moved_at.timestamp())
    return workstream.start <= day <= (workstream.end or ended or day)


def _channels_of(item: Item, origins: list[Item]) -> set[str]:
    """Where it came from. An outreach's channel is where it goes."""
    found = [each.channel for each in (item, *origins) if each.kind != OUTREACH.name]
    if thread := names.thread(item.via):
        found.append(thread.channel)
    return set(map(_channel, found))


def _channel(name: str) -> str:
    return name.lstrip("#").lower()
