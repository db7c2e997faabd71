"""The point where a higher feature brings in the sessions of other machines, as HOST/NAME."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from watchbill.adapters.host.navigation import Jump, Seat
from watchbill.core.context import Context
from watchbill.core.errors import Refused

if TYPE_CHECKING:
    from watchbill.features.sessions.operations.listing import Summary

T = TypeVar("T")


class Elsewhere(ABC):
    @abstractmethod
    def is_host(self, ctx: Context, name: str) -> bool: ...

    @abstractmethod
    def sessions(self, ctx: Context) -> "list[Summary]": ...

    @abstractmethod
    def run(self, ctx: Context, host: str, operation: str, kind: type[T], **arguments: Any) -> T:
        """The result is of that type, but its text is not to be trusted."""

    @abstractmethod
    def jump(self, ctx: Context, seat: Seat, session: str, name: str) -> Jump: ...


class Far(NamedTuple):
    via: Elsewhere
    host: str
    there: str  # What the host calls it.

    def run(self, ctx: Context, operation: str, kind: type[T], **arguments: Any) -> T:
        return self.via.run(ctx, self.host, operation, kind, **arguments)


def of(ctx: Context, name: str) -> Far | None:
    """A name that begins with a host's always means that host, whatever is called so here."""
    host, slash, there = name.partition("/")
    found = (via for via in ctx.extensions(Elsewhere) if via.is_host(ctx, host)) if slash else ()
    return next((Far(via, host, there) for via in found), None)


def summary(ctx: Context, far: Far) -> "Summary":
    name, everyone = f"{far.host}/{far.there}", far.via.sessions(ctx)
    matches = [it for it in everyone if it.id == name] or [it for it in everyone if it.name == name]
    if len(matches) == 1:
        return matches[0]
    raise Refused(
        f"{'Several sessions are' if matches else 'No running session is'} called {name!r}.",
        remedy="`watchbill sessions` lists them, with their ids.",
    )
