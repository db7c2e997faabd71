from collections import Counter

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from watchbill.adapters.agents.reading import Status
from watchbill.core.settings.working import Mate as Limits
from watchbill.features.mate import rules
from watchbill.features.mate.model import Rations
from watchbill.features.mate.rules import Act, Fate, Seen, Waiting

MINUTE, HOUR, NOW = 60, 3600, 1_000_000.0
IDLE = Seen(day="monday", status=Status.IDLE, since=NOW - HOUR, end=7)
FRESH = Rations(gated_at=NOW, briefed_at=NOW)
DUE = Rations(gated_at=NOW - HOUR, briefed_at=NOW - HOUR)


def aged(*ages, fast=False):
    return tuple(Waiting(NOW - age, fast) for age in ages)


def decide(rations=FRESH, limits=None, **seen):
    return rules.decide(rations, replace(IDLE, **seen), Limits(**limits or {}), NOW)


@pytest.mark.parametrize(
    ("events", "limits", "keyless", "goes"),
    [
        (aged(44), {}, 0, False),
        (aged(45), {}, 0, True),
        (aged(299, 10), {}, 0, False),
        (aged(300, 10), {}, 0, True),
        (aged(-HOUR), {}, 0, True),  # The clock was set back.
        (aged(45), {}, HOUR, True),
        (aged(1) + aged(45, fast=True), {}, 0, True),
        (aged(5, fast=True), {"fast_newest_seconds": 5}, 0, True),
        (aged(5), {"fast_newest_seconds": 5}, 0, False),
        (aged(45), {"away_minutes": 10}, 599, True),
        (aged(19 * MINUTE), {"away_minutes": 10}, 600, False),
        (aged(20 * MINUTE), {"away_minutes": 10}, 600, True),
        (aged(59 * MINUTE, 1), {"away_minutes": 10}, 600, False),
        (aged(60 * MINUTE, 1), {"away_minutes": 10}, 600, True),
        (aged(45, fast=True), {"away_minutes": 10}, 600, True),
    ],
)
def test_events_ripen_by_lane(events, limits, keyless, goes):
    act = decide(limits=limits, events=events, keyless=keyless).act
    assert act is (Act.SUMMARY if goes else None)


@pytest.mark.parametrize(
    ("seen", "held"),
    [
        ({"status": Status.SHELL}, ""),
        ({"since": NOW - 60}, ""),
        ({"since": NOW - 59}, "it has not been idle for 1m"),
        ({"status": Status.BUSY}, "it is busy"),
        ({"status": Status.WAITING}, "it is waiting"),
        ({"status": Status.FAILED}, "its turn has failed"),
        ({"status": None}, "it is not running"),
        ({"is_typing": True}, "you are typing to it"),
        ({"pause": "the lid is closed"}, "the lid is closed"),
    ],
)
def test_what_holds_a_summary(seen, held):
    assert decide(events=aged(HOUR), **seen) == (FRESH, None if held else Act.SUMMARY, held)


@pytest.mark.parametrize(
    ("seen", "deliveries", "is_stall"),
    [
        ({"status": Status.FAILED}, 0, True),
        ({"status": Status.BUSY}, 0, True),
        ({"status": Status.BUSY}, 30, False),
        ({"status": Status.BUSY, "events": ()}, 0, False),
        ({"status": Status.FAILED, "pause": "the lid is closed"}, 0, False),
        ({"status": None}, 0, False),
        ({"is_typing": True}, 0, False),
    ],
)
def test_a_stall_is_a_wait_that_is_not_by_design(seen, deliveries, is_stall):
    rations = Rations(day="monday", deliveries=deliveries, stalled_at=NOW - 5)
    noted = rules.noting_stall(rations, replace(IDLE, **{"events": aged(1)} | seen), Limits(), NOW)
    assert noted.stalled_at == (NOW - 5) * is_stall


def test_the_cap_lifts_with_the_day():
    spent = replace(FRESH, day="monday", deliveries=30)
    assert decide(spent, events=aged(HOUR)).held == "today has had all its deliveries"
    assert decide(spent, events=aged(HOUR), day="tuesday").act is Act.SUMMARY


@pytest.mark.parametrize(
    ("rations", "seen", "rolls"),
    [
        (FRESH, {}, True),
        (FRESH, {"status": Status.FAILED}, True),
        (FRESH, {"status": Status.BUSY}, False),
        (FRESH, {"is_typing": True}, False),
        (FRESH, {"pause": "there is no network"}, False),
        (FRESH, {"awaits_morning": True}, False),
        (replace(FRESH, outdated_at=NOW - 45 * MINUTE), {"awaits_morning": True}, True),
    ],
)
def test_yesterdays_conversation_is_told_nothing_and_rolls_over(rations, seen, rolls):
    act = decide(rations, is_todays=False, events=aged(HOUR), **seen).act
    assert act is (Act.ROLL_OVER if rolls else None)


@pytest.mark.parametrize(
    ("rations", "limits", "seen", "outcome"),
    [
        (DUE, {}, {}, "skipped"),
        (DUE, {}, {"events": aged(1)}, "goes"),
        (DUE, {}, {"news": {"alert"}}, "goes"),
        (replace(DUE, known=frozenset({"alert"})), {}, {"news": {"alert"}}, "skipped"),
        (replace(DUE, briefed_at=NOW - 4 * HOUR), {}, {}, "goes"),
        (DUE, {"quiet_hours": 0}, {}, "goes"),
        (DUE, {"check_in_minutes": 0}, {"news": {"alert"}}, "not due"),
        (DUE, {}, {"news": {"alert"}, "is_working_time": False}, "not due"),
        (replace(DUE, gated_at=NOW - HOUR + 1), {}, {"news": {"alert"}}, "not due"),
        (DUE, {}, {"news": {"alert"}, "since": NOW - 299}, "held"),
        (DUE, {}, {"news": {"alert"}, "pause": "there is no network"}, "held"),
    ],
)
def test_the_gate(rations, limits, seen, outcome):
    after, act, _ = decide(rations, limits, **seen)
    found = {"goes": act is Act.CHECK_IN, "skipped": after.skipped_at, "held": after.held_at}
    assert [name for name, is_so in found.items() if is_so] == [outcome] * (outcome != "not due")


def test_a_held_check_in_stays_due_and_is_noted_once():
    seen = replace(IDLE, news=frozenset({"alert"}), since=NOW)
    held = rules.decide(DUE, seen, Limits(), NOW).rations
    assert rules.decide(held, seen, Limits(), NOW + 30).rations == held
    assert rules.decide(held, seen, Limits(), NOW + 300).act is Act.CHECK_IN

    sent = rules.sent(held, seen, Act.CHECK_IN, "row", NOW + 300)
    arrived = rules.settled(sent, Fate.ARRIVED, NOW + 301)
    assert rules.decide(arrived, seen, Limits(), NOW + 300 + HOUR).rations.skipped_at


class World:
    """A journal, an outbox and the mate's ears. Only what is committed outlasts a tick."""

    def __init__(self):
        self.now, self.limits, self.stored = NOW, Limits(deliveries_per_day=3), b"{}"
        self.journal, self.rows, self.facts = [], {}, {}
        self.heard, self.pointed_to, self.prompts = Counter(), set(), Counter()

    @property
    def day(self):
        return str(self.now // 86400)

    def tick(self, seconds, *, crashes=False):
        self.now += seconds
        rations = msgspec.json.decode(self.stored, type=Rations)
        if rations.sending:
            rations = rules.settled(rations, self.rows[rations.sending.row]["fate"], self.now)
        events = tuple(self.journal[rations.cursor :])
        seen = replace(IDLE, day=self.day, events=events, end=len(self.journal), **self.facts)
        rations, act, _ = rules.decide(rations, seen, self.limits, self.now)
        if crashes:
            return
        if act is Act.WITHDRAW:
            self.rows[rations.sending.row]["fate"] = Fate.WITHDRAWN
        elif act:
            assert not self.facts
            doubted = rations.doubted_from
            self.rows[row := str(len(self.rows))] = {
                "fate": Fate.UNDER_WAY,
                "day": self.day,
                "tells": range(rations.cursor, seen.end),
                "points": {n for n, each in enumerate(self.journal) if 0 < doubted <= each.at},
            }
            rations = rules.sent(rations, seen, act, row, self.now)
        self.stored = msgspec.json.encode(rations)

    def deliver(self, fate, arrives):
        for row in (each for each in self.rows.values() if each["fate"] is Fate.UNDER_WAY):
            row["fate"] = fate
            if arrives:
                self.heard.update(row["tells"])
                self.pointed_to |= row["points"]
                self.prompts[row["day"]] += 1


FACTS = [{}, {}, {"status": Status.BUSY}, {"status": None}, {"is_typing": True}, {"pause": "lid"}]
FATES = [(Fate.ARRIVED, True), (Fate.FAILED, False), (Fate.IN_DOUBT, True), (Fate.IN_DOUBT, False)]
STEP = st.tuples(
    st.lists(st.booleans(), max_size=3),
    st.sampled_from(FACTS),
    st.sampled_from([1, 50, 400, HOUR, 9 * HOUR]),
    st.sampled_from([False, False, True]),
    st.sampled_from([None, *FATES]),
)


@settings(max_examples=150)
@given(st.lists(STEP, min_size=10, max_size=50))
def test_no_event_is_lost_or_told_twice_and_the_cap_holds(steps):
    world = World()
    for lanes, world.facts, seconds, crashes, fate in steps:
        world.journal += [Waiting(world.now, is_fast) for is_fast in lanes]
        world.tick(seconds, crashes=crashes)
        if fate:
            world.deliver(*fate)
    world.facts = {}
    for _ in range(4):
        world.tick(86400)
        world.deliver(Fate.ARRIVED, True)

    assert set(world.heard) | world.pointed_to == set(range(len(world.journal)))
    assert max(world.heard.values(), default=1) == 1
    assert max(world.prompts.values()) <= 3
