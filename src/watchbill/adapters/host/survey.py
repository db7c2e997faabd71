"""A repeated look at all of the user's tmux servers."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, field

from watchbill.adapters.host import tmux
from watchbill.core.entries import Place

# One hung server must not hold up the look at the others for long, or often.
PATIENCE_SECONDS = 1.0
TIMEOUTS_BEFORE_REST, REST_SECONDS = 3, 10.0


@dataclass
class Survey:
    at: float = 0
    panes: dict[Place, tmux.Pane] = field(default_factory=dict)
    clients: dict[str, list[tmux.Client]] = field(default_factory=dict)  # By live server.
    asked: set[str] = field(default_factory=set)
    unanswered: set[str] = field(default_factory=set)

    def lacks(self, place: Place) -> bool:
        """True only when the pane is certainly gone."""
        known = place.server in self.asked and place.server not in self.unanswered
        return known and place not in self.panes


class Surveyor:
    def __init__(self) -> None:
        self.latest = Survey()
        self._failures: dict[str, tuple[int, float]] = {}

    def look(self, env: dict[str, str], sockets: Iterable[str], now: float) -> Survey:
        survey = Survey(now, asked=set(sockets))
        for socket in sorted(survey.asked):
            server = tmux.Server(socket, env, PATIENCE_SECONDS)
            failures, failed_at = self._failures.get(socket, (0, 0))
            if failures >= TIMEOUTS_BEFORE_REST and time.monotonic() < failed_at + REST_SECONDS:
                survey.unanswered.add(socket)
                continue
            self._failures.pop(socket, None)
            # Dead servers leave their sockets behind, and asking the kernel spares a process.
            if socket not in self.latest.clients and not server.listens():
                continue
            try:
                layout = server.layout()
            except tmux.Unanswered:
                self._failures[socket] = (failures + 1, time.monotonic())
                survey.unanswered.add(socket)
                continue
            if layout.panes:
                survey.panes |= layout.panes
                survey.clients[socket] = layout.clients
        self.latest = survey
        return survey


def screens(env: dict[str, str], places: Iterable[Place]) -> dict[Place, str]:
    """The text of these panes, in one call for each server. What cannot be read is left out."""
    by_server: dict[str, dict[str, Place]] = {}
    for place in places:
        by_server.setdefault(place.server, {})[place.pane] = place
    found: dict[Place, str] = {}
    for socket, wanted in by_server.items():
        try:
            texts = tmux.Server(socket, env, PATIENCE_SECONDS).screens(wanted)
        except tmux.Unanswered:
            continue
        found |= {wanted[pane]: text for pane, text in texts.items()}
    return found
