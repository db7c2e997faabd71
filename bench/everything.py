"""What each command, MCP tool, UI view and console page takes, beside bare Python in the same run.

The large home is ten times a heavy user's. Its people, repos and usage are fictional.
"""

import argparse
import json
import os
import re
import resource
import shlex
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from bench import console, knowledge_views, ledger
from bench.crowd import crowd
from rig import link, writers
from rig.console import Console
from rig.sandbox import SCRIPTS, Sandbox
from rig.transcripts import Transcripts
from rig.waiting import until
from watchbill.apps import housekeeping
from watchbill.features.mate import toolbox

ROUNDS, ENOUGH_SECONDS, SLOWEST = 5, 0.5, 4
GIGABYTE_SECONDS = 100 * 86400  # More than a gigabyte of transcripts spans.
# {n} is new each time, and the other fields are of `Home.names`.
COMMANDS = """
    inbox; inbox --json; status; segment; sessions; explain task-1; preview task-1; queue; next;
    skip; host list; item list; item list --workstream billing; item list --person Ada;
    item show {task}; item tree {task}; item search invoice; item reports; item events; item export;
    item validate; item prune; ws list; ws standup; ws lint; ws assign; waiting; outreach list;
    proposal list; proposal grants; guard check ls; kg lookup n0; kg search cache; kg facts n0;
    kg neighbours n0; kg pack n0; kg review; kg lint; cost; cost --by model;
    cost --by session; cost --by item; digest; watchdog status; watchdog list; watchdog log;
    learn status; learn findings; allow-rules; impact; stats; sync status; config; doctor; --help;
    task add Task{n}; item note {task} Note{n}; item edit {task} --title Title{n};
    outreach add Question{n} --to Ada; kg add repo/n0 caveat Caveat{n}; ws update billing on-track
"""
TOOL_ARGUMENTS = {
    "item_show": {"item": "{task}"},
    "item_tree": {"item": "{task}"},
    "item_search": {"text": "invoice"},
    "item_note": {"item": "{task}", "text": "Note {n}"},
    "task_add": {"title": "Task {n}"},
    "outreach_add": {"subject": "Question {n}", "to": "Ada"},
    "kg_lookup": {"name": "n0"},
    "kg_search": {"text": "cache"},
    "kg_neighbours": {"name": "n0"},
    "kg_pack": {"target": "n0"},
    "kg_add": {"subject": "repo/n0", "predicate": "caveat", "value": "Caveat {n}"},
}
PAGES = (
    *(*console.PAGES, "/improvements", "/impact/month.md"),
    *(f"/knowledge{each}" for each in knowledge_views.PAGES),
)


class Size(NamedTuple):
    sessions: int
    items: int
    facts: int
    megabytes: int


class Home:
    """`took` has the seconds of each thing, by interface."""

    def __init__(self, box: Sandbox, options: argparse.Namespace) -> None:
        self.box, self._options, self._numbers = box, options, count()
        self.servers: list[psutil.Process] = []
        self.names: dict[str, str] = {}
        self.took: dict[str, dict[str, float]] = {}

    def filled(self, text: str) -> str:
        for name, value in (self.names | {"n": str(next(self._numbers))}).items():
            text = text.replace(f"{{{name}}}", value)
        return text

    def now(self) -> float:
        if not self._options.cpu:
            return time.perf_counter()
        ended = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        return ended + sum(sum(each.cpu_times()[:2]) for each in self.servers)

    def once(self, do: Callable[[], object]) -> float:
        began = self.now()
        do()
        return self.now() - began

    def time(self, interface: str, what: str, do: Callable[[], object]) -> None:
        if not re.search(self._options.only, f"{interface} {what}"):
            return
        times: list[float] = []
        while len(times) < ROUNDS and sum(times) < ENOUGH_SECONDS:
            times.append(self.once(do))
        self.note(interface, what, statistics.median(times))

    def note(self, interface: str, what: str, seconds: float) -> None:
        self.took.setdefault(interface, {})[what] = seconds
        if self._options.verbose:
            print(f"{seconds * 1000:8.0f} ms  {interface}: {what}", file=sys.stderr)

    def run(self, words: str) -> None:
        command = [str(SCRIPTS / "watchbill"), *shlex.split(self.filled(words))]
        done = self.box.run(*command, check=False, timeout=900)
        # With 1 and nothing on stderr, a check has given its findings.
        assert not (done.returncode and done.stderr), f"{words}: {done.stderr}"


def build(home: Home, size: Size) -> None:
    """Or take up a kept home, as it was when it had been built."""
    box, built = home.box, home.box.root / "built"
    shutil.rmtree(box.state, ignore_errors=True)
    if built.exists():
        shutil.copytree(built, box.state)
        return
    shutil.rmtree(box.home / ".claude", ignore_errors=True)  # Of a build that was cut short.
    ledger.fill(box, size.items, console.YEAR)
    console.use(box)
    knowledge_views.fill(box, size.facts)
    world = Transcripts(box.home)
    for megabytes in range(0, size.megabytes, 1000):
        world.now = (
            time.time() - GIGABYTE_SECONDS
        )  # So that ten of them do not run into the future.
        world.fill(min(megabytes + 1000, size.megabytes) * 1_000_000, 200)
    for words in ("cost", "impact"):
        home.note("First runs", words, home.once(partial(home.run, words)))
    with closing(writers.user_context(box)) as ctx:
        housekeeping.back_up_daily(ctx)
    shutil.copytree(box.state, built)


def commands(home: Home) -> None:
    home.box.attach("task-0")
    for words in map(str.strip, COMMANDS.split(";")):
        home.time("Commands", words, partial(home.run, words))


def tools(home: Home) -> None:
    reading = {each.replace(" ", "_") for each in toolbox.READING} - {"proposal_show"}
    _call(home, sorted(reading - TOOL_ARGUMENTS.keys()), WATCHBILL_WORKER="mate")
    _call(home, list(TOOL_ARGUMENTS))


def _call(home: Home, names: list[str], **marks: str) -> None:
    env = home.box.env | marks
    streams: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with psutil.Popen([SCRIPTS / "watchbill", "mcp"], env=env, cwd="/", **streams) as server:

        def call(name: str) -> None:
            params = {"name": name, "arguments": TOOL_ARGUMENTS.get(name, {})}
            request = json.dumps({"id": 1, "method": "tools/call", "params": params})
            os.write(server.stdin.fileno(), f"{home.filled(request)}\n".encode())
            result = json.loads(server.stdout.readline())["result"]
            assert not result["isError"], (name, result)

        home.servers.append(server)
        call("item_list")  # The first call imports every feature.
        for name in names:
            home.time("MCP tools", name, partial(call, name))
        home.servers.remove(server)


def views(home: Home) -> None:
    began = home.now()
    pane = home.box.pane("ui", "watchbill", size=(140, 40))
    home.servers.append(psutil.Process(int(pane.show("pane_pid"))))

    def listed() -> str:
        """Without the ages. Empty until an entry is selected."""
        rows = "".join(re.findall("(?m)^│.*?││", pane.screen()))
        return re.sub(r"\d+[smhd]\b|\s", "", rows) * ("▌" in rows)

    def switch(*keys: str) -> None:
        before = listed() if keys else ""
        if keys:
            pane.press(*keys)
        until(lambda: listed() not in ("", before), 60, every=0.005, explain=pane.screen)

    switch()
    home.note("UI views", "opening", home.now() - began)
    for view in ("sessions", "ledger", "waiting on", "inbox"):
        home.note("UI views", view, home.once(partial(switch, "v")))
    home.servers.pop().kill()


def pages(home: Home) -> None:
    with Console(home.box) as served, served.client() as client:

        def get(path: str) -> None:
            client.get(home.filled(path)).raise_for_status()

        home.servers.append(psutil.Process(served.process.pid))
        for path in PAGES:
            home.time("Console pages", path, partial(get, path))
        home.servers.pop()


def measure(size: Size, options: argparse.Namespace, kept: Path | None = None) -> Iterator[str]:
    with Sandbox(kept) as box:
        home = Home(box, options)
        build(home, size)
        for number, each in enumerate(crowd(box, size.sessions, waiting=False)):
            if number % 5 == 0:
                each.requests("make deploy")
        home.servers.append(psutil.Process(link.ask(box, "status")["daemon"]["pid"]))
        home.names["task"] = link.ask(box, "task", "add", "Task0")["id"]
        bare = partial(box.run, sys.executable, "-c", "pass")
        floors: list[float] = []
        for interface in (commands, tools, views, pages):
            floors += (home.once(bare) for _ in range(ROUNDS))
            interface(home)
    floor = statistics.median(floors)
    what = f"{size.sessions} sessions, {size.items:,} items, {size.megabytes:,} MB"
    yield f"| **{what}**; bare Python takes {floor * 1000:.0f} ms | | |"
    for name, took in home.took.items():
        slowest = sorted(took, key=took.__getitem__, reverse=True)[:SLOWEST]
        listed = ", ".join(f"`{each}` {took[each] / floor:,.1f}" for each in slowest)
        median = statistics.median(took.values()) / floor
        yield f"| {name} ({len(took)}) | {median:.1f} | {listed} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--home", choices=("small", "large"), help="Only that one.")
    parser.add_argument("--megabytes", type=int, default=1000, help="Of transcripts. 10000: 10 GB.")
    parser.add_argument("--sessions", type=int, default=500, help="Each takes 20 MB of memory.")
    parser.add_argument("--keep", type=Path, help="A short path, to build the large home once.")
    parser.add_argument("--cpu", action="store_true", help="CPU time, for a machine under load.")
    parser.add_argument("--only", default="", help="A regular expression for what to time.")
    parser.add_argument("--verbose", action="store_true", help="Print every time.")
    given = parser.parse_args()
    rows = ["| ÷ bare Python | Median | Slowest |", "|---|---|---|"]
    if given.home != "large":
        rows += measure(Size(5, ledger.SMALL, 200, 10), given)
    if given.home != "small":
        large = Size(given.sessions, ledger.LARGE, 10_000, given.megabytes)
        rows += measure(large, given, given.keep)
    print(*rows, sep="\n")
