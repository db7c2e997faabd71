"""`sessions`: the running agents, each as a summary."""

from datetime import datetime
from typing import Any

from msgspec import Struct

from watchbill.core.context import Context
from watchbill.core.entries import Action, moment
from watchbill.core.operations import operation
from watchbill.core.output import Output, Table
from watchbill.core.text import age, tilde
from watchbill.features.sessions import duties, elsewhere, entries, table
from watchbill.features.sessions.model import GROUP, Session


class Summary(Struct, kw_only=True):
    id: str
    name: str
    agent: str
    role: str
    status: str
    reason: str | None
    since: datetime
    tmux: str | None
    pane: str | None
    cwd: str
    item: str | None = None
    facts: dict[str, str]
    actions: tuple[Action, ...]
    host: str | None = None
    stale: bool = False  # Its host cannot be reached now.


def _show_sessions(found: list[Summary], ctx: Context) -> Output:
    if not found:
        return ["No agent is running. Start one in tmux, or try `watchbill demo`."]
    now = ctx.clock()
    rows = [
        (
            s.id,
            s.name,
            s.agent,
            "stale" if s.stale else s.status,
            s.reason or "",
            age(now - s.since.timestamp()),
            tilde(s.cwd, ctx.home),
        )
        for s in found
    ]
    return [Table(("ID", "NAME", "AGENT", "STATUS", "REASON", "FOR", "FOLDER"), rows)]


@operation("sessions", group=GROUP, show=_show_sessions)
def sessions(ctx: Context) -> list[Summary]:
    """List the running agents, with what each is doing."""
    live = table.live(ctx.db)
    assigned = duties.of(ctx, live)
    found = [Summary(**summary_fields(session, assigned)) for session in live]
    found += [each for via in ctx.extensions(elsewhere.Elsewhere) for each in via.sessions(ctx)]
    return sorted(found, key=lambda summary: (summary.host or "", summary.name, summary.id))


def summary_fields(session: Session, assigned: dict[str, duties.Duty]) -> dict[str, Any]:
    need, place, duty = session.reading.need, session.place, assigned.get(session.id, duties.NONE)
    return {
        "id": session.id,
        "name": session.name,
        "agent": session.agent,
        "role": duty.role,
        "item": duty.item,
        "status": session.reading.status.value,
        "reason": need.reason.value if need and need.reason != "stopped" else None,
        "since": moment(session.since),
        "tmux": place and place.server,
        "pane": place and place.pane,
        "cwd": session.folder,
        "facts": entries.facts(session),
        "actions": entries.actions(session),
    }
