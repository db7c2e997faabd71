"""`<config>/sessions/<pid>.json`, which Claude Code keeps current with no hook installed."""

import contextlib
import os
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

import msgspec

from watchbill.adapters.host import processes
from watchbill.core import home
from watchbill.core.files import stamp

# Process start times are rounded, and on Linux they shift when the clock is set.
CLOCK_SLACK_SECONDS = 5


class StatusFile(msgspec.Struct, frozen=True, rename="camel"):
    pid: int
    session_id: str = ""
    cwd: str = ""
    kind: str = ""
    entrypoint: str = ""
    messaging_socket_path: str = ""
    status: str = ""
    waiting_for: str | None = None
    proc_start: str = ""
    started_at: float = 0  # Times are in milliseconds.
    session_since: float = 0
    status_updated_at: float = 0
    prompted_at: float = 0
    job_id: str | None = None
    parked_job_id: str | None = None  # The conversation has moved to that background process.
    spare: bool = False

    def belongs_to(self, process: processes.Process) -> bool:
        """A killed session leaves its file behind, and its process id may be used again."""
        if processes.HAS_PROC and self.proc_start.isdigit():
            return process.birth.endswith(f"-{self.proc_start}")
        return self.started_at / 1000 >= process.started - CLOCK_SLACK_SECONDS


_decode = msgspec.json.Decoder(StatusFile).decode


def config_folder(env: dict[str, str]) -> str:
    return env.get("CLAUDE_CONFIG_DIR") or os.path.join(home.user_home(env), ".claude")


def path_of(config: str, pid: int) -> str:
    return f"{config}/sessions/{pid}.json"


def read(path: str) -> StatusFile | None:
    try:
        return _decode(Path(path).read_bytes())
    except (OSError, ValueError, RecursionError):
        return None


def live_files(config: str) -> list[StatusFile]:
    files = []
    for name in _names(config):
        file = read(f"{config}/sessions/{name}")
        if file and (process := processes.describe(file.pid)) and file.belongs_to(process):
            files.append(file)
    return files


def _names(config: str) -> list[str]:
    with contextlib.suppress(OSError):
        return [name for name in os.listdir(f"{config}/sessions") if name.endswith(".json")]
    return []


class _Listed(NamedTuple):
    version: object = None
    file: StatusFile | None = None  # None once its process has ended.
    birth: str = ""


class Roster:
    """The live sessions that have a status file, read again only when that could differ."""

    def __init__(self) -> None:
        self._listed: dict[str, _Listed] = {}

    def sessions(self, configs: Iterable[str], alive: Collection[int]) -> dict[int, bool]:
        paths = [f"{config}/sessions/{name}" for config in configs for name in _names(config)]
        # The file of a session under watch matters here only if it may show a background job.
        watched = {
            p: e for p in paths if (e := self._listed.get(p)) and e.file and e.file.pid in alive
        }
        others = {path: self._look(path, alive) for path in paths if path not in watched}
        if any(each.file and each.file.job_id for each in others.values()):
            watched = {path: self._look(path, alive) for path in watched}
        self._listed = watched | others
        files = [each.file for each in self._listed.values() if each.file]
        shown_in_a_pane = {file.parked_job_id for file in files if file.parked_job_id}
        return {
            file.pid: file.kind == "bg"
            for file in files
            if not (file.spare or file.entrypoint.startswith("sdk"))
            and file.job_id not in shown_in_a_pane
        }

    def _look(self, path: str, alive: Collection[int]) -> _Listed:
        known, version = self._listed.get(path, _Listed()), stamp(path)
        if version != known.version:
            file = read(path)
            if file and (process := processes.describe(file.pid)) and file.belongs_to(process):
                return _Listed(version, file, process.birth)
        elif (
            not known.file
            or known.file.pid in alive
            or processes.birth(known.file.pid) == known.birth
        ):
            return known
        return _Listed(version)
