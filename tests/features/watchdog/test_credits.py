"""Against a stand-in: the real dialog needs a subscription."""

import sys

import pytest
from msgspec.structs import replace

from rig.waiting import until
from watchbill.adapters.agents.reading import Reason
from watchbill.core.outbox import State
from watchbill.core.settings import Settings
from watchbill.core.settings.watching import Day
from watchbill.features.watchdog.rules import credit_rules
from watchbill.features.watchdog.rules.model import Memory, Request, Scene, Stopped
from watchbill.features.watchdog.rules.reading import Pass

DAYS = ("mo", "tu", "we", "th", "fr", "sa", "su")
CAP, NOW = "Your credit balance is too low", 1.9e9
AGENT = f"""
import os, pathlib, sys, tty
from watchbill.adapters.agents.claude.stand_in import ClaudeStandIn
me, home = ClaudeStandIn(dict(os.environ)), pathlib.Path.home()
tty.setcbreak(0)
if sys.argv[1:] == ["capped"]:
    me.prompted("Work")
    text = dict(type="text", text="{CAP}")
    me._assistant(text, "stop_sequence", isApiErrorMessage=True, error="billing_error")
    me.drafts("")
me.drafts(os.read(0, 99).decode())
os.read(0, 1)
me.stage.draw([(home / "dialog").read_text(), "1. Yes"], "")
if key := os.read(0, 1):
    with (home / "pressed").open("ab") as pressed:
        pressed.write(key)
me.stage.draw(["Sent"], "")
os.read(0, 1)
"""


@pytest.mark.parametrize(
    ("message", "days", "last", "is_due"),
    [
        (CAP, DAYS, None, True),
        (CAP, (), None, False),
        ("Usage limit reached", DAYS, None, False),
        (CAP, DAYS, Request(NOW - 5, State.FAILED), False),
        (CAP, DAYS, Request(NOW - 99, State.DONE), False),
        (CAP, DAYS, Request(NOW - 99, State.UNCONFIRMED), False),
        (CAP, DAYS, Request(NOW - 99, State.DONE, is_answered=True), True),
    ],
)
def test_once_for_a_cap_in_working_hours_and_never_while_pending(message, days, last, is_due):
    one = Stopped(session="s", name="s", agent="a", reason=Reason.LIMIT, message="", at=NOW - 9)
    scene = Scene(now=NOW, stopped=(replace(one, message=message),))
    it = Pass(Memory(), scene, Settings(day=Day(days=days, start="0:00", end="0:00")))
    assert bool(credit_rules.due(it, "a", last)) == is_due


@pytest.mark.in_turn
@pytest.mark.parametrize(
    ("dialog", "said", "keys"),
    [("Ask for $50?", "credits requested", "1"), ("Ask for $500?", "was not confirmed", "")],
)
def test_only_the_recorded_dialog_is_confirmed(box, dialog, said, keys):
    script, pressed = box.root / "claude", box.home / "pressed"
    script.write_text(AGENT)
    (box.root / "bin/claude").write_text(f'#!/bin/sh\nexec {sys.executable} {script} "$@"\n')
    (box.root / "bin/claude").chmod(0o755)
    hours = f'day = {{ days = {list(DAYS)}, start = "0:00", end = "0:00" }}'
    box.configure(f"{hours}\nwatchdog.seconds = 0.5\nsessions.poll_seconds = 0.2")
    box.start_tmux()
    pressed.touch()
    (box.home / "dialog").write_text("Ask for $50?")
    done = box.watchbill("watchdog", "credits", "claude", "--command=/more", "--key=1", "--yes")
    assert (done.stdout.splitlines()[:2], pressed.read_text()) == (["Ask for $50?", "1. Yes"], "")

    (box.home / "dialog").write_text(dialog)
    box.pane("mine", "claude", "capped")
    until(
        lambda: any(said in entry["title"] for entry in box.json("inbox")),
        40,
        explain=lambda: box.json("inbox"),
    )
    assert pressed.read_text() == keys
    assert box.tmux("list-panes", "-a", "-F", "#{session_name}") == "mine"
    assert [each["what"] for each in box.json("watchdog", "log")].count("credits") == 1
