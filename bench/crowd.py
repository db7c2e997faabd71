"""What the measurements share: a sandbox full of sessions, and the table that they print."""

import sys
from collections.abc import Sequence
from typing import NamedTuple

from rig import link, puppets
from rig.puppets import Puppet
from rig.sandbox import Sandbox
from rig.waiting import until

AGENTS = ("claude", "codex")


class Row(NamedTuple):
    what: str
    measured: str
    goal: str
    met: bool


def crowd(box: Sandbox, size: int, *, waiting: bool = True) -> list[Puppet]:
    """Stand-ins of both agents under hooks and a daemon. Each waits for the user, if `waiting`."""
    for agent in AGENTS:
        puppets.command(box, agent)
    box.watchbill("init", "--yes", "--no-keys", "--no-service")
    everyone = [Puppet(box, f"task-{n}", AGENTS[n % 2]) for n in range(size)]
    for number, puppet in enumerate(everyone):
        if not waiting:
            puppet.do("pid")
        elif number % 3:
            puppet.finishes(f"Task {number} is done. " + "Here is what changed and why. " * 30)
        else:
            puppet.requests(f"make deploy TARGET=service-{number}")
    box.up()
    until(lambda: len(link.ask(box, "inbox" if waiting else "sessions")) == size)
    return everyone


def print_rows(rows: Sequence[Row]) -> None:
    print("| What | Measured | Goal | Met |\n|---|---|---|---|")
    for row in rows:
        print(f"| {row.what} | {row.measured} | {row.goal} | {'yes' if row.met else 'NO'} |")
    sys.exit(not all(row.met for row in rows))
