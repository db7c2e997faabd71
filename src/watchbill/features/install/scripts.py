"""The files that hooks and tmux run. They live in the state folder, so no upgrade moves them."""

import shlex
from importlib import resources

from watchbill.adapters import agents
from watchbill.adapters.agents.hooks_file import SCRIPT_NAME
from watchbill.core.context import Context
from watchbill.core.files import write_whole
from watchbill.core.paths import self_command
from watchbill.features.install import keys, user_files


def install(ctx: Context, *, start_daemon: bool) -> None:
    ctx.paths.prepare()
    exchanges = [ctx.paths.exchange(name) for name in agents.installed()]
    for folder in (ctx.paths.scripts, ctx.paths.spool, exchanges[0].parent, *exchanges):
        folder.mkdir(mode=0o700, exist_ok=True)
    for name, text in _wanted(ctx, start_daemon).items():
        write_whole(ctx.paths.scripts / name, user_files.encoded(text, None), 0o700)


def outdated(ctx: Context) -> list[str]:
    variants = [_wanted(ctx, start_daemon) for start_daemon in (True, False)]
    return [
        name
        for name in variants[0]
        if all(user_files.read(ctx.paths.scripts / name) != wanted[name] for wanted in variants)
    ]


def agents_own() -> dict[str, str]:
    everyone = agents.installed().values()
    return {name: text for agent in everyone for name, text in agent.setup.scripts().items()}


def _wanted(ctx: Context, start_daemon: bool) -> dict[str, str]:
    shipped = resources.files("watchbill.core")
    return {
        **agents_own(),
        SCRIPT_NAME: (shipped / "signal.sh").read_text("utf-8"),
        "segment": (shipped / "segment.sh").read_text("utf-8"),
        "watchbill": f'#!/bin/sh\nexec {shlex.join(self_command(ctx.env))} "$@"\n',
        keys.SNIPPET: keys.snippet(ctx, start_daemon=start_daemon),
    }
