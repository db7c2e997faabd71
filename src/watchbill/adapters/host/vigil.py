"""Knowing that many processes still run, with one system call for all of them."""

import contextlib
import io
import os
import select
import sys
from collections.abc import Collection

from watchbill.adapters.host import processes

MOST_HANDLES = 256  # Far below the usual limit on open files.

Life = tuple[int, str]  # A process's id and birth.


class Vigil:
    def __init__(self) -> None:
        self._handles: dict[Life, io.FileIO] = {}

    def living(self, lives: Collection[Life]) -> Collection[Life]:
        """Those that certainly run. Of any other, `processes.birth` must be asked."""
        for life in lives:
            has_room = life not in self._handles and len(self._handles) < MOST_HANDLES
            if has_room and (handle := _handle(*life)):
                self._handles[life] = handle
        if not self._handles:  # As always on macOS, where Python may have no `poll`.
            return set()
        poll = select.poll()
        for handle in self._handles.values():
            poll.register(handle, select.POLLIN)
        ended = {descriptor for descriptor, _ in poll.poll(0)}
        for life, handle in list(self._handles.items()):
            if life not in lives or handle.fileno() in ended:
                self._handles.pop(life).close()
        return set(self._handles)


def _handle(pid: int, birth: str) -> io.FileIO | None:
    """It becomes readable when the process ends."""
    if sys.platform == "linux":
        with contextlib.suppress(OSError, AttributeError):  # The kernel or Python may lack it.
            handle = io.FileIO(os.pidfd_open(pid))
            if processes.birth(pid) == birth:
                return handle
            handle.close()
    return None
