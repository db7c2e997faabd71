"""Keeps up with one Codex session: which thread it shows, and that thread's rollout."""

from collections.abc import Sequence

from msgspec.structs import replace

from watchbill.adapters.agents.codex import rollout, status, threads
from watchbill.adapters.agents.codex.pane import Screen, Title
from watchbill.adapters.agents.interface import Hook, Observer, Prompt, View
from watchbill.adapters.agents.reading import Clue, Reading, Status
from watchbill.adapters.agents.tail import Tail
from watchbill.adapters.host import processes
from watchbill.core.files import stamp


class CodexObserver(Observer):
    def __init__(self, process: processes.Process, known: threads.Threads) -> None:
        self._process, self._threads = process, known
        self._thread: threads.Thread | None = None
        self._rollout = rollout.follow("")
        self._subagents: dict[str, Tail[rollout.Turn]] = {}
        self._bound_for: object = None
        self._own: set[str] = set()  # Threads that run in the process itself, not in a server.
        self._title_spins = self._has_started = False
        self._last_wait: tuple[float, Reading] | None = None  # With the rollout's time then.

    def poll(self, title: str | None, stirred: bool) -> bool:
        words = Title.of(title) if title is not None else None
        self._title_spins |= bool(words and words.spinning)
        changed = self._rollout.poll()
        circumstances = words and words.rest, self._threads.version()
        # A thread gets its rollout with its first turn, and nothing else marks that.
        may_begin = self._own and not self._rollout.state.running and (stirred or title is None)
        if circumstances != self._bound_for or may_begin or (stirred and not self._thread):
            self._bound_for = circumstances
            changed |= self._bind(self._find_thread(words.rest if words else ""))
        for child in self._rollout.state.subagents - self._subagents.keys():
            if thread := self._threads.get(child):
                self._subagents[child] = rollout.follow(thread.rollout)
        return sum(tail.poll() for tail in self._subagents.values()) > 0 or changed

    @property
    def reads_screen(self) -> bool:
        return True

    @property
    def prompts(self) -> Sequence[Prompt]:
        return self._rollout.state.prompts

    def read(self, view: View) -> Reading:
        signals = self._signals(view)
        if (
            self._last_wait
            and self._last_wait[0] == self._rollout.state.at
            and status.is_covered(signals)
        ):
            return self._last_wait[1]
        reading = self._read(signals)
        self._last_wait = (
            (self._rollout.state.at, reading) if reading.status is Status.WAITING else None
        )
        return reading

    def _read(self, signals: status.Signals) -> Reading:
        reading = status.decide(signals)
        if reading.status is Status.UNKNOWN and not self._has_started and signals.screen:
            return Reading(status=Status.STARTING, clues=reading.clues)
        self._has_started |= reading.need is None or reading.ends_turn
        if self._thread and signals.turn is None:
            reading = self._without_old_turn(reading)
        if self._thread is None:
            unbound = Clue("rollout", "not read: no thread is certainly this pane's")
            return replace(reading, clues=(*reading.clues, unbound))
        return self._located(reading, self._rollout.state.id)

    def threads_in_server(self) -> list[str]:
        """The session's thread, then its subagents', if they run in the shared server."""
        if self._own or self._thread is None:
            return []
        return [
            self._thread.id,
            *(id_ for id_, tail in self._subagents.items() if tail.state.running),
        ]

    def is_ambiguous(self, title: str) -> bool:
        """Its title names a thread, and that name is not one thread's alone."""
        return not self._own and self._thread is None and " | " in Title.of(title).rest

    def claims(self, hook: Hook, sender: int) -> bool:
        return not self._own and self._thread is not None and hook.conversation == self._thread.id

    def foresee(self, hook: Hook, view: View) -> Reading | None:
        if self._thread is None or hook.conversation != self._thread.id:
            return None
        reading = status.foresee(self._signals(view), hook.payload)
        return reading and self._located(reading, hook.payload.turn_id)

    def _signals(self, view: View) -> status.Signals:
        def current(turn: rollout.Turn) -> bool:
            return turn.at >= self._process.started

        turn = self._rollout.state
        return status.Signals(
            Title.of(view.title) if view.title is not None else None,
            Screen.of(view.screen) if view.screen is not None else None,
            turn if current(turn) else None,
            [tail.state for tail in self._subagents.values() if current(tail.state)],
            view.announced,
            self._title_spins,
        )

    def _without_old_turn(self, reading: Reading) -> Reading:
        """A resumed thread shows its old turns on screen, but has had no prompt."""
        if not (reading.ends_turn and self._rollout.state.at):
            return reading
        return Reading(
            status=Status.IDLE, clues=(Clue("rollout", "no prompt since resuming", True),)
        )

    def _located(self, reading: Reading, turn: str) -> Reading:
        assert self._thread
        return replace(
            reading,
            conversation=self._thread.id,
            transcript=self._thread.rollout,
            folder=self._thread.cwd,
            turn=turn,
        )

    def _find_thread(self, title: str) -> threads.Thread | None:
        self._own = threads.among(processes.open_files(self._process.pid))
        if not self._own:
            return self._threads.in_server(title, self._process.folder)
        # A thread that the user has left stays open for a minute.
        candidates = self._threads.titled(title, self._own) or self._threads.interactive(self._own)
        return max(candidates, key=lambda each: (stamp(each.rollout) or (0,))[-1], default=None)

    def _bind(self, thread: threads.Thread | None) -> bool:
        if thread == self._thread:
            return False
        self._thread, self._subagents = thread, {}
        self._rollout = rollout.follow(thread.rollout if thread else "")
        self._rollout.poll()
        return True
