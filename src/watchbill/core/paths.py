"""The files that watchbill keeps."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from watchbill.core import home

# Runs this very install, whatever PATH holds. -P keeps the current folder off the import path.
SELF = (sys.executable, "-P", "-m", "watchbill")


def self_command(env: dict[str, str]) -> list[str]:
    """Runs this install on these folders, even from a tmux server with another environment."""
    chosen = [
        f"{name}={env[name]}" for name in ("XDG_CONFIG_HOME", "XDG_STATE_HOME") if name in env
    ]
    if env.get("WATCHBILL_HOME"):
        chosen = [f"WATCHBILL_HOME={home.state_folder(env)}"]
    return ["env", *chosen, *SELF]


@dataclass(frozen=True)
class Paths:
    settings: Path
    state: Path

    @classmethod
    def of(cls, env: dict[str, str]) -> Self:
        return cls(Path(home.settings_folder(env), "config.toml"), Path(home.state_folder(env)))

    def prepare(self) -> None:
        """Make the state folder, readable only by the user."""
        self.state.mkdir(mode=0o700, parents=True, exist_ok=True)
        if self.state.stat().st_mode & 0o077:
            self.state.chmod(0o700)

    @property
    def database(self) -> Path:
        return self.state / "watchbill.db"

    @property
    def backups(self) -> Path:
        return self.state / "backups"

    @property
    def spool(self) -> Path:
        """Hook signals that wait for the daemon."""
        return self.state / "spool"

    @property
    def bell(self) -> Path:
        """A FIFO that wakes the daemon."""
        return self.state / "bell"

    @property
    def pulse(self) -> Path:
        """One line for the status segment."""
        return self.state / "pulse"

    @property
    def catalog(self) -> Path:
        """What each feature has, so that a command can tell which to import."""
        return self.state / "catalog.json"

    @property
    def lock(self) -> Path:
        """Held by the one process that runs jobs."""
        return self.state / "daemon.lock"

    @property
    def pid(self) -> Path:
        return self.state / "daemon.pid"

    @property
    def stopped(self) -> Path:
        """There while the user wants the daemon to stay down."""
        return self.state / "daemon.stopped"

    @property
    def log(self) -> Path:
        return self.state / "daemon.log"

    @property
    def schema_lock(self) -> Path:
        return self.state / "schema.lock"

    @property
    def dashboard_lock(self) -> Path:
        return self.state / "dashboard.lock"

    def exchange(self, agent: str) -> Path:
        """Where an agent's hooks wait for answers."""
        return self.state / "exchange" / agent

    @property
    def secrets(self) -> Path:
        return self.state / "secrets.json"

    @property
    def hosts(self) -> Path:
        return self.state / "hosts.json"

    @property
    def watchdog(self) -> Path:
        """What one pass leaves for the next."""
        return self.state / "watchdog.json"

    @property
    def morning_log(self) -> Path:
        """What the latest of the user's set-up steps printed."""
        return self.state / "morning.log"

    @property
    def update(self) -> Path:
        """There only while an update is under way, or was interrupted."""
        return self.state / "update"

    def lock_for(self, work: str) -> Path:
        """For work that the daemon and a command could both take up."""
        self.repo_locks.mkdir(mode=0o700, exist_ok=True)
        return self.repo_locks / work

    @property
    def repo_locks(self) -> Path:
        return self.state / "locks"

    def launch(self, worker: str) -> Path:
        """What one worker was started with: its brief, its guard's rules and its set-up log."""
        return self.state / "launches" / worker

    def served(self, worker: str) -> Path:
        """There once its agent has asked watchbill's MCP server for the tools."""
        return self.launch(worker) / "served"

    @property
    def scripts(self) -> Path:
        """What the agents' hooks and tmux run. An upgrade leaves these paths as they are."""
        return self.state / "scripts"
