"""Turns and busy time from the transcripts, and each turn's share of the cost. No text is kept."""

import contextlib
import math
import os
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from datetime import timedelta

import msgspec
from msgspec import Struct

from watchbill.adapters.agents.usage import END_OF_TIME
from watchbill.core import store
from watchbill.core.context import Context
from watchbill.core.text import digest
from watchbill.core.working_days import date_of
from watchbill.features.cost import attribution, reader, scan, spend
from watchbill.features.cost.attribution import Stint
from watchbill.features.cost.operations import LONG_SCAN_BYTES
from watchbill.features.cost.reader import Unread
from watchbill.features.cost.tables import Cursors
from watchbill.features.impact import classes
from watchbill.features.impact.weeks import midnight
from watchbill.features.judge import records

BUSY_GAP_SECONDS = 300
JUDGE = "the judge"
AT_A_TIME = 200  # Conversations. Few enough that no other writer is kept waiting.
_CURSORS = Cursors("impact_files")


class Span(Struct, array_like=True):
    key: int
    conversation: str
    folder: str
    start: float
    end: float


class _Memo(Struct):
    meter: bytes = b""
    span: Span | None = None


def unread(ctx: Context) -> list[Unread]:
    return scan.all_unread(ctx, _CURSORS)


def read(ctx: Context) -> None:
    files = unread(ctx)
    size, quiet = sum(each.left for each in files), contextlib.nullcontext(lambda _: None)
    with ctx.progress("Reading turns", size) if size > LONG_SCAN_BYTES else quiet as advance:
        for file in files:
            left = file.left
            with contextlib.suppress(OSError):  # The cost's scan has named it.
                while not (file := _read_on(ctx, file)).cursor.stamp:
                    pass
            advance(left)


def _read_on(ctx: Context, file: Unread) -> Unread:
    meter, turns, spans = reader.meter_of(file), [], dict[int, Span]()

    def take(lines: list[bytes], memo: bytes) -> bytes:
        state = msgspec.json.decode(memo, type=_Memo) if memo else _Memo()
        beats, state.meter = meter.beats(file.path, lines, state.meter)
        for beat in (each for each in beats if 0 < each.at < END_OF_TIME):
            span = state.span
            if span and abs(beat.at - span.end) <= BUSY_GAP_SECONDS:
                span.end = max(span.end, beat.at)
            else:  # A fork's copy of a span has the same key, so it counts once.
                key = reader.key_of(beat.id)
                span = state.span = Span(key, beat.conversation, beat.folder, beat.at, beat.at)
            spans[span.key] = span
            if beat.origin:
                name = classes.of(beat.origin, beat.text)
                turns.append((reader.key_of(beat.id), beat.conversation, beat.at, name))
        return msgspec.json.encode(state)

    cursor = reader.read_on(file, take)
    with store.transaction(ctx.db):
        save(ctx.db, turns, spans.values())
        _CURSORS.save(ctx.db, [(os.fsencode(file.path), cursor)])
    return file._replace(cursor=cursor)


def save(
    db: store.Database, turns: Iterable[tuple[int, str, float, str]], spans: Iterable[Span]
) -> None:
    db.executemany("INSERT OR IGNORE INTO impact_turns VALUES (?, ?, ?, ?)", turns)
    db.executemany(
        "INSERT INTO impact_spans VALUES (?, ?, ?, ?, ?)"
        " ON CONFLICT DO UPDATE SET end = max(end, excluded.end)",
        map(msgspec.structs.astuple, spans),
    )


def share_out(ctx: Context) -> None:
    """Only for the conversations whose usage, prices, turns or items have changed."""
    db, held = ctx.db, attribution.all_stints(ctx)
    known = dict(db.execute("SELECT * FROM impact_seals"))
    turns = dict(db.execute("SELECT conversation, count(*) FROM impact_turns GROUP BY 1"))
    insert = "REPLACE INTO impact_usage VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
    changed = [
        (name, seal)
        for name, usage in spend.seals(ctx).items()
        if (seal := digest(usage, held.get(name, []), turns.get(name))) != known.get(name)
    ]
    for start in range(0, len(changed), AT_A_TIME):
        batch = dict(changed[start : start + AT_A_TIME])
        with store.snapshot(db):
            rows = [row for name in batch for row in _by_turn(ctx, name, held.get(name, []))]
        with store.transaction(db):
            db.executemany(
                "DELETE FROM impact_usage WHERE conversation = ?", zip(batch, strict=True)
            )
            db.executemany(insert, rows)
            db.executemany("REPLACE INTO impact_seals VALUES (?, ?)", batch.items())
    which = JUDGE, classes.JUDGEMENT, attribution.UNATTRIBUTED
    calls = [(at, *which, round(usd * 1e9), tokens, 0, "") for at, usd, tokens in records.made(ctx)]
    with store.transaction(db):
        db.executemany(insert, calls)


class _Share(Struct):
    at: float
    context: int | None  # Only on the share that begins a turn.
    nanodollars: int = 0
    tokens: int = 0
    unpriced: set[str] = set()


def _by_turn(ctx: Context, conversation: str, stints: list[Stint]) -> Iterator[tuple[object, ...]]:
    """A turn is cut where the day or the item changes, and its subagents stand apart."""
    query = "SELECT at, class FROM impact_turns WHERE conversation = ? ORDER BY at"
    turns = [(-math.inf, classes.UNKNOWN), *ctx.db.execute(query, [conversation])]
    owners = list(attribution.spans(stints))
    turn_times, owner_times = [at for at, _ in turns], [start for _, start, _ in owners]
    shares: dict[tuple[str, str, int, float], _Share] = {}
    begun, day_end = set[int](), -math.inf
    for each in spend.responses(ctx, conversation):
        if each.at >= day_end:
            day_end = midnight(date_of(each.at) + timedelta(1))
        turn = bisect_right(turn_times, each.at) - 1
        name = classes.SUBAGENT if each.subagent else turns[turn][1]
        key = name, owners[max(0, bisect_right(owner_times, each.began) - 1)][0], turn, day_end
        if (share := shares.get(key)) is None:
            is_first = turn and not each.subagent and turn not in begun
            share = shares[key] = _Share(each.at, each.context if is_first else None)
            begun |= {turn} if is_first else set()
        share.tokens += each.context + each.output
        if each.nanodollars is None:
            share.unpriced.add(each.model)
        else:
            share.nanodollars += each.nanodollars
    for (name, item, *_), it in shares.items():
        sums = it.nanodollars, it.tokens, it.context, "\n".join(sorted(it.unpriced))
        yield it.at, conversation, name, item, *sums
