"""Gemini's hook payloads."""

from typing import Any

import msgspec

from watchbill.adapters.agents import reading, requests
from watchbill.adapters.agents.interface import Hook
from watchbill.adapters.agents.reading import Need, Reason
from watchbill.adapters.agents.requests import text_in

EVENTS = ("SessionStart", "BeforeAgent", "Notification", "AfterAgent")


class Payload(msgspec.Struct):
    hook_event_name: str
    session_id: str = ""
    transcript_path: str = ""
    timestamp: str = ""
    notification_type: str = ""
    details: Any = None


_decode = msgspec.json.Decoder(Payload).decode


def parse(data: bytes) -> Hook:
    payload = _decode(data)
    return Hook(payload.hook_event_name, payload.session_id, payload)


def request(payload: Payload) -> Need | None:
    if payload.notification_type != "ToolPermission":
        return None
    kind = text_in(payload.details, "type")
    if kind == "exec":
        return requests.command(text_in(payload.details, "command"))
    reason = Reason.QUESTION if kind == "ask_user" else Reason.PERMISSION
    title = text_in(payload.details, "title") or "Waits for an answer"
    return msgspec.structs.replace(reading.need(reason, title), partial=True)
