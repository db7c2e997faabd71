"""Handing items to workers."""

from typing import Annotated

from watchbill.adapters.agents.launcher import Choices
from watchbill.adapters.host.git import Git, Repo
from watchbill.core.context import Context
from watchbill.core.errors import Refused
from watchbill.core.operations import operation
from watchbill.core.output import Output
from watchbill.core.text import tilde
from watchbill.features.ledger import book, items, names, views
from watchbill.features.ledger.kinds import TASK
from watchbill.features.ledger.model import Item
from watchbill.features.ledger.views import GROUP, ItemName, View, show_one
from watchbill.features.workers import abroad, table, teammates
from watchbill.features.workers.briefing import task_types
from watchbill.features.workers.operations import adding, steering
from watchbill.features.workers.operations.adding import (
    After,
    Ask,
    RepoPath,
    Subfolder,
    Title,
    Type,
    Workstream,
)
from watchbill.features.workers.running import recruiting, starting
from watchbill.features.workers.running.recruiting import Wish
from watchbill.features.workers.spending import budgets
from watchbill.features.workers.work import repos

Arguments = Annotated[list[str] | None, "More arguments for the agent, after --."]
Agent = Annotated[str, "The agent, such as claude or codex."]
Model = Annotated[str, "Its model."]
Effort = Annotated[str, "Its effort."]
Mode = Annotated[str, "Its permission mode."]
Budget = Annotated[str, "The dollars at which it is stopped, and you are asked."]
Base = Annotated[str, "The branch or commit to start from."]
To = Annotated[str, "A standing or idle session to hand it to, in place of a new worker."]
Now = Annotated[bool, "Start it whatever the limits, and whatever it comes after."]
Yes = Annotated[bool, "Trust the repo if the agent does not yet, and ask nothing."]
Detach = Annotated[bool, "Do not wait for the worker to come up."]
Host = Annotated[str, "The host to run it on. The repo's path is then one there."]


def show_started(it: View, ctx: Context) -> Output:
    """With what happens next."""
    lines = list(show_one(it, ctx))
    there = f" --host {it.host}" if it.host else ""
    if it.activity == "queued" and it.warnings:
        at_once = f"watchbill task start {it.short} --now{there}"
        lines.append(f"It starts by itself, or at once with: {at_once}")
    elif it.activity:
        if it.worktree:
            where = f"{it.host}:{it.worktree}" if it.host else tilde(it.worktree, ctx.home)
            lines.append(f"{it.agent} works in {where}")
        lines.append("Its report, and whatever it needs from you, come to the inbox: watchbill")
        if it.session:
            lines.append(f"To watch it: watchbill jump {it.session if it.host else it.short}")
    return lines


@operation("task start", group=GROUP, show=show_started, local=True)
def start(
    ctx: Context,
    item: ItemName,
    arguments: Arguments = None,
    *,
    agent: Agent = "",
    model: Model = "",
    effort: Effort = "",
    mode: Mode = "",
    type: Type = "",
    repo: Annotated[str, "The repo's path, if the item has none."] = "",
    budget: Budget = "",
    base: Base = "",
    to: To = "",
    now: Now = False,
    yes: Yes = False,
    detach: Detach = False,
    host: Host = "",
) -> View:
    """Hand an item to a worker in a worktree of its own. One that was stopped goes on."""
    if host:
        return abroad.start(ctx, start, locals())
    found = names.work(ctx, item)
    choices = Choices(model, effort, mode, tuple(arguments or ()))
    wish = Wish(agent, choices, type, base, to, now, yes, _dollars(budget), found.subfolder)
    starting.require_startable(ctx, found, type)
    given, clone = starting.require_free(ctx, found), _repo_of(ctx, found, repo)
    starting.require_fit(found, given, wish, clone)
    if not yes:
        teammates.ask(ctx, found)
    earlier = table.known_worker(ctx.db, given.worker) if given else None
    starting.enqueue(ctx, found, recruiting.recruit(ctx, wish, clone, earlier), wish, clone)
    return _started(ctx, found, detach=detach)


@operation("run", group=GROUP, show=show_started, local=True)
def run(
    ctx: Context,
    title: Title,
    arguments: Arguments = None,
    *,
    ask: Ask = "",
    repo: RepoPath = "",
    type: Type = "",
    after: After = None,
    subfolder: Subfolder = "",
    workstream: Workstream = "",
    agent: Agent = "",
    model: Model = "",
    effort: Effort = "",
    mode: Mode = "",
    budget: Budget = "",
    base: Base = "",
    to: To = "",
    now: Now = False,
    yes: Yes = False,
    detach: Detach = False,
    host: Host = "",
) -> View:
    """Add a task, and start a worker on it. Its report comes to the inbox."""
    if host:
        return abroad.start(ctx, run, locals())
    choices, type = Choices(model, effort, mode, tuple(arguments or ())), type or task_types.DEFAULT
    wish = Wish(agent, choices, type, base, to, now, yes, _dollars(budget), subfolder)
    adding.require_inside(subfolder)
    clone = Git(ctx.folder, ctx.env).repo() if to and not repo else repos.at(ctx, repo or ".")
    # What an agent adds waits for the user, so there is nothing to start.
    worker = recruiting.recruit(ctx, wish, clone) if ctx.caller.is_user else None
    made = adding.add.run(
        ctx,
        title,
        ask=ask,
        repo=repo,
        type=type,
        after=after,
        subfolder=subfolder,
        workstream=workstream,
    )
    if worker is None:
        made.warnings.append("Only the user can accept it. It waits in their inbox.")
        return made
    if given := table.assignment(ctx.db, made.id):  # The same command was run before.
        if starting.is_held(ctx, given):
            return made
        worker = recruiting.recruit(ctx, wish, clone, table.known_worker(ctx.db, given.worker))
    starting.enqueue(ctx, made, worker, wish, clone)
    started = _started(ctx, made, detach=detach)
    started.warnings.extend(each for each in made.warnings if each not in started.warnings)
    return started


@operation("task accept", group=GROUP, show=show_started, user_only=True, local=True)
def accept(ctx: Context, item: ItemName) -> View:
    """Accept a task that an agent proposed, and queue it if it has a repo."""
    with book.writing(ctx) as ledger:
        accepted = ledger.writable(item, TASK)
        if accepted.state != "proposed":
            raise Refused(
                f"{accepted.short} is {accepted.state}.", remedy="Only a proposed one is accepted."
            )
        ledger.move(accepted, "accepted")
    try:
        if accepted.folder:
            return start.run(ctx, accepted.id, detach=True)
    except Refused as error:
        ledger.warnings.append(f"It was not started. {error}")
    return views.written(ledger, accepted)


@operation("task move", group=GROUP, show=show_started, user_only=True, local=True)
def move(
    ctx: Context,
    item: ItemName,
    arguments: Arguments = None,
    *,
    agent: Agent = "",
    model: Model = "",
    effort: Effort = "",
    mode: Mode = "",
    to: To = "",
    yes: Yes = False,
    detach: Detach = False,
) -> View:
    """Take an item from its worker, and give the whole brief and the worktree to a new one."""
    choices = Choices(model, effort, mode, tuple(arguments or ()))
    wish = Wish(agent, choices, to=to, urgent=True, yes=yes)
    found, given = steering.given_item(ctx, item)
    clone = _repo_of(ctx, found, "")
    starting.require_startable(ctx, found, "")
    starting.require_fit(found, given, wish, clone)
    worker = recruiting.recruit(ctx, wish, clone)
    steering.take_back(ctx, found.id, "It is moved to another worker.")
    starting.enqueue(ctx, found, worker, wish, clone)
    return _started(ctx, found, detach=detach)


def _dollars(budget: str) -> float | None:
    return budgets.amount(budget) if budget else None


def _repo_of(ctx: Context, item: Item, given: str) -> Repo | None:
    if given or item.folder:
        return repos.at(ctx, given or item.folder)
    here = Git(ctx.folder, ctx.env).repo()
    return here if here and item.repo in ("", here.name) else None


def _started(ctx: Context, item: Item, *, detach: bool) -> View:
    if not detach:
        starting.await_start(ctx, item.id)
    return views.of(ctx, [items.get(ctx.db, item.id) or item])[0]


ALL = (run, adding.add, start, accept, move)
