"""Choosing the worker for a start. Whatever can be refused is refused before anything is made."""

import os
import secrets
from typing import NamedTuple

from msgspec.structs import replace

from watchbill.adapters.agents.launcher import Choices
from watchbill.adapters.agents.reading import Status
from watchbill.adapters.host.git import Git, Repo
from watchbill.core.context import Context
from watchbill.core.errors import Misuse, Refused
from watchbill.core.settings.working import Repo as RepoSettings
from watchbill.features.ledger import names
from watchbill.features.sessions import finding
from watchbill.features.sessions.model import Session, Source
from watchbill.features.workers.briefing import task_types
from watchbill.features.workers.model import Worker
from watchbill.features.workers.roster import Roster
from watchbill.features.workers.running import choosing, standing, trust
from watchbill.features.workers.work import repos, suggestions, worktrees


class Wish(NamedTuple):
    agent: str = ""
    choices: Choices = Choices()
    type: str = ""
    base: str = ""
    to: str = ""  # A session, in place of a new worker.
    urgent: bool = False
    yes: bool = False
    budget: float | None = None
    subfolder: str = ""
    message: str = ""  # What it is told beside its brief. Outside text in it is marked already.


def recruit(ctx: Context, wish: Wish, repo: Repo | None, earlier: Worker | None = None) -> Worker:
    """The earlier one goes on if it can. A new one's name is still to be given."""
    if ctx.caller.worker:
        raise Refused("A worker starts no other.", remedy="Add a task. The user starts it.")
    if wish.urgent or wish.choices.arguments or wish.choices.mode or wish.budget is not None:
        ctx.require_user("pass limits, or give a worker's budget, mode or arguments")
    if wish.choices.arguments and not wish.choices.arguments[0].startswith("-"):
        raise Misuse(
            f"{wish.choices.arguments[0][:40]!r} is one word too many.",
            remedy="Put a title in quotes. Only options for the agent can follow, after --.",
        )
    task_types.shared_rules(ctx.paths)
    if wish.type:
        task_types.load(ctx.paths, wish.type)
    if repo:
        names.require_in_mask(repo.name, ctx.settings.scope.repos)
    if wish.to:
        return _session(ctx, wish)
    if repo is None:
        raise Refused("The task has no repo.", remedy="Give its path with --repo.")
    return _dedicated(ctx, wish, repo, earlier if earlier and earlier.is_dedicated else None)


def worker_for(ctx: Context, session: Session, *, own: bool) -> Worker:
    roster = Roster(ctx, [session])
    known = next((w for w in roster.workers.values() if roster.session_of(w)), None)
    return known or Worker(
        id=secrets.token_hex(4),
        name=session.name,
        agent=session.agent,
        session=session.id,
        own=own,
        folder=session.folder,
    )


def _dedicated(ctx: Context, wish: Wish, repo: Repo, earlier: Worker | None) -> Worker:
    own = repos.settings_of(ctx, repo) or RepoSettings()
    agent = choosing.agent_for(ctx, wish.agent or (earlier.agent if earlier else ""), own)
    choosing.launcher(agent).check(wish.choices)
    server = choosing.server(ctx)
    if earlier is None or wish.base:
        _require_subfolder(ctx, repo, worktrees.start_of(ctx, repo, wish.base), wish.subfolder)
    trust.require(ctx, agent, repo.root, yes=wish.yes)
    if not wish.yes:
        suggestions.offer(ctx, repo)
    if earlier and earlier.agent == agent:
        return replace(
            earlier, choices=wish.choices.over(earlier.choices), server=server, own=False
        )
    return Worker(
        id=secrets.token_hex(4), name="", agent=agent, choices=wish.choices, server=server
    )


def _require_subfolder(ctx: Context, repo: Repo, start: str, subfolder: str) -> None:
    """It may lie in a submodule, or be made by the set-up, so the user's checkout counts too."""
    if os.path.isdir(os.path.join(repo.root, subfolder)):
        return
    kind = Git(repo.root, ctx.env).attempt("cat-file", "-t", f"{start}:{subfolder}").output
    if kind != "tree":
        raise Refused(
            f"{repo.root} has no folder {subfolder}.", remedy="Give it from the repo's top."
        )


def _session(ctx: Context, wish: Wish) -> Worker:
    if wish.agent or wish.base or wish.choices != Choices():
        raise Misuse("A session has its own agent, model and folder.", remedy="Leave those out.")
    if listed := standing.named(ctx, wish.to, yes=wish.yes):
        return listed
    session = finding.resolve(ctx, wish.to)
    if session.source is not Source.AGENT or session.reading.status is not Status.IDLE:
        raise Refused(
            f"{session.name} is not an agent at rest: it is {session.reading.status}.",
            remedy="Choose an idle session, or leave --to out for a new worker.",
        )
    worker = worker_for(ctx, session, own=False)
    if worker.post:
        raise Refused(f"The {worker.post} takes no task.", remedy="Leave --to out for a worker.")
    if worker.is_dedicated:
        raise Refused(
            f"{session.name} is another task's worker, in that task's worktree.",
            remedy="Fold this task into that one, or leave --to out for a new worker.",
        )
    if wish.budget and not worker.is_ours:
        raise Refused(
            f"watchbill did not start {worker.name}, so no budget could stop it.",
            remedy="Leave out --budget, or --to.",
        )
    return replace(worker, own=False)
