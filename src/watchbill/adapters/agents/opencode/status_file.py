"""The file that the plugin keeps for its process. Its times are in milliseconds."""

from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from watchbill.adapters.host.processes import Process

START_SLACK_SECONDS = 2  # The system tells a process's start only roughly.


class Request(Struct):
    id: str
    at: float
    permission: str = ""
    patterns: Any = None
    metadata: Any = None
    input: Any = None
    questions: list[Any] | None = None


class Error(Struct):
    name: str = ""
    message: str = ""
    status: int = 0


class Ending(Struct):
    at: float
    reply: str = ""
    finish: str = ""
    error: Error | None = None


class Prompt(Struct):
    at: float
    text: str


class StatusFile(Struct):
    loaded: float
    socket: str
    ready: bool
    conversation: str = ""
    folder: str = ""
    turn: str = ""
    busy: bool = False
    retry: str = ""
    requests: tuple[Request, ...] = ()
    ending: Ending | None = None
    prompts: tuple[Prompt, ...] = ()


def path_of(exchange: Path, process: Process) -> Path:
    return exchange / f"{process.pid}.json"


def read(exchange: Path, process: Process) -> StatusFile | None:
    """None also for a file that an earlier process with the same id left behind."""
    try:
        file = msgspec.json.decode(path_of(exchange, process).read_bytes(), type=StatusFile)
    except (OSError, ValueError):
        return None
    return file if file.loaded / 1000 >= process.started - START_SLACK_SECONDS else None
