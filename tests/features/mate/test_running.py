"""The mate as a stand-in, under a real daemon."""

import json
import os
import signal
import sys

import pytest

from rig.puppets import Puppet
from rig.waiting import until
from rig.yard import Yard
from watchbill.core import store
from watchbill.features.mate import plugs, running, table
from watchbill.features.watchdog.rules.checks import CHECKS
from watchbill.features.workers.roster import Roster
from watchbill.features.workers.running import stopping

QUICK = """
mate.newest_seconds = 0
mate.idle_seconds = 0
mate.check_in_idle_seconds = 0
day.days = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
day.start = "00:00"
day.end = "00:00"
watchdog.seconds = 0.3
"""


class Cabin(Yard):
    def start(self, ctx):
        self.ctx = ctx
        self.do("mate", "--detach")
        return self.mate()

    def mate(self):
        return Puppet.launched(self.box, table.load(self.ctx.db).worker)

    def status(self, **wanted):
        def matches():
            found = self.do("mate", "--status")
            return found if wanted.items() <= found.items() else None

        return until(matches, explain=lambda: self.do("mate", "--status"))

    def comes_back(self, earlier):
        until(lambda: self.do("mate", "--status")["session"] not in (None, earlier))
        return self.mate()


@pytest.fixture
def cabin(box):
    return Cabin(box, settings=QUICK)


def test_it_is_neither_the_user_nor_a_worker(cabin, ctx):
    mate = cabin.start(ctx)
    assert "Each observer's last success" in mate.hears("morning report")
    mate.do("finishes", "Good morning.")
    cabin.status(status="idle")
    assert [each["role"] for each in cabin.ask("sessions")] == ["mate"]
    assert cabin.ask("inbox") == []

    def runs(*arguments):
        return mate.do("run", [sys.executable, "-m", "watchbill", *arguments])

    task = json.loads(runs("task", "add", "Fix the login", "--json")[1])
    (entry,) = cabin.ask("inbox")
    assert task["state"] == "proposed"
    assert "this was run by the mate" in runs("approve", entry["id"])[1]
    assert cabin.status()["events"] == 0  # It knows what it did itself.
    assert "takes no task" in cabin.refusal("run", "Tidy up", "--to", "mate")
    for tool, given in (("Write", {"file_path": "/tmp/a"}), ("Bash", {"command": "echo >a.py"})):
        code, said = mate.do("hook", "PreToolUse", {"tool_name": tool, "tool_input": given})
        assert (code, "you may change no file" in said) == (2, True)
    reading = {"tool_name": "Bash", "tool_input": {"command": "cat notes.md 2>/dev/null"}}
    assert mate.do("hook", "PreToolUse", reading) == [0, ""]
    assert entry["id"] in mate.do("hook", "SessionStart", {"source": "compact"})[1]
    mate.do("hook", "PostCompact", {"compact_summary": "Nothing much."})
    assert "summary left these out" in mate.do("hook", "UserPromptSubmit", {"prompt": "So?"})[1]

    mate.finishes("It waits for your key.")
    until(lambda: "It waits for your key." in [each["title"] for each in cabin.ask("inbox")])

    assert "the mate" in json.dumps(cabin.do("uninstall", "--yes", "--purge"))
    assert not (cabin.box.state / "mate").exists()
    assert not ctx.paths.database.exists()


def test_events_wait_through_a_turn_a_crash_and_a_new_day(cabin, ctx):
    mate = cabin.start(ctx)
    mate.hears("morning report")
    cabin.do("outreach", "add", "Which region?", "--to", "Ada")
    first = cabin.status(events=1, held="it is busy")["session"]
    (stall,) = until(lambda: list(plugs.alarms(ctx)))
    assert (stall.check in CHECKS, stall.grace) == (True, 600)
    with store.transaction(ctx.db):
        table.change(ctx.db, opened_at=ctx.clock() - 2 * 86400)
    os.kill(cabin.ask("status")["daemon"]["pid"], signal.SIGKILL)
    until(lambda: not cabin.do("status")["daemon"]["pid"])

    cabin.box.up()
    assert "once it is idle" in running.begin_the_day(ctx)
    mate.do("finishes", "Good morning.")
    mate = cabin.comes_back(first)
    mate.hears("morning report")
    assert "--resume" not in mate.do("launch")[0]
    mate.do("finishes", "Good morning.")
    mate.hears("Which region?")
    cabin.status(events=0, deliveries=1)
    until(lambda: not list(plugs.alarms(ctx)))

    cabin.configure(f"{QUICK}mate.check_in_minutes = 0.001\nmate.quiet_hours = 0")
    mate.do("finishes", "Noted.")
    cabin.status(deliveries=2)
    assert "Which region?" not in mate.hears("Check-in")


def test_the_watchdog_relaunches_it_until_it_is_turned_off(cabin, ctx):
    cabin.configure(f'{QUICK}mate.opening = "idle"\nwatchdog.mate_minutes = 0.01')
    mate = cabin.start(ctx)
    assert mate.do("prompts") == []
    assert "last success" in mate.do("hook", "UserPromptSubmit", {"prompt": "Hello"})[1]
    mate.finishes("Hello.")
    first = cabin.status(status="idle")["session"]

    os.kill(mate.do("pid"), signal.SIGKILL)
    assert "--resume" in cabin.comes_back(first).do("launch")[0]

    before = running.find(Roster(ctx)).worker
    assert cabin.do("mate", "--stop")["status"] == "off"
    # As the daemon does if it looks while the mate is being ended.
    stopping.end_as_failed(ctx, before, "Its last words.")

    def left():
        return cabin.ask("sessions") + cabin.ask("inbox")

    until(lambda: not left(), explain=left)
    assert cabin.do("restore", "--dry-run") == []
