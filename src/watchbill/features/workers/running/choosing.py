"""Which agent a worker runs, and with which model, effort and mode."""

import shutil

from watchbill.adapters import agents
from watchbill.adapters.agents.launcher import Choices, Launcher
from watchbill.adapters.host import tmux
from watchbill.core.context import Context
from watchbill.core.errors import Misuse, Refused
from watchbill.core.settings.working import AgentChoices, Repo


def launcher(agent: str) -> Launcher:
    if (found := agents.installed().get(agent)) and found.launcher:
        return found.launcher
    raise Misuse(f"{agent[:40]!r} cannot be a worker.", remedy=f"Use {' or '.join(_capable())}.")


def program(agent: str, env: dict[str, str]) -> str:
    if found := shutil.which(agent, path=env.get("PATH")):
        return found
    raise Refused(f"`{agent}` is not on the PATH.", remedy="Install it, or choose with --agent.")


def present(env: dict[str, str]) -> list[str]:
    """Those on the PATH that can be workers."""
    return [name for name in _capable() if shutil.which(name, path=env.get("PATH"))]


def agent_for(ctx: Context, given: str, repo: Repo) -> str:
    named = given or repo.agent or ctx.settings.workers.agent
    chosen = (named or next(iter(present(ctx.env)), "")).lower()
    if not chosen:
        raise Refused("No agent is on the PATH.", remedy=f"Install {' or '.join(_capable())}.")
    launcher(chosen)
    program(chosen, ctx.env)
    return chosen


def in_force(ctx: Context, agent: str, given: Choices, repo: Repo, effort: str) -> Choices:
    """The task's choice, else the repo's, else the agent's in the settings, else the type's."""
    general = ctx.settings.agents.get(agent, AgentChoices())
    if (repo.agent or ctx.settings.workers.agent or agent) != agent:  # Another agent's model.
        repo = Repo()
    return Choices(
        model=given.model or repo.model or general.model,
        effort=(given.effort or repo.effort or general.effort or effort).strip().lower(),
        mode=given.mode or general.mode,
        arguments=given.arguments,
    )


def server(ctx: Context) -> str:
    """The caller's tmux server, if that is one that watchbill watches."""
    own, watched = tmux.own_socket(ctx.env), tmux.sockets(ctx.env, ctx.settings.tmux.servers)
    tmux.program(ctx.env.get("PATH"))
    return own if own in watched else min(watched)


def _capable() -> list[str]:
    return [name for name, agent in agents.installed().items() if agent.launcher]
