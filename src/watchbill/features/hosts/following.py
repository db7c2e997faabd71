"""The user's commands on a task that was started on a host. They run where the task is."""

from typing import Any

from msgspec.structs import replace

from watchbill.core.context import Context
from watchbill.core.errors import Refused
from watchbill.core.operations import Operation
from watchbill.features.hosts import calling, registry, table
from watchbill.features.hosts.adopting import line
from watchbill.features.hosts.protocol import Call
from watchbill.features.hosts.table import Handed
from watchbill.features.ledger import names
from watchbill.features.ledger.model import Item
from watchbill.features.ledger.views import Detail, View
from watchbill.features.workers import table as worker_table

START, SHOW = "task start", "item show"
ON_ITS_WORK = ("task diff", "task land", "task clean")  # Which may outlast the task.
ON_ITS_WORKER = (
    *("task update", "task stop", "task take", "task release"),
    *("task move", "task conflict", "task budget"),
)
ON_ITS_RECORD = (SHOW, "item note", "item edit", "item move")  # Ours, if this ledger has it.
_KNOWN_THERE = ("worktree", "session", "agent", "branch", "report", "usd", "unpriced", "budget")


def run(ctx: Context, operation: Operation[..., Any], arguments: dict[str, Any]) -> Any:
    """Here, unless `item` names a task on a host."""
    name = operation.name
    if name in (START, *ON_ITS_WORK, *ON_ITS_WORKER, *ON_ITS_RECORD):
        ours, there = _find(ctx, arguments["item"])
        if there and not ours and name == START:
            host = arguments["host"] or there.host
            return operation(ctx, **arguments | {"item": there.copy, "host": host})
        if there and (not ours or _is_for_there(ctx, name, there)):
            return _call(ctx, operation, arguments, there)
        if there and name == SHOW and ctx.caller.is_user and there.item in table.handed(ctx.db):
            return _with_news(ctx, operation, operation(ctx, **arguments), there)
    return operation(ctx, **arguments)


def as_seen_here(it: View, host: str) -> View:
    """Its actions would run here, so none is kept."""
    return replace(it, host=host, session=it.session and f"{host}/{it.session}", actions=())


def _find(ctx: Context, name: str) -> tuple[Item | None, Handed | None]:
    host, _, rest = name.partition("/")
    if rest and host in registry.load(ctx.paths):
        return None, Handed("", host, rest)
    started = [*table.handed(ctx.db).values(), *table.started(ctx.db)]
    if ours := names.lookup(ctx.db, name):
        return ours, next((each for each in started if each.item == ours.id), None)
    name = names.canonical(name)
    fitting = {
        (each.host, each.copy)
        for each in started
        if name and (each.copy == name or each.copy.rpartition("/")[2].startswith(name))
    }
    if len(fitting) > 1:
        listed = ", ".join(f"{host}/{line(copy)}" for host, copy in sorted(fitting)[:5])
        raise Refused(f"{name!r} fits several tasks: {listed}.", remedy="Give one of those.")
    return None, Handed("", *fitting.pop()) if fitting else None


def _is_for_there(ctx: Context, command: str, there: Handed) -> bool:
    if command not in (*ON_ITS_WORK, *ON_ITS_WORKER):
        return False
    if there.item in table.handed(ctx.db):
        return True
    is_synced = there.item == there.copy
    has_come_back = worker_table.assignment(ctx.db, there.item) is not None
    return not has_come_back and (is_synced or command in ON_ITS_WORK)


def _call(
    ctx: Context, operation: Operation[..., Any], arguments: dict[str, Any], there: Handed
) -> Any:
    if arguments.get("from_"):
        raise Refused(
            f"{there.host} cannot see the items of this ledger.", remedy="Give the ask as text."
        )
    given = operation.given(arguments) | {"item": there.copy}
    wanted = Call(operation=operation.name, arguments=given)
    reply = calling.call(ctx, there.host, wanted, lasts=operation.local)
    result: Any = calling.result_of(reply, there.host, operation.run.__annotations__["return"])
    return as_seen_here(result, there.host) if isinstance(result, View) else result


def _with_news(ctx: Context, show: Operation[..., Any], ours: Detail, there: Handed) -> Detail:
    """This ledger's record, with what the host knows of the work."""
    try:
        theirs: Detail = _call(ctx, show, {"item": there.copy}, there)
    except Refused as error:
        return replace(ours, warnings=[*ours.warnings, f"How it stands is unknown. {error.cause}"])
    activity = f" ({theirs.activity})" if theirs.activity else ""
    news = line(f"As {there.host}/{theirs.short} it is {theirs.state}{activity}.")
    known = {name: getattr(theirs, name) for name in _KNOWN_THERE}
    return replace(ours, **known, warnings=[*ours.warnings, news, *theirs.warnings])
