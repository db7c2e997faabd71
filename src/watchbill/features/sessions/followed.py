"""One session under watch: its stored state, its observer and what its pane last showed."""

import logging
from dataclasses import dataclass

from msgspec.structs import replace

from watchbill.adapters.agents.interface import Hook, Observer, View
from watchbill.adapters.agents.reading import Clue, Reading, Status
from watchbill.adapters.host import processes
from watchbill.adapters.host.tmux import Pane
from watchbill.features.sessions import rules, weighing
from watchbill.features.sessions.model import Memory, Session

log = logging.getLogger(__name__)


@dataclass
class Followed:
    session: Session
    memory: Memory
    observer: Observer
    stored: tuple[Session, Memory] | None = None
    pane: Pane | None = None
    screen: str = ""
    stale: bool = True  # Something has changed since the last reading.
    suspended: bool = False
    fault: str = ""

    @property
    def unsaved(self) -> bool:
        return self.stored != (self.session, self.memory)

    def poll(self, pane: Pane | None, stirred: bool) -> None:
        self.stale |= (pane and pane.title) != (self.pane and self.pane.title) or bool(self.fault)
        self.pane, fault = pane, ""
        if stirred or self.suspended or self.session.reading.status is Status.BUSY:
            was, self.suspended = self.suspended, processes.is_suspended(self.session.pid)
            self.stale |= was != self.suspended
        try:
            self.stale |= self.observer.poll(pane.title if pane else None, stirred)
        except Exception as error:
            fault = self._faulted(error)
        self.fault = fault
        if not self.observer.reads_screen:
            self.screen = ""

    def show(self, screen: str) -> None:
        if screen != self.screen:
            self.screen, self.stale = screen, True
            self.poll(self.pane, stirred=False)  # The files must be at least as new as the screen.

    def hear(self, hook: Hook, at: float, now: float) -> None:
        try:
            foreseen = None if self.suspended else self.observer.foresee(hook, self._view())
        except Exception as error:
            foreseen, self.fault = None, self._faulted(error)
        observed = self._read()
        if self.pane and self.observer.reads_screen:  # The pane has not been read since the hook.
            observed = replace(observed, doubtful=True)
        self.memory = weighing.hear(self.memory, hook.event, at, foreseen, observed.blind)
        self.settle(now, observed)
        self.stale = True

    def settle(self, now: float, observed: Reading | None = None) -> None:
        self.memory, reading = weighing.weigh(self.memory, observed or self._read(), now)
        self.stale = reading is None or weighing.is_unsettled(self.memory, now)
        if reading is None:
            return
        if self.session.serial == 0 and reading.need and not reading.at and self.pane:
            # Found already waiting. Its last output is the best sign of since when.
            first_seen = replace(reading, at=self.pane.activity)
            self.session = replace(rules.advance(self.session, first_seen, now), reading=reading)
        self.session = rules.advance(self.session, reading, now)

    def _read(self) -> Reading:
        if self.suspended:  # Its title and its files stand still, whatever they say.
            return rules.while_suspended(self.session.reading)
        if not self.fault:
            try:
                return self.observer.read(self._view())
            except Exception as error:
                self.fault = self._faulted(error)
        return Reading(status=Status.UNKNOWN, clues=(Clue("adapter", self.fault, True),))

    def _view(self) -> View:
        announced = [request.need for request in self.memory.announced if request.need]
        if self.session.place is None:
            return View(None, None, announced)
        return View(self.pane.title if self.pane else "", self.screen, announced)

    def _faulted(self, error: Exception) -> str:
        """One session's odd files must not stop the watch over the others."""
        fault = f"failed: {error!r}"
        if not any(clue.says == fault for clue in self.session.reading.clues):
            log.error("Could not read session %s", self.session.id, exc_info=error)
        return fault
