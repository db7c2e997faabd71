"""Bringing the store up to date with transcripts. Any number of scans may run at once."""

import os
from collections.abc import Callable, Iterable, Iterator
from stat import S_ISREG

from watchbill.adapters import agents
from watchbill.core import store
from watchbill.core.context import Context
from watchbill.features.cost import reader, tables
from watchbill.features.cost.prices import PriceList
from watchbill.features.cost.reader import Piece, Read, Unread
from watchbill.features.cost.tables import CURSORS, Cursors


def unread(
    db: store.Database, agent: str, paths: Iterable[str], cursors: Cursors = CURSORS
) -> list[Unread]:
    """Those that have changed, oldest first: a copied response belongs where it is first seen."""
    by_name = {os.fsencode(path): path for path in paths}
    stamps = cursors.stamps(db, min(by_name), max(by_name)) if by_name else {}
    changed = []
    for name, path in by_name.items():
        try:
            status = os.stat(name)
        except OSError:
            continue
        stamp = f"{status.st_ino} {status.st_size} {status.st_ctime_ns}"
        if stamps.get(name) != stamp and S_ISREG(status.st_mode):
            cursor = cursors.get(db, name) if name in stamps else tables.Cursor()
            changed.append((status.st_mtime, Unread(agent, path, stamp, status.st_size, cursor)))
    return [file for _, file in sorted(changed)]


def all_unread(ctx: Context, cursors: Cursors = CURSORS) -> list[Unread]:
    return [
        file
        for name, agent in agents.installed().items()
        if agent.meter
        for file in unread(ctx.db, name, agent.meter.files(ctx.env), cursors)
    ]


def take_in(
    ctx: Context,
    files: list[Unread],
    read: Read | None = None,
    advance: Callable[[int], object] = lambda _: None,
) -> list[str]:
    """Returns the files that could not be read. `advance` is told of each number of bytes done."""
    prices, unreadable = PriceList(ctx), []

    def pieces() -> Iterator[tuple[bytes, Piece]]:
        for file in files:
            done = file.size - file.left
            try:
                for piece in (read or reader.read)(file):
                    advance(max(0, piece.cursor.offset - done))
                    done = piece.cursor.offset
                    yield os.fsencode(file.path), piece
            except FileNotFoundError:
                continue
            except OSError:
                unreadable.append(file.path)

    batch, weight = [], 0
    for path, piece in pieces():
        batch.append((path, piece))
        weight += len(piece.responses) + 2
        if weight >= tables.ROWS_PER_WRITE:
            _store(ctx.db, prices, batch)
            batch, weight = [], 0
    if batch:
        _store(ctx.db, prices, batch)
    return unreadable


def _store(db: store.Database, prices: PriceList, batch: list[tuple[bytes, Piece]]) -> None:
    """The cursors go last, so a crash leaves nothing unread behind them."""
    pieces = [piece for _, piece in batch]
    responses = [usage for piece in pieces for usage in piece.responses]
    parts = max(1, round(len(responses) / tables.ROWS_PER_WRITE))
    for part in range(parts):
        start, end = (len(responses) * each // parts for each in (part, part + 1))
        priced = [(*usage, prices.nanodollars(usage)) for usage in responses[start:end]]
        with store.transaction(db):
            tables.save_responses(db, priced)
    totals = [total for piece in pieces for total in piece.totals]
    conversations = {usage[1] for usage in responses} | {str(total[0]) for total in totals}
    with store.transaction(db):
        tables.save_own_totals(db, totals)
        tables.sum_listed(db, conversations)
        tables.save_windows(db, (window for piece in pieces for window in piece.windows))
        CURSORS.save(db, ((path, piece.cursor) for path, piece in batch))
