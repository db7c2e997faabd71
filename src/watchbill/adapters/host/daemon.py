"""Starting, finding and stopping the daemon's process."""

import contextlib
import os
import signal
import subprocess
from collections.abc import Callable

from watchbill.adapters.host import processes, scheduler
from watchbill.adapters.host.programs import wait
from watchbill.adapters.host.scheduler import supervision
from watchbill.core import wire
from watchbill.core.caller import WORKER_VARIABLE
from watchbill.core.context import Context
from watchbill.core.errors import Refused
from watchbill.core.files import locked, write_whole
from watchbill.core.paths import SELF, Paths

START_SECONDS, STOP_SECONDS = 30, 5
_NOT_PASSED_ON = ("TMUX_PANE", WORKER_VARIABLE, *supervision.VARIABLES)


def claim(paths: Paths) -> None:
    """Record this process as the daemon. Its birth keeps a reused id from being signalled."""
    write_whole(paths.pid, f"{os.getpid()} {processes.birth(os.getpid())}\n".encode())
    paths.stopped.unlink(missing_ok=True)


def pid(paths: Paths) -> int | None:
    """The daemon's process, whether it answers or not."""
    with contextlib.suppress(OSError, ValueError):
        number, born = paths.pid.read_text().split()
        return int(number) if processes.birth(int(number)) == born else None
    return None


def build(paths: Paths) -> str | None:
    """The build that the daemon runs. None if it does not answer."""
    if greeted := wire.connect(str(paths.state)):
        greeted[0].close()
        return greeted[1]
    return None


def was_stopped(paths: Paths) -> float | None:
    """When the user stopped it. None if it has been started since."""
    with contextlib.suppress(OSError):
        return paths.stopped.stat().st_mtime
    return None


def start(ctx: Context) -> None:
    """Return once a daemon of this build answers. One that is outdated or hung is replaced."""
    if ctx.rehearsal or build(ctx.paths) == wire.build_id():
        return
    ctx.settings, ctx.db  # noqa: B018 (what would stop it from starting is better said here)
    # One at a time: a spare daemon, still starting, would take over after a `down`.
    with locked(ctx.paths.lock_for("start"), wait=True):
        if (running := build(ctx.paths)) != wire.build_id():
            _replace(ctx, running)


def _replace(ctx: Context, running: str | None) -> None:
    paths = ctx.paths
    paths.stopped.unlink(missing_ok=True)
    if running or not wait(lambda: pid(paths) is None or build(paths) is not None, STOP_SECONDS):
        end(ctx)
    if manager := scheduler.in_charge(ctx):
        if (
            manager.runs_this_install()
            and _obeys(manager.start)
            and wait(lambda: build(paths) == wire.build_id(), START_SECONDS)
        ):
            return
        _obeys(manager.stop)  # Or its daemon would replace the one started here.
    _spawn(ctx)


def _spawn(ctx: Context) -> None:
    paths = ctx.paths
    env = {name: value for name, value in ctx.env.items() if name not in _NOT_PASSED_ON}
    with open(os.open(paths.log, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600), "wb") as log:
        child = subprocess.Popen(
            [*SELF, "daemon"],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            env=env,
            cwd=ctx.folder,
            start_new_session=True,
        )

    def settled() -> bool:  # A child that lost the race to another daemon ends too.
        return build(paths) is not None or (child.poll() is not None and pid(paths) is None)

    if not (wait(settled, START_SECONDS) and build(paths)):
        raise Refused("The daemon did not start.", remedy=f"{paths.log} says why.")


def shut_down(ctx: Context) -> bool:
    """At the user's wish, so it stays down until `start`. Says whether there was one."""
    if ctx.paths.state.exists():
        ctx.paths.stopped.touch(0o600)
    return end(ctx)


def end(ctx: Context) -> bool:
    """Through the service manager if there is one, which would otherwise start it again."""
    there_was_one = pid(ctx.paths) is not None
    if manager := scheduler.in_charge(ctx):
        _obeys(manager.stop)
    return stop(ctx.paths) or there_was_one


def stop(paths: Paths) -> bool:
    """The process alone. Killing it loses nothing, so one that hangs is killed."""
    if (process := pid(paths)) is None:
        return False
    for how in (signal.SIGTERM, signal.SIGKILL):
        with contextlib.suppress(ProcessLookupError):
            os.kill(process, how)
        if wait(lambda: pid(paths) != process, STOP_SECONDS):
            break
    return True


def _obeys(order: Callable[[], None]) -> bool:
    with contextlib.suppress(Refused):
        order()
        return True
    return False
