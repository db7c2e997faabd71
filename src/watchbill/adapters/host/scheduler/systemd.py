"""systemd user units."""

import contextlib
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from watchbill.adapters.host import programs
from watchbill.adapters.host.scheduler.manager import (
    CONTROL_SECONDS,
    DEADMAN,
    DEADMAN_MINUTES,
    Manager,
)
from watchbill.adapters.host.scheduler.supervision import MARK
from watchbill.core import home, user_files
from watchbill.core.errors import Refused
from watchbill.core.feature import Finding
from watchbill.core.paths import SELF

SERVICE, JOB, TIMER = "watchbill.service", "watchbill-deadman.service", "watchbill-deadman.timer"

_DAEMON = """\
[Unit]
Description=watchbill's daemon
StartLimitIntervalSec=0
ConditionPathExists=!{stopped}

[Service]
Type=notify
{start}
Restart=always
RestartSec=5
WatchdogSec=120
TimeoutStopSec=5
Environment={mark}=1
{shared}
"""
_JOB = """\
[Unit]
Description=watchbill's dead-man check

[Service]
Type=oneshot
{start}
TimeoutStartSec=110
{shared}
"""
_SHARED = """\
# tmux and the agents may have been started from here, and must outlive it.
KillMode=process
OOMPolicy=continue
StandardOutput=null
{log}
{variables}"""
_TIMER = f"""\
[Unit]
Description=Runs watchbill's dead-man check

[Timer]
OnActiveSec={DEADMAN_MINUTES}min
OnUnitActiveSec={DEADMAN_MINUTES}min
AccuracySec=5s
"""
# In place of the links that `systemctl enable` makes: a file can be shown, recorded and removed.
_AT_LOGIN = f"[Unit]\nWants={SERVICE} {TIMER}\n"


class Systemd(Manager):
    title = "systemd"

    @property
    def daemon_file(self) -> Path:
        return self.folder / SERVICE

    def files(self, variables: dict[str, str]) -> dict[Path, str]:
        lines = [f"Environment={_quoted(f'{name}={value}')}" for name, value in variables.items()]
        shared = _SHARED.format(log=self._log_line(), variables="\n".join(lines))
        stopped = _plain(str(self.paths.stopped))
        return {
            self.daemon_file: _DAEMON.format(
                start=_start_line(["daemon"]), stopped=stopped, mark=MARK, shared=shared
            ),
            self.folder / JOB: _JOB.format(start=_start_line(DEADMAN), shared=shared),
            self.folder / TIMER: _TIMER,
            self.folder / "default.target.d/watchbill.conf": _AT_LOGIN,
        }

    def is_installed(self) -> bool:
        return self._has(self._log_line())

    def runs_this_install(self) -> bool:
        return self._has(_start_line(["daemon"]))

    def load(self) -> None:
        self.control("daemon-reload")
        self.control("restart", TIMER)

    def unload(self) -> None:
        self.ask("stop", TIMER, JOB)  # They may never have been loaded.
        self.control("daemon-reload")
        self.ask("reset-failed", SERVICE, JOB, TIMER)

    def start(self) -> None:
        self.control("start", SERVICE)

    def stop(self) -> None:
        self.control("stop", SERVICE)

    def is_deadman_scheduled(self) -> bool:
        return self.ask("is-active", TIMER)

    def caveats(self) -> Iterator[Finding]:
        with contextlib.suppress(Refused):
            command = ["loginctl", "show-user", str(os.getuid()), "--property=Linger"]
            if "Linger=no" in programs.run(command, self.env).stdout:
                problem = "Your last logout ends the daemon, and a tmux server that it has started."
                yield Finding("warning", "logout", problem, "Run `loginctl enable-linger`.")

    def _usual_folder(self) -> Path:
        config = self.env.get("XDG_CONFIG_HOME") or Path(home.user_home(self.env), ".config")
        return Path(config, "systemd/user")

    def _environment(self) -> dict[str, str]:
        said = self.control("show-environment", seconds=5)
        return {name: _unquoted(value) for name, value in re.findall(r"(?m)^(\w+)=(.*)$", said)}

    def _log_line(self) -> str:
        return f"StandardError=append:{_plain(str(self.paths.log))}"

    def _has(self, line: str) -> bool:
        with contextlib.suppress(OSError):
            return line in user_files.read(self.daemon_file).splitlines()
        return False

    def control(self, *arguments: str, seconds: float = CONTROL_SECONDS) -> str:
        remedy = f"See `systemctl --user status {SERVICE} {TIMER}`."
        command = ["systemctl", "--user", *arguments]
        return programs.output(command, self.env, remedy=remedy, seconds=seconds)

    def ask(self, *arguments: str) -> bool:
        return programs.run(["systemctl", "--user", *arguments], self.env).returncode == 0


def _start_line(arguments: Sequence[str]) -> str:
    # Through env, since systemd refuses a program with a quote or a backslash in its path.
    words = (_quoted(word).replace("$", "$$") for word in (*SELF, *arguments))
    return f"ExecStart=/usr/bin/env {' '.join(words)}"


def _plain(text: str) -> str:
    return text.replace("%", "%%")


def _quoted(text: str) -> str:
    escaped = re.sub(r'["\\\x00-\x1f]', lambda found: f"\\x{ord(found[0]):02x}", _plain(text))
    return f'"{escaped}"'


def _unquoted(value: str) -> str:
    """systemctl prints an unusual value as $'...'."""
    return re.sub(r"\\(['\\])", r"\1", value[2:-1]) if value.startswith("$'") else value
