"""Telling an agent that it may work in a repo, since its own prompt would stall a start."""

import shlex
from pathlib import Path
from typing import Annotated

from watchbill.adapters import agents
from watchbill.adapters.host.git import Git
from watchbill.core.context import Context
from watchbill.core.errors import Refused
from watchbill.core.operations import operation
from watchbill.features.ledger import names
from watchbill.features.ledger.views import GROUP
from watchbill.features.workers import table
from watchbill.features.workers.running import choosing
from watchbill.features.workers.work import repos


@operation("task trust", group=GROUP, current=False, local=True, user_only=True)
def trust(
    ctx: Context, folder: Annotated[str, "The repo. By default, the current one."] = "."
) -> str:
    """Let workers start in a repo: record the trust for each agent that would ask for it."""
    path = repos.expanded(ctx, folder)
    if not Path(path).is_dir():
        raise Refused(f"{path} is not a folder.", remedy="Give the repo's path.")
    if repo := Git(path, ctx.env).repo():
        names.require_in_mask(repo.name, ctx.settings.scope.repos)
        path = repo.root
    for agent in choosing.present(ctx.env):
        record(ctx, agent, path)
    return f"Workers can start in {path}. `watchbill uninstall` takes that back."


def require(ctx: Context, agent: str, folder: str, *, yes: bool = False) -> None:
    """Call it only for a repo within the mask."""
    if choosing.launcher(agent).is_trusted(folder, ctx.env):
        return
    is_allowed = ctx.settings.scope.trust or (ctx.caller.is_user and yes)
    if not is_allowed and ctx.caller.is_user and ctx.confirm:
        is_allowed = ctx.confirm([meaning(agent)], f"Trust {folder}?", False)
    if is_allowed:
        record(ctx, agent, folder)
    else:
        require_given(ctx, agent, folder)


def require_given(ctx: Context, agent: str, folder: str) -> None:
    if not choosing.launcher(agent).is_trusted(folder, ctx.env):
        title = agents.installed()[agent].title
        raise Refused(
            f"{title} does not trust {folder} yet, and would stop to ask.",
            remedy=f"If you trust it, run: watchbill task trust {shlex.quote(folder)}",
        )


def meaning(agent: str) -> str:
    title = agents.installed()[agent].title
    return f"{title} runs a trusted repo's own settings and hooks, and asks before it does."


def withdraw(ctx: Context, agent: str, folder: str, file: str) -> None:
    if Path(file).exists() and (kept := choosing.launcher(agent).trust):
        kept.record(Path(file), folder, False)
    table.set_trusted(ctx.db, (agent, folder, file), False)


def record(ctx: Context, agent: str, folder: str) -> None:
    kept = choosing.launcher(agent).trust
    if kept and not kept.covers(folder, ctx.env):
        file = kept.file(ctx.env)
        table.set_trusted(ctx.db, (agent, folder, str(file)), True)
        kept.record(file, folder, True)
