"""The timed wake, against stand-ins for the manager, pmset and sudo."""

import plistlib

import pytest

from rig import manager
from watchbill.adapters.host import daemon, power, scheduler
from watchbill.adapters.host.scheduler import launchd, systemd, wakes
from watchbill.adapters.host.scheduler.wakes import Schedule
from watchbill.core.caller import Caller
from watchbill.features.install import preflight, waking
from watchbill.features.install.init import init
from watchbill.features.install.uninstall import uninstall

on_linux = pytest.mark.parametrize("kind", [systemd.Systemd])
on_a_mac = pytest.mark.parametrize("kind", [launchd.Launchd])

# As Apple's pmset words its schedule.
PMSET = """#!/bin/sh
cd "${0%/*}/.."
case "$*" in
"-g sched") [ -s sched ] && echo "Repeating power events:" && cat sched
    printf 'Scheduled power events:\\n [0]  wake at 01/05/2027 03:00:00 by alarm\\n' ;;
"repeat cancel") : >sched ;;
"repeat wake MTWRF 07:58:00") echo "  wake at 7:58AM weekdays only" >sched ;;
"repeat wake MW 12:58:00") echo "  wake at 12:58PM Some days" >sched ;;
*) exit 1 ;;
esac
"""
SUDO = """#!/bin/sh
echo "$*" >>"${0%/*}/../sudo"
[ -e "${0%/*}/../denied" ] && echo "sudo: a password is required" >&2 && exit 1
shift
exec "$@"
"""
LATER = 'day.days = ["mon", "wed"]\nday.start = "13:00"\n'


@pytest.fixture(autouse=True)
def machine(box, ctx, kind, monkeypatch):
    monkeypatch.setattr(scheduler, "NATIVE", kind)
    monkeypatch.setattr(launchd, "account_home", lambda: str(box.home))
    monkeypatch.setattr(power, "has_battery", lambda env: True)
    monkeypatch.setattr(preflight, "findings", lambda ctx: ())
    monkeypatch.setattr(daemon, "start", lambda ctx: None)
    ctx.known_caller = Caller()
    ctx.env.pop("TZ")
    managed(box)
    for name, text in {"pmset": PMSET, "sudo": SUDO}.items():
        (box.root / "bin" / name).write_text(text)
        (box.root / "bin" / name).chmod(0o755)
    for name in ("sched", "sudo"):
        (box.root / name).touch()


def managed(box, **more):
    manager.install(box.root, {"HOME": str(box.home), "WATCHBILL_HOME": str(box.state), **more})


def wake_step(steps):
    return next((step for step in steps if step.part == waking.TITLE), None)


def install(ctx, **options):
    options = {"yes": True, "wake": True, "no_service": True} | options
    return wake_step(init(ctx, no_hooks=True, no_keys=True, **options))


def verdict(ctx):
    (found,) = waking.findings(ctx)
    return f"{found.level}: {found.message} {found.fix}"


def lines(box, name):
    return (box.root / name).read_text().splitlines()


@on_linux
def test_a_timer_is_set_follows_the_hours_and_is_removed(box, ctx):
    box.configure('day.setup = ["true"]')
    assert "init --wake" in verdict(ctx)
    assert "+OnCalendar=Mon,Tue,Wed,Thu,Fri *-*-* 07:58:00" in install(ctx).diff
    assert verdict(ctx).startswith("ok: At 07:58")
    box.configure(LATER)
    assert "no longer fits" in verdict(ctx)
    assert "+OnCalendar=Mon,Wed *-*-* 12:58:00" in install(ctx).diff
    assert "WakeSystem=true" in (scheduler.of(ctx).folder / wakes.TIMER).read_text()
    assert wake_step(uninstall(ctx, yes=True)).outcome == "removed"
    assert (list(box.home.iterdir()), manager.loaded(box.root), lines(box, "sudo")) == ([], {}, [])


@on_linux
@pytest.mark.parametrize(
    ("lack", "words"),
    [({"SYSTEMD_VERSION": "252.38"}, "rtcwake"), ({"NO_WAKE_ALARM": "1"}, "CAP_WAKE_ALARM")],
)
def test_a_manager_that_may_not_wake_is_left_with_nothing(box, ctx, lack, words):
    managed(box, **lack)
    step = install(ctx)
    assert (step.failed, words in step.note, list(box.home.iterdir())) == (True, True, [])


@on_linux
def test_none_is_set_for_hours_in_another_zone_than_the_machines(box, ctx):
    ctx.env["TZ"] = "ODD-3:17"
    step = install(ctx)
    assert (step.failed, "`TZ`" in step.note, list(box.home.iterdir())) == (True, True, [])
    ctx.env["TZ"] = ":/etc/localtime"
    assert install(ctx).outcome == "installed"


@on_a_mac
def test_sudo_runs_only_when_it_was_asked_for_by_name(box, ctx):
    assert install(ctx, wake=False) is None
    assert "sudo pmset repeat wake MTWRF 07:58:00" in install(ctx, dry_run=True).note
    assert lines(box, "sudo") == []
    assert [install(ctx).outcome for _ in range(2)] == ["installed", "already installed"]
    agent = plistlib.loads(scheduler.of(ctx).file(wakes.AGENT).read_bytes())
    assert agent["StartCalendarInterval"][0] == {"Weekday": 1, "Hour": 7, "Minute": 58}
    assert "until you run `sudo pmset repeat cancel`" in wake_step(uninstall(ctx, yes=True)).note
    assert lines(box, "sudo") == ["-n pmset repeat wake MTWRF 07:58:00"]


@on_a_mac
def test_a_refused_password_leaves_the_old_wake_known_as_ours(box, ctx):
    install(ctx)
    box.configure(LATER)
    (box.root / "denied").touch()
    assert install(ctx).failed
    (box.root / "denied").unlink()
    assert (install(ctx).outcome, verdict(ctx)) == ("installed", "ok: At 12:58 on Mon Wed. ")
    ctx.confirm = lambda shown, question, default: "sudo pmset repeat cancel" in str(shown)
    uninstall(ctx)
    assert (lines(box, "sched"), list(box.home.iterdir())) == ([], [])


@on_a_mac
@pytest.mark.parametrize(
    "theirs",
    [
        "  wake at 7:58AM every day\n",
        "  wake at 7:58AM weekdays only\n  shutdown at 9:00PM every day\n",
    ],
)
def test_another_s_schedule_is_neither_replaced_nor_cancelled(box, ctx, theirs):
    install(ctx)
    (box.root / "sched").write_text(theirs)
    assert "no longer set" in verdict(ctx)
    assert "has another" in install(ctx).note
    ctx.confirm = lambda *_: True
    assert "left as it is" in wake_step(uninstall(ctx)).note
    assert ((box.root / "sched").read_text(), len(lines(box, "sudo"))) == (theirs, 1)


@on_a_mac
@pytest.mark.parametrize(
    "keys", [{}, {"How do you want to go on?": "a"}, {"Set a timed wake?": "y"}]
)
def test_the_wizard_names_sudo_and_return_means_no(box, ctx, keys):
    seen = {}

    def choose(shown, question, options):
        seen[question] = str(shown)
        return (keys | {"Go ahead?": "n"}).get(question, next(iter(options)))

    ctx.choose = choose
    init(ctx, no_hooks=True, no_keys=True)
    assert ("sudo pmset" in seen.get("Set a timed wake?", "")) == ("a" not in keys.values())
    assert ("sudo pmset" in seen["Go ahead?"]) == ("y" in keys.values())


@on_linux
def test_a_day_that_starts_at_midnight_is_woken_for_on_the_day_before():
    assert Schedule.before(["mon", "sat"], "00:01") == Schedule((4, 6), 23, 59)
