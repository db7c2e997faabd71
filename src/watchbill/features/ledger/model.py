"""Items and links, and the points where higher features plug into the ledger."""

from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any, NamedTuple

from msgspec import Struct

from watchbill.core.context import Context
from watchbill.features.ledger.kinds import KINDS, OUTREACH

if TYPE_CHECKING:
    from watchbill.features.ledger.book import Book
    from watchbill.features.ledger.moves import Evidence

# Each relation is stored once. This is how it reads from the other end.
INVERSES = {
    "spawned_from": "spawned",
    "produces": "produced_by",
    "blocked_by": "blocks",
    "duplicate_of": "duplicated_by",
    "folded_into": "absorbs",
    "tracks": "tracked_by",
    "part_of": "includes",
    "relates_to": "relates_to",
}


class Report(Struct, frozen=True):
    at: datetime
    summary: str = ""
    results: tuple[str, ...] = ()
    open_points: tuple[str, ...] = ()
    ci: str = "none"


class Sent(Struct, frozen=True, omit_defaults=True):
    """A message that has gone out."""

    ref: str
    channel: str
    at: datetime
    type: str  # first, addition or nudge
    to: str = ""  # The service's id of whom it was for.
    conversations: tuple[str, ...] = ()  # Where its answer may come.


class Item(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A new field needs a default, and its class in `core/privacy.py`."""

    id: str
    kind: str
    state: str
    title: str = ""
    created_at: datetime
    moved_at: datetime
    ask: str = ""
    done_when: str = ""
    requester: str = ""
    via: str = ""  # The message, or the user's words, that it came from.
    repo: str = ""  # As owner/name.
    folder: str = ""  # That repo's clone on this machine.
    subfolder: str = ""
    branch: str = ""
    area: str = ""
    type: str = ""
    url: str = ""
    ref: str = ""  # The evidence for its latest move.
    asserted: bool = False  # No service has confirmed that evidence.
    holder: str = ""
    report: Report | None = None  # The latest.
    parent: str = ""  # Of outreach and tickets.
    # Outreach, and a PR's reviewers.
    to: str = ""
    channel: str = ""
    purpose: str = ""
    options: tuple[str, ...] = ()
    expect_by: str = ""
    thread: str = ""  # Where it is to be asked.
    messages: tuple[Sent, ...] = ()  # Oldest first.
    heard_at: datetime | None = None  # Of the latest reply that left the wait going on.
    answer: str = ""
    reply: str = ""  # The whole of what that sums up.
    handed_at: datetime | None = None  # When that was recorded.
    # PRs and reviews.
    draft: bool = False
    commit: str = ""
    reviewed_at: datetime | None = None
    # Tickets.
    status: str = ""
    category: str = ""  # The one that the tracker gives that status.
    assignee: str = ""
    read_at: datetime | None = None
    # Workstreams.
    epic: str = ""
    channels: tuple[str, ...] = ()
    repos: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()
    start: str = ""
    end: str = ""
    target: str = ""

    @property
    def is_open(self) -> bool:
        return self.state not in KINDS[self.kind].final

    @property
    def asked_for(self) -> str:
        """Of outreach, the item that waits for its answer."""
        return self.parent if self.kind == OUTREACH.name else ""

    @property
    def short(self) -> str:
        return short_id(self.id)


class Link(NamedTuple):
    item: str
    relation: str
    other: str
    # The ids of those that made it. A removal names them, and so spares a concurrent addition.
    changes: str = ""


class Extension:
    """Its methods that take a `Book` run inside the write's transaction."""

    journalled: tuple[str, ...] = ()  # Its tables that must equal a replay of the journal.

    def witness(self, ctx: Context, item: Item, state: str, evidence: "Evidence") -> "Evidence":
        """Before a move by hand: may ask the item's service, and confirm it or refuse."""
        return evidence

    def moving(self, book: "Book", item: Item, state: str) -> None:
        """May veto the move, by raising `Refused`."""

    def moved(self, book: "Book", item: Item) -> None:
        """`item` is in its new state."""

    def arrived(self, book: "Book", item: Item, before: Item | None) -> None:
        """Another machine has made it, moved it or handed it over, perhaps several times."""

    def vanished(self, book: "Book", item_id: str) -> None:
        """Another machine has pruned it, and could not know what this one `needs`."""

    def describe(self, ctx: Context, items: Sequence[Item]) -> dict[str, dict[str, Any]]:
        """By id, the fields of a `View` that only this machine knows."""
        return {}

    def name_of(self, ctx: Context, worker_id: str) -> str:
        """Empty for a worker that this machine does not know."""
        return ""

    def needs(self, ctx: Context) -> set[str]:
        """The items that must not be pruned."""
        return set()


def short_id(item_id: str) -> str:
    """An item's shortest name that will never fit another."""
    return suffix_of(item_id) or item_id


def suffix_of(item_id: str) -> str | None:
    return item_id[-8:] if item_id.startswith(("task:", "out:", "learn:")) else None
