"""Drives one real agent, and holds what watchbill shows against what the agent shows."""

import contextlib
import itertools
import threading
import time
import uuid
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from rig import link
from rig.agents import AgentPane, Agents
from rig.sandbox import Sandbox
from rig.waiting import until
from watchbill.adapters.agents.codex.pane import Title


class Words(NamedTuple):
    """What differs between the agents' screens and keys."""

    arguments: tuple[str, ...]
    ready: str
    permission: str
    allow: str
    interrupted: str
    resume: tuple[str, ...]
    trust: str
    nested: str


WORDS = {
    "claude": Words(
        ("--permission-mode", "manual"),
        "mode on",
        "Do you want to proceed?",
        "1",
        "Interrupted",
        ("--resume",),
        "Trust this folder?",
        "claude -p hello",
    ),
    "codex": Words(
        (),
        "? for shortcuts",
        "Would you like to run",
        "y",
        "Conversation interrupted",
        ("resume",),
        "Trust this folder?",
        "codex exec hello </dev/null",
    ),
}


def _marks(entry: Any) -> tuple[str, str]:
    """The entry's id, and its wait."""
    return entry["id"], f"{entry['session']} {entry['reason']} {entry['since']}"


class Missed(AssertionError):
    """watchbill did not show what it should."""


class FalseEntry(AssertionError):
    """The inbox showed what it should not."""


class Run:
    def __init__(self, box: Sandbox, way: str, *, hooks: bool, hold: float = 0) -> None:
        """`hold`: how long each right answer is watched, to see that it stays right."""
        self.box, self.agents, self.hooks, self.hold = box, Agents(box), hooks, hold
        self.agent, *self._flags = way.split()
        self.words = WORDS[self.agent]
        self.delays: list[float] = []  # From the agent's showing a thing to watchbill's.
        self.pane: AgentPane = None  # type: ignore[assignment]
        self._launched: tuple[object, ...] | None = None
        self._names = itertools.count(1)
        self._lock = threading.Lock()
        self._sessions: list[Any] = []
        self._entries: list[Any] = []
        self._log: list[Any] = []  # Every entry shown since the last expectation.
        self._accepted: set[str] = set()
        if hooks:
            box.watchbill("init", "--yes", "--no-keys", "--no-service")
        box.up()
        self._watch = link.Watch(box, self._record)

    def close(self) -> None:
        self._watch.stop()

    def start(self, *arguments: str, fresh: bool = False) -> None:
        """Have an agent at its prompt. The last one is used again where that will do."""
        if fresh or self._launched != arguments:
            self.launch(*arguments)
            self.expect(self.words.ready, "idle")
            self._launched = arguments

    def launch(self, *arguments: str, cwd: Path | None = None, keep_last: bool = False) -> None:
        if self.pane and not keep_last:
            self.box.adopt_children(int(self.pane.show("pane_pid")))
            self.pane.tmux("kill-pane")
            until(lambda: not self.session(), explain=self.report)
        if not keep_last:
            with self._lock:
                self._log.clear()
        command = (self.agent, *self.words.arguments, *self._flags, *arguments)
        self.pane = self.agents.launch(f"agent{next(self._names)}", *command, cwd=cwd)
        self._launched = None

    def spoil(self) -> None:
        """The agent is in no state to be used again."""
        self.box.adopt_children(int(self.pane.show("pane_pid")))
        self._launched = None

    def end_helpers(self) -> None:
        """End the background processes of the agent, which would outlive its pane."""
        process = self.process()
        for each in [process, *process.children(recursive=True)]:
            with contextlib.suppress(psutil.Error):
                each.kill()

    def say(self, text: str) -> None:
        if text.startswith("/") and self.agent == "codex":  # It refuses some until its hooks end.
            until(lambda: not Title.of(self.pane.show("pane_title")).spinning)
        self.pane.say(text)

    def turn(self) -> None:
        """One plain turn, with a reply that has not been seen before."""
        reply = f"Reply {uuid.uuid4().hex[:6]}."
        self.say(f"cue:say {reply.replace(' ', '_')}")
        self.expect(reply, "idle", "stopped", reply)

    def session(self) -> Any:
        mine = [each for each in self._sessions if each["pane"] == self.pane.id]
        return mine[0] if mine else None

    def explain(self) -> Any:
        return link.ask(self.box, "explain", self.pane.id)

    def process(self) -> psutil.Process:
        return psutil.Process(self.explain()["pid"])

    def expect(
        self,
        shown: str,
        status: str | None,
        reason: str | None = None,
        detail: str = "",
        *,
        gone: str = "",
        passing: tuple[str, ...] = (),
        timeout: float = 20,
    ) -> None:
        """Once the agent shows `shown` (and not `gone`) since its last prompt, expect this.

        `reason` is the entry's, or None for no entry. `status` None means no session. `passing`
        are the reasons of entries that may rightly come and go on the way.
        """

        def agent_shows() -> bool:
            screen = self.pane.since_prompt()
            return shown in screen and not (gone and gone in screen)

        def is_right() -> bool:
            with self._lock:
                session = self.session()
                entries = [
                    e for e in self._entries if (e["place"] or {}).get("pane") == self.pane.id
                ]
                strays = [each for each in self._sessions if not each["pane"]]
            found = [(e["reason"], e["counted"], detail in e["detail"]) for e in entries]
            wanted = [(reason, True, True)] if reason else []
            return (session and session["status"]) == status and found == wanted and not strays

        until(agent_shows, 60, every=0.05, explain=lambda: f"{shown}\n{self.pane.screen()}")
        began = time.monotonic()
        try:
            until(is_right, timeout, every=0.005)
        except TimeoutError:
            raise Missed(f"Expected {status}, {reason}, {detail!r}.\n{self.report()}") from None
        right_at = time.monotonic()
        self.delays.append(right_at - began)
        while time.monotonic() < right_at + self.hold:
            if not is_right():
                raise Missed(f"{status}, {reason} did not last.\n{self.report()}")
            time.sleep(0.01)
        self._check_log({reason, *passing})

    def _check_log(self, allowed: set[str | None]) -> None:
        with self._lock:
            log, self._log = self._log, []
        false = [
            e for e in log if self._accepted.isdisjoint(_marks(e)) and e["reason"] not in allowed
        ]
        if false:
            raise FalseEntry(f"{false[0]}\n{self.report()}")
        # A request that was read from the screen may still be replaced by its exact text.
        self._accepted = {
            mark for e in self._entries for mark in _marks(e)[: 1 if e["syntax"] else 2]
        }

    def _record(self, at: float) -> None:
        sessions, entries = link.ask(self.box, "sessions"), link.ask(self.box, "inbox")
        with self._lock:
            self._sessions, self._entries = sessions, entries
            self._log += entries

    def report(self) -> str:
        explained = self.box.watchbill("explain", self.pane.id, check=False).stdout
        listed = "".join(self.box.watchbill(each).stdout for each in ("sessions", "inbox"))
        screen = self.box.run("tmux", "capture-pane", "-pt", self.pane.id, check=False).stdout
        return (
            f"{explained}{listed}{screen.rstrip()}\n{(self.box.state / 'daemon.log').read_text()}"
        )
