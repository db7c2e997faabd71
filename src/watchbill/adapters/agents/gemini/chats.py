"""Which chat file a pane shows.

All Geminis in a folder write to one place, keep no file open and record no process. Without a
hook, the only link is the text that is both in a file and on the screen.
"""

import contextlib
import json
import os
from pathlib import Path

from watchbill.adapters.agents.gemini import dialogs, transcript
from watchbill.adapters.agents.gemini.dialogs import letters
from watchbill.adapters.agents.gemini.pane import Screen
from watchbill.adapters.agents.gemini.transcript import Chat
from watchbill.adapters.agents.reading import Reason
from watchbill.adapters.agents.tail import Tail
from watchbill.adapters.agents.typist import squeezed
from watchbill.adapters.host.processes import Process
from watchbill.core import home
from watchbill.core.files import stamp

TELLING_LETTERS = 40


def home_folder(env: dict[str, str]) -> str:
    return os.path.join(env.get("GEMINI_CLI_HOME") or home.user_home(env), ".gemini")


class Chats:
    """The chats of a process's folder that have been written to since it started."""

    def __init__(self, process: Process) -> None:
        self._process = process
        self._folder = ""
        self._listed: object = None
        self._tails: dict[str, Tail[Chat]] = {}

    def poll(self, stirred: bool) -> bool:
        self._folder = self._folder or self._find_folder()
        listed = stamp(self._folder)
        if listed and (stirred or listed != self._listed):  # Resuming adds no file.
            self._listed = listed
            for path in Path(self._folder).glob("session-*.jsonl"):
                with contextlib.suppress(OSError):
                    if path.stat().st_mtime >= self._process.started:
                        self.get(str(path))
        return sum(tail.poll() for tail in self._tails.values()) > 0

    def get(self, path: str) -> Tail[Chat]:
        if path not in self._tails:
            self._tails[path] = transcript.follow(path)
        return self._tails[path]

    @property
    def any_turn(self) -> bool:
        return any(tail.state.at >= self._process.started for tail in self._tails.values())

    def fitting(self, screen: Screen) -> list[Tail[Chat]]:
        """Those that account for most of what is on the screen."""
        fits = [(fit(tail.state, screen), tail) for tail in self._tails.values()]
        best = max([1, *(score for score, _ in fits)])
        return [tail for score, tail in fits if score == best]

    def _find_folder(self) -> str:
        root = home_folder(self._process.env)
        try:
            projects = json.loads(Path(root, "projects.json").read_bytes())["projects"]
            return os.path.join(root, "tmp", projects[self._process.folder], "chats")
        except (OSError, ValueError, LookupError, TypeError):
            return ""


def fit(chat: Chat, screen: Screen) -> int:
    """How many parts of the chat's latest turn are on the screen. 0 if another prompt is."""
    prompt = chat.prompts[-1].text if chat.prompts else ""
    if screen.fresh or not squeezed(prompt).startswith(squeezed(screen.echo)):
        return 0
    history = letters(screen.history)
    ends = [letters(text)[-TELLING_LETTERS:] for text in (prompt, chat.said)]
    # A short text could be anyone's, unless it comes with the prompt.
    telling = [end for end in ends if screen.echo or len(end) == TELLING_LETTERS]
    asks = dialogs.identify(screen.dialog, chat.pending, ()) is not None
    seen = sum(bool(end) and end in history for end in telling)
    return bool(screen.echo) + asks + seen + _ends_as(chat, history)


def _ends_as(chat: Chat, history: str) -> bool:
    if chat.ending is None:
        return False
    if chat.ending.reason is not Reason.STOPPED:
        return letters(chat.ending.detail)[:TELLING_LETTERS] in history
    last = letters(transcript.CANCELLED if chat.broken_off else chat.said)[-TELLING_LETTERS:]
    return bool(last) and history.endswith(last)
