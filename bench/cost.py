"""`watchbill cost` beside ccusage, on the same generated transcripts in the same run."""

import argparse
import contextlib
import json
import resource
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

import psutil

from bench.crowd import Row, print_rows
from rig.sandbox import PROJECT, SCRIPTS, Sandbox
from rig.transcripts import FIELDS, ClaudeTranscript, Tokens, Transcripts

CCUSAGE = "20.0.24"
CCUSAGE_FIELDS = ("inputTokens", "outputTokens", "cacheCreationTokens", "cacheReadTokens")
OURS = (str(SCRIPTS / "watchbill"), "cost", "--json")
# By the most responses in a session. Each session opens with 150 KB of prompts and tool schemas.
SHAPES = {"Long sessions": 200, "Short sessions": 12}
ONLY_READ = """
import os, sys
for parent, _, names in os.walk(sys.argv[1]):
    for name in names:
        with open(f"{parent}/{name}", "rb", buffering=0) as file:
            while file.read(1 << 18):
                pass
"""
ONLY_LOOK = """
import os, sys
folders = sys.argv[1:]
while folders:
    for entry in os.scandir(folders.pop()):
        folders.append(entry.path) if entry.is_dir() else entry.stat()
"""
# What `cost` cannot do without, each in a Python of its own.
FLOORS = {
    "one Python process that only reads the bytes": ONLY_READ,
    "Python that only looks at each file's size and time": ONLY_LOOK,
    "Python that does nothing": "",
}


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    output: Any


def ccusage() -> tuple[str, ...]:
    folder = PROJECT / f".tools/ccusage-{CCUSAGE}"
    program = folder / "node_modules/.bin/ccusage"
    if not program.exists():
        quietly = ("--no-package-lock", "--no-audit", "--no-fund", "--loglevel=error")
        install = ("npm", "install", "--prefix", str(folder), *quietly, f"ccusage@{CCUSAGE}")
        subprocess.run(install, check=True, stdout=sys.stderr)
    return str(program), "claude", "daily", "--offline", "--json"


def timed(box: Sandbox, command: tuple[str, ...]) -> Run:
    def cpu() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    began, cpu_before = time.perf_counter(), cpu()
    output = box.run(*command).stdout
    return Run(time.perf_counter() - began, cpu() - cpu_before, json.loads(output or "null"))


def peak_megabytes(box: Sandbox, command: tuple[str, ...]) -> float:
    """Resident memory, summed over its processes: what they share counts for each of them."""
    peak = 0
    with psutil.Popen(command, env=box.env, cwd=box.root, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in family))
            time.sleep(0.01)
    return peak / 1e6


def ratio(
    what: str, ours: list[Run], theirs: list[Run], goal: float | None, *, cpu: bool = True
) -> Row:
    mine, peers = (statistics.median(run.seconds for run in runs) for runs in (ours, theirs))
    measured = f"{mine / peers:.2f} ({mine:.2f} s against {peers:.2f})"
    if cpu:
        used = [statistics.median(run.cpu_seconds for run in runs) for runs in (ours, theirs)]
        measured += f"; CPU time {used[0] / used[1]:.2f}"
    what = f"{what} ÷ ccusage {CCUSAGE}"
    if goal is None:
        return Row(what, measured, "none", True)
    return Row(what, measured, f"≤ {goal}", mine / peers <= goal)


def compare(box: Sandbox, megabytes: int, steps: int, rounds: int) -> Iterator[Row]:
    peer, world = ccusage(), Transcripts(box.home)
    live = ClaudeTranscript(world)
    live.gets_result(7_000_000)  # It is in the row twice, which makes a line of 15 MB.
    world.fill(megabytes * 1_000_000, steps)
    first, theirs, floors = [], [], {name: list[Run]() for name in FLOORS}
    for _ in range(rounds):
        shutil.rmtree(box.state, ignore_errors=True)
        first.append(timed(box, OURS))
        theirs.append(timed(box, peer))
        for name, script in FLOORS.items():
            floors[name].append(timed(box, (sys.executable, "-c", script, f"{box.home}/.claude")))
    totals = {name: first[-1].output["total"][name] for name in FIELDS}
    peers = [theirs[-1].output["totals"][name] for name in CCUSAGE_FIELDS]
    for whose, same in (
        ("the truth", totals == world.total),
        ("ccusage's", [*totals.values()] == peers),
    ):
        yield Row(f"Token totals beside {whose}", "equal" if same else "different", "equal", same)
    yield ratio(f"First scan of {world.size / 1e6:,.0f} MB", first, theirs, 0.5)
    shutil.rmtree(box.state)
    ours = peak_megabytes(box, OURS)
    measured = f"{ours:.0f} MB (ccusage {peak_megabytes(box, peer):.0f})"
    yield Row("Its peak memory, all processes", measured, "< 200 MB", ours < 200)

    def re_run(*options: str) -> Run:
        live.responds(Tokens(10, 100, 1000, 20_000))
        run = timed(box, (*OURS, *options))
        assert run.output["total"]["output"] == world.total["output"]
        return run

    yield ratio("Re-run with no daemon", [re_run() for _ in range(rounds)], theirs, 0.1)
    parsed = [re_run("--by", "model") for _ in range(rounds)]
    yield ratio("Re-run with no daemon and `--by model`", parsed, theirs, 0.1)
    box.up()
    yield ratio("Re-run with the daemon", [re_run() for _ in range(rounds)], theirs, 0.1, cpu=False)
    for name, runs in floors.items():
        yield ratio(f"Floor: {name}", runs, theirs, None)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    rows: list[Row] = []
    for shape, most in SHAPES.items():
        with Sandbox() as sandbox:
            measured = compare(sandbox, options.megabytes, most, options.rounds)
            rows += (row._replace(what=f"{shape}. {row.what}") for row in measured)
    print_rows(rows)
