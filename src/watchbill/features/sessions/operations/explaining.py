"""`explain`: the signals behind a session's status."""

from datetime import datetime

from msgspec import Struct
from msgspec.structs import asdict, replace

from watchbill.adapters.agents.reading import Clue
from watchbill.core.context import Context
from watchbill.core.entries import moment
from watchbill.core.operations import operation
from watchbill.core.output import Output, Table
from watchbill.core.text import age, tilde
from watchbill.features.sessions import duties, elsewhere, table
from watchbill.features.sessions.finding import SessionName, resolve
from watchbill.features.sessions.model import GROUP
from watchbill.features.sessions.operations.listing import Summary, summary_fields


class Signal(Struct):
    at: datetime
    event: str
    effect: str


class Explanation(Summary, kw_only=True):
    clues: tuple[Clue, ...]
    signals: int
    recent_signals: list[Signal]
    pid: int | None
    arguments: tuple[str, ...]
    conversation: str | None
    conversations: tuple[str, ...]
    transcript: str | None
    active_at: datetime


def _show_explanation(it: Explanation, ctx: Context) -> Output:
    now = ctx.clock()
    state = f"{it.status} ({it.reason})" if it.reason else it.status
    clues = [(c.signal, "decided" if c.decided else "", c.says) for c in it.clues]
    hooks = [(s.event, f"{age(now - s.at.timestamp())} ago", s.effect) for s in it.recent_signals]
    known = it.facts | {
        "process": str(it.pid or ""),
        "conversation": it.conversation or "",
        "transcript": it.transcript or "",
    }
    return [
        f"{it.name} has been {state} for {age(now - it.since.timestamp())}.\n",
        Table(("SIGNAL", "", "SAYS"), clues),
        "",
        Table(("HOOK", "WHEN", "EFFECT"), hooks) if hooks else "No hook has fired for it.",
        "",
        Table((), [(key, tilde(value, ctx.home)) for key, value in known.items() if value]),
    ]


@operation("explain", group=GROUP, show=_show_explanation)
def explain(ctx: Context, session: SessionName) -> Explanation:
    """Show which signals decided a session's status."""
    if far := elsewhere.of(ctx, session):
        known = asdict(elsewhere.summary(ctx, far))
        return replace(far.run(ctx, "explain", Explanation, session=far.there), **known)
    stored = table.get(ctx.db, session) or table.get(ctx.db, resolve(ctx, session).id)
    assert stored
    found, memory = stored
    return Explanation(
        **summary_fields(found, duties.of(ctx, [found])),
        clues=found.reading.clues,
        signals=memory.signals,
        recent_signals=[Signal(moment(h.at), h.event, h.effect) for h in memory.heard],
        pid=found.pid or None,
        arguments=found.arguments,
        conversation=found.reading.conversation or None,
        conversations=found.conversations,
        transcript=found.reading.transcript or None,
        active_at=moment(found.active_at or found.since),
    )
