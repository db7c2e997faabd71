"""The daemon and the dead-man job, as jobs of the system's service manager."""

import os
import shlex
from collections.abc import Iterator
from pathlib import Path

from watchbill.adapters import agents
from watchbill.adapters.agents.interface import Edits, ReadFile
from watchbill.adapters.host import daemon, scheduler
from watchbill.core.context import Context
from watchbill.core.errors import Refused
from watchbill.core.feature import Finding
from watchbill.features.install.parts import Part

NAME, TITLE = "service", "the service"
# A manager reads no shell profile. Only these are written down, since any other may be a secret.
_VARIABLES = (
    *("HOME", "SHELL", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "TMUX_TMPDIR"),
    *("WATCHBILL_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS"),  # A company's own certificates.
)


def part(ctx: Context, folder: Path | None = None) -> Part:
    manager = scheduler.NATIVE(ctx.paths, ctx.env, folder)

    def add(read: ReadFile) -> Edits:
        if read(manager.daemon_file) and not manager.is_installed():
            raise Refused(
                f"{manager.daemon_file} is not for the state folder {ctx.paths.state}.",
                remedy="Run `watchbill uninstall` where it was installed, or move the file away.",
            )
        return manager.files(variables(ctx))

    def apply_live(installed: bool) -> str:
        if not installed:
            if manager.is_ours():
                manager.unload()
            return ""
        daemon.end(ctx)  # It is started again from the new files.
        manager.load()
        return " ".join(f"{each.message} {each.fix}" for each in manager.caveats())

    def remove(read: ReadFile) -> Edits:
        return dict.fromkeys(add(read), "")

    return Part(NAME, TITLE, manager.folder, add, remove, apply_live, owns_files=True)


def lack(ctx: Context) -> Finding | None:
    """Why there can be no service here, and what to do instead."""
    if not (obstacle := scheduler.of(ctx).obstacle()):
        return None
    command = shlex.join([str(ctx.paths.scripts / "watchbill"), *scheduler.DEADMAN])
    fix = (
        "Instead, `watchbill init` has tmux start the daemon. To have it watched, run"
        f" `{command}` from cron every {scheduler.DEADMAN_MINUTES} minutes."
    )
    return Finding("warning", NAME, obstacle, fix)


def findings(ctx: Context) -> Iterator[Finding]:
    manager, fix = scheduler.of(ctx), "Run `watchbill init`."
    if not manager.is_installed():
        problem = "Not installed, so nothing restarts the daemon."
        yield lack(ctx) or Finding("warning", NAME, problem, fix)
    elif not manager.is_ours():
        problem = f"Installed, but {manager.title} does not answer here."
        yield Finding("warning", NAME, problem, "Run this in a login of your own.")
    elif not (manager.runs_this_install() and all(map(Path.exists, manager.files({})))):
        yield Finding("error", NAME, "It is incomplete, or runs another install.", fix)
    elif not manager.is_deadman_scheduled():
        yield Finding("error", NAME, "The dead-man job is not scheduled.", fix)
    else:
        yield Finding("ok", NAME, str(manager.daemon_file))
        yield from manager.caveats()


def variables(ctx: Context) -> dict[str, str]:
    env = ctx.env

    def moves_an_agent(name: str) -> bool:
        without = {other: value for other, value in env.items() if other != name}
        setups = (agent.setup for agent in agents.installed().values())
        return any(setup.folder(env) != setup.folder(without) for setup in setups)

    kept = {name: env[name] for name in sorted(env) if name in _VARIABLES or moves_an_agent(name)}
    if kept.get("WATCHBILL_HOME"):
        kept["WATCHBILL_HOME"] = str(ctx.paths.state)
    folders = dict.fromkeys(filter(os.path.isabs, env.get("PATH", os.defpath).split(":")))
    return kept | {"PATH": ":".join(folders)}
