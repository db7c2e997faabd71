"""What the daemon costs while nothing happens."""

import json
import time
from collections.abc import Iterator
from pathlib import Path

import psutil

from bench.crowd import Row, crowd, print_rows
from rig import link
from rig.agents import Agents
from rig.sandbox import Sandbox
from rig.waiting import until

SESSIONS, TRANSCRIPT_BYTES, SECONDS = 50, 500_000_000, 60


def measure(box: Sandbox, daemon: psutil.Process, what: str) -> Iterator[Row]:
    server = psutil.Process(int(box.tmux("display-message", "-p", "#{pid}")))
    time.sleep(5)
    before = sum(daemon.cpu_times()[:4]), sum(server.cpu_times()[:2])
    time.sleep(SECONDS)
    share = (sum(daemon.cpu_times()[:4]) - before[0]) / SECONDS * 100
    in_tmux = (sum(server.cpu_times()[:2]) - before[1]) / SECONDS * 100
    measured = f"{share:.2f}% of a core (and {in_tmux:.2f}% in the tmux server)"
    yield Row(f"Idle CPU, {what}", measured, "≤ 1%", share <= 1)
    memory = daemon.memory_info().rss / 1e6
    yield Row(f"Idle memory, {what}", f"{memory:.0f} MB resident", "≤ 70 MB", memory <= 70)


def stand_ins() -> Iterator[Row]:
    with Sandbox() as box:
        everyone = crowd(box, SESSIONS)
        box.watchbill("down")
        filler = json.dumps({"type": "attachment", "attachment": "words " * 1500}) + "\n"
        for puppet in everyone:  # Between its first row and its latest turn.
            log = Path(puppet.do("log"))
            first, *rest = log.read_text().splitlines(keepends=True)
            padding = filler * (TRANSCRIPT_BYTES // SESSIONS // len(filler) + 1)
            log.write_text("".join([first, padding, *rest]))
        daemon = box.up()
        assert len(link.ask(box, "inbox")) == SESSIONS
        yield from measure(box, daemon, f"{SESSIONS} stand-ins with 500 MB of transcripts")


def real_agents() -> Iterator[Row]:
    with Sandbox() as box:
        agents, daemon = Agents(box), box.up()
        for number in range(SESSIONS):
            command, ready = (
                (("claude",), "mode on") if number % 2 else (("codex",), "for shortcuts")
            )
            pane = agents.launch(f"task-{number}", *command)
            pane.shows(ready)
            pane.say("hello")
        until(lambda: len(link.ask(box, "inbox")) == SESSIONS)
        yield from measure(box, daemon, f"{SESSIONS} real agents")


if __name__ == "__main__":
    print_rows([*stand_ins(), *real_agents()])
