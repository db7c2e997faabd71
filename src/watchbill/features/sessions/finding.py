"""Finding a running session by what the user typed."""

from typing import Annotated

from watchbill.core.context import Context
from watchbill.core.entries import Subject
from watchbill.core.errors import Refused
from watchbill.features.sessions import duties, table
from watchbill.features.sessions.model import Session

SessionName = Annotated[
    str, "The session's id, exact name or pane id, or its task's id. HOST/NAME for one on a host."
]


def resolve(ctx: Context, name: str) -> Session:
    if session := _lookup(ctx, name) or _holding(ctx, name):
        return session
    raise Refused(
        f"No running session is called {name!r}.", remedy="`watchbill sessions` lists them."
    )


def as_subject(ctx: Context, name: str) -> Subject | None:
    session = _lookup(ctx, name)
    return Subject(session.id, session.name) if session else None


def _lookup(ctx: Context, name: str) -> Session | None:
    live = table.live(ctx.db)
    matches = [s for s in live if s.id == name] or [
        s for s in live if name in (s.name, s.place and s.place.pane)
    ]
    if len(matches) > 1:
        listed = ", ".join(f"{session.id} ({session.name})" for session in matches)
        raise Refused(f"{name!r} fits several sessions: {listed}.", remedy="Use its id.")
    return matches[0] if matches else None


def _holding(ctx: Context, item: str) -> Session | None:
    """By the item's id, whole or as lists show it."""
    live = table.live(ctx.db)
    held = {key: duty.item for key, duty in duties.of(ctx, live).items() if duty.item}
    keys = {key for key, each in held.items() if item in (each, each.rpartition("/")[2])}
    found = [session for session in live if session.id in keys]
    return found[0] if len(found) == 1 else None
