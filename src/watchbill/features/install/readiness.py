"""What would stall a start that nobody watches. A user with no such start hears nothing of it."""

import dataclasses
import shutil
from collections.abc import Iterator

from watchbill.adapters import agents
from watchbill.adapters.host import daemon, processes, scheduler
from watchbill.core import user_files
from watchbill.core.context import Context
from watchbill.core.errors import Refused
from watchbill.core.feature import Finding
from watchbill.core.settings.working import Repo
from watchbill.core.text import tilde
from watchbill.core.working_days import Calendar
from watchbill.features.install import preflight, service
from watchbill.features.ledger import names
from watchbill.features.mate import running as mate
from watchbill.features.workers.roster import Roster
from watchbill.features.workers.running import choosing, standing, trust
from watchbill.features.workers.work import repos

STALLING = ("login", "first run")  # Of an agent's own preflight.
_IN_THE_DAEMON = (
    "Put it on the PATH, or log in with the agent's own command: the service gets no API key"
    " from your shell. Then run `watchbill init` again."
)


def findings(ctx: Context) -> Iterator[Finding]:
    """One that has the name of a preflight's warning takes its place."""
    yield from _named_in_settings(ctx)
    by_hand, alone = set[str](), set[str]()
    for name in ctx.settings.standing:
        try:
            place = standing.placed(ctx, name)
            alone.add(place.agent)
            if not ctx.settings.scope.trust:
                trust.require_given(ctx, place.agent, place.root)
        except Refused as error:
            yield preflight.failure(f"standing {name}", error)
    for key in (each for each in ctx.settings.repos if each.startswith(("/", "~"))):
        yield from _repo(ctx, key, by_hand)
    roster = Roster(ctx)
    by_hand |= {
        each.agent for each in roster.workers.values() if each.is_ours and roster.held_by(each)
    }
    if found := mate.find(roster):
        alone.add(found.worker.agent)
    if ctx.settings.github.auto:
        alone.add(choosing.agent_for(ctx, "", Repo()))
    for agent in sorted(by_hand | alone):
        yield from _stalls(agent, ctx.env)
    day = ctx.settings.day
    if alone or day.setup or day.aws_profiles:
        yield from _morning(ctx, alone)


def _named_in_settings(ctx: Context) -> Iterator[Finding]:
    now = ctx.settings
    named = {"workers.agent": now.workers.agent, "judge.agent": now.judge.agent}
    named |= {f"repos.{name}.agent": each.agent for name, each in now.repos.items()}
    for key, agent in ((key, name.lower()) for key, name in named.items() if name):
        if agent not in choosing.present(ctx.env):
            problem = f"`{key}` is {agent[:40]!r}, which is no agent for workers on the PATH."
            yield Finding("error", "settings", problem, "Install it, or correct the settings.")
    for name in now.agents.keys() - agents.installed().keys():
        problem = f"[agents.{name[:40]}] names no agent, and is ignored."
        yield Finding("warning", "settings", problem, f"Use {', '.join(agents.installed())}.")
    try:
        Calendar(now.day).count(ctx.clock() - 8 * 86400, ctx.clock())
    except Refused as error:
        yield preflight.failure("settings", error)


def _repo(ctx: Context, key: str, in_use: set[str]) -> Iterator[Finding]:
    """A start there is refused at once, with its remedy. So these are no stalls."""
    check = f"repo {tilde(key, ctx.home)}"
    try:
        repo = repos.at(dataclasses.replace(ctx, folder=ctx.home), key)
    except Refused as error:
        yield Finding("warning", check, error.cause, "Correct its table's name in the settings.")
        return
    try:
        names.require_in_mask(repo.name, ctx.settings.scope.repos)
        agent = choosing.agent_for(ctx, "", ctx.settings.repos[key])
        in_use.add(agent)
        if not ctx.settings.scope.trust:
            trust.require_given(ctx, agent, repo.root)
        yield Finding("ok", check, f"Within the mask, and trusted for {agent}.")
    except Refused as error:
        yield Finding("warning", check, error.cause, error.remedy)


def _stalls(agent: str, env: dict[str, str]) -> Iterator[Finding]:
    if agent not in choosing.present(env):
        yield Finding("error", agent, "It is not on the PATH.", "Install it.")
        return
    for each in agents.installed()[agent].setup.preflight(env, user_files.read):
        if each.check in STALLING:
            message = f"{each.message} Workers would stall."
            yield Finding("error", f"{agent} {each.check}", message, each.fix)


def _morning(ctx: Context, starting: set[str]) -> Iterator[Finding]:
    """The morning run has the daemon's environment, which need not be this shell's."""
    check, pid = "morning run", daemon.pid(ctx.paths)
    process = processes.describe(pid) if pid else None
    if not (process or scheduler.of(ctx).is_installed()):
        yield Finding(
            "error",
            check,
            "No daemon runs, and no service would start one.",
            "Run `watchbill init`.",
        )
        return
    env = process.env if process else service.variables(ctx)
    programs = ["tmux", "git"] * bool(starting) + ["aws"] * bool(ctx.settings.day.aws_profiles)
    lacks = [
        f"`{each}` is not on the PATH."
        for each in programs
        if not shutil.which(each, path=env.get("PATH", ""))
    ]
    for agent in sorted(starting):
        here = list(_stalls(agent, ctx.env))
        lacks += [f"{agent}: {each.message}" for each in _stalls(agent, env) if each not in here]
    for each in lacks:
        yield Finding("error", check, f"In the daemon's environment, {each}", _IN_THE_DAEMON)
    if not lacks:
        yield Finding("ok", check, f"Due at {ctx.settings.day.start} on working days.")
