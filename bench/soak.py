"""A soak of 50 sessions under every trouble: `python -m bench.soak [MINUTES [SESSIONS]]`.

Linux only. It runs in namespaces of its own, where the state folder is a small tmpfs.
"""

import contextlib
import os
import random
import re
import statistics
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from bench.crowd import AGENTS, Row, print_rows
from bench.proposals import SERVICES
from rig import link, puppets
from rig.puppets import Puppet
from rig.sandbox import Sandbox
from rig.soak.load import Load
from rig.soak.troubles import Troubles
from rig.waiting import until
from rig.writers import user_context
from watchbill.features.ledger import items, validation
from watchbill.features.proposals import desk

INSIDE = "SOAK_HAS_NAMESPACES"
DISK = "96m"
# In shares of the run. Then comes a stretch with no kill, and at last one with no ledger writes.
TROUBLED, CALM = 0.5, 0.88
ROUND = ("kill", "full_disk", "clock_jump", "kill_in_a_send", "outage", "kill")
SETTINGS = "secrets.keyring = false\ninbox.undo_seconds = 1\n"


class Sample(NamedTuple):
    memory: float  # In MB, as are the files.
    threads: int
    descriptors: int
    database: float
    other_files: float


def _sample(troubles: Troubles) -> Sample:
    sizes, daemon = Counter[bool](), troubles.daemon
    for folder, _, names in os.walk(troubles.box.state):
        for name in names:
            with contextlib.suppress(FileNotFoundError):
                sizes[name == "watchbill.db"] += os.stat(f"{folder}/{name}").st_blocks * 512
    counts = daemon.num_threads(), daemon.num_fds()
    return Sample(daemon.memory_info().rss / 1e6, *counts, sizes[True] / 1e6, sizes[False] / 1e6)


def _watch(troubles: Troubles, seconds: float) -> list[Sample]:
    samples = []
    for _ in range(60):
        time.sleep(seconds / 60)
        samples.append(_sample(troubles))
    print(samples[::6], file=sys.stderr, flush=True)
    return samples


def _level(what: str, samples: list[Sample], field: str, slack: float) -> Row:
    size = len(samples) // 3
    thirds = [samples[at * size : (at + 1) * size] for at in range(3)]
    values = [statistics.median(getattr(each, field) for each in part) for part in thirds]
    measured = ", ".join(f"{round(each, 1):g}" for each in values)
    return Row(what, measured, f"the last rise at most {slack:g}", values[2] - values[1] <= slack)


def _set_up(stack: contextlib.ExitStack, size: int) -> Load:
    services: list[Any] = [stack.enter_context(service()) for service in SERVICES]
    box = stack.enter_context(Sandbox())
    box.state.mkdir()
    options = f"size={DISK},mode=700"
    subprocess.run(["mount", "-t", "tmpfs", "-o", options, "soak", box.state], check=True)
    stack.callback(subprocess.check_call, ["umount", "--lazy", str(box.state)])
    box.configure(SETTINGS + "".join(service.settings for service in services))
    box.run("git", "init", "-q")
    for agent in AGENTS:
        puppets.command(box, agent)
    box.watchbill("init", "--yes", "--no-keys", "--no-service")
    ctx = stack.enter_context(contextlib.closing(user_context(box)))
    for service in services:
        service.connect(ctx)
    box.watchbill("sync", "init", f"{box.root}/remote", "--recovery", f"{box.root}/recovery.txt")
    box.watchbill("down")
    sessions = []
    for number in range(size):
        sessions.append(Puppet(box, f"task-{number}", AGENTS[number % 2]))
        sessions[-1].do("pid")
    return Load(box, ctx, sessions, services)


def _none(what: str, found: list[Any]) -> Row:
    for each in found[:10]:
        print(f"{what}: {each}", file=sys.stderr)
    return Row(what, str(len(found)), "0", not found)


def _ledger(load: Load) -> Iterator[Row]:
    everything = list(items.everything(load.ctx.db))
    ids, states = {it.title: it.id for it in everything}, {it.id: it.state for it in everything}
    lost = [title for title, made in load.added.items() if ids.get(title) != made]
    lost += [each for each in load.dropped if states.get(each) != "dropped"]
    count = len(load.added) + len(load.dropped)
    yield Row("Acknowledged ledger writes", f"{count:,}", "some", bool(load.dropped))
    yield _none("Lost", lost)
    titles = Counter(it.title for it in everything if it.title.startswith("Task "))
    yield _none("Doubled", [title for title, times in titles.items() if times > 1])
    problems = validation.validate(load.ctx)
    yield _none("Faults in the ledger", [it for it in problems if validation.any_serious([it])])


def _proposals(load: Load) -> Iterator[Row]:
    def states() -> dict[str, str]:
        return {it: desk.state_of(load.ctx, desk.known(load.ctx, it)) for it in load.proposed}

    def unsettled() -> list[str]:
        return [it for it, state in states().items() if state in ("approved", "executing")]

    with contextlib.suppress(TimeoutError):
        until(lambda: not unsettled(), 90, every=2)
    ends, sent = states(), {name: it.recorded for name, it in load.proposed.items()}
    tally = ", ".join(f"{n} {state}" for state, n in Counter(ends.values()).most_common())
    yield Row(f"{len(ends)} proposals to six fakes", tally, "some done", "done" in ends.values())
    yield _none("Written twice", [it for it in ends if len(sent[it]) > 1])
    yield _none("Written without approval", [it for it in ends.keys() - load.approved if sent[it]])
    is_untrue = {
        it: (state == "done") != bool(sent[it]) and state != "unknown" for it, state in ends.items()
    }
    wrong = [(it, ends[it], load.proposed[it].write) for it in ends if is_untrue[it]]
    yield _none("In a state that the service belies", wrong)
    decided = load.approved | load.rejected
    yield _none("Pending, though decided", [it for it in decided if ends[it] == "pending"])
    yield _none("Never settled", unsettled())


def _sessions(load: Load) -> Iterator[Row]:
    wanted = ("idle", "busy", "waiting", "busy")

    def misread() -> list[object]:
        seen = {it["name"]: it["status"] for it in link.ask(load.box, "sessions")}
        truth = {it.name: wanted[load.steps[it.name] % 4] for it in load.sessions}
        names = seen.keys() | truth.keys()
        return [(it, seen.get(it), truth.get(it)) for it in names if seen.get(it) != truth.get(it)]

    with contextlib.suppress(TimeoutError):
        until(lambda: not misread(), every=2)
    yield _none(f"Sessions misread at the end, after {load.steps.total():,} steps", misread())


def _second_machine(load: Load) -> Row:
    root = load.box.root
    with Sandbox() as other, contextlib.closing(user_context(other)) as ctx:
        other.configure(SETTINGS)
        other.watchbill("sync", "restore", f"{root}/remote", "--recovery", f"{root}/recovery.txt")
        here, there = (
            {(it.id, it.state, it.title) for it in items.everything(each.db)}
            for each in (load.ctx, ctx)
        )
    return _none("Items that differ on a machine restored from the sync", sorted(here ^ there))


def _health(troubles: Troubles) -> Iterator[Row]:
    box, load = troubles.box, troubles.load
    files = (*box.state.glob("daemon.log*"), box.root / "daemon.out")
    logged = "".join(each.read_text(errors="replace") for each in files)
    raised = Counter(re.findall(r"^[\w.]+(?:Error|Exception|Refused)\b.*", logged, re.MULTILINE))
    print(*raised.most_common(), *load.refusals.most_common(), sep="\n", file=sys.stderr)
    told = (*troubles.said, *load.refusals)
    crashes = [it for it in told if "Traceback" in it or "Internal error" in it]
    yield _none("Commands that ended in a traceback or an internal error", crashes)
    yield _none("Threads that died", re.findall(r"Exception in thread .*", logged))
    jobs = link.ask(box, "status")["daemon"]["jobs"]
    yield _none("Jobs failing at the end", [it for it in jobs if it["problem"] or it["dead"]])


def soak(minutes: float = 30, size: float = 50) -> Iterator[Row]:
    seconds, chance = minutes * 60, random.Random(3)
    with contextlib.ExitStack() as stack:
        load = _set_up(stack, int(size))
        troubles, began = Troubles(load), time.monotonic()
        load.start()
        stack.callback(load.is_over.set)
        rounds = 0
        while rounds < 2 or time.monotonic() - began < seconds * TROUBLED:
            for name in (*chance.sample(ROUND, len(ROUND)), *["damage"] * (rounds % 3 == 1)):
                print(f"{time.monotonic() - began:.0f} s: {name}", file=sys.stderr, flush=True)
                troubles.strike(name)
                time.sleep(chance.uniform(0, seconds / 150))
            rounds += 1
        spent, calm_began = sum(troubles.daemon.cpu_times()[:4]), time.monotonic()
        calm = _watch(troubles, seconds * (CALM - TROUBLED))
        cores = (sum(troubles.daemon.cpu_times()[:4]) - spent) / (time.monotonic() - calm_began)
        load.writes = False
        quiet = _watch(troubles, seconds * (1 - CALM))
        yield Row("The load ran to the end", str(load.is_alive()), "True", load.is_alive())
        load.is_over.set()
        load.join()
        took = f"{(time.monotonic() - began) / 60:.0f} minutes with {int(size)} sessions"
        yield Row(took, ", ".join(f"{n} {it}" for it, n in troubles.counts.items()), "", True)
        slowest = max(troubles.recoveries.values())
        yield Row("Slowest recovery after a trouble", f"{slowest:.1f} s", "30 s", slowest < 30)
        yield _none("Hook signals lost or doubled over a kill", troubles.miscounted)
        yield from (*_proposals(load), *_ledger(load), *_sessions(load))
        until(troubles.is_synced, 180, every=1)
        yield from (_second_machine(load), *_health(troubles))
        yield _level("With no kill, by thirds: the daemon's MB", calm, "memory", 2)
        yield _level("Its threads", calm, "threads", 1)
        yield _level("Its descriptors", calm, "descriptors", 2)
        yield _level("MB of files beside the database", calm, "other_files", 0.5)
        yield _level("The database's MB, with sessions but no writes", quiet, "database", 0.1)
        yield Row("The daemon's share of a core, with no kill", f"{cores:.0%}", "", True)


if __name__ == "__main__":
    if INSIDE not in os.environ:
        inside = (sys.executable, "-m", "rig.offline", sys.executable, "-m", "bench.soak")
        command = ("unshare", "--map-root-user", "--mount", *inside, *sys.argv[1:])
        os.execvpe("unshare", command, os.environ | {INSIDE: "1"})
    rows = []
    for row in soak(*map(float, sys.argv[1:])):
        print(row, file=sys.stderr, flush=True)  # So that a late failure keeps what was found.
        rows.append(row)
    print_rows(rows)
