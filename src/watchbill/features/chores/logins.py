"""What each `connect` does once its service has said who the user is."""

from collections.abc import Callable, Iterator, Sequence

from watchbill.adapters.host import daemon, tokens
from watchbill.adapters.services.model import Identity
from watchbill.core import spool
from watchbill.core.context import Context
from watchbill.core.feature import Finding
from watchbill.core.text import age
from watchbill.features.chores import sources
from watchbill.features.chores.readers import Reader

GROUP = "Services"
STOPPED = "Nothing is read until you run `watchbill connect {}`, or `watchbill chores` to retry."


def finish(
    ctx: Context,
    service: str,
    identity: Identity,
    values: dict[str, str],
    hidden: dict[str, str],
    first: Callable[[], None] = lambda: None,
    notes: Sequence[str] = (),
) -> str:
    """`values` must hold the address that the login is for, so that it goes to no other.

    `first` runs before the daemon is told.
    """
    where = tokens.save(ctx, service, values, hidden)
    first()
    sources.forgive(ctx, service)
    daemon.start(ctx)
    spool.announce_change(ctx.paths)
    lines = [f"Connected to {service} as {identity.login}. {where}", *identity.lacks, *notes]
    return "\n".join([*lines, "What needs you comes to the inbox: watchbill"])


def findings(ctx: Context) -> Iterator[Finding]:
    tried = {each.name.split()[0] for each in sources.connected(ctx)}
    for service in sorted({each.service for each in ctx.extensions(Reader)} - tried):
        if tokens.known(ctx, service):
            yield Finding(
                "warning", service, "It has not been read yet.", "Run `watchbill chores`."
            )
    for each in sources.connected(ctx):
        if each.failures:
            fix = STOPPED if each.stopped else "`watchbill chores` tries it again."
            yield Finding("error", each.name, each.problem, fix.format(each.name.split()[0]))
        elif each.cursor:
            yield Finding("ok", each.name, f"Read {age(ctx.clock() - each.cursor)} ago.")
