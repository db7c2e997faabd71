"""How sync stands: as a command, in the inbox and for `doctor`."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from msgspec import Struct

from watchbill.adapters.host import tokens
from watchbill.core.context import Context
from watchbill.core.entries import Action, Entry, entry_id, moment
from watchbill.core.feature import Alarm, Finding
from watchbill.core.operations import operation
from watchbill.core.output import Output, Table
from watchbill.core.text import age, plural
from watchbill.features.sync import backlog, conflicts, leasing, table
from watchbill.features.sync.model import GROUP, REVOKED, SERVICE, State

LISTED, HELD_SECONDS, STALE_SECONDS = 20, 30 * 86400, 86400
MEND = (
    "On a machine that has read it, run `watchbill sync repair`. If none is left, go on with"
    " `watchbill sync now --without FILE`."
)


class Trouble(NamedTuple):
    name: str
    what: str
    remedy: str
    is_error: bool = False
    lines: tuple[str, ...] = ()


class MachineView(Struct):
    id: str
    name: str
    is_this: bool
    has_lease: bool
    heard_at: datetime | None


class Status(Struct):
    remote: str
    synced_at: datetime | None
    unsent: int  # Changes that the remote does not have yet.
    conflicts: int
    machines: list[MachineView]
    problems: list[str]


def troubles(ctx: Context, state: State) -> Iterator[Trouble]:
    now = ctx.clock()
    if not tokens.known(ctx, SERVICE):
        what = "`sync.remote` is set, but this machine has no keys, so it runs no chores."
        yield Trouble(
            "keys", what, "Run `watchbill sync restore` or `sync join`, or `sync stop`.", True
        )
        return
    if state.machine and state.machine not in state.machines:
        yield Trouble("revoked", *REVOKED, True)
        return
    if state.is_outdated:
        what = "Another machine has a newer watchbill, so this one sends nothing."
        yield Trouble("version", what, "Run `watchbill update`. Nothing is lost meanwhile.", True)
    elif blocking := tuple(str(each) for each in state.problems if each.blocks):
        yield Trouble("files", "The remote is damaged, so changes may wait.", MEND, True, blocking)
    if ignored := tuple(str(each) for each in state.problems if not each.blocks):
        remedy = "See who can write to it, and remove them."
        yield Trouble(
            "strangers", "The remote holds files that are not trusted.", remedy, lines=ignored
        )
    if state.machine and leasing.has_lapsed(state, now):
        what = f"The lease of {state.name_of(state.lease.machine)} has lapsed, so no chores run."
        yield Trouble("lease", what, "Wake that machine, or run `watchbill sync lease` here.")
    if leasing.has_twin(state, now):
        remedy = "On one of the two, run `watchbill sync stop` and then `watchbill sync join`."
        yield Trouble("twin", "Another machine syncs with a copy of this one's keys.", remedy, True)
    for machine, name in state.machines.items():
        if lead := state.latest(machine).ahead:
            what = f"The clock of {name} is {age(lead)} ahead, so its edits beat later ones."
            yield Trouble(f"clock-{machine}", what, "Set the clocks of both machines.")


def told(ctx: Context, state: State) -> list[str]:
    found = troubles(ctx, state)
    return [" ".join([it.what, *it.lines[:LISTED], it.remedy]) for it in found]


def provide(ctx: Context) -> Iterator[Entry]:
    yield from conflicts.entries(ctx)
    if not ctx.settings.sync.remote:
        return
    state = table.state(ctx.db)
    take = Action("approve", "a", "sync lease", {}, decides=True, label="take the lease")
    for each in troubles(ctx, state):
        is_lease = each.name == "lease"
        last_heard = state.latest(state.lease.machine).at if is_lease else 0
        yield Entry(
            id=entry_id(f"sync-{each.name}", each.lines, last_heard),
            type="alert",
            reason="alert",
            name=SERVICE,
            title=each.what,
            detail="\n".join([*each.lines[:LISTED], each.remedy]),
            since=moment(last_heard or state.synced_at or ctx.clock()),
            actions=(take,) * is_lease,
            facts={"check": SERVICE},
            dismissible=True,
        )
    if held := table.held(ctx.db, ctx.clock() - HELD_SECONDS):
        detail = "Your other machines show [held back] in its place. The rest was sent. It is in:"
        yield Entry(
            id=entry_id("sync-held", max(held.values())),
            type="notice",
            reason="warning",
            name=SERVICE,
            title="What looks like a secret or a personal id was kept on this machine",
            detail="\n".join([detail, *list(held)[-LISTED:]]),
            since=moment(max(held.values())),
            dismissible=True,
        )


def alarms(ctx: Context) -> Iterator[Alarm]:
    for each in troubles(ctx, table.state(ctx.db)) if ctx.settings.sync.remote else ():
        if each.is_error or each.name == "lease":
            yield Alarm(SERVICE, each.name, each.what, covered=True)


def check(ctx: Context) -> Iterator[Finding]:
    if not ctx.settings.sync.remote:
        return
    state = table.state(ctx.db)
    found = [
        Finding(
            "error" if it.is_error else "warning",
            SERVICE,
            " ".join([it.what, *it.lines[:3]]),
            it.remedy,
        )
        for it in troubles(ctx, state)
    ]
    if state.failure:
        found.append(Finding("error", SERVICE, *state.failure.split("\n", 1)))
    elif ctx.clock() - state.synced_at > STALE_SECONDS and state.machine:
        fix = "Run `watchbill up`, or `watchbill sync now`."
        found.append(Finding("warning", SERVICE, "It has not synced for over a day.", fix))
    if count := len(conflicts.by_subject(ctx)):
        found.append(Finding("warning", SERVICE, plural(count, "conflict"), "See the inbox."))
    yield from found or [Finding("ok", SERVICE, plural(len(state.machines), "machine"))]


def _show(it: Status, ctx: Context) -> Output:
    def ago(at: datetime | None) -> str:
        return f"{age(ctx.clock() - at.timestamp())} ago" if at else "never"

    if not it.remote:
        return ["This machine does not sync. `watchbill sync init` begins it."]
    facts = [("remote", it.remote), ("synced", ago(it.synced_at))]
    facts += [("unsent", plural(it.unsent, "change")), ("conflicts", str(it.conflicts))]
    rows = [
        (m.id, m.name + " (this one)" * m.is_this, "lease" * m.has_lease, ago(m.heard_at))
        for m in it.machines
    ]
    return [Table((), facts), "", Table(("ID", "MACHINE", "HOLDS", "WROTE"), rows), *it.problems]


@operation("sync status", group=GROUP, show=_show, current=False)
def status(ctx: Context) -> Status:
    """Show the machines that sync, who has the lease, and what is wrong."""
    if not (remote := ctx.settings.sync.remote):
        return Status("", None, 0, 0, [], [])
    state, machines = table.state(ctx.db), []
    for machine, name in state.machines.items():
        at, holds = state.latest(machine).at, machine == state.lease.machine
        heard = moment(at) if at else None
        machines.append(MachineView(machine, name, machine == state.machine, holds, heard))
    return Status(
        remote,
        moment(state.synced_at) if state.synced_at else None,
        backlog.count(ctx.db, state),
        len(conflicts.by_subject(ctx)),
        machines,
        [*filter(None, [state.failure]), *told(ctx, state)],
    )
