import os
import signal
from datetime import datetime, timedelta

import pytest
from msgspec.structs import replace

from rig.sandbox import is_running
from rig.waiting import until
from watchbill.adapters.host import daemon
from watchbill.core import pulse, secrets_file
from watchbill.core.caller import Caller
from watchbill.core.paths import Paths
from watchbill.features.inbox.operations import dismiss, inbox, mute, unmute
from watchbill.features.watchdog import deadman, passes, plugs, table
from watchbill.features.watchdog.rules.model import Found
from watchbill.features.watchdog.telling import connecting, heartbeat, notifying

ALWAYS = (
    'day = { days = ["mo", "tu", "we", "th", "fr", "sa", "su"], start = "0:00", end = "0:00" }\n'
)
NOON = datetime(2031, 3, 5, 12).timestamp()  # noqa: DTZ001 (a Wednesday, in local time)
HOUR = 3600


def alert(name, check="item-stuck"):
    return Found(check=check, subject=name, episode="", name=name, title=f"Trouble with {name}")


@pytest.fixture
def told(ctx, webhook):
    ctx.clock.now, ctx.known_caller = NOON, Caller()
    for path in ("/one", "/two"):
        secrets_file.put(
            ctx.paths, f"apprise{path}", {"address": f"json://{webhook.address}{path}"}
        )
    return webhook


def test_one_message_the_most_severe_first_and_five_lines_at_most(ctx, told):
    passes.record(ctx, [*(alert(f"w{n}") for n in range(6)), alert("claude", "login-expired")])
    notifying.send_due(ctx)
    notifying.send_due(ctx)

    (message,) = told.messages("/one")
    lines = message.splitlines()
    assert (lines[0], lines[5:]) == ("claude: Trouble with claude", ["and 2 more"])


def test_a_muted_check_is_neither_shown_nor_sent_until_it_is_unmuted(ctx, told):
    mute(ctx, "item-stuck")
    covered = replace(alert("web"), covered=True)
    passes.record(ctx, [alert("api"), covered, alert("claude", "login-expired")])
    notifying.send_due(ctx)
    assert [entry.name for entry in inbox(ctx)] == ["claude"]
    assert told.messages("/one") == ["claude: Trouble with claude"]

    unmute(ctx, "item-stuck")
    assert {entry.name for entry in inbox(ctx)} == {"api", "claude"}


def test_a_failed_sink_is_retried_with_backoff_and_the_other_is_not_repeated(ctx, told):
    told.down.add("/one")
    passes.record(ctx, [alert("api")])
    notifying.send_due(ctx)
    assert [finding.check for finding in connecting.findings(ctx)] == ["apprise/one"]
    told.down.clear()
    notifying.send_due(ctx)
    assert told.messages("/one") == []

    ctx.clock.now += 31
    notifying.send_due(ctx)
    assert told.messages("/one") == told.messages("/two") == ["api: Trouble with api"]
    assert list(connecting.findings(ctx)) == []


def test_at_night_it_is_held_and_sent_in_the_morning_if_still_true(box, ctx, told):
    box.configure('notify.any_time = ["login-expired"]')
    ctx.clock.now += 11 * HOUR
    passes.record(ctx, [alert("passing"), alert("lasting"), alert("claude", "login-expired")])
    notifying.send_due(ctx)
    passes.record(ctx, [alert("lasting")])
    ctx.clock.now += 9 * HOUR
    notifying.send_due(ctx)

    assert told.messages("/one") == ["claude: Trouble with claude", "lasting: Trouble with lasting"]


def test_a_problem_that_returns_alerts_again_even_if_it_was_dismissed(ctx, told):
    passes.record(ctx, [alert("api")])
    dismiss(ctx, inbox(ctx)[0].id)
    notifying.send_due(ctx)
    assert (inbox(ctx), told.heard) == ([], [])

    for found in ([], [alert("api")]):
        passes.record(ctx, found)
    notifying.send_due(ctx)
    assert (len(inbox(ctx)), len(told.messages("/one"))) == (1, 1)


@pytest.mark.parametrize("content", ["{", '{"ntfy": {}}'])
def test_a_damaged_secrets_file_is_an_alert_and_stops_no_check(ctx, content):
    ctx.paths.prepare()
    ctx.paths.secrets.write_text(content)
    passes.run(ctx)
    passes.run(ctx)
    notifying.send_due(ctx)
    assert [entry.name for entry in inbox(ctx)] == ["secrets file"]


def test_passes_that_fail_hide_and_hold_nothing(ctx):
    table.set_fact(ctx.db, passes.MINDED, ["s"])
    table.set_fact(ctx.db, passes.PAUSES, {"claude": "the lid is closed"})
    daemon.claim(ctx.paths)
    try:
        for failures, held in ((0, ({"s"}, "the lid is closed")), (3, (set(), ""))):
            job = pulse.JobState(passes.JOB, None, "", failures)
            pulse.write(ctx.paths, pulse.Pulse(1, ctx.clock(), 0, (job,)))
            assert (plugs.OnSessions().minds(ctx), plugs.paused(ctx, "claude")) == held
        assert "keep failing" in deadman.deadman(ctx)
    finally:
        ctx.paths.pid.unlink()


def test_broken_settings_do_not_keep_the_dead_man_job_from_recording_why(box):
    box.configure('day.start = "soon"')
    assert "Bad value" in box.watchbill("watchdog", "deadman", check=False).stderr
    box.configure("")
    (entry,) = box.json("inbox")
    assert "cannot start: Bad value for day" in entry["title"]
    box.watchbill("down")
    assert box.json("inbox") == []


def test_a_prompt_that_waits_unseen_reaches_the_desktop_without_its_secrets(box, request):
    shown = box.root / "shown"
    for name in ("notify-send", "osascript"):
        (box.root / "bin" / name).write_text(f'#!/bin/sh\necho "$@" >> {shown}\n')
        (box.root / "bin" / name).chmod(0o755)
    box.env["DBUS_SESSION_BUS_ADDRESS"] = "unix:path=/nowhere"
    crew = request.getfixturevalue("crew")
    box.configure(f"sessions.poll_seconds = 0.2\nnotify.prompt_seconds = 0\n{ALWAYS}")
    watched, unseen = crew.start("watched"), crew.start("unseen")
    box.attach("watched")

    watched.requests("make test")
    crew.entry("watched", "permission")
    unseen.requests("deploy --token=abcdef123456")

    until(lambda: shown.exists() and "unseen" in shown.read_text())
    assert "deploy --token=[redacted]" in shown.read_text()
    assert "make test" not in shown.read_text()


def test_the_heartbeat_carries_only_counts_and_stops_when_the_passes_do(ctx, told):
    secrets_file.put(ctx.paths, "heartbeat", {"url": f"http://{told.address}/ping"})
    passes.run(ctx)
    heartbeat.beat(ctx)
    passes.record(ctx, [alert("secret-project", "source-stale")])
    heartbeat.beat(ctx)
    ctx.clock.now += 300
    heartbeat.beat(ctx)

    counts = {"waiting_sessions": 0, "open_alerts": 0, "last_morning_run": "never"}
    assert told.heard == [("/ping", counts), ("/ping/fail", counts | {"open_alerts": 1})]


def test_connecting_warns_tries_at_once_and_keeps_the_address_private(box, webhook):
    url = f"http://{webhook.address}/a-secret-check"
    refused = box.watchbill("connect", "heartbeat", url, check=False)
    assert "third party" in refused.stderr
    assert webhook.heard == []

    box.watchbill("connect", "heartbeat", "-", "--yes", input=url)
    assert webhook.heard
    holders = [
        f for f in box.state.rglob("*") if f.is_file() and b"a-secret-check" in f.read_bytes()
    ]
    assert [(f.name, f.stat().st_mode & 0o777) for f in holders] == [("secrets.json", 0o600)]
    box.watchbill("disconnect", "heartbeat")
    assert "a-secret-check" not in holders[0].read_text()


@pytest.mark.parametrize(("sink", "scheme"), [("apprise", "json"), ("heartbeat --yes", "http")])
def test_a_terminal_is_asked_for_the_address_and_does_not_show_it(box, webhook, sink, scheme):
    refused = box.watchbill("connect", *sink.split(), check=False)
    assert (refused.returncode, "in a terminal" in refused.stderr) == (2, True)

    box.start_tmux(offline=False)
    pane = box.pane("you", "sh", "-c", f"watchbill connect {sink}; echo left with $?; cat")
    pane.shows("address")
    pane.press("-l", f"{scheme}://{webhook.address}/a-secret\n")
    pane.shows("left with 0")
    assert webhook.heard[0][0] == "/a-secret"
    assert "a-secret" not in pane.screen()


def test_a_dash_in_a_terminal_says_how_to_end_the_text(box, webhook):
    box.start_tmux(offline=False)
    pane = box.pane("you", "sh", "-c", "watchbill connect apprise -; cat")
    pane.shows("then Ctrl+d")
    pane.press(f"json://{webhook.address}/one", "Enter", "C-d")
    pane.shows("A test message was sent.")


@pytest.mark.in_turn
@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSTOP], ids=["dead", "hung"])
def test_the_dead_man_job_restarts_the_daemon_and_tells(box, webhook, how):
    box.configure(ALWAYS)
    box.watchbill("connect", "apprise", f"json://{webhook.address}/one")
    process = box.up()
    assert box.watchbill("watchdog", "deadman").stdout == "The daemon is well.\n"

    process.send_signal(how)
    until(lambda: how == signal.SIGSTOP or not is_running(process))
    (box.state / "pulse").unlink()  # As stale as it would soon be.
    box.watchbill("watchdog", "deadman")

    assert box.json("status")["daemon"]["pid"] not in (None, process.pid)
    (entry,) = box.json("inbox")
    assert entry["facts"]["check"] == "daemon-stale"
    assert webhook.messages("/one")[1:] == [f"daemon: {entry['title']}"]


def test_a_deliberate_stop_holds_until_the_next_morning(box):
    box.configure(ALWAYS)
    box.up()
    box.watchbill("down")
    tomorrow = (datetime.now() + timedelta(minutes=5)).timestamp()  # noqa: DTZ005 (past any midnight)
    os.utime(Paths.of(box.env).stopped, (tomorrow, tomorrow))
    box.watchbill("watchdog", "deadman")
    assert box.json("status")["daemon"]["pid"] is None

    os.utime(Paths.of(box.env).stopped, (0, 0))
    box.watchbill("watchdog", "deadman")
    assert box.json("status")["daemon"]["pid"]
    assert box.json("inbox") == []
