"""Codex's hook payloads."""

from typing import Any

import msgspec

from watchbill.adapters.agents.interface import Hook

EVENTS = (
    "SessionStart",
    "UserPromptSubmit",
    "PermissionRequest",
    "Stop",
    "Interrupt",
    "SessionEnd",
)


class Payload(msgspec.Struct):
    hook_event_name: str
    session_id: str = ""
    turn_id: str = ""
    agent_id: str | None = None
    tool_name: str = ""
    tool_input: Any = None
    last_assistant_message: str | None = None


_decode = msgspec.json.Decoder(Payload).decode


def parse(data: bytes) -> Hook:
    payload = _decode(data)
    return Hook(payload.hook_event_name, payload.session_id, payload)
