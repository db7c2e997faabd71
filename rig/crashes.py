"""Flooding the daemon with signals while killing it."""

import contextlib
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from rig import link, puppets
from rig.puppets import Puppet
from rig.sandbox import Sandbox, is_running
from rig.waiting import until

# The store's own receipts come and go, so a trigger keeps a lasting copy of each.
AUDIT = """
CREATE TABLE audit (receipt TEXT);
CREATE TRIGGER audited AFTER INSERT ON signal_receipts
BEGIN INSERT INTO audit VALUES (new.receipt); END;
"""


class Count(NamedTuple):
    lost: int
    doubled: int
    kills_in_flight: int  # Kills that came with signals still to be applied.


def flood_with_kills(box: Sandbox, writers: int, each: int, large_every: int, kills: int) -> Count:
    puppets.command(box, "claude")
    box.watchbill("init", "--yes", "--no-keys", "--no-service")
    everyone = [Puppet(box, f"writer-{number}") for number in range(writers)]
    for puppet in everyone:
        puppet.do("pid")
    daemon = box.up()

    def applied() -> list[int]:
        until(lambda: not any((box.state / "spool").glob("*.*")), 120)
        return [link.ask(box, "explain", puppet.name)["signals"] for puppet in everyone]

    before, in_flight = applied(), 0
    with contextlib.closing(sqlite3.connect(box.state / "watchbill.db", timeout=30)) as db:
        db.executescript(AUDIT)

        def audited() -> tuple[int, int]:
            return tuple(
                db.execute("SELECT count(*), count(DISTINCT receipt) FROM audit").fetchone()
            )

        share = each // kills
        with ThreadPoolExecutor(writers) as pool:
            for number in range(kills):
                numbers = (number * share, share, large_every)
                floods = [pool.submit(puppet.do, "flood", *numbers) for puppet in everyone]
                # At a different depth into each burst, right as a batch has been committed.
                mark = writers * share * (number + (number % 7 + 1) / 10)
                until(lambda: audited()[0] >= mark, 120, every=0.001)  # noqa: B023
                daemon.kill()
                until(lambda: not is_running(daemon))  # noqa: B023
                in_flight += audited()[0] < writers * share * (number + 1)
                daemon = box.up()
                for flood in floods:
                    flood.result()
        gains = [after - first for after, first in zip(applied(), before, strict=True)]
        total, distinct = audited()
    # By session and by file, so that a loss and a repeat cannot hide each other.
    lost = max(writers * each - distinct, sum(max(0, each - gain) for gain in gains))
    doubled = max(total - distinct, sum(max(0, gain - each) for gain in gains))
    return Count(lost, doubled, in_flight)
