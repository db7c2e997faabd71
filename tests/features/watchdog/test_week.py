from rig.week import FAULTS, LOOK_ALIKES, QUIET_DAYS, Week
from watchbill.core.settings import Settings
from watchbill.core.settings.watching import Watchdog


def test_a_week_of_twenty_workers():
    tally = Week(seed=1).play()

    assert {fault.kind for fault in tally.planted} == set(FAULTS)
    assert set(LOOK_ALIKES) < set(tally.look_alikes)
    assert tally.missed == []
    assert tally.false_alarms == set()
    assert (tally.live_killed, tally.stranded) == (0, 0)
    assert tally.replaced > 0
    assert [tally.calls_by_day[day] for day in QUIET_DAYS] == [0, 0]


def test_the_week_tells_a_blind_or_a_jumpy_watchdog():
    week = Week(seed=1)
    week.settings = Settings(watchdog=Watchdog(off=("worker-dead",), waiting_minutes=1))
    tally = week.play(days=0.7)

    assert {fault.kind for fault in tally.missed} == {"crash", "api errors"}
    assert any("glance" in alarm for alarm in tally.false_alarms)
