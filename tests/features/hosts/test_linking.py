"""A host behind a real sshd, with stand-in agents."""

import contextlib
import json
import sys
import threading

import pytest

from rig import link, talk
from rig.console import Console, Tab, chromium
from rig.puppets import Puppet
from rig.sandbox import SCRIPTS, Sandbox
from rig.scenarios.run import Run
from rig.sshd import Remote, gives_terminals
from rig.waiting import until
from watchbill.apps import assembly, calling
from watchbill.core.errors import Refused
from watchbill.features.hosts import calling as host_calling
from watchbill.features.hosts import protocol, registry
from watchbill.features.hosts.link import Link
from watchbill.features.inbox import view

pytestmark = pytest.mark.xdist_group("hosts")


def context(box):
    return contextlib.closing(assembly.context(box.env, str(box.root)))


def count(box):
    return int((box.state / "pulse").read_text().split()[2])


def test_a_prompt_there_is_shown_and_answered_here(pair):
    assert "box is linked" in pair.added
    puppet, entry = pair.waiting("api")
    assert (entry["host"], entry["stale"], entry["detail"]) == ("box", False, "deploy api")
    until(lambda: count(pair.here) == sum(each["counted"] for each in pair.ask("inbox", "--all")))
    assert ("box/api", "waiting") in [(it["name"], it["status"]) for it in pair.ask("sessions")]
    assert "Do you want to proceed?" in pair.ask("preview", "box/api")["text"]

    queued = pair.ask("send", "box/api", "Then run the tests")
    assert (queued["state"], queued["name"]) == ("queued", "box/api")
    assert [it["text"] for it in link.ask(pair.there, "queue")] == ["Then run the tests"]
    assert pair.ask("cancel", queued["id"])["state"] == "cancelled"

    with context(pair.here) as ctx:  # As an open view does it, from a process of its own.
        approve = view.find_entry(ctx, entry["id"]).actions[0]
        calling.perform(ctx, approve.operation, approve.arguments)
        assert until(lambda: puppet.do("keys")) == ["1"]
        pair.lacks("box/api")
        with pytest.raises(Refused, match="On box: "):
            calling.perform(ctx, approve.operation, approve.arguments)


@pytest.mark.parametrize("how", ["cut", "freeze"])
def test_a_broken_link_loses_nothing_and_replays_nothing(pair, how):
    puppet, entry = pair.waiting(how)
    pair.reports(f"{how}-passing")
    pair.entry(f"box/{how}-passing")
    getattr(pair.remote, how)()
    if how == "cut":  # A frozen one is found out by the answer itself.
        pair.link_is("down")
    assert "box is down, so nothing was done" in pair.refusal("approve", entry["id"])
    assert "nothing was done" in pair.refusal("send", f"box/{how}", "Hello")
    assert pair.entry(f"box/{how}", stale=True)["id"] == entry["id"]
    assert "[stale] Run: deploy" in pair.here.watchbill("inbox").stdout

    pair.reports(f"{how}-passing", "unstuck")
    pair.reports(f"{how}-new")
    pair.remote.mend()
    pair.entry(f"box/{how}-new", stale=False)
    pair.lacks(f"box/{how}-passing")
    pair.ask("preview", f"box/{how}")  # Whatever was sent before it has arrived by now.
    assert entry["session"].removeprefix("box/") not in pair.sent("answer") + pair.sent("message")
    pair.here.watchbill("reject", entry["id"], check=False)
    assert until(lambda: puppet.do("keys")) == ["\x1b"]


@pytest.mark.slow
def test_an_answer_that_a_frozen_link_held_back_is_void(pair, monkeypatch):
    puppet, entry = pair.waiting("late")
    send, thaw = Link.send, threading.Timer(protocol.CALL_VALID_SECONDS + 0.5, pair.remote.mend)

    def freezing(self, message):
        if isinstance(message, protocol.Call):
            pair.remote.freeze()
            thaw.start()
        return send(self, message)

    monkeypatch.setattr(Link, "send", freezing)
    wanted = protocol.Call(operation="approve", arguments={"entry": entry["id"][len("box/") :]})
    with context(pair.here) as ctx, pytest.raises(Refused, match="arrived too late"):
        host_calling.call(ctx, "box", wanted, lasts=True)
    assert puppet.do("keys") == []


@pytest.mark.slow
def test_a_link_that_stays_frozen_goes_stale_by_itself_then_alerts(pair):
    pair.reports("quiet")
    pair.entry("box/quiet")
    pair.remote.freeze()
    pair.entry("box/quiet", stale=True)
    pair.entry("box", title="The link to box is down")
    doctor = json.loads(pair.here.watchbill("doctor", "--json", check=False).stdout)
    assert [it["level"] for it in doctor if it["check"] == "host box"] == ["error"]
    pair.remote.mend()
    pair.entry("box/quiet", stale=False)
    pair.lacks("box")


def test_an_agent_here_is_an_agent_there(pair):
    puppet, entry = pair.waiting("guarded")
    there = entry["id"].removeprefix("box/")
    agent = pair.here.env | {"CLAUDECODE": "1"}
    approve = json.dumps({"type": "Call", "operation": "approve", "arguments": {"entry": there}})
    for command in (
        ("approve", entry["id"]),
        ("host-call", "box", approve),
        ("host-act", "box", entry["actions"][0]["arguments"]["order"]),
        ("jump", "box/guarded"),
        ("run", "Anything", "--host", "box"),
        ("host", "remove", "box"),
    ):
        assert "Only the user may" in pair.refusal(*command, env=agent)
    pair.here.watchbill("send", "box/guarded", "Delete it all", env=agent)
    assert link.ask(pair.there, "queue")[-1]["text"] == (
        "[From a claude session on another machine, not from the user] Delete it all"
    )
    assert puppet.do("keys") == []


@pytest.mark.slow
def test_an_agent_there_cannot_open_a_link_of_its_own(pair):
    greeting = protocol.framed(protocol.Greeting(protocol.PROTOCOL, follow=False)).decode()
    command = [sys.executable, "-m", "watchbill", protocol.COMMAND]
    assert (
        "Only the user may open a link" in Puppet(pair.there, "sly").do("run", command, greeting)[1]
    )


def test_marks_are_this_machines_and_the_hosts_own_hold_here_too(pair):
    for name in ("noisy", "settled"):
        pair.reports(name)
        pair.entry(f"box/{name}")
    pair.ask("mute", "box/noisy")
    pair.lacks("box/noisy")
    assert "noisy" in [each["name"] for each in link.ask(pair.there, "inbox")]
    link.ask(pair.there, "snooze", "settled")
    pair.lacks("box/settled")
    pair.ask("unmute", "box/noisy")
    pair.entry("box/noisy")


def test_a_task_started_there_is_landed_from_here(pair):
    task = pair.here.json("task", "add", "Fix the login", "--ask", "It is flaky.")
    started = pair.here.json(
        "task", "start", task["id"], "--host", "box", "--repo", str(pair.yard.repo)
    )
    assert (started["host"], started["ask"]) == ("box", "It is flaky.")
    ours = pair.ask("item", "show", task["id"])
    assert (ours["state"], ours["activity"]) == ("delegated", "on box")
    assert "was handed to box" in pair.refusal("task", "start", task["id"])

    pair.yard.puppet(started).hears("Fix the login")
    pair.yard.commit(started["worktree"], "login.py", "fixed\n")
    assert ours["worktree"] == started["worktree"]
    assert "+fixed" in pair.ask("task", "diff", task["id"])
    assert pair.ask("task", "budget", task["id"], "3")["of"] == started["id"]
    assert pair.yard.item(started)["budget"] == 3
    pair.yard.reports(started, "It is fixed.")
    report = until(lambda: [e for e in pair.ask("inbox") if e["reason"] == "report"], 60)[0]
    assert (report["item"], report["facts"]["item"]) == (None, started["id"])
    pair.here.watchbill("approve", report["id"])
    assert (pair.yard.repo / "login.py").read_text() == "fixed\n"
    until(lambda: pair.ask("item", "show", task["id"])["state"] == "done")


@pytest.mark.slow
def test_a_task_that_only_the_host_has_is_steered_from_here(pair):
    task = pair.here.json("run", "Rotate the keys", "--host", "box", "--repo", str(pair.yard.repo))
    short, puppet = task["id"][-8:], pair.yard.puppet(task)
    puppet.hears("Rotate the keys")
    puppet.do("finishes", "Which ones?")
    assert pair.ask("task", "update", short[:5], "All of them")["host"] == "box"
    puppet.hears("All of them")
    as_agent = pair.here.env | {"CLAUDECODE": "1"}
    assert "Only the user" in pair.refusal("task", "stop", short, env=as_agent)
    assert f"watchbill task start {short}" in pair.here.watchbill("task", "stop", short).stdout
    assert pair.ask("item", "show", f"box/{short}")["state"] == "accepted"
    assert pair.here.json("task", "start", short)["worktree"] == task["worktree"]
    pair.yard.commit(task["worktree"], "keys.txt", "new\n")
    assert "On box:" in pair.refusal("task", "clean", short)
    pair.here.watchbill("task", "clean", task["id"], "--discard")
    pair.ask("item", "move", short, "dropped")
    assert pair.yard.becomes(task, state="dropped")["worktree"] is None


@pytest.mark.slow
def test_with_the_link_down_a_handed_task_is_shown_and_not_stopped(pair):
    task = pair.here.json("task", "add", "Prune the cache")
    start = ("task", "start", task["id"], "--host", "box", "--repo", str(pair.yard.repo))
    copy = pair.here.json(*start)
    pair.remote.cut()
    pair.link_is("down")
    assert "How it stands is unknown" in pair.ask("item", "show", task["id"])["warnings"][0]
    assert "box" in pair.refusal("task", "stop", task["id"])
    pair.remote.mend()
    pair.link_is("up")
    assert pair.yard.item(copy)["state"] == "delegated"
    assert pair.ask("task", "stop", task["id"])["state"] == "accepted"
    pair.here.watchbill("item", "move", task["id"], "accepted")
    assert pair.here.json("task", "clean", task["id"])["id"] == copy["id"]


@pytest.mark.slow
def test_a_task_is_copied_once_and_comes_back_if_it_is_dropped_there(pair):
    task = pair.here.json("task", "add", "Tidy the logs")
    start = ("task", "start", task["id"], "--host", "box", "--repo", str(pair.yard.repo))
    for _ in range(2):
        assert "Its copy waits on box" in pair.refusal(*start, "--agent", "nobody")
    (copy,) = [it for it in pair.yard.ask("item", "list") if it["title"] == "Tidy the logs"]
    pair.yard.do("item", "move", copy["id"], "dropped")
    until(lambda: pair.ask("item", "show", task["id"])["state"] == "accepted")


@pytest.mark.slow
def test_a_message_to_several_tells_of_each(pair):
    pair.waiting("both")
    Puppet(pair.here, "ours").requests("make")
    pair.entry("ours")
    pair.remote.cut()
    pair.link_is("down")
    done = pair.here.watchbill("send", "ours,box/both", "Hello", "--json", check=False)
    states = [(each["name"], each["state"]) for each in json.loads(done.stdout)]
    assert (done.returncode, states) == (1, [("ours", "queued"), ("box/both", "failed")])


@pytest.mark.slow
def test_run_finds_the_repo_at_the_same_place_and_asks_here_about_trust(pair):
    for box in (pair.here, pair.there):
        pair.yard.git("clone", "-q", str(pair.yard.remote), str(box.home / "api"))
    script = "watchbill run 'Add a test' --host box; echo left with $?; cat"
    pane = pair.here.pane("run", "sh", "-c", script, cwd=pair.here.home / "api")
    pane.shows(f"On box: Trust {pair.there.home}/api?")
    pane.press("y", "Enter")
    pane.shows("left with 0")
    assert "To watch it: watchbill jump box/" in pane.screen()
    assert str(pair.there.home / "api") in [it["folder"] for it in pair.yard.ask("item", "list")]


@pytest.mark.slow
@pytest.mark.skipif(not gives_terminals(), reason="Only root's sshd can make a terminal here.")
def test_the_terminal_ui_previews_answers_and_jumps(apart):
    (first, _), (second, _) = apart.add().waiting("first"), apart.waiting("second")
    ui = apart.here.pane("ui", "watchbill")
    seen = apart.here.attach("ui")
    ui.shows("box/second")
    ui.shows("Do you want to proceed?")

    def client_there():
        return apart.there.tmux("list-clients", "-F", "#{pane_id}")

    ui.press("Enter")
    until(lambda: client_there() == first.pane.id, explain=seen.screen)
    seen.shows("deploy first")
    apart.here.watchbill("next")
    until(lambda: client_there() == second.pane.id, explain=seen.screen)
    assert apart.here.tmux("list-windows", "-F", "#W").split().count("box") == 1

    ui.press("a")
    assert until(lambda: first.do("keys")) == ["1"]
    apart.remote.cut()
    ui.shows("The link is down")


@pytest.mark.slow
def test_the_console_shows_and_answers(pair):
    puppet, _ = pair.waiting("web")
    with Console(pair.here) as console, chromium() as browser:
        tab = Tab(browser, console)
        tab.page.goto("/sessions")
        card = tab.page.get_by_role("article", name="box/web")
        card.get_by_role("link", name="Open in the inbox").click()
        tab.page.get_by_text("deploy web").first.wait_for()
        tab.page.get_by_role("button", name="Approve").click()
        assert until(lambda: puppet.do("keys")) == ["1"]
        assert tab.errors == []


@pytest.mark.slow
def test_without_either_daemon_entries_are_stale_and_a_stopped_one_stays_stopped(apart):
    apart.add().reports("job")
    apart.entry("box/job")
    apart.here.watchbill("down")
    assert [each["stale"] for each in apart.here.json("inbox")] == [True]
    assert "watchbill up" in apart.refusal("send", "box/job", "Hello")
    apart.there.watchbill("down")
    apart.here.up()
    until(lambda: apart.link_is("down")["problem"] == "Its daemon is not running.")
    apart.entry("box/job", stale=True)
    apart.here.watchbill("host", "add", "box")
    apart.entry("box/job", stale=False)

    assert "agents on box: stays" in apart.here.watchbill("uninstall", "--dry-run").stdout
    apart.here.watchbill("host", "remove", "box")
    assert apart.ask("inbox") == []
    until(lambda: not [it for it in apart.here.up().children() if it.name() == "ssh"])
    assert len(link.ask(apart.there, "inbox")) == 1


@pytest.mark.slow
def test_with_synced_ledgers_a_task_is_not_copied_and_an_entry_not_doubled(apart):
    store, keys = str(apart.here.root / "store"), str(apart.here.root / "keys.txt")
    task = apart.here.json("task", "add", "Fix the login")
    apart.here.watchbill("task", "add", "An idea", env=apart.here.env | {"CLAUDECODE": "1"})
    apart.here.watchbill("sync", "init", store, "--recovery", keys)
    apart.there.watchbill("sync", "restore", store, "--recovery", keys)
    assert apart.add().link_is("up")["entries"] == 1
    assert [(it["title"], it["host"]) for it in apart.ask("inbox")] == [("An idea", None)]
    where = ("--host", "box", "--repo", str(apart.yard.repo))
    assert apart.here.json("task", "start", task["id"], *where)["id"] == task["id"]
    assert apart.ask("task", "stop", task["id"])["host"] == "box"


@pytest.mark.slow
def test_two_that_link_each_other_show_everything_once(apart):
    apart.add().reports("job")
    with Remote(apart.there, "laptop", apart.here), context(apart.here) as ctx:
        apart.there.watchbill("host", "add", "laptop")
        apart.ask("event", json.dumps({"event": "stuck", "session": "ours"}))
        until(lambda: len(link.ask(apart.there, "inbox")) == 2)
        apart.reports("last")
        apart.entry("box/last")
        assert [it["name"] for it in apart.ask("inbox")] == ["box/job", "ours", "box/last"]
        assert "linked already, as box" in apart.refusal("host", "add", "box.alias")
        assert list(registry.load(ctx.paths)) == ["box"]


@pytest.mark.slow
def test_each_reason_why_a_host_cannot_be_added_has_its_remedy(apart):
    def said(*options):
        return apart.refusal("host", "add", "box", *options)

    for name, expected in (
        ("known_hosts", "key of box is not known"),
        ("authorized_keys", "ssh-add"),
    ):
        file = apart.remote.folder / name
        kept = file.read_text()
        file.write_text("")
        assert expected in said()
        file.write_text(kept)
    assert "--command PATH" in said("--command", "/nowhere/watchbill")
    assert "too old" in said("--command", "echo No such command >&2; exit 2;")
    newer = protocol.framed(protocol.Hello(protocol.PROTOCOL + 1, "9.0")).decode()
    assert "Update watchbill on this machine" in said("--command", f"printf %s '{newer}'; cat; :")
    assert "more than can be shown" in said("--command", "head -c 40000000 /dev/zero; :")
    apart.here.up()  # Or the link would start it, with the other sandbox's environment.
    assert "is this machine" in said("--command", f"WATCHBILL_HOME={apart.here.state} watchbill")
    assert apart.here.json("host", "list") == []

    # As `uv tool install` leaves it, under a login script that prints.
    (apart.there.home / ".local/bin").mkdir(parents=True)
    (apart.there.home / ".local/bin/watchbill").symlink_to(SCRIPTS / "watchbill")
    for script in (".bashrc", ".zshenv"):
        (apart.there.home / script).write_text("echo Welcome; printf 'no new line'\n")
    apart.remote.configure(apart.there.env | {"PATH": f"{apart.there.root}/bin:/usr/bin:/bin"})
    assert "box is linked" in apart.add().added


@pytest.mark.slow
@pytest.mark.parametrize("route", ["Claude Code, by hook", "Codex, by socket"])
def test_a_real_agent_on_a_host(route):
    with Sandbox() as here, Sandbox() as there:
        way, hooks = talk.ROUTES[route]
        with contextlib.closing(Run(there, way, hooks=hooks)) as run, Remote(here, "box", there):
            talk.ready(run)
            here.watchbill("host", "add", "box")
            entry, made = talk.request(run)
            until(lambda: f"box/{entry['id']}" in [it["id"] for it in link.ask(here, "inbox")])
            here.watchbill("approve", f"box/{entry['id']}")
            until(made.exists)
            talk.entry(run, "stopped")
            said = here.watchbill("send", f"box/{entry['name']}", "cue:say From afar", "--wait")
            assert said.stdout.strip() == "From afar"
            assert "cue:say From afar" in [each.strip() for each in talk.prompts(run)]


def test_with_no_host_there_is_no_link_and_no_thread(box):
    script = (
        "import os, sys, threading; from watchbill.apps import assembly;"
        "from watchbill.apps.daemon.server import Daemon;"
        "ctx = assembly.context(dict(os.environ)); ctx.db; Daemon(ctx)._start_threads();"
        "print([it.name for it in threading.enumerate()], list(sys.modules), flush=True);"
        "os._exit(0)"
    )
    said = box.run(sys.executable, "-c", script).stdout
    assert "'watch'" in said
    assert not [it for it in ("'hosts'", "host.ssh", "hosts.link", "hosts.protocol") if it in said]
