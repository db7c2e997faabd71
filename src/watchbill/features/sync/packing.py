"""Turning this machine's new changes into segments, which are kept until the store has them."""

from collections.abc import Iterator

import msgspec

from watchbill.adapters import sealing
from watchbill.adapters.sealing import Key
from watchbill.core import journal, store
from watchbill.core.context import Context
from watchbill.core.replication import Row
from watchbill.features.sync import backlog, gate, leasing, table
from watchbill.features.sync.model import FORMAT, Log, Roster, Segment, State, file_of

SEGMENT_BYTES, ENVELOPE_BYTES = 1 << 20, 150


def pack(ctx: Context, state: State, roster: Roster, author: Key) -> None:
    """With no change, a segment is still written if the lease needs one."""
    with store.snapshot(ctx.db):
        rows, end = backlog.unpacked(ctx.db, state), journal.end(ctx.db)
    state.packed, now = end, ctx.clock()
    if not (rows or leasing.must_speak(state, now)):
        return
    cleared, files = list(map(gate.passed, rows)), {}
    held = {f"{it.replica}:{it.sequence}": it.subject for it in set(cleared).difference(rows)}
    own, readers = state.logs.setdefault(state.log, Log()), [Key(roster.keys[-1]).recipient]
    news = {n: it.number for n, it in state.logs.items() if it is not own and it.number > it.told}
    for part in _parts(cleared):
        goes_on = bool(part) and part[-1].sequence < part[-1].last
        plain = msgspec.msgpack.encode(Segment(FORMAT, now, state.lease, news, part, goes_on))
        own.number += 1
        name = file_of(state.log, own.number)
        files[name] = sealing.seal(name, plain, author, readers)
    own.at, own.lease, state.resend = now, state.lease, False
    state.underway += len(rows)
    state.sequences |= {row.replica: row.sequence for row in rows}
    for name, number in news.items():
        state.logs[name].told = number
    with store.durable(ctx.db):  # On the disk before it is sent, or its name could be used twice.
        table.keep(ctx.db, files, sent=False)
        table.hold(ctx.db, held, now)
        table.put_state(ctx.db, state)


def _parts(rows: list[Row]) -> Iterator[list[Row]]:
    part, size = list[Row](), 0
    for row in rows:
        if size > SEGMENT_BYTES:
            yield part
            part, size = [], 0
        part.append(row)
        size += ENVELOPE_BYTES + len(row.private or b"") + len(row.sealed or b"")
    yield part
