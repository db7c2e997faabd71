"""Reading transcripts in several processes, which keep only a little ahead of the one that writes.

`multiprocessing.Pool` would spin a thread beside the writer, pile up what that has yet to store,
and wait for ever for a process that has been killed.
"""

import contextlib
import fcntl
import gc
import os
import pickle
import signal
import sys
from collections.abc import Iterator
from itertools import cycle
from typing import BinaryIO, NoReturn

from watchbill.features.cost import reader
from watchbill.features.cost.reader import Piece, Read, Unread
from watchbill.features.cost.tables import Cursor

READERS = 2  # They keep the writer busy, and each one more takes 40 MB.
AHEAD_BYTES = 512 << 10
MESSAGE_BYTES = 32 << 10


@contextlib.contextmanager
def reading(files: list[Unread]) -> Iterator[Read]:
    """What it yields must be given those files in order. For a process with no other thread."""
    streams: list[BinaryIO] = []
    with contextlib.ExitStack() as stack:
        gc.disable()  # A scan makes many objects and no cycles.
        stack.callback(gc.enable)
        for number in range(READERS):
            ours, theirs = os.pipe()
            streams.append(stack.enter_context(open(ours, "rb", MESSAGE_BYTES)))
            with open(theirs, "wb", MESSAGE_BYTES) as line:
                if sys.platform == "linux":
                    with contextlib.suppress(OSError):
                        fcntl.fcntl(line, fcntl.F_SETPIPE_SZ, AHEAD_BYTES)
                if not (child := os.fork()):
                    _send(files[number::READERS], line, streams)
                stack.callback(_end, child)
        turns = cycle(streams)
        yield lambda file: _receive(next(turns), file)


def _send(files: list[Unread], line: BinaryIO, inherited: list[BinaryIO]) -> NoReturn:
    try:
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # So that it ends once its parent has gone.
        for each in inherited:
            each.close()
        for file in files:
            try:
                for cursor, *found in reader.read(file):
                    pickle.dump((tuple(cursor), *found), line)  # Classes are slow to pickle.
            except OSError:
                pickle.dump(None, line)
        line.flush()
    finally:
        os._exit(0)


def _receive(stream: BinaryIO, file: Unread) -> Iterator[Piece]:
    """Whatever the other process fails to read is read here, where the reason can be told."""
    with contextlib.suppress(EOFError, pickle.UnpicklingError):
        while sent := pickle.load(stream):
            yield (piece := Piece(Cursor(*sent[0]), *sent[1:]))
            if piece.cursor.stamp:
                return
    yield from reader.read(file)


def _end(child: int) -> None:
    with contextlib.suppress(ProcessLookupError, ChildProcessError):  # If SIGCHLD is ignored.
        if not os.waitpid(child, os.WNOHANG)[0]:
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
