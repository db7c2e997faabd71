"""Hook signals on disk. `signal.sh` writes them, a file each; this reads them back in order."""

import contextlib
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from watchbill.core.files import stamp
from watchbill.core.paths import Paths

# What the bell says: a hook left a signal, or another process changed the store.
SIGNALLED, CHANGED = b"s", b"c"

ABANDONED_SECONDS = 60
BATCH_FILES, BATCH_BYTES = 500, 4 << 20
_NAME = re.compile(r"(\d+)\.(\d+)")
_TRAILER = re.compile(rb"\n#signal ([\w-]+) (\d{1,10})\n\Z")


class Signal(NamedTuple):
    receipt: str  # Unique even when a file name is used again.
    path: str
    at: float
    agent: str  # Empty for a file whose writer died, or whose payload was too large.
    sender: int  # The process that ran the hook.
    payload: bytes


class _File(NamedTuple):
    written: int
    writer: tuple[int, ...]
    path: str


def read(paths: Paths, now: float) -> list[Signal]:
    """The oldest finished signals, as many as make a batch."""
    discard([paths.spool / "rung"])  # From here on, a new signal rings again.
    newest = max((file.written for file in _files(paths.spool)), default=None)
    if newest is None:
        return []
    # A listing can miss a file made during it and still see a later one. A second listing sees
    # all that are as old as the first one's newest.
    files = sorted(file for file in _files(paths.spool) if file.written <= newest)
    signals: list[Signal] = []
    size = 0
    for file in files:
        content = Path(file.path).read_bytes()
        # After reading, since the listing may be from before the trailer was written.
        receipt, at = _receipt(file.path), file.written / 1e9
        if trailer := _TRAILER.search(content, max(0, len(content) - 100)):
            payload = content[: trailer.start()]
            agent, sender = trailer[1].decode(), int(trailer[2])
            signals.append(Signal(receipt, file.path, at, agent, sender, payload))
            size += len(payload)
        elif abs(now - at) > ABANDONED_SECONDS:
            signals.append(Signal(receipt, file.path, at, "", 0, b""))
        if len(signals) >= BATCH_FILES or size >= BATCH_BYTES:
            break
    return signals


def without_file(receipts: Iterable[str], paths: Paths) -> list[str]:
    """Those receipts whose signals have left the spool, and so need no remembering."""
    return [each for each in receipts if each != _receipt(f"{paths.spool}/{each.split()[0]}")]


def discard(files: Iterable[str | Path]) -> None:
    for file in files:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(file)


def overflow_mark(paths: Paths) -> Path:
    """While this file exists, hooks drop their signals."""
    return paths.spool / "full"


def announce_change(paths: Paths, what: bytes = CHANGED) -> None:
    """Tell the daemon, if there is one, that the store has changed, or to look at the agents."""
    with contextlib.suppress(OSError):
        bell = os.open(paths.bell, os.O_WRONLY | os.O_NONBLOCK)
        try:
            os.write(bell, what)
        finally:
            os.close(bell)


def _receipt(path: str) -> str:
    return f"{os.path.basename(path)} {stamp(path)}"


def _files(spool: Path) -> list[_File]:
    files = []
    with contextlib.suppress(FileNotFoundError), os.scandir(spool) as listing:
        for found in listing:
            if name := _NAME.fullmatch(found.name):
                writer = tuple(map(int, name.groups()))
                files.append(_File(found.stat().st_mtime_ns, writer, found.path))
    return files
