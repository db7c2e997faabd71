from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from watchbill.adapters.agents.reading import Reason, Status
from watchbill.core.pulse import JobState
from watchbill.core.settings import Settings
from watchbill.core.settings.watching import Watchdog
from watchbill.features.watchdog.rules import checks, ladder
from watchbill.features.watchdog.rules.model import (
    Hand,
    Mate,
    Memory,
    Morning,
    Scene,
    Step,
    Stopped,
    Verdict,
)
from watchbill.features.watchdog.rules.reading import Pass

MINUTE, HOUR = 60, 3600
NOON = datetime(2027, 3, 3, 12).timestamp()  # noqa: DTZ001 (a Wednesday, in local time)
BUSY = Hand(
    item="task:a",
    name="a",
    agent="one",
    session="s",
    status=Status.BUSY,
    since=NOON,
    active_at=NOON,
    launched_at=NOON,
    told_at=NOON,
)


class Dog:
    """Passes over a scene that a test changes."""

    def __init__(self, **limits):
        self.memory, self.settings = Memory(), Settings(watchdog=Watchdog(**limits))
        self.scene, self.steps = Scene(now=NOON, online=True), []

    def sees(self, *hands, **facts):
        self.scene = replace(self.scene, **facts, **({"hands": hands} if hands else {}))
        return self

    def after(self, seconds=30, *, asleep=False):
        """The checks that fire in one more pass."""
        self.sees(now=self.scene.now + seconds, offset=self.scene.offset + seconds * asleep)
        self.last = Pass(self.memory, self.scene, self.settings)
        self.found = checks.run(self.last)
        self.steps += [act.step for act in ladder.climb(self.last, self.found)]
        return [each.check for each in self.found]

    def minutes(self, count):
        return {check for _ in range(int(count * 2)) for check in self.after()}

    def fails(self, serial):
        failed = replace(BUSY, status=Status.FAILED, reason=Reason.ERROR)
        return self.sees(replace(failed, serial=serial, since=self.scene.now))


def stopped(reason, message="", item="task:a", at=NOON, session="s"):
    return Stopped(
        session=session, name=session, agent="one", reason=reason, message=message, at=at, item=item
    )


@pytest.mark.parametrize(
    ("granted", "was_replaced", "steps"),
    [(True, False, [Step.REPLACE]), (False, False, []), (True, True, [])],
)
def test_a_death_takes_two_passes_and_is_mended_once_under_a_grant(granted, was_replaced, steps):
    dog = Dog().sees(replace(BUSY, exited_at=NOON, was_replaced=was_replaced), granted=granted)
    assert (dog.after(), dog.steps) == ([], [])
    assert (dog.after(), dog.steps) == (["worker-dead"], steps)


def test_a_sleep_restarts_the_count_of_passes():
    dog = Dog().sees(replace(BUSY, exited_at=NOON))
    assert [dog.after(), dog.after(HOUR, asleep=True), dog.after()] == [[], [], ["worker-dead"]]


def test_three_prompts_after_one_five_and_fifteen_minutes_and_then_it_is_dead():
    dog = Dog()
    for serial, minutes in enumerate([1, 5, 15], 1):
        dog.fails(serial).minutes(minutes - 0.5)
        assert len(dog.steps) == serial - 1
        assert "worker-dead" not in dog.minutes(3)
        assert dog.steps == [Step.GO_ON] * serial
    assert "worker-dead" in dog.fails(4).minutes(1)
    assert ladder.minded(dog.last) == {"s"}


def test_real_work_between_errors_starts_the_count_again():
    dog = Dog()
    for serial in range(1, 9):
        dog.fails(serial).minutes(1)
        later = dog.scene.now + 2 * MINUTE
        dog.sees(replace(BUSY, active_at=later, answered_at=later))
        assert dog.minutes(3) == set()
    assert dog.steps == [Step.GO_ON] * 8


def test_an_agents_own_retries_are_no_recovery():
    dog = Dog()
    for serial, minutes in enumerate([1, 5, 15], 1):
        dog.fails(serial).minutes(minutes)
        dog.sees(replace(BUSY, active_at=dog.scene.now + 3 * MINUTE)).minutes(3)
    assert "worker-dead" in dog.fails(4).minutes(1)


def test_a_failed_turn_is_hidden_only_while_something_is_being_done_about_it():
    unheard = Dog().fails(1)
    unheard.minutes(1)
    assert (unheard.steps, ladder.minded(unheard.last)) == ([Step.GO_ON], {"s"})

    limited = replace(BUSY, status=Status.FAILED, reason=Reason.LIMIT)
    lifted = Dog().sees(limited, stopped=(stopped(Reason.LIMIT, "Resets 12:10pm"),))
    lifted.minutes(11)
    assert (lifted.steps, ladder.minded(lifted.last)) == ([Step.RESUME], {"s"})

    for dog in (unheard, lifted, Dog().fails(1).sees(lid_closed=True)):
        dog.minutes(3)
        assert ladder.minded(dog.last) == set()


def test_a_replacement_that_failed_is_not_tried_at_every_pass():
    dog = Dog().sees(replace(BUSY, exited_at=NOON), granted=True)
    assert (dog.minutes(5), dog.steps) == ({"worker-dead"}, [Step.REPLACE])


def test_a_clock_that_was_fast_and_is_set_back_blinds_nothing():
    dog = Dog().sees(BUSY)
    for jump in (30, 9000 * HOUR, -9000 * HOUR):
        dog.after(jump, asleep=jump != 30)
    dog.minutes(31)
    assert dog.steps == [Step.TRIAGE]

    dog = Dog().fails(1).sees(now=NOON - 5 * HOUR)
    dog.after()
    assert dog.steps == [Step.GO_ON]


def test_a_daemon_that_starts_late_gets_time_for_the_morning_and_the_digest():
    dog = Dog().sees(now=NOON - 14 * HOUR)
    dog.after()
    dog.sees(now=NOON, mornings_from=0, digest_due=NOON - 4 * HOUR)
    assert dog.minutes(14) == set()
    assert dog.minutes(3) == {"morning-missing", "digest-missing"}


def test_an_error_that_is_logged_again_and_again_is_one_alert():
    dog, keys = Dog(), set()
    for count in (1, 4, 2):
        dog.sees(log_errors=("A view failed",) * count).after()
        keys.add(dog.found[0].key)
    assert len(keys) == 1


def test_time_asleep_is_not_silence_and_work_that_it_cut_off_goes_on_at_once():
    dog = Dog().sees(BUSY)
    dog.minutes(5)
    assert dog.after(8 * HOUR, asleep=True) == []
    assert (dog.minutes(5), dog.steps) == (set(), [])
    dog.fails(1).after()
    assert dog.steps == [Step.GO_ON]


@pytest.mark.parametrize(
    ("verdict", "alerts", "steps"),
    [
        (Verdict.SLOW, {"worker-silent"}, [Step.TRIAGE, Step.NUDGE]),
        (Verdict.WEDGED, {"worker-silent"}, [Step.TRIAGE]),
        (Verdict.UNSURE, {"worker-silent"}, [Step.TRIAGE]),
        (Verdict.WORKING, set(), [Step.TRIAGE]),
    ],
)
def test_silence_is_judged_once_and_no_verdict_is_a_death(verdict, alerts, steps):
    dog = Dog().sees(BUSY, granted=True)
    assert (dog.minutes(30), dog.steps) == (set(), [Step.TRIAGE])
    ladder.judged(dog.memory, "task:a", verdict, "because")
    assert (dog.minutes(60), dog.steps) == (alerts, steps)
    assert (dog.minutes(60), dog.steps) == ({"worker-silent"}, steps)


def test_a_command_that_computes_is_work_but_not_for_ever():
    dog = Dog()
    for minute in range(1, 250):
        dog.sees(replace(BUSY, cpu=minute * 30)).after(MINUTE)
        assert bool(dog.steps) == (minute > 240)


def test_looping_is_off_by_default():
    for limits, steps in (({}, []), ({"looping_calls": 10}, [Step.TRIAGE])):
        dog = Dog(**limits).sees(replace(BUSY, repeats=12))
        assert (dog.minutes(2), dog.steps) == ({"worker-looping"} if steps else set(), steps)


def test_an_item_is_stuck_after_working_hours_only_and_not_while_it_waits():
    idle = replace(BUSY, status=Status.IDLE, told_at=NOON + 6 * HOUR)  # At 18:00.
    dog, excused = Dog().sees(idle), Dog().sees(replace(idle, is_excused=True))
    assert dog.after(25.9 * HOUR) == []
    assert dog.after(0.2 * HOUR) == ["item-stuck"]
    assert excused.after(100 * HOUR) == []


def test_ten_sessions_at_one_limit_make_one_alert_and_each_worker_gets_one_prompt():
    everyone = [stopped(Reason.LIMIT, "Resets 1pm", f"task:{n}", session=str(n)) for n in range(9)]
    dog = Dog().sees(stopped=(*everyone, stopped(Reason.LIMIT, "Resets 1pm", item="")))
    assert dog.after() == ["spend-limit"]
    assert "task:8" in dog.found[0].detail
    assert (dog.last.pause("one"), dog.last.pause("other")) == ("one is at a limit", "")
    dog.minutes(59)
    assert dog.steps == [Step.PROBE]
    assert dog.minutes(30) == {"spend-limit", "limit-lifted"}
    assert dog.steps.count(Step.RESUME) == 9
    assert dog.last.pause("one") == ""


def test_a_cap_is_told_apart_probed_each_half_hour_and_alerts_once_more():
    dog, keys = (
        Dog().sees(stopped=(stopped(Reason.LIMIT, "Your credit balance is too low"),)),
        set(),
    )
    for _ in range(7 * 60):
        dog.after(MINUTE)
        keys.add(dog.found[0].key)
    assert "spend cap" in dog.found[0].title
    assert (len(keys), dog.steps) == (2, [Step.PROBE] * 14)


def test_any_normal_reply_ends_a_login_outage():
    dog = Dog().sees(
        stopped=(stopped(Reason.LOGIN),), replied_at={"one": NOON - 1, "other": NOON + 9}
    )
    assert dog.after() == ["login-expired"]
    assert (dog.sees(replied_at={"one": NOON + 9}).after(), dog.steps) == ([], [Step.RESUME])


@pytest.mark.parametrize("cut", [{"lid_closed": True}, {"online": False}])
def test_nothing_is_started_with_the_lid_closed_or_no_network(cut):
    dog = Dog()
    dog.after()
    dog.fails(1).sees(stopped=(stopped(Reason.LOGIN, session="t", item=""),), **cut).minutes(90)
    assert dog.steps == []
    dog.sees(lid_closed=False, online=True, stopped=()).after()
    assert dog.steps == [Step.GO_ON]


def test_a_machine_that_never_had_a_route_is_not_waiting_for_one():
    dog = Dog().sees(online=False)
    dog.after()
    assert dog.last.pause("one") == ""


@pytest.mark.parametrize(
    ("facts", "check"),
    [
        ({"mornings_from": 0}, "morning-missing"),
        ({"morning": Morning(NOON, NOON, ("network: none",))}, "morning-failed"),
        ({"morning": Morning(NOON, crashed=True)}, "morning-failed"),
        ({"morning": Morning(NOON - HOUR)}, "morning-failed"),
        ({"digest_due": NOON - HOUR}, "digest-missing"),
        ({"jobs": (JobState("watch", NOON, "boom", 3),)}, "source-stale"),
        ({"jobs": (JobState("watch", NOON, "", 0, True),)}, "source-stale"),
        ({"log_errors": ("A command failed",)}, "log-errors"),
        ({"spent": ("judge",)}, "budget"),
        ({"lost": ("task:a",)}, "session-missing"),
        ({"large": (("c", "api", 310_000, NOON - 25 * HOUR),)}, "context-size"),
        ({"lid_closed": True, "running": 2, "in_use": True}, "lid-closed"),
        ({"hands": (replace(BUSY, status=Status.SHELL, since=NOON - 4 * HOUR),)}, "long-shell"),
    ],
)
def test_each_check_fires_and_can_be_turned_off(facts, check):
    assert Dog().sees(**facts).minutes(1) == {check}
    assert Dog(off=(check,)).sees(**facts).minutes(1) == set()


def test_no_morning_run_is_owed_from_before_the_install():
    assert Dog().sees(mornings_from=NOON - HOUR).minutes(60) == set()


def test_a_check_that_crashes_is_a_finding_and_the_others_still_run():
    assert sorted(Dog().sees(large=(None,), spent=("judge",)).after()) == [
        "budget",
        "check-crashed",
    ]


@given(
    st.lists(
        st.tuples(
            st.sampled_from(list(Status)),
            st.sampled_from([None, *(r for r in Reason if r is not Reason.ERROR)]),
            st.floats(1, 20 * HOUR),
            st.booleans(),
        ),
        max_size=25,
    )
)
def test_a_worker_that_runs_and_has_no_api_error_is_never_replaced(moments):
    dog = Dog().sees(granted=True)
    for serial, (status, reason, seconds, asleep) in enumerate(moments):
        dog.sees(replace(BUSY, status=status, reason=reason, serial=serial))
        assert "worker-dead" not in dog.after(seconds, asleep=asleep) + dog.after()
        assert "check-crashed" not in [each.check for each in dog.found]
    assert Step.REPLACE not in dog.steps


def test_a_mate_that_is_down_is_relaunched_once_an_outage():
    dog = Dog().sees(mate=Mate())
    assert dog.minutes(15) == set()
    assert dog.minutes(60) == {"mate-down"}
    assert dog.steps == [Step.RELAUNCH]

    assert dog.sees(mate=Mate(session="s", reason=Reason.QUESTION)).minutes(90) == set()
    assert dog.sees(mate=Mate()).minutes(17) == {"mate-down"}
    assert dog.steps == [Step.RELAUNCH] * 2
    assert dog.sees(mate=None).after() == []


def test_a_mate_that_is_down_at_night_waits_for_the_morning():
    dog = Dog().sees(now=NOON + 10 * HOUR, mate=Mate())
    assert (dog.minutes(60), dog.steps) == (set(), [])
    assert dog.sees(now=NOON + 20 * HOUR).minutes(16) == {"mate-down"}


def test_a_stalled_mate_is_reported_and_never_replaced():
    dog = Dog().sees(granted=True, mate=Mate(session="s", check_in_at=NOON))
    assert dog.minutes(29.5) == set()
    assert dog.after() == ["api-stall"]

    turns = (Reason.ERROR, Reason.STOPPED, Reason.ERROR, Reason.ERROR, Reason.ERROR)
    mates = (Mate(session="s", reason=reason, serial=n) for n, reason in enumerate(turns))
    assert [dog.sees(mate=each).minutes(1) for each in mates] == [*[set()] * 4, {"api-stall"}]
    assert dog.steps == []
