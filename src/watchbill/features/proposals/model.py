"""Proposals, and the point where a service's writes plug in."""

from abc import ABCMeta, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, ClassVar, Self

import msgspec
from msgspec import Struct

from watchbill.core.context import Context
from watchbill.core.errors import Refused
from watchbill.features.ledger.book import Book

GROUP = "Services"


class State(StrEnum):
    PENDING = "pending"
    APPROVED = "approved"
    EXECUTING = "executing"  # Never stored: it is approved, and its outbox row has started.
    UNKNOWN = "unknown"
    DONE = "done"
    FAILED = "failed"
    STALE = "stale"
    REJECTED = "rejected"
    WITHDRAWN = "withdrawn"


MOVES: Mapping[State, tuple[State, ...]] = {
    State.PENDING: (State.APPROVED, State.REJECTED, State.WITHDRAWN),
    State.APPROVED: (
        *(State.PENDING, State.WITHDRAWN, State.STALE),
        *(State.DONE, State.FAILED, State.UNKNOWN),
    ),
    State.UNKNOWN: (State.DONE, State.FAILED),
}
OPEN = tuple(MOVES)
MAY_BE_OUT = (State.DONE, State.UNKNOWN)  # No decision on another machine can undo these.


class Proposal(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A new field needs a default, and its class in `core/privacy.py`."""

    id: str
    item: str
    state: State
    author: str
    service: str
    action: str
    place: str = ""
    title: str = ""
    payload: dict[str, Any] = {}
    background: str = ""  # Shown beside the payload, and not sent.
    key: str  # The same for two that say the same on the same facts.
    slot: str  # A newer one in the same slot takes its place.
    mark: str  # By which its result is recognised. A retry keeps it.
    version: int = 1
    created_at: float
    moved_at: float
    errand: str = ""  # Its outbox row.
    grant: str = ""  # The standing approval that let it go.
    why: str = ""
    ref: str = ""


class Grant(Struct, frozen=True, omit_defaults=True):
    name: str
    at: float
    people: tuple[str, ...] = ()
    comments: tuple[str, ...] = ()
    channels: tuple[str, ...] = ()


class Stale(Refused):
    """What the approval rested on no longer holds."""

    def __init__(self, cause: str) -> None:
        super().__init__(cause, remedy="Nothing was sent.")


class Undone(Refused):
    """The service took the request, and has since said that it failed."""


class Unreadable(Refused):
    """Its payload is withheld from this machine, or is of a kind that this release lacks."""


@dataclass
class Trip:
    """One proposal on its way out."""

    ctx: Context
    proposal: Proposal
    note: str = ""  # What `keep` was last given. It outlasts a crash.
    keep: Callable[[str], None] = field(default=lambda note: None)


class _Abstract(msgspec.StructMeta, ABCMeta):
    """Lets a struct have abstract methods."""


class Write(Struct, metaclass=_Abstract, frozen=True, kw_only=True, omit_defaults=True):
    """One kind of outward action. Its fields are the payload."""

    service: ClassVar[str]
    action: ClassVar[str]
    verb: ClassVar[str]  # What its key is called.
    can_lapse: ClassVar[bool] = False  # The service may undo it, and then it is proposed again.
    names: ClassVar[tuple[str, ...]] = ()  # Fields that may look like a secret, but hold none.

    @property
    @abstractmethod
    def place(self) -> str:
        """Writes to one place go out in the order of their approval."""

    @property
    def slot(self) -> object:
        return ()

    @abstractmethod
    def title(self) -> str: ...

    @abstractmethod
    def shown(self) -> str:
        """All that would be sent, and to whom."""

    @abstractmethod
    def check(self, trip: Trip) -> None:
        """Raise `Stale` unless the live state still allows it."""

    @abstractmethod
    def send(self, trip: Trip) -> None:
        """One call. It may raise `Held` or a plain `Refused` only if nothing was done."""

    @abstractmethod
    def find(self, trip: Trip) -> str:
        """The reference of its result, read from the service. Empty if there is none."""

    def rejected(self, ledger: Book, proposal: Proposal, why: str) -> None:
        """In the transaction of the user's no."""

    def is_covered(self, ctx: Context, proposal: Proposal, grant: Grant) -> bool:
        return False


class Editable(Write, frozen=True, kw_only=True):
    """A write whose words the user can change."""

    @abstractmethod
    def text(self) -> str:
        """For an editor."""

    @abstractmethod
    def with_text(self, text: str) -> Self: ...


@dataclass(frozen=True)
class Outlet:
    """The extension point: a service's writes, and its classes of standing approval."""

    writes: tuple[type[Write], ...]
    classes: Mapping[str, str]  # What each covers.


def write_of(ctx: Context, proposal: Proposal) -> Write:
    for kind in (kind for outlet in ctx.extensions(Outlet) for kind in outlet.writes):
        if (kind.service, kind.action) == (proposal.service, proposal.action):
            try:
                return msgspec.convert(proposal.payload, kind)
            except msgspec.ValidationError:
                raise Unreadable(
                    f"What {proposal.id} would send is not on this machine.",
                    remedy="Decide it where it was made, or reject it.",
                ) from None
    raise Unreadable(
        f"This watchbill cannot do {proposal.action} on {proposal.service}.", remedy="Upgrade it."
    )
