"""Tasks that run on a host. One from this ledger is copied there."""

from typing import Any

from watchbill.adapters.host import daemon
from watchbill.adapters.host.git import Git
from watchbill.core.context import Context
from watchbill.core.errors import Refused, Unsure
from watchbill.core.text import tilde
from watchbill.features.hosts import calling, following, registry, table
from watchbill.features.hosts.adopting import line
from watchbill.features.hosts.protocol import Call
from watchbill.features.ledger import book, items, names
from watchbill.features.ledger.kinds import TASK, UNDER_WAY
from watchbill.features.ledger.model import Item
from watchbill.features.ledger.views import View
from watchbill.features.workers.running import starting


def start(ctx: Context, host: str, operation: str, given: dict[str, Any]) -> View:
    """`given` has the arguments of `run` or `task start` that are not at their defaults."""
    ctx.require_user("start work on a host")
    known, ours = registry.known(ctx.paths, host), None
    if operation == "run":
        here = Git(ctx.folder, ctx.env).repo()
        given.setdefault("repo", here.root if here else "")
    else:
        ours = names.lookup(ctx.db, given["item"])
    if ours:
        _require_free(ctx, ours, host)
        given.setdefault("repo", ours.folder)
    if repo := given.pop("repo", ""):  # The shell here has expanded a ~ that was meant for there.
        given["repo"] = tilde(repo, ctx.home)
    daemon.start(ctx)
    with calling.own_link(ctx, known) as direct:
        if ours:
            given["item"] = _counterpart(ctx, direct, host, ours, given)
        try:
            reply = direct.call(Call(operation=operation, arguments=given))
        except Refused as error:
            is_copied = ours and ours.id in table.handed(ctx.db)
            note = f"\nIts copy waits on {host}: repeat this command to start it." * bool(is_copied)
            raise type(error)(error.cause, remedy=error.remedy + note) from None
    it: View = calling.result_of(reply, host, View)
    table.put_started(ctx.db, table.Handed(ours.id if ours else "", host, it.id))
    return following.as_seen_here(it, host)


def _require_free(ctx: Context, item: Item, host: str) -> None:
    handed = table.handed(ctx.db).get(item.id)
    if not (handed and handed.host == host) and starting.require_free(ctx, item):
        raise Refused(
            f"{item.short} has been worked on here, and that work would not go with it.",
            remedy=f"Start it here, or run `watchbill task clean {item.short}` first.",
        )


def _counterpart(
    ctx: Context, direct: calling.Direct, host: str, item: Item, given: dict[str, Any]
) -> str:
    """The item's id on the host."""
    if handed := table.handed(ctx.db).get(item.id):
        return handed.copy
    try:
        direct.call(Call(operation="item show", arguments={"item": item.id}))
    except Unsure:
        raise
    except Refused:
        return _copy(ctx, direct, host, item, given)
    return item.id  # The two ledgers are synced.


def _copy(
    ctx: Context, direct: calling.Direct, host: str, item: Item, given: dict[str, Any]
) -> str:
    if item.kind != TASK.name or item.state not in UNDER_WAY:
        raise Refused(
            f"{item.id} is a {item.kind} that is {item.state}.",
            remedy="Only an accepted task can be copied to a host.",
        )
    if (earlier := items.blockers(ctx.db, item.id)) and not given.get("now"):
        raise Refused(
            f"{item.short} waits for {earlier[0].short}, which {host} cannot see.",
            remedy="Start it once that is done, or give --now.",
        )
    fields = ("title", "ask", "type", "done_when", "subfolder", "requester", "area")
    copied = {name: getattr(item, name) for name in fields} | {"repo": given.get("repo", "")}
    made: View = calling.result_of(
        direct.call(Call(operation="task add", arguments=copied)), host, View
    )
    # Before the start, so that a repeat of the command finds this copy and makes no second.
    with book.writing(ctx) as ledger:
        table.put_handed(ctx.db, table.Handed(item.id, host, made.id))
        if item.state != "delegated":
            ledger.move(ledger.get(item.id), "delegated", f"To {host}, as {line(made.id)}.")
    return made.id
