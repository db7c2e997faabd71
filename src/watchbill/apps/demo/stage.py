"""The demo's own home, tmux server and daemon, all in one temporary folder."""

import contextlib
import itertools
import os
import shlex
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Self

from watchbill.adapters import agents
from watchbill.adapters.host import daemon, tmux
from watchbill.apps import assembly
from watchbill.apps.demo.cast import CAST
from watchbill.apps.demo.company import Company
from watchbill.apps.tmux_views import DASHBOARD, DASHBOARD_MARK
from watchbill.core.caller import Caller
from watchbill.core.errors import Refused
from watchbill.core.files import write_whole
from watchbill.core.paths import self_command
from watchbill.features.impact import daily
from watchbill.features.install.init import init

KEPT_VARIABLES = (
    "TERM",
    "COLORTERM",
    "TERMINFO",
    "TERMINFO_DIRS",
    "LANG",
    "LC_ALL",
    "LC_CTYPE",
    "NO_COLOR",
    "TZ",
)

# Tab needs no prefix, which a tmux around this one would take.
TMUX_SETTINGS = f"""\
set -g escape-time 10
set -g mouse on
set -g status-style bg=default
set -g status-left-length 100
set -g status-left '#[reverse] demo #[default] #{{?#{{==:#S,{DASHBOARD}}},\
Fictional agents · q ends the demo,Enter answers or prompts · Tab goes back to the inbox}}'
set -g status-right ''
set -g window-status-current-format ''
bind -n Tab if -F '#{{==:#S,{DASHBOARD}}}' 'send-keys Tab' 'switch-client -t ={DASHBOARD}'
"""


class Demo:
    def __init__(self, outer: dict[str, str], *, with_past: bool = False) -> None:
        self._with_past = with_past
        program = tmux.program(outer.get("PATH"))
        # Under /tmp, because the path of tmux's socket must be short.
        self.home = Path(tempfile.mkdtemp(prefix="watchbill-demo-", dir="/tmp")).resolve()
        self.env = {name: outer[name] for name in KEPT_VARIABLES if name in outer} | {
            "HOME": str(self.home),
            "PATH": f"{self.home}/bin:{os.path.dirname(program)}:/usr/bin:/bin",
            "SHELL": "/bin/sh",
            "TMUX_TMPDIR": str(self.home),
            "WATCHBILL_HOME": str(self.home / "watchbill"),
        }
        self.server = tmux.Server(tmux.own_socket(self.env), self.env, timeout=30)
        self.ctx = assembly.context(self.env, str(self.home))
        self.ctx.known_caller = Caller()  # Even if an agent runs it: nothing here is the user's.
        self._company = contextlib.ExitStack()

    def __enter__(self) -> Self:
        with contextlib.ExitStack() as on_error:
            on_error.push(self)
            self._start()
            on_error.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        with contextlib.suppress(Refused):
            self.server.attempt("kill-server")
        daemon.stop(self.ctx.paths)
        self._company.close()
        self.ctx.close()
        shutil.rmtree(self.home, ignore_errors=True)

    def attach_command(self) -> list[str]:
        return self.server.command("attach-session", "-t", f"={DASHBOARD}")

    def _start(self) -> None:
        names = [name for name, agent in agents.installed().items() if agent.stand_in()]
        (self.home / "bin").mkdir()
        (self.home / "actors").mkdir()
        for name in names:
            actor = self.home / "actors" / name
            actor.write_text("from watchbill.apps.demo.actor import main\nmain()\n")
            version = ".".join(map(str, agents.installed()[name].tested_version))
            launcher = (
                f'#!/bin/sh\n[ "$1" != --version ] || exec echo {version}\n'
                f'exec {shlex.join([sys.executable, str(actor)])} "$@"\n'
            )
            write_whole(self.home / "bin" / name, launcher.encode(), 0o700)
        config = self.home / ".tmux.conf"
        config.write_text(TMUX_SETTINGS, "utf-8")
        company = self._company.enter_context(Company(self.ctx))
        if self._with_past:
            company.remember()
        init(self.ctx, yes=True)
        tmux.prepare_socket_folder(self.env)
        # Leaving the inbox ends the demo.
        inbox = f"{shlex.join(self_command(self.env))}; tmux kill-server"
        first = "cat" if self._with_past else inbox
        self.server.run("-f", str(config), "new-session", "-d", "-s", DASHBOARD, first)
        self.server.run("set-option", "-p", "-t", f"={DASHBOARD}:", DASHBOARD_MARK, "1")
        for session, agent in zip(CAST, itertools.cycle(names)):
            folder = self.home / "src" / session
            folder.mkdir(parents=True)
            self.server.run("new-session", "-d", "-s", session, "-c", str(folder), agent, session)
        with contextlib.suppress(Refused):  # Without a recent git there are only these sessions.
            company.open_for_business()
        if self._with_past:
            daily.collect(self.ctx)
