"""Going to a session's pane, and reading it."""

import re

from msgspec import Struct

from watchbill.adapters.host import tmux
from watchbill.adapters.host.navigation import Jump, Seat, show_jump
from watchbill.core.context import Context
from watchbill.core.entries import Place
from watchbill.core.errors import Refused
from watchbill.core.operations import operation
from watchbill.core.output import Output
from watchbill.core.text import safe
from watchbill.features.sessions import elsewhere
from watchbill.features.sessions.finding import SessionName, resolve
from watchbill.features.sessions.model import GROUP, Session

MAX_PREVIEW = 200_000

_ESCAPE = re.compile(r"(\x1b\[[0-9;:]*m)|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|[\x0e\x0f]")


class Preview(Struct):
    text: str  # With colour codes, and no other escape sequence.


@operation("jump", group=GROUP, show=show_jump)
def jump(ctx: Context, session: SessionName) -> Jump:
    """Go to a session's pane."""
    if far := elsewhere.of(ctx, session):
        known = elsewhere.summary(ctx, far)
        return far.via.jump(ctx, Seat(ctx), known.id, known.name)
    found = resolve(ctx, session)
    if arrival := Seat(ctx).go(_place(found), found.name):
        return arrival
    raise _pane_gone(found)


def _show_preview(it: Preview, ctx: Context) -> Output:
    return [_ESCAPE.sub("", it.text)]


@operation("preview", group=GROUP, show=_show_preview)
def preview(ctx: Context, session: SessionName) -> Preview:
    """Print what a session's pane shows."""
    if far := elsewhere.of(ctx, session):
        return _harmless(far.run(ctx, "preview", Preview, session=far.there).text[-MAX_PREVIEW:])
    found = resolve(ctx, session)
    place = _place(found)
    text = tmux.Server(place.server, ctx.env).if_present(place, f"capture-pane -ep -t {place.pane}")
    if text is None:
        raise _pane_gone(found)
    return _harmless(text)


def _harmless(text: str) -> Preview:
    parts = _ESCAPE.split(text.rstrip())
    return Preview("".join((p or "") if index % 2 else safe(p) for index, p in enumerate(parts)))


def _place(session: Session) -> Place:
    if session.place is None:
        raise Refused(
            f"{session.name} has no tmux pane.",
            remedy=f"Go to the terminal where it runs, in {session.folder or 'its folder'}.",
        )
    return session.place


def _pane_gone(session: Session) -> Refused:
    return Refused(
        f"The pane of {session.name} is gone.", remedy="`watchbill sessions` lists the rest."
    )
