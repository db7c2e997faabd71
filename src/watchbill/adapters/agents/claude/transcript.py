"""Where the latest turn stands, from the rows of a transcript."""

import re
from collections import deque
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import msgspec
from msgspec.structs import replace

from watchbill.adapters.agents import reading, requests
from watchbill.adapters.agents.claude import tools
from watchbill.adapters.agents.interface import PROMPTS_KEPT, Prompt
from watchbill.adapters.agents.reading import Need
from watchbill.adapters.agents.tail import Tail, seconds

_LOCAL_COMMAND = ("<command-name>", "<local-command-")


class Block(msgspec.Struct):
    type: str
    text: str = ""
    id: str = ""
    name: str = ""
    input: Any = None
    tool_use_id: str = ""


class Message(msgspec.Struct):
    content: str | list[Block] = ""
    stop_reason: str | None = None


class Row(msgspec.Struct, rename="camel"):
    type: str
    subtype: str = ""
    timestamp: datetime | None = None
    message: Message | None = None
    prompt_id: str = ""
    tool_use_id: str = ""
    is_meta: bool = False
    is_compact_summary: bool = False
    is_api_error_message: bool = False
    error: Any = None
    origin: Any = None
    compact_metadata: dict[str, Any] = {}


@dataclass
class Turn:
    id: str = ""
    at: float = 0  # Of the latest progress. Bookkeeping rows are not progress.
    reply: str = ""
    ending: Need | None = None  # How the turn ends if nothing follows.
    compacted: bool = False  # The user has since compacted by hand, so they have seen it.
    plan_file: str = ""
    prompts: deque[Prompt] = field(default_factory=lambda: deque(maxlen=PROMPTS_KEPT))
    pending: dict[str, Need] = field(default_factory=dict)  # Calls that have not started.

    def take(self, row: Row) -> None:
        if row.type == "call-started":
            self.pending.pop(row.tool_use_id, None)
        elif row.subtype == "compact_boundary":
            self.compacted = row.compact_metadata.get("trigger") == "manual"
        elif row.is_meta and row.origin and row.message:  # Such as another session's message.
            self.prompts.append(Prompt(seconds(row.timestamp), _text(row.message)[1]))
        elif row.message and not (row.is_meta or row.is_compact_summary):
            blocks, text = _text(row.message)
            if row.type == "assistant":
                self._model_wrote(row, blocks, text)
            elif row.type == "user" and not text.startswith(_LOCAL_COMMAND):
                self._model_was_told(row, blocks, text)
            else:
                return
            self.at, self.compacted = seconds(row.timestamp), False

    def _model_wrote(self, row: Row, blocks: list[Block], text: str) -> None:
        self.reply = text or self.reply
        for block in blocks:
            if block.type == "tool_use":
                path = requests.text_in(block.input, "file_path")
                if block.name in ("Write", "Edit") and re.search(r"/plans/[^/]+\.md$", path):
                    self.plan_file = path
                self.pending[block.id] = replace(
                    tools.request(block.name, block.input), call=block.id
                )
        if row.is_api_error_message:
            self.ending = tools.failure(str(row.error), text)
        elif row.message and row.message.stop_reason == "tool_use":
            self.ending = None
        else:
            self.ending = reading.finished(self.reply)

    def _model_was_told(self, row: Row, blocks: list[Block], text: str) -> None:
        results = [block.tool_use_id for block in blocks if block.type == "tool_result"]
        self.id = row.prompt_id or self.id
        self.ending = reading.interrupted() if text.startswith("[Request interrupted") else None
        if not results:
            self.prompts.append(Prompt(seconds(row.timestamp), text))
            self.reply = ""
            self.pending.clear()
        for call in results:
            self.pending.pop(call, None)


def _text(message: Message) -> tuple[list[Block], str]:
    content = message.content
    blocks = [Block("text", content)] if isinstance(content, str) else content
    return blocks, "\n".join(block.text for block in blocks if block.text)


_rows = msgspec.json.Decoder(Row)


def follow(path: str) -> Tail[Turn]:
    return Tail(path, _rows, Turn)
