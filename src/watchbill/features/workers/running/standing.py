"""The standing sessions that the settings list, and restarting workers whose launch is outdated."""

import dataclasses
import os
from functools import partial
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from watchbill.adapters.agents.reading import Status
from watchbill.adapters.host.git import Git
from watchbill.adapters.host.programs import version_of
from watchbill.core import store
from watchbill.core.context import Context
from watchbill.core.errors import Refused
from watchbill.core.operations import operation
from watchbill.core.output import Output, Table
from watchbill.core.settings.working import Repo
from watchbill.core.text import digest
from watchbill.features.ledger import names
from watchbill.features.ledger.views import GROUP
from watchbill.features.workers import cleaning, table
from watchbill.features.workers.model import Worker
from watchbill.features.workers.roster import Roster
from watchbill.features.workers.running import assembling, choosing, launching, loans, trust
from watchbill.features.workers.work import repos, worktrees

IDLE_SECONDS = 120


class Refreshed(Struct):
    name: str
    outcome: str
    failed: bool = False


class Placed(NamedTuple):
    folder: str
    root: str  # Its repo's, or else the folder.
    agent: str


def placed(ctx: Context, name: str) -> Placed:
    wanted = ctx.settings.standing[name]
    folder = repos.expanded(dataclasses.replace(ctx, folder=ctx.home), wanted.folder)
    if not os.path.isdir(folder):
        raise Refused(
            f"The folder of {name}, {folder}, is missing.", remedy="Correct the settings."
        )
    repo = Git(folder, ctx.env).repo()
    names.require_in_mask(repo.name if repo else "", ctx.settings.scope.repos)
    own = repo and repos.settings_of(ctx, repo)
    agent = choosing.agent_for(ctx, wanted.agent, own or Repo())
    return Placed(folder, repo.root if repo else folder, agent)


def named(ctx: Context, name: str, *, yes: bool = False) -> Worker | None:
    """The standing session of that name, ready to be launched."""
    if name not in ctx.settings.standing:
        return None
    folder, root, agent = placed(ctx, name)
    trust.require(ctx, agent, root, yes=yes)
    # In another folder or on another agent it is another session, with a new conversation.
    fresh = Worker(
        id=digest(name, agent, folder), name=name, agent=agent, standing=True, folder=folder
    )
    worker = table.worker(ctx.db, fresh.id) or replace(fresh, home=worktrees.borrowed(ctx, folder))
    return worker if worker.place else replace(worker, server=choosing.server(ctx))


def _show(found: list[Refreshed], ctx: Context) -> Output:
    rows = [(each.name, each.outcome) for each in found]
    return [
        Table((), rows) if rows else "No worker runs, and the settings list no standing session."
    ]


@operation(
    "task refresh",
    group=GROUP,
    show=_show,
    local=True,
    user_only=True,
    failed=lambda found: any(each.failed for each in found),
    doing="Starting the sessions",
)
def refresh(ctx: Context) -> list[Refreshed]:
    """Start the standing sessions. Restart idle workers whose agent or launch settings changed."""
    return bring_up_to_date(ctx)


def bring_up_to_date(ctx: Context) -> list[Refreshed]:
    found, roster = [], Roster(ctx)
    running = [each for each in roster.workers.values() if each.is_ours and roster.runs(each)]
    up = {each.name for each in running if each.standing and not each.post}
    steps = [(each.name, partial(_renew, roster, each)) for each in running]
    steps += [
        (name, partial(_start, ctx, name)) for name in ctx.settings.standing if name not in up
    ]
    for name, step in steps:
        try:
            found.append(Refreshed(name, step()))
        except Refused as error:
            found.append(Refreshed(name, f"{error.cause} {error.remedy}", failed=True))
    return found


def _start(ctx: Context, name: str) -> str:
    worker = named(ctx, name)
    assert worker
    loans.lend(ctx, worker.id)
    with store.transaction(ctx.db):
        stored = table.worker(ctx.db, worker.id) or worker
        if not Roster(ctx).runs(stored):  # Or another command has just started it.
            launching.order(ctx, table.put_worker(ctx.db, replace(stored, server=worker.server)))
    return "resuming" if worker.conversation else "starting"


def _renew(roster: Roster, worker: Worker) -> str:
    ctx, session = roster.ctx, roster.session_of(worker)
    env = loans.borrow(worker.id) or ctx.env
    version = version_of(choosing.program(worker.agent, env), env)
    held = next(iter(roster.held_by(worker)), None)
    if not version or assembling.settings_digest(ctx, worker, held, version) == worker.settings:
        return "up to date" if version else "left alone: its agent gives no version"
    if worker.own or not (held or worker.standing):
        return "left alone: it holds nothing, or is yours"
    is_idle = session and session.reading.status is Status.IDLE and roster.is_at_rest(worker)
    is_long = session and ctx.clock() - session.since >= IDLE_SECONDS
    if not (session and is_idle and is_long and cleaning.has_empty_prompt(ctx, session)):
        return "outdated, but not idle for 2 minutes with an empty prompt"
    if ctx.caller.is_user:
        loans.lend(ctx, worker.id)
    with store.transaction(ctx.db):
        if table.worker(ctx.db, worker.id) != worker:
            return "left alone: it has just been prompted, stopped or taken over"
        launching.order(ctx, worker)
    return "restarting"
