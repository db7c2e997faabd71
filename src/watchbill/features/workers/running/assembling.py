"""All that a worker's agent is launched with: its prompt, hooks, tools and choices."""

import dataclasses
import os
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from watchbill.adapters import agents
from watchbill.adapters.agents.launcher import Choices, Hooks, Launch
from watchbill.adapters.host.git import Git
from watchbill.adapters.host.programs import Version, version_of
from watchbill.core import user_files
from watchbill.core.caller import WORKER_VARIABLE
from watchbill.core.context import Context
from watchbill.core.errors import Refused
from watchbill.core.files import write_whole
from watchbill.core.paths import SELF, Paths, self_command
from watchbill.core.settings.working import Repo
from watchbill.core.text import digest
from watchbill.features.guard import pushes
from watchbill.features.ledger import items
from watchbill.features.sessions import hook_scripts
from watchbill.features.workers import posts
from watchbill.features.workers.briefing import briefs, task_types
from watchbill.features.workers.model import (
    BUDGETED,
    HELD,
    NUDGE,
    POLICY,
    Assignment,
    Phase,
    Worker,
    Workspace,
)
from watchbill.features.workers.roster import Roster
from watchbill.features.workers.running import choosing, policies
from watchbill.features.workers.work import repos

# -E keeps a repo's variables from changing what Python loads. -m would cost a quarter more.
_CLIENT = (sys.executable, "-E", "-P", "-c", "from watchbill.client import main; main()")
_FILES = (POLICY, BUDGETED, HELD, NUDGE)


def settings_digest(ctx: Context, worker: Worker, held: Assignment | None, version: Version) -> str:
    limit = ctx.settings.workers.compact_at
    return digest(version, _choices(ctx, worker, held), limit, SELF)


def launch_of(ctx: Context, worker: Worker, held: Assignment | None, env: dict[str, str]) -> Launch:
    item = items.get(ctx.db, held.item) if held else None
    space = worker.home if worker.standing else held and held.workspace
    folder = worker.folder
    if item and space and not worker.standing:
        folder = os.path.normpath(os.path.join(space.path, item.subfolder))
    if not os.path.isdir(folder):
        raise Refused(f"Its folder {folder} is missing.", remedy="Restore it, or clean the task.")
    files, agent = ctx.paths.launch(worker.id), agents.installed()[worker.agent]
    policy = policies.write(Roster(ctx), worker)
    variables = pushes.install(files, policies.path_of(ctx, worker), policy, env)
    variables[WORKER_VARIABLE] = worker.id
    if space and space.port:
        variables["PORT"] = str(space.port)
    hook_scripts.install(ctx.paths, hook_scripts.wanted())
    without = agent.setup.remove_hooks(agent.setup.folder(env), user_files.read)
    has_signals = any(text != user_files.read(path) for path, text in without.items())
    prompt = ""
    if item and held:
        brief = briefs.brief(ctx, item, held, worker)
        write_whole(files / "brief.md", brief.encode())
        prompt = _on_resuming(held) if worker.conversation else brief
    folders = self_command(ctx.env)[1 : -len(SELF)]
    launch = Launch(
        name=worker.name,
        folder=folder,
        repo=space.repo if space else folder,
        files=files,
        version=version_of(choosing.program(worker.agent, env), env),
        choices=_choices(ctx, worker, held),
        compact_at=ctx.settings.workers.compact_at,
        instructions=briefs.instructions(ctx, worker, item.id if item else ""),
        prompt=briefs.within_limit(prompt),
        conversation=worker.conversation,
        hooks=_hooks(ctx, worker, folders, _CLIENT),
        signals=None if has_signals else hook_scripts.hooking(ctx.paths, worker.agent),
        server=["env", *folders, f"{WORKER_VARIABLE}={worker.id}", *_CLIENT, "mcp"],
        writable=_git_folders(ctx, space, may_push=bool(policy.branch)) if space else [],
        variables=variables,
        distrusts_repo=item is not None and item.kind == "review" and not worker.standing,
    )
    return _for_its_post(ctx, worker, launch)


def specimen(ctx: Context, worker: Worker, held: Assignment | None, files: Path) -> Launch:
    """What this version would launch it with, less its prompt and all paths. It changes nothing."""
    anywhere = dataclasses.replace(ctx, paths=Paths(ctx.paths.settings, Path("/state")))
    client = ("python", *_CLIENT[1:])
    launch = Launch(
        name=worker.name,
        folder="/",
        repo="/",
        files=files,
        version=agents.installed()[worker.agent].tested_version,
        choices=_choices(ctx, worker, held),
        compact_at=ctx.settings.workers.compact_at,
        instructions=briefs.instructions(ctx, worker, held.item if held else ""),
        prompt="",
        conversation="specimen",
        hooks=_hooks(anywhere, worker, [], client),
        signals=hook_scripts.hooking(anywhere.paths, worker.agent),
        server=[*client, "mcp"],
        writable=[],
        variables={"relay": pushes.START},
    )
    return _for_its_post(ctx, worker, launch)


def _for_its_post(ctx: Context, worker: Worker, launch: Launch) -> Launch:
    post = posts.of(ctx, worker)
    return post.fitted(ctx, launch._replace(read_only=True)) if post else launch


def _on_resuming(held: Assignment) -> str:
    """Only work in flight gets a prompt."""
    if held.pending:
        return "\n\n".join(held.pending)
    return "" if held.phase is Phase.REPORTED else briefs.go_on(held.item)


def _hooks(ctx: Context, worker: Worker, folders: list[str], program: Sequence[str]) -> Hooks:
    # Assigned by the shell, which spares each tool call the start of `env`.
    pinned = (
        f"{name}={shlex.quote(path)}" for name, _, path in (f.partition("=") for f in folders)
    )
    client = " ".join([*pinned, shlex.join(program)])
    files = {name: shlex.quote(str(ctx.paths.launch(worker.id) / name)) for name in _FILES}
    guard = f"{client} guard call {worker.agent} {files[POLICY]} -"
    listener = f"{client} task hears {worker.id} - 2>/dev/null"
    nudge = files[NUDGE]
    return Hooks(
        # Any exit code but 2, or one with nothing said, would let the call through.
        guard=f"{guard} || {{ [ $? = 2 ] || echo The guard failed. >&2; exit 2; }}",
        listener=f"{listener} || true",
        meter=f"if [ -e {files[BUDGETED]} ]; then {listener}; else cat >/dev/null; fi; true",
        hold=f"while [ -e {files[HELD]} ]; do sleep 1; done",
        nudge=f"cat >/dev/null; if [ -e {nudge} ]; then cat {nudge}; rm {nudge}; fi",
    )


def _choices(ctx: Context, worker: Worker, held: Assignment | None) -> Choices:
    space = worker.home if worker.standing else held and held.workspace
    own = repos.settings_of(ctx, repos.at(ctx, space.repo)) if space else None
    effort = task_types.load(ctx.paths, held.type).effort if held and not worker.standing else ""
    return choosing.in_force(ctx, worker.agent, worker.choices, own or Repo(), effort)


def _git_folders(ctx: Context, space: Workspace, *, may_push: bool) -> list[str]:
    """What a commit writes, but not git's settings or hooks. And a bare remote on this machine."""
    git = Git(space.path, ctx.env)
    own = git.run("rev-parse", "--absolute-git-dir")
    shared = (
        Path(space.git_folder, name) for name in ("objects", "refs", "logs", "reftable", "lfs")
    )
    folders = [space.path, *map(str, filter(Path.is_dir, shared)), own]
    if may_push and space.remote:
        url = git.run("remote", "get-url", "--push", space.remote).removeprefix("file://")
        remote = Path(space.repo, url).resolve()
        folders += [str(remote)] if (remote / "objects").is_dir() else []
    return folders
