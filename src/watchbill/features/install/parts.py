"""The things that `init` offers, each a separate choice: an agent's hooks, and the tmux keys."""

import re
import shlex
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from watchbill.adapters import agents
from watchbill.adapters.agents.hooks_file import SCRIPT_NAME
from watchbill.adapters.agents.interface import Agent, Edits, Hooking, ReadFile, Version
from watchbill.core.context import Context
from watchbill.features.install import keys

KEYS = "tmux"


@dataclass(frozen=True)
class Part:
    name: str
    title: str
    target: Path
    add: Callable[[ReadFile], Edits]
    remove: Callable[[ReadFile], Edits]
    # Bring running programs in step, given whether the part is now there. Gives a note.
    apply_live: Callable[[bool], str]


def available(ctx: Context) -> list[Part]:
    found = [
        _hooks(ctx, agent, Path(ctx.folder, agent.setup.folder(ctx.env)))
        for agent in agents.installed().values()
        if is_present(ctx, agent)
    ]
    return [*found, _keys(ctx, keys.config_file(ctx))]


def recorded(ctx: Context, name: str, target: Path) -> Part | None:
    """None if its adapter is no longer installed."""
    if name == KEYS:
        return _keys(ctx, target)
    agent = agents.installed().get(name)
    return _hooks(ctx, agent, target) if agent else None


def is_present(ctx: Context, agent: Agent) -> bool:
    program = shutil.which(agent.name, path=ctx.env.get("PATH"))
    return program is not None or agent.setup.folder(ctx.env).is_dir()


def version_of(ctx: Context, program: str, flag: str = "--version") -> Version:
    """Empty if it cannot be found out."""
    try:
        said = subprocess.run(
            [program, flag],
            env=ctx.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=20,
            check=False,
        ).stdout
    except (OSError, subprocess.TimeoutExpired):
        return ()
    number = re.search(rb"\d+(\.\d+)+", said)
    return tuple(map(int, number[0].split(b"."))) if number else ()


def _hooks(ctx: Context, agent: Agent, folder: Path) -> Part:
    # With `exec`, the script's parent is the agent itself, which is how a signal names its sender.
    command = f"exec {shlex.quote(str(ctx.paths.scripts / SCRIPT_NAME))} {agent.name}"
    hooking = Hooking(command, ctx.paths.scripts, ctx.paths.exchange(agent.name))
    return Part(
        agent.name,
        f"hooks for {agent.title}",
        folder,
        lambda read: agent.setup.add_hooks(folder, hooking, version_of(ctx, agent.name), read),
        partial(agent.setup.remove_hooks, folder),
        lambda _: agent.setup.hooks_changed(folder),
    )


def _keys(ctx: Context, config: Path) -> Part:
    return Part(
        KEYS,
        "tmux keys and status segment",
        config,
        lambda read: {config: keys.with_source_line(read(config), ctx)},
        lambda read: {config: keys.without_source_line(read(config))},
        partial(keys.apply_live, ctx),
    )
