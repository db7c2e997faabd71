"""Sessions, ledger writes and proposals at a steady pace, with a record of each acknowledgement."""

import contextlib
import json
import random
import threading
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from rig.puppets import Puppet
from rig.sandbox import Sandbox
from rig.targets import Request, Service, Target
from watchbill import client
from watchbill.core import spool
from watchbill.core.context import Context
from watchbill.core.errors import EXPECTED
from watchbill.features.ledger import book
from watchbill.features.proposals import desk, operations

TICK_SECONDS = 0.5
TICKS_PER_PROPOSAL = 10
OPEN_TASKS = 40
TURN = (
    ("prompted", "Do the work"),
    ("requests", "make deploy"),
    ("answered",),
    ("finishes", "Done. " + "Here is what changed and why. " * 30),
)

Serve = Callable[[Request], object]


class Load(threading.Thread):
    def __init__(
        self, box: Sandbox, ctx: Context, sessions: Sequence[Puppet], services: Sequence[Service]
    ) -> None:
        super().__init__(daemon=True)
        self.box, self.ctx, self.sessions = box, ctx, sessions
        self.tick, self.is_over = threading.Lock(), threading.Event()  # Hold `tick` for a pause.
        self.writes = True
        ctx.rehearsal = True  # Or an approval would start a daemon with the true clock.
        self.serve: Serve = lambda request: request.act()
        self.added: dict[str, str] = {}  # Ids by title.
        self.dropped: list[str] = []
        self.proposed: dict[str, Target] = {}
        self.approved: set[str] = set()
        self.rejected: set[str] = set()
        self.steps, self.refusals = Counter[str](), Counter[str]()
        self.fired = {each.name: 0 for each in sessions}  # Hooks.
        self._kinds = [(service, kind) for service in services for kind in service.kinds]
        self._open: list[str] = []
        self._chance = random.Random(1)

    def run(self) -> None:
        number = 0
        while not self.is_over.wait(TICK_SECONDS):
            number += 1
            with self.tick:
                self.step(self._chance.choice(self.sessions))
                if self.writes:
                    self._write(f"Task {number}")
                if self.writes and number % TICKS_PER_PROPOSAL == 0:
                    with contextlib.suppress(*EXPECTED), contextlib.closing(self.ctx):
                        self._propose(number)

    def step(self, session: Puppet) -> None:
        session.do(*(move := TURN[self.steps[session.name] % len(TURN)]))
        self.fired[session.name] += move != ("answered",)
        self.steps[session.name] += 1

    def ask(self, *words: str) -> Any:
        """None unless the daemon has acknowledged it."""
        folder = str(self.box.root / "repo")
        reply = client.ask_daemon(([*words, "--json"], folder, self.box.env, 0, b""))
        if reply and reply[0]:
            self.refusals[reply[2].decode().strip()] += 1
        return json.loads(reply[1]) if reply and not reply[0] else None

    def _write(self, title: str) -> None:
        if len(self._open) > OPEN_TASKS:
            if self.ask("item", "move", oldest := self._open.pop(0), "dropped"):
                self.dropped.append(oldest)
        elif made := self.ask("task", "add", title):
            self.added[title] = made["id"]
            self._open.append(made["id"])

    def _propose(self, number: int) -> None:
        service, kind = self._chance.choice(self._kinds)
        target = service.target(kind)
        target.serve = lambda request: self.serve(request)
        with book.writing(self.ctx) as ledger:
            item = ledger.create(f"jira:API-{number}", title=kind)
            made = desk.propose(ledger, item, target.write).id
        self.proposed[made] = target
        if self._chance.random() < 0.1:
            if self.ask("proposal", "reject", made):
                self.rejected.add(made)
            return
        version = operations.show(self.ctx, made).version
        operations.approve(self.ctx, made, version=version)
        self.approved.add(made)
        spool.announce_change(self.ctx.paths)
