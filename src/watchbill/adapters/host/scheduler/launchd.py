"""launchd agents."""

import os
import plistlib
import pwd
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from watchbill.adapters.host import programs
from watchbill.adapters.host.scheduler.manager import (
    CONTROL_SECONDS,
    DEADMAN,
    DEADMAN_MINUTES,
    Manager,
)
from watchbill.adapters.host.scheduler.supervision import MARK
from watchbill.core import home
from watchbill.core.paths import SELF

SERVICE, JOB = "watchbill.daemon", "watchbill.deadman"
EXIT_SECONDS = 5
OPEN_FILES = 4096  # In place of 256, which a tmux server and its agents would inherit.


class Launchd(Manager):
    title = "launchd"

    @property
    def daemon_file(self) -> Path:
        return self.file(SERVICE)

    def files(self, variables: dict[str, str]) -> dict[Path, str]:
        def agent(label: str, arguments: Sequence[str], **more: object) -> str:
            shared = {
                "Label": label,
                "ProgramArguments": [*SELF, *arguments],
                "EnvironmentVariables": variables,
                "StandardErrorPath": str(self.paths.log),
                "ExitTimeOut": EXIT_SECONDS,
                "SoftResourceLimits": {"NumberOfFiles": OPEN_FILES},
                "AbandonProcessGroup": True,  # tmux and the agents must outlive it.
                "ProcessType": "Interactive",  # Or they would be throttled with it.
            }
            return plistlib.dumps(shared | more).decode()

        marked = variables | {MARK: "1"}
        return {
            self.file(SERVICE): agent(
                SERVICE, ["daemon"], KeepAlive=True, RunAtLoad=True, EnvironmentVariables=marked
            ),
            self.file(JOB): agent(JOB, DEADMAN, StartInterval=DEADMAN_MINUTES * 60),
        }

    def is_installed(self) -> bool:
        return bool(self._setting("StandardErrorPath") == str(self.paths.log))

    def runs_this_install(self) -> bool:
        return bool(self._setting("ProgramArguments") == [*SELF, "daemon"])

    def load(self) -> None:
        self.reload(JOB)

    def reload(self, label: str) -> None:
        self.boot_out(label)
        self._control("bootstrap", _domain(), str(self.file(label)))

    def unload(self) -> None:
        self.boot_out(JOB)
        self.boot_out(SERVICE)

    def start(self) -> None:
        if self.is_loaded(SERVICE):
            self._control("kickstart", f"{_domain()}/{SERVICE}")
        else:
            self._control("bootstrap", _domain(), str(self.daemon_file))

    def stop(self) -> None:
        self.boot_out(SERVICE)

    def is_deadman_scheduled(self) -> bool:
        return self.is_loaded(JOB)

    def _usual_folder(self) -> Path:
        return Path(home.user_home(self.env), "Library/LaunchAgents")

    def _environment(self) -> dict[str, str]:
        self._control("print", _domain())  # There is none without a login at the screen.
        names = ("WATCHBILL_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME")
        # The manual gives no exit code for a variable that is not set.
        said = {name: programs.run(["launchctl", "getenv", name], self.env) for name in names}
        chosen = {name: done.stdout.rstrip("\n") for name, done in said.items()}
        return chosen | {"HOME": account_home()}

    def file(self, label: str) -> Path:
        return self.folder / f"{label}.plist"

    def _setting(self, key: str) -> Any:
        try:
            return plistlib.loads(self.daemon_file.read_bytes())[key]
        except Exception:  # A damaged file can raise nearly anything.
            return None

    def is_loaded(self, label: str) -> bool:
        return not programs.run(["launchctl", "print", f"{_domain()}/{label}"], self.env).returncode

    def boot_out(self, label: str) -> None:
        if self.is_loaded(label):
            self._control("bootout", f"{_domain()}/{label}")
            # It returns early, and a job that is still leaving cannot be loaded again.
            programs.wait(lambda: not self.is_loaded(label), EXIT_SECONDS + 1)

    def _control(self, *arguments: str) -> str:
        remedy = "Allow watchbill's Python under Login Items in System Settings."
        command = ["launchctl", *arguments]
        return programs.output(command, self.env, remedy=remedy, seconds=CONTROL_SECONDS)


def account_home() -> str:
    """launchd goes by the account, whatever HOME says."""
    return pwd.getpwuid(os.getuid()).pw_dir


def _domain() -> str:
    return f"gui/{os.getuid()}"
