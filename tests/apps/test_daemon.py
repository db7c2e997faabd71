"""The daemon, the thin client and the command line."""

import json
import os
import signal
import socket
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import pytest

from rig.puppets import Puppet
from rig.sandbox import is_running
from rig.waiting import until
from watchbill.apps import assembly
from watchbill.apps.cli import local
from watchbill.apps.daemon import last_good
from watchbill.apps.daemon.connections import Connections
from watchbill.apps.daemon.jobs import Runner
from watchbill.core import wire
from watchbill.core.feature import Job
from watchbill.core.settings import Settings

STUCK = '{"event": "stuck", "session": "job"}'


def test_many_ups_make_one_daemon_and_down_leaves_agents_running(box):
    api = Puppet(box, "api")
    with ThreadPoolExecutor(5) as pool:
        (pid,) = set(pool.map(lambda _: box.json("up")["daemon"]["pid"], range(5)))
    daemon = box.adopt(pid)
    assert box.json("status")["daemon"]["healthy"]
    box.watchbill("down")
    assert box.json("status")["daemon"]["pid"] is None
    until(lambda: not is_running(daemon))  # The kernel may still be ending its last threads.
    api.requests("ls")
    assert [entry["detail"] for entry in box.json("inbox")] == ["ls"]


def test_a_served_command_imports_next_to_nothing(crew):
    def imported(*arguments):
        lines = crew.box.run(sys.executable, "-X", "importtime", *arguments).stderr.splitlines()
        return {line.rpartition("|")[2].strip() for line in lines}

    ours = imported("-c", "from watchbill.client import main; main()", "inbox")
    extra = ours - imported("-c", "pass")
    assert {name for name in extra if not name.startswith("watchbill")} <= {"_socket", "fcntl"}


def test_a_frozen_daemon_is_worked_around_and_replaced_by_up(crew):
    crew.daemon.send_signal(signal.SIGSTOP)
    crew.box.watchbill("event", STUCK)
    assert "hung" in crew.box.watchbill("doctor", check=False).stdout
    assert crew.box.up() != crew.daemon
    crew.inbox_is("job")


@pytest.fixture
def fake_daemon(box):
    """Greets as the given build, takes a request, and dies."""
    box.configure("")

    def serve(listener, build):
        with listener, listener.accept()[0] as connection:
            connection.sendall(f"1 {build}\n".encode())
            connection.makefile("rb").read()

    def start(build):
        listener = socket.socket(socket.AF_UNIX)
        listener.bind(str(box.state / wire.SOCKET))
        listener.listen()
        threading.Thread(target=serve, args=(listener, build), daemon=True).start()

    return start


def test_a_command_that_was_sent_is_never_run_again(box, fake_daemon):
    fake_daemon(wire.build_id())
    done = box.watchbill("event", STUCK, check=False)
    assert (done.returncode, "outcome is unknown" in done.stderr) == (1, True)
    assert box.json("inbox") == []


def test_a_daemon_of_another_build_is_not_sent_the_command(box, fake_daemon):
    fake_daemon("older")
    box.watchbill("event", STUCK)
    assert len(box.json("inbox")) == 1


def test_a_home_too_long_for_a_socket_path_works(box):
    box.env["WATCHBILL_HOME"] = str(box.root / ("long" * 40))
    assert box.up().pid == box.json("status")["daemon"]["pid"]


def test_a_file_that_is_being_saved_lifts_no_budget(tmp_path):
    file = tmp_path / "config.toml"
    file.write_text("budgets.day_usd = 5")
    current = last_good.LastGood(file, {}, Settings())
    assert current().budgets.day_usd == 5

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(last_good, "SAVING_SECONDS", 3600)
        file.write_text("")
        assert current().budgets.day_usd == 5
        os.utime(file, (0, 0))
        assert current().budgets.day_usd == 0


def test_edits_apply_at_once_and_a_bad_one_keeps_the_last_good(crew):
    def snoozed():
        before, done = time.time(), crew.box.watchbill("snooze", "job", "--json")
        end = datetime.fromisoformat(json.loads(done.stdout)["until"]).timestamp()
        return round((end - before) / 3600), "inbox.snooze_minutes" in done.stderr

    crew.ask("event", STUCK)
    crew.box.configure("inbox.snooze_minutes = 120")
    assert snoozed() == (2, False)
    crew.box.configure("inbox.snooze_minutes = 'long'")
    assert snoozed() == (2, True)
    crew.waiting("api")
    crew.box.watchbill("down")
    assert "inbox.snooze_minutes" in crew.box.watchbill("up", check=False).stderr


def test_a_failing_watch_is_never_taken_for_calm(crew):
    (crew.box.state / "spool/1.0").mkdir()
    until(lambda: not crew.ask("status")["daemon"]["healthy"])
    assert "✗" in crew.box.watchbill("segment").stdout
    assert "out of date" in crew.box.watchbill("inbox").stderr
    assert "job signals" in crew.box.watchbill("doctor", check=False).stdout
    (crew.box.state / "spool/1.0").rmdir()
    until(lambda: crew.ask("status")["daemon"]["healthy"])


def test_a_job_that_overruns_is_reported(ctx):
    release = threading.Event()
    job = Job("slow", lambda _: release.wait() and None, lambda _: 9999, limit=0)
    runner = Runner(job, ctx, Connections(), Settings, lambda: None)
    runner.start()
    assert "has run for over" in until(lambda: runner.state().problem)
    release.set()
    until(lambda: runner.state().last_success and not runner.state().problem)


@pytest.mark.parametrize("name", [*assembly.OPERATIONS, "demo", "daemon", "detect"])
def test_every_command_has_help_and_rejects_unknown_options_before_acting(box, name, capsys):
    def exit_code(option):
        return local.run(([*name.split(), option], str(box.root), box.env, 0, b""))[0]

    assert (exit_code("--help"), "Usage:" in capsys.readouterr().out) == (0, True)
    assert exit_code("--nonsense") == 2
    assert not box.state.exists()


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["dismiss", "nobody"], 1),
        (["explain", "nobody"], 1),
        (["skip"], 1),
        (["popup"], 1),
        (["snooze", "nobody", "soon"], 2),
        (["event", "{"], 2),
        (["explain", "\udcff"], 2),
        (["inbox", "one", "extra"], 2),
        (["nonsense"], 2),
    ],
)
def test_errors_read_the_same_with_and_without_the_daemon(box, arguments, code):
    alone = box.watchbill(*arguments, check=False)
    box.up()
    served = box.watchbill(*arguments, check=False)
    assert (alone.returncode, served.returncode, alone.stderr) == (code, code, served.stderr)
    assert "Traceback" not in alone.stderr
    assert "Internal error" not in alone.stderr


def test_outside_text_never_reaches_a_terminal_as_an_escape(crew):
    hostile = "\x1b]0;title\x07\x9b2J"
    fields = dict.fromkeys(["name", "agent", "title", "detail", "cwd"], hostile)
    session = crew.ask("event", json.dumps(json.loads(STUCK) | fields))["session"]
    for command in (
        ["inbox"],
        ["sessions"],
        ["explain", session],
        ["jump", session],
        ["mute", session],
    ):
        done = crew.box.watchbill(*command, check=False)
        assert "␛]0;title" in done.stdout + done.stderr
        assert not set("\x1b\x07\x9b") & set(done.stdout + done.stderr)


def test_too_much_input_is_refused(box):
    assert (
        "larger than 8 MB" in box.watchbill("event", "-", input="x" * (9 << 20), check=False).stderr
    )
