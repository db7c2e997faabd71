"""Claude Code's hook payloads."""

from typing import Any

import msgspec

from watchbill.adapters.agents import reading
from watchbill.adapters.agents.claude import tools
from watchbill.adapters.agents.interface import Hook
from watchbill.adapters.agents.reading import Need, Status

# With the version from which each is known. An unknown event stops a start with a warning.
EVENTS: dict[str, tuple[int, ...]] = {
    "SessionStart": (),
    "UserPromptSubmit": (),
    "PermissionRequest": (2, 1),
    "Stop": (),
    "StopFailure": (2, 1, 78),
    "Interrupt": (2, 1, 358),
    "SessionEnd": (),
}


class Task(msgspec.Struct):
    type: str = ""
    status: str = ""


class Payload(msgspec.Struct):
    hook_event_name: str
    session_id: str = ""
    transcript_path: str = ""
    prompt_id: str = ""
    agent_id: str = ""
    tool_name: str = ""
    tool_input: Any = None
    error: str = ""
    last_assistant_message: str | None = None
    background_tasks: list[Task] = []


_decode = msgspec.json.Decoder(Payload).decode


def parse(data: bytes) -> Hook:
    payload = _decode(data)
    return Hook(payload.hook_event_name, payload.session_id, payload)


def meaning(payload: Payload) -> tuple[Status, Need | None] | None:
    """The status that follows this hook. None where it depends on more than the hook tells."""
    running = {task.type for task in payload.background_tasks if task.status == "running"}
    said = payload.last_assistant_message or ""
    match payload.hook_event_name:
        case "PermissionRequest":
            return Status.WAITING, tools.request(payload.tool_name, payload.tool_input)
        case _ if payload.agent_id:
            return None
        case "UserPromptSubmit":
            return Status.BUSY, None
        case "Stop" if running <= {"shell"}:
            return Status.SHELL if running else Status.IDLE, reading.finished(said)
        case "StopFailure":
            return Status.FAILED, tools.failure(payload.error, said)
    # After an Interrupt a subagent may still be running. The status file tells within 0.1 s.
    return None
