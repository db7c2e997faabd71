"""Which thread a Codex pane shows.

A plain `codex` runs its threads in a server that all panes share, and nothing there names a pane.
The only link is the pane's title, which holds the thread's name or id.
"""

import contextlib
import glob
import os
import re
from collections.abc import Collection
from dataclasses import dataclass, field

import msgspec

from watchbill.adapters.agents.tail import WINDOW, Tail
from watchbill.core import home
from watchbill.core.files import stamp

_ID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_OPEN_FILE = re.compile(rf"/(?:thread-writer-locks/|rollout-[^/]*?)({_ID})[^/]*\.(?:lock|jsonl)$")
_ID_IN_TITLE = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{2,12}")


class Thread(msgspec.Struct):
    id: str
    cwd: str = ""
    source: object = None
    parent_thread_id: str | None = None
    rollout: str = ""


class _FirstRow(msgspec.Struct):
    payload: Thread


class _Naming(msgspec.Struct):
    id: str
    thread_name: str


@dataclass
class _Names:
    by_thread: dict[str, str] = field(default_factory=dict)

    def take(self, row: _Naming) -> None:
        self.by_thread[row.id] = " ".join(row.thread_name.split())


def home_folder(env: dict[str, str]) -> str:
    return env.get("CODEX_HOME") or os.path.join(home.user_home(env), ".codex")


def among(open_files: Collection[str]) -> set[str]:
    """The threads that a process runs itself."""
    return {found[1] for path in open_files if (found := _OPEN_FILE.search(path))}


def is_named_in(title: str, name: str) -> bool:
    """Parts of a title are joined by bars. A long name is cut, and may hold bars itself."""
    parts = f" | {title} | "
    cuts = (parts[: dots.start()] for dots in re.finditer(r"(\.\.\.|…) \| ", parts))
    return f" | {name} | " in parts or any(
        len(shown := cut[bar.end() :]) >= 20 and name.startswith(shown)
        for cut in cuts
        for bar in re.finditer(r" \| ", cut)
    )


class Threads:
    """The threads of one Codex home, shared by its observers."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self._names = Tail(f"{folder}/session_index.jsonl", msgspec.json.Decoder(_Naming), _Names)
        self._known: dict[str, Thread] = {}

    def version(self) -> object:
        """Changes when a thread is named, loaded or unloaded."""
        return stamp(self._names.path), stamp(f"{self.folder}/thread-writer-locks")

    def get(self, thread_id: str) -> Thread | None:
        """None until its first turn, when it gets a rollout."""
        known = self._known.get(thread_id)
        if known and os.path.exists(known.rollout):
            return known
        pattern = (
            f"{glob.escape(self.folder)}/sessions/*/*/*/rollout-*{glob.escape(thread_id)}*.jsonl"
        )
        for path in sorted(glob.iglob(pattern), reverse=True):
            with contextlib.suppress(OSError, ValueError, RecursionError), open(path, "rb") as file:
                thread = msgspec.json.decode(file.readline(WINDOW), type=_FirstRow).payload
                thread.rollout = path
                self._known[thread_id] = thread
                return thread
        return None

    def interactive(self, ids: Collection[str]) -> list[Thread]:
        return [
            thread
            for thread in map(self.get, ids)
            if thread and not thread.parent_thread_id and thread.source != "exec"
        ]

    def titled(self, title: str, ids: Collection[str]) -> list[Thread]:
        """Those of these threads that the title could stand for."""
        if shown := _ID_IN_TITLE.search(title):
            return self.interactive([each for each in ids if each.startswith(shown[0])])
        self._names.poll()
        names = self._names.state.by_thread
        # The last part is the project, which a thread may well be named after.
        named = title.rpartition(" | ")[0]
        return self.interactive([i for i in ids if names.get(i) and is_named_in(named, names[i])])

    def in_server(self, title: str, folder: str) -> Thread | None:
        """The thread of the shared server that a pane shows, only if that is certain."""
        try:
            loaded = os.listdir(f"{self.folder}/thread-writer-locks")
        except OSError:
            return None
        matches = self.titled(title, [name.removesuffix(".lock") for name in loaded])
        if len(matches) > 1:
            project = title.rpartition(" | ")[2]
            matches = [thread for thread in matches if project in thread.cwd.split("/")]
            if len(matches) == 1 and matches[0].cwd != folder:
                return None
        return matches[0] if len(matches) == 1 else None
