"""What has been spent, for other features. Only `refresh` reads a transcript."""

import json
import math
from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple, Self

from msgspec import Struct
from msgspec.structs import astuple

from watchbill.adapters import agents
from watchbill.adapters.agents.usage import Window
from watchbill.core.context import Context
from watchbill.features.cost import scan
from watchbill.features.cost.tables import SUMS, save_windows

_CONTEXT = "input + cache_write + cache_read"


class Spend(Struct, frozen=True):
    input: int = 0  # Without the cached tokens.
    output: int = 0
    cache_write: int = 0
    cache_read: int = 0
    usd: float = 0.0  # Of the models that have a price.
    unpriced: tuple[str, ...] = ()  # The others.

    @classmethod
    def of(cls, sums: Iterable[Any]) -> Self:
        fresh, output, written, cached, usd, models = sums
        unpriced = () if models == "[]" else tuple(sorted(json.loads(models)))
        return cls(fresh or 0, output or 0, written or 0, cached or 0, usd, unpriced)

    @classmethod
    def total(cls, parts: Collection[Self]) -> Self:
        """Several times faster than adding many up one by one."""
        if len(parts) < 2:
            return next(iter(parts), cls())
        *counts, usd, unpriced = zip(*map(astuple, parts), strict=True)
        fresh, output, written, cached = map(sum, counts)
        models = tuple(sorted(set().union(*unpriced)))
        return cls(fresh, output, written, cached, round(math.fsum(usd), 9), models)

    @property
    def tokens(self) -> int:
        return self.input + self.output + self.cache_write + self.cache_read

    def __add__(self, other: "Spend") -> "Spend":
        return Spend(
            self.input + other.input,
            self.output + other.output,
            self.cache_write + other.cache_write,
            self.cache_read + other.cache_read,
            round(self.usd + other.usd, 9),
            tuple(sorted({*self.unpriced, *other.unpriced})),
        )


class ContextSize(NamedTuple):
    tokens: int  # What the latest response read.
    since: float | None  # When it last reached the threshold; None if it is below.


class Response(NamedTuple):
    at: float
    began: float  # That of its subagent, or else its own time.
    subagent: bool
    model: str
    context: int
    output: int
    nanodollars: int | None


class Quota(Struct, frozen=True):
    used_percent: float
    resets_at: float


def refresh(ctx: Context, agent: str, transcript: str) -> None:
    """Read what one conversation and its subagents have gained. Not inside a transaction."""
    adapter = agents.installed().get(agent)
    meter = adapter.meter if adapter and transcript else None
    if meter and (files := scan.unread(ctx.db, agent, meter.files_of(transcript))):
        scan.take_in(ctx, files)


def of_conversations(ctx: Context, ids: Collection[str], since: float = 0) -> dict[str, Spend]:
    """Has every id, also one that has spent nothing."""
    return {each: of_span(ctx, each, 0, math.inf, since) for each in ids}


def of_span(ctx: Context, conversation: str, start: float, end: float, since: float) -> Spend:
    """A subagent counts in the span in which it began. Nothing from before `since` counts."""
    query = (
        f"SELECT {SUMS} FROM cost_responses WHERE conversation = ?1 AND at >= max(?2, ?4)"
        " AND coalesce(began, at) >= ?2 AND coalesce(began, at) < ?3"
    )
    return Spend.of(ctx.db.execute(query, [conversation, start, end, since]).fetchone())


def seals(ctx: Context) -> dict[str, object]:
    """For each conversation, a value that changes when its usage or its price does."""
    sums = "count(*), total(output), total(nanodollars), count(nanodollars)"
    query = f"SELECT conversation, {sums} FROM cost_responses NOT INDEXED GROUP BY conversation"
    return {conversation: seal for conversation, *seal in ctx.db.execute(query)}


def responses(ctx: Context, conversation: str) -> Iterator[Response]:
    """The oldest first."""
    columns = f"at, coalesce(began, at), subagent, model, {_CONTEXT}, output, nanodollars"
    query = f"SELECT {columns} FROM cost_responses WHERE conversation = ? ORDER BY at"
    return map(Response._make, ctx.db.execute(query, [conversation]))


def conversations_since(ctx: Context, moment: float) -> set[str]:
    rows = ctx.db.execute("SELECT conversation FROM cost_responses WHERE at >= ?", [moment])
    return {conversation for (conversation,) in rows}


def between(ctx: Context, start: float, end: float) -> Spend:
    """Of every conversation that has been read, from `start` to just before `end`."""
    query = f"SELECT {SUMS} FROM cost_responses WHERE at >= ? AND at < ?"
    return Spend.of(ctx.db.execute(query, [start, end]).fetchone())


def context_size(ctx: Context, conversation: str, threshold: int) -> ContextSize:
    """Of the main thread: a subagent has a context of its own."""
    query = (
        f"SELECT at, {_CONTEXT} FROM cost_responses WHERE conversation = ? AND NOT subagent"
        " ORDER BY at DESC"
    )
    latest, since = 0, None
    rows = ctx.db.execute(query, [conversation])
    for at, tokens in rows:
        latest = latest or tokens
        if tokens < threshold:
            break
        since = at
    rows.close()
    return ContextSize(latest, since)


def latest(ctx: Context, conversation: str) -> tuple[float, str]:
    """The time and the model of its main thread's latest response, or (0, "")."""
    query = "SELECT at, model FROM cost_responses WHERE conversation = ? AND NOT subagent"
    row = ctx.db.execute(f"{query} ORDER BY at DESC LIMIT 1", [conversation]).fetchone()
    return (row[0], row[1]) if row else (0, "")


def note_windows(ctx: Context, agent: str, windows: Iterable[Window]) -> None:
    """It writes only what is newer, since each write wakes the daemon's jobs."""
    query = "SELECT 1 FROM cost_windows WHERE agent = ? AND name = ? AND at >= ?"
    for each in windows:
        if not ctx.db.execute(query, [agent, each.name, each.at]).fetchall():
            save_windows(ctx.db, [(agent, *astuple(each))])


def quota(ctx: Context, agent: str) -> Quota | None:
    """The plan's fullest window that has not reset since the agent reported it."""
    row = ctx.db.execute(
        "SELECT used_percent, resets_at FROM cost_windows WHERE agent = ? AND resets_at > ?"
        " ORDER BY used_percent DESC, resets_at DESC",
        [agent, ctx.clock()],
    ).fetchall()
    return Quota(*row[0]) if row else None
