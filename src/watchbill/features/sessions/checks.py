"""What `doctor` says about hook signals."""

from collections.abc import Iterator

from watchbill.core.context import Context
from watchbill.core.feature import Finding
from watchbill.core.text import age, plural
from watchbill.features.sessions import table

UNREADABLE, DROPPED = "(unreadable)", "(dropped)"
REPORTED_FOR_SECONDS = 86400


def last_signal_at(ctx: Context, agent: str) -> float | None:
    tally = table.tallies(ctx.db).get(agent)
    return tally.last_at if tally else None


def signals(ctx: Context) -> Iterator[Finding]:
    now = ctx.clock()
    recent = {
        kind: tally
        for kind, tally in table.tallies(ctx.db).items()
        if now - tally.last_at < REPORTED_FOR_SECONDS
    }
    if tally := recent.get(UNREADABLE):
        yield Finding(
            "warning",
            "signals",
            f"{plural(tally.signals, 'hook signal')} could not be read, the last"
            f" {age(now - tally.last_at)} ago. Status came from the other signals.",
            "If the number grows, upgrade watchbill: an agent's format may have changed.",
        )
    if DROPPED in recent:
        yield Finding(
            "warning",
            "signals",
            "The spool filled up while no daemon ran, and later hook signals were dropped.",
            "Keep the daemon running: `watchbill up`.",
        )
