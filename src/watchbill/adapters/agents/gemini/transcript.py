"""A chat file, folded into its latest turn. A message is written again whenever it changes."""

from collections import deque
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import msgspec

from watchbill.adapters.agents import reading
from watchbill.adapters.agents.gemini import tools
from watchbill.adapters.agents.interface import PROMPTS_KEPT, Prompt
from watchbill.adapters.agents.reading import Need
from watchbill.adapters.agents.requests import text_in
from watchbill.adapters.agents.tail import Tail, seconds

CANCELLED = "Request cancelled."
_NOT_PROMPTS = ("<session_context>", "<state_snapshot>")
_SETTLED = ("success", "error", "cancelled")


class Call(msgspec.Struct, rename="camel"):
    id: str = ""
    name: str = ""
    args: Any = None
    status: str = ""
    display_name: str = ""
    timestamp: datetime | None = None


class Row(msgspec.Struct, rename="camel"):
    session_id: str = ""
    id: str = ""
    type: str = ""
    timestamp: datetime | None = None
    content: Any = None
    display_content: Any = None
    tool_calls: list[Call] = []


@dataclass
class Chat:
    conversation: str = ""
    turn: str = ""
    at: float = 0
    said: str = ""  # The model's latest words in this turn.
    ending: Need | None = None  # Also set for a moment between a message and its tool calls.
    broken_off: bool = False
    pending: list[Call] = field(default_factory=list)
    prompts: deque[Prompt] = field(default_factory=lambda: deque(maxlen=PROMPTS_KEPT))

    def take(self, row: Row) -> None:
        self.conversation = row.session_id or self.conversation
        text, at = _text(row.display_content or row.content), seconds(row.timestamp)
        if row.type == "user" and text and not _is_result(row.content):
            if text.startswith(_NOT_PROMPTS) or row.id == self.turn:
                return
            self.prompts.append(Prompt(at, text))
            self.turn, self.said, self.broken_off = row.id, "", False
            self._move(at, None)
        elif self.broken_off:
            return
        elif row.type == "user":
            self._move(at, None)
        elif row.type == "gemini":
            self.said = text or self.said
            at = max([at, *(seconds(call.timestamp) for call in row.tool_calls)])
            self._move(at, None if row.tool_calls else reading.finished(text))
            self.pending = [call for call in row.tool_calls if call.status not in _SETTLED]
        elif row.type == "info" and text == CANCELLED:
            self._break_off(at, reading.interrupted())
        # A slash command's error is recorded in the same way, between turns.
        elif row.type == "error" and (self.is_running or text.startswith("[API Error")):
            self._break_off(at, tools.failure(text))

    @property
    def is_running(self) -> bool:
        return bool(self.at) and self.ending is None

    def _move(self, at: float, ending: Need | None) -> None:
        self.at, self.ending, self.pending = max(self.at, at), ending, []

    def _break_off(self, at: float, ending: Need) -> None:
        self._move(at, ending)
        self.broken_off = True


_DECODER = msgspec.json.Decoder(Row)


def follow(path: str) -> Tail[Chat]:
    return Tail(path, _DECODER, Chat)


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "".join(text_in(part, "text") for part in content)
    return content if isinstance(content, str) else ""


def _is_result(content: Any) -> bool:
    parts = content if isinstance(content, list) else []
    return any(isinstance(part, dict) and "functionResponse" in part for part in parts)
