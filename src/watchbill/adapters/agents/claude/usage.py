"""Tokens in Claude Code's transcripts. Each block of a response is a row that repeats its usage."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Struct

from watchbill.adapters.agents.claude import activity
from watchbill.adapters.agents.claude.status_file import config_folder
from watchbill.adapters.agents.happenings import Happening, write
from watchbill.adapters.agents.tail import seconds
from watchbill.adapters.agents.usage import (
    END_OF_TIME,
    Beat,
    Count,
    Found,
    Meter,
    OwnTotal,
    Response,
    rows,
    transcripts_under,
)
from watchbill.core.text import safe

# Only flat fields are stepped over, so the type that this finds is the row's own.
_USELESS = re.compile(
    rb'\{(?:"(?:parentUuid|isSidechain|promptId|agentId|userType|cwd|sessionId|version|gitBranch'
    rb'|slug)":(?:"[^"]*+"|\w++),)*+(?:"type":"(?!assistant"|cost-state")|"attachment":\{)'
)
# Within a text the quotes would be escaped.
_NO_PROMPT = re.compile(rb'"(?:role":"assistant"|tool_use_id":")')


class _Writes(Struct, gc=False):
    ephemeral_1h_input_tokens: Count | None = 0


class _Tools(Struct, gc=False):
    web_search_requests: Count | None = 0


class _Usage(Struct, gc=False):
    input_tokens: Count | None = 0
    output_tokens: Count | None = 0
    cache_creation_input_tokens: Count | None = 0
    cache_read_input_tokens: Count | None = 0
    cache_creation: _Writes | None = None
    server_tool_use: _Tools | None = None
    speed: str | None = None
    # The steps of one response. The counts above cover all but an advisor's, which names its model.
    iterations: "list[_Usage] | None" = None
    type: str | None = None
    model: str | None = None


class _Message(Struct, gc=False):
    id: str | None = None
    model: str | None = None
    usage: _Usage | None = None


class _Origin(Struct, rename="camel"):
    session_id: str = ""


class _ModelTotal(Struct, rename="camel"):
    input_tokens: Count = 0
    output_tokens: Count = 0
    cache_creation_input_tokens: Count = 0
    cache_read_input_tokens: Count = 0


class _Row(Struct, rename="camel", gc=False):
    type: str = "assistant"
    message: _Message | None = None
    timestamp: datetime | None = None
    uuid: str = ""
    session_id: str | None = None
    is_sidechain: bool | None = False
    # A fork copies rows under its own id, and says in one of these whose they were.
    request_session_id: str | None = None
    forked_from: _Origin | None = None
    start_time: Annotated[float, msgspec.Meta(ge=0, lt=END_OF_TIME * 1000)] = 0
    model_usage: dict[str, _ModelTotal] | None = None
    total_cost: float = msgspec.field(default=0, name="totalCostUSD")


_ROW = msgspec.json.Decoder(_Row)
_MEMO = msgspec.json.Decoder(tuple[float, float])


class ClaudeMeter(Meter):
    def files(self, env: dict[str, str]) -> Iterable[str]:
        return transcripts_under(f"{config_folder(env)}/projects")

    def files_of(self, transcript: str) -> Iterable[str]:
        return [transcript, *transcripts_under(transcript.removesuffix(".jsonl"))]

    def read(self, path: str, lines: list[bytes], memo: bytes, found: Found) -> bytes:
        by_path, nested = _place(path)
        # A total has no time of its own.
        latest, began = _MEMO.decode(memo) if memo else (0.0, 0.0)
        for row in _one_per_response(rows(lines, _USELESS, _ROW)):
            message = row.message
            if row.type == "assistant" and message and (usage := message.usage) and row.timestamp:
                latest = seconds(row.timestamp)
                origin = row.forked_from.session_id if row.forked_from else None
                conversation = row.request_session_id or origin or row.session_id or by_path
                key = message.id or row.uuid or f"{conversation} {latest}"
                subagent = bool(nested or row.is_sidechain)
                began = began or latest * nested
                _add(found, key, conversation, latest, message.model, usage, subagent, began)
                for number, step in enumerate(usage.iterations or ()):
                    if step.type == "advisor_message":
                        _add(
                            found,
                            f"{key} {number}",
                            conversation,
                            latest,
                            step.model,
                            step,
                            True,
                            began,
                        )
            elif row.type == "cost-state" and row.model_usage and not nested:
                total = _own_total(row, row.session_id or by_path, latest)
                found.totals[total.conversation] = total
        return msgspec.json.encode((latest, began))

    def beats(self, path: str, lines: list[bytes], memo: bytes) -> tuple[list[Beat], bytes]:
        return list(activity.beats(lines, *_place(path))), memo

    def may_be_prompt(self, line: bytes) -> bool:
        return not _NO_PROMPT.search(line, 0, 500)

    def happenings(self, path: str, lines: Iterator[bytes]) -> Iterator[Happening]:
        from watchbill.adapters.agents.claude.happenings import read

        return read(lines, *_place(path))

    def transcribe(self, env: dict[str, str], happenings: Sequence[Happening]) -> bool:
        from watchbill.adapters.agents.claude.happenings import as_rows

        name = f"projects/made-up/{happenings[0].conversation}.jsonl"
        write(Path(config_folder(env), name), as_rows(happenings))
        return True


def _place(path: str) -> tuple[str, bool]:
    """The conversation that a file is filed under, and whether it is a subagent's."""
    parent, nested, _ = path.rpartition("/subagents/")
    return safe(os.path.basename(parent or path).removesuffix(".jsonl")), bool(nested)


def _one_per_response(blocks: Iterable[_Row]) -> list[_Row]:
    """Of a response's neighbouring rows, the one with the most output, at the time of the first."""
    kept: list[_Row] = []
    response, most = None, 0
    for row in blocks:
        message = row.message
        if row.type == "assistant" and message and message.usage and row.timestamp:
            output = message.usage.output_tokens or 0
            if not message.id or message.id != response:
                response, most = message.id, output
                kept.append(row)
            elif output > most:
                row.timestamp, most = kept[-1].timestamp, output
                kept[-1] = row
        elif row.type == "cost-state":
            response = None
            kept.append(row)
    return kept


def _add(
    found: Found,
    key: str,
    conversation: str,
    at: float,
    model: str | None,
    usage: _Usage,
    subagent: bool,
    began: float,
) -> None:
    writes, tools = usage.cache_creation, usage.server_tool_use
    written = usage.cache_creation_input_tokens or 0
    if usage.input_tokens or usage.output_tokens or written or usage.cache_read_input_tokens:
        found.add(
            Response(
                key,
                conversation,
                at,
                model or "unknown",
                usage.input_tokens or 0,
                usage.output_tokens or 0,
                written,
                usage.cache_read_input_tokens or 0,
                subagent,
                min(written, writes.ephemeral_1h_input_tokens or 0) if writes else 0,
                (tools.web_search_requests or 0) if tools else 0,
                usage.speed == "fast",
                began or None,
            )
        )


def _own_total(row: _Row, conversation: str, latest: float) -> OwnTotal:
    models, began = (row.model_usage or {}).values(), row.start_time / 1000
    return OwnTotal(
        conversation,
        began,
        max(began, latest),
        sum(each.input_tokens for each in models),
        sum(each.output_tokens for each in models),
        sum(each.cache_creation_input_tokens for each in models),
        sum(each.cache_read_input_tokens for each in models),
        row.total_cost,
    )
