import random
import shutil

import pytest

from rig.machines import Machine, carry, scribble
from watchbill.apps import assembly
from watchbill.core import journal, journal_writer
from watchbill.core.replication import Merger
from watchbill.features.sync import conflicts, table

SKEWS = (0, -3, 200, -5000, 40_000)
SEEDS = [0, 1, *(pytest.param(n, marks=pytest.mark.slow) for n in range(2, 50))]


@pytest.mark.parametrize("seed", SEEDS)
def test_five_machines_reach_one_state(fleet, seed, monkeypatch):
    """Each has a store of its own, and files get from one to another at random."""
    ids = random.Random(f"ids {seed}")
    monkeypatch.setattr("secrets.token_bytes", ids.randbytes)
    monkeypatch.setattr("secrets.choice", ids.choice)
    chance, everyone = random.Random(seed), [Machine(fleet, f"m{s}", s) for s in SKEWS]
    stores = {each: each.box.root / "store" for each in everyone}
    everyone[0].enrol("init", stores[everyone[0]])
    for each in everyone[1:]:
        shutil.copytree(stores[everyone[0]], stores[each])
        each.enrol("restore", stores[each])

    for step in range(260):
        if step % 65 == 0:
            side = set(chance.sample(everyone, chance.randrange(3)))
        one, other = chance.sample(everyone, 2)
        scribble(one, chance)
        if chance.random() < 0.3:
            if (one in side) == (other in side):
                carry(stores[other], stores[one], chance, 0.9)
            state = table.state(one.ctx.db)
            state.resend = chance.random() < 0.05  # The same changes again, in other segments.
            table.put_state(one.ctx.db, state)
            one("sync now")
    for _ in range(2):
        for one in everyone:
            for other in set(everyone) - {one}:
                carry(stores[other], stores[one], chance, 1)
            one("sync now")

    first = everyone[0]
    verified = [each("sync verify") for each in everyone]
    assert len({each.hash for each in verified}) == 1
    assert first.ctx.db.execute("SELECT count(*) FROM journal WHERE void").fetchone()[0] > 5
    for each, found in zip(everyone, verified, strict=True):
        assert found.problems == []
        assert each.tables() == first.tables()
        assert conflicts.by_subject(each.ctx).keys() == conflicts.by_subject(first.ctx).keys()
        wrong = [it.message for it in each("item validate") if it.level == "error"]
        assert wrong == []


def test_the_hash_tells_states_apart(laptop, desktop):
    task = laptop("task add", "One").id
    laptop.fleet.sync()
    same = laptop("sync verify").hash
    assert desktop("sync verify").hash == same

    desktop("item move", task, "dropped")

    assert desktop("sync verify").hash != same


def test_every_kind_of_change_has_a_rule_for_merging(ctx):
    merged = {name for each in ctx.extensions(Merger) for name in each.operations}
    assert merged == journal.appliers(ctx).keys() - conflicts.APPLIERS.keys()
    assert assembly.OPERATIONS["sync settle"].user_only


def test_a_clock_far_ahead_is_flagged_and_pulls_no_other_along(fleet, laptop):
    hasty = fleet.add("hasty", skew=86400)
    task = hasty("task add", "From tomorrow").id
    fleet.sync()

    laptop("item move", task, "dropped")
    other = laptop("task add", "From today").id
    fleet.sync()

    query = "SELECT clock FROM journal WHERE subject = ?"
    (clock,) = laptop.ctx.db.execute(query, [other]).fetchone()
    assert (clock >> journal_writer.COUNTER_BITS) / 1000 <= fleet.now
    assert hasty("item show", task).state == "dropped"
    assert "The clock of hasty is 23h ahead" in laptop.entries("alert")[0].title
