"""Reading on in one transcript. It touches no store, so any process can do it."""

import os
import zlib
from collections.abc import Callable, Iterator
from hashlib import blake2b
from sys import intern
from typing import NamedTuple

from msgspec.structs import astuple

from watchbill.adapters import agents
from watchbill.adapters.agents.usage import Found, Meter, Response
from watchbill.features.cost.tables import Cursor, Usage

CHUNK_BYTES = 256 << 10  # Stays in the processor's cache.
PIECE_BYTES = 64 << 20  # What is read before it is stored, however long the file.
SEALED_BYTES = 4096


class Unread(NamedTuple):
    agent: str
    path: str
    stamp: str
    size: int
    cursor: Cursor

    @property
    def left(self) -> int:
        return self.size - self.cursor.offset if self.size >= self.cursor.offset else self.size


class Piece(NamedTuple):
    cursor: Cursor  # After it. That of a file's last piece has a stamp.
    responses: list[Usage]
    totals: list[tuple[object, ...]]
    windows: list[tuple[object, ...]]


Read = Callable[[Unread], Iterator[Piece]]


def read(file: Unread) -> Iterator[Piece]:
    """All that is left of the file. Raises OSError."""
    while not (piece := _next_piece(file)).cursor.stamp:
        yield piece
        file = file._replace(cursor=piece.cursor)
    yield piece


def _next_piece(file: Unread) -> Piece:
    found, meter = Found(), meter_of(file)
    return Piece(
        read_on(file, lambda lines, memo: meter.read(file.path, lines, memo, found)),
        [_usage(each) for each in found.responses.values()],
        [astuple(each) for each in found.totals.values()],
        [(file.agent, *astuple(each)) for each in found.windows.values()],
    )


def meter_of(file: Unread) -> Meter:
    meter = agents.installed()[file.agent].meter
    assert meter
    return meter


def key_of(name: str) -> int:
    return int.from_bytes(blake2b(name.encode(), digest_size=8).digest(), signed=True)


def read_on(file: Unread, take: Callable[[list[bytes], bytes], bytes]) -> Cursor:
    """`take` is given lines and the memo from those before them, and returns the next memo."""
    _, offset, seal, memo = file.cursor
    with open(file.path, "rb", buffering=CHUNK_BYTES) as stream:
        if offset and _seal(stream.fileno(), offset) != seal:
            offset, memo = 0, b""
        stream.seek(offset)
        stamp, stop = file.stamp, offset + PIECE_BYTES
        while lines := stream.readlines(CHUNK_BYTES):
            # A line with no end yet is read again next time, so it leaves no trace in the cursor.
            unended = b"" if lines[-1].endswith(b"\n") else lines.pop()
            memo, offset = take(lines, memo), stream.tell() - len(unended)
            if unended:
                take([unended], memo)
                break
            if offset >= stop:
                stamp = ""
                break
        return Cursor(stamp, offset, _seal(stream.fileno(), offset), memo)


def _seal(descriptor: int, offset: int) -> int:
    length = min(offset, SEALED_BYTES)
    return zlib.crc32(os.pread(descriptor, length, offset - length))


def _usage(response: Response) -> Usage:
    return (
        key_of(response.id),
        intern(response.conversation),  # So that it crosses between processes once.
        response.at,
        intern(response.model),
        response.input,
        response.output,
        response.cache_write,
        response.cache_read,
        +response.subagent,
        response.hour_write,
        response.searches,
        +response.fast,
        response.began or 0,
    )
