"""Real agents in the states that a night can leave them in."""

import contextlib
import json
import re
import sqlite3
import sys
from pathlib import Path
from typing import Any

import psutil

from rig.agents import AgentPane
from rig.sandbox import PROJECT, is_running
from rig.waiting import until
from rig.yard import UNPROMPTED, Yard, steps
from watchbill.core.files import locked

OPTIONS = {"claude": ("--permission-mode", "manual"), "codex": ("--no-daemon", "-s", "read-only")}


def daemon_beside_the_model(yard: Yard) -> None:
    """Only what runs in the rig's tmux can reach the scripted model, as the judge must."""
    yard.box.pane("up", "sh", "-c", "watchbill up; cat").shows("running")


def run_beside_the_model(yard: Yard, title: str, *options: str, agent: str = "claude") -> Any:
    """Without root, a daemon in that namespace cannot identify a command from outside it."""
    box, printed = yard.box, yard.box.root / "printed"
    words = "watchbill", "run", title, "--json", "--agent", agent, *options, "--"
    script = "sh", "-c", '"$@" >"$0"; echo left with $?; cat', str(printed)
    box.pane(title, *script, *words, *UNPROMPTED[agent], env=box.env).shows("left with 0")
    return json.loads(printed.read_text())


def session_in(yard: Yard, conversation: str, but: str = "") -> Any:
    """As `explain` gives it."""

    def found() -> Any:
        everyone = (
            yard.ask("explain", each["id"]) for each in yard.ask("sessions") if each["id"] != but
        )
        return next((each for each in everyone if each["conversation"] == conversation), None)

    return until(found, 90, explain=lambda: (yard.ask("sessions"), yard.ask("inbox")))


def worker_in_mid_task(yard: Yard, title: str, agent: str) -> tuple[Any, Any]:
    """Its item and its session. It has written a file, and waits for its model."""
    task = yard.run(
        title, "--ask", steps("quiet echo half > notes", "slow 600"), "--now", agent=agent
    )
    pane = yard.pane(task)
    until(
        lambda: any(
            task["id"] in text and "echo half" in text.partition("slow 600")[2]
            for text in yard.requests()
        ),
        60,
    )
    session = until(lambda: (it := yard.ask("explain", pane.id))["transcript"] and it)
    # An agent writes its transcript a moment late, and a kill would lose that much.
    until(
        lambda: (
            (path := Path(session["transcript"])).exists()
            and re.search("tool_result|call_output", path.read_text())
        )
    )
    return task, session


def own_session(yard: Yard, name: str, agent: str) -> Any:
    command = ("sh", "-c", '"$@"; exec sh', "sh", agent, *OPTIONS[agent], f"cue:say Hello_{name}")
    keys = {key: value for key, value in yard.box.env.items() if key != "TERM"}
    started = yard.box.pane(name, *command, env=keys)
    AgentPane(yard.box, started.id, started.server).shows(f"Hello {name}", 90)
    yard.box.watchbill("up")
    until(lambda: any(each["pane"] == started.id for each in yard.ask("sessions")))
    return until(lambda: (it := yard.ask("explain", started.id))["conversation"] and it)


def ten_sessions(yard: Yard) -> list[Any]:
    """Six of the user's own, and four workers."""
    agents = ["claude", "codex"] * 3
    own = [own_session(yard, f"own{n}", agent) for n, agent in enumerate(agents)]
    return own + [
        worker_in_mid_task(yard, f"Job {n}", agent)[1] for n, agent in enumerate(agents[:4])
    ]


def registered(yard: Yard) -> int:
    """The sessions that the daemon has written down with their conversations."""
    with contextlib.closing(sqlite3.connect(yard.box.state / "watchbill.db")) as db:
        return sum(
            bool(json.loads(row[0])["conversation"])
            for row in db.execute("SELECT record FROM running")
        )


def lose_tmux(yard: Yard) -> None:
    """Kill the server. Another takes its place, since the scripted model must run inside one."""
    box, sessions = yard.box, yard.ask("sessions")
    until(lambda: registered(yard) == len(sessions))
    server = psutil.Process(int(box.tmux("display-message", "-p", "#{pid}")))
    agents = [psutil.Process(yard.ask("explain", each["id"])["pid"]) for each in sessions]
    box.adopt_children(server.pid)
    box.stop_tmux()
    until(lambda: not any(map(is_running, agents)))
    port = box.root / "model.port"
    number = port.read_text().strip()
    port.unlink()
    box.pane("model", sys.executable, "-m", "rig.model", str(port), number, cwd=PROJECT)
    until(port.exists)


def skip_to_the_next_probe(yard: Yard) -> None:
    """As if each outage had begun an hour earlier."""
    path = yard.box.state / "watchdog.json"
    with locked(yard.box.state / "locks/watchdog", wait=True):
        memory = json.loads(path.read_text())
        for outage in memory["outages"].values():
            outage["since"] -= 3600
        path.write_text(json.dumps(memory))


def as_if_woken(yard: Yard) -> None:
    """From a minute's sleep, after which a failed turn is prompted at once."""
    path = yard.box.state / "watchdog.json"
    with locked(yard.box.state / "locks/watchdog", wait=True):
        memory = json.loads(path.read_text())
        memory["offset"] -= 60
        path.write_text(json.dumps(memory))
