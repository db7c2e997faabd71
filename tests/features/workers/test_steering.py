"""A worker at work: telling it things, stopping it, taking it over, and what it may do."""

import json
import os
from pathlib import Path

import psutil

from rig.puppets import Puppet
from rig.sandbox import is_running
from rig.waiting import until
from rig.yard import Yard
from watchbill.apps import assembly
from watchbill.core.caller import WATCHBILL
from watchbill.features.workers.running import standing


def guard(worker, command):
    """The exit code of its hook."""
    return worker.do(
        "hook", "PreToolUse", {"tool_name": "Bash", "tool_input": {"command": command}}
    )[0]


def session_named(yard, name):
    def found():
        idle = (each for each in yard.ask("sessions") if each["status"] == "idle")
        return next((each for each in idle if each["name"] == name), None)

    return until(found, explain=lambda: yard.ask("sessions"))


def test_a_silent_finish_is_asked_once_for_a_report_and_then_shown(yard):
    task = yard.run("Say nothing")
    worker = yard.puppet(task)

    worker.do("finishes", "All done.")
    worker.hears(f"Your turn ended with no report on {task['id']}")
    worker.do("finishes", "Still all done.")

    until(lambda: "Still all done." in yard.entry(task, "stopped")["detail"])
    assert len(worker.do("prompts")) == 2


def test_a_report_in_mid_turn_frees_nothing_until_the_turn_ends(yard):
    task = yard.run("Look only")
    worker = yard.puppet(task)
    process = psutil.Process(worker.do("pid"))

    yard.as_worker(task, "item", "report", task["id"], "Nothing to do.")
    yard.entry(task, "report")
    yard.becomes(task, state="delegated", activity="working")

    worker.do("finishes", "Reported.")
    yard.becomes(task, state="done", worktree=None)
    until(lambda: not is_running(process))


def test_the_history_shows_a_worker_by_its_name_and_keeps_its_id(yard):
    task = yard.run("Look only")
    holder = yard.item(task)["holder"]
    yard.as_worker(task, "item", "report", task["id"], "Nothing to do.")

    (step,) = (each for each in yard.ask("item", "reports") if each["item"] == task["id"])
    assert (step["actor"], step["who"]) == (f"worker {holder}", "worker look-only")
    assert step in yard.item(task)["history"]
    for words in ("show", task["id"]), ("events",):
        assert "worker look-only" in yard.box.watchbill("item", *words).stdout


def test_an_update_resumes_a_worker_that_has_exited(yard):
    task = yard.run("Crash")
    worker = yard.puppet(task)
    conversation = Path(worker.do("log")).stem
    psutil.Process(worker.do("pid")).kill()
    yard.entry(task, "exited")

    yard.do("task", "update", task["id"], "Try the other way.")

    assert task["id"] in worker.hears("Try the other way.")
    assert conversation in worker.do("launch")[0]
    assert "Try the other way." in [step["text"] for step in yard.item(task)["history"]]


def test_stopping_ends_its_children_and_no_one_elses(yard):
    task = yard.run("Serve")
    detach = "(trap '' HUP; exec sleep 600) >/dev/null 2>&1 & echo $!"
    child = yard.box.adopt(int(yard.puppet(task).do("run", ["sh", "-c", detach])[1]))
    users = yard.box.adopt(int(yard.box.run("sh", "-c", detach, cwd=task["worktree"]).stdout))

    stopped = yard.do("task", "stop", task["id"])

    assert (stopped["state"], stopped["worktree"]) == ("accepted", task["worktree"])
    assert (is_running(child), is_running(users)) == (False, True)


def test_a_move_gives_a_new_worker_the_whole_brief_and_all_the_work(yard):
    task = yard.run("Hand on", "--ask", "Mind the cache.")
    old = psutil.Process(yard.puppet(task).do("pid"))
    commit = yard.commit(task["worktree"], "begun.txt", "")
    Path(task["worktree"], "notes.txt").write_text("half done")
    yard.do("task", "update", task["id"], "Keep the old API.")
    asked = yard.do("outreach", "add", "Which key?", "--to", "ops", "--parent", task["id"])
    yard.do("outreach", "replied", asked["id"], "The blue one.", "--ref", "in person")

    moved = yard.do("task", "move", task["id"])

    assert moved["holder"] != task["holder"]
    until(lambda: not is_running(old))
    brief = yard.puppet(task).hears("Mind the cache.")
    assert "Keep the old API." in brief
    assert "> ops: The blue one." in brief
    assert yard.git("rev-parse", "HEAD", at=moved["worktree"]) == commit
    assert Path(moved["worktree"], "notes.txt").read_text() == "half done"
    assert "is held by" in yard.refusal("task", "start", task["id"])


def test_a_worker_that_is_taken_over_is_left_alone_until_it_is_released(yard):
    task = yard.run("Take me")
    worker = yard.puppet(task)
    assert guard(worker, "git push origin HEAD:main") == 2

    yard.do("task", "take", task["id"])
    assert guard(worker, "git push origin HEAD:main") == 0
    worker.do("finishes", "Over to you.")
    assert yard.entry(task, "stopped")["type"] == "session"
    assert len(worker.do("prompts")) == 1
    yard.do("item", "move", task["id"], "done")
    assert "taken its session over" in yard.refusal("task", "clean", task["id"])

    yard.do("task", "release", task["id"])
    yard.becomes(task, worktree=None, session=None)


def test_a_malformed_type_neither_lifts_the_guard_nor_loses_a_report(yard):
    task = yard.run("Carry on", "--type", "new-work")
    worker = yard.puppet(task)
    yard.do("item", "edit", task["id"], "--requester", "ops")
    yard.do("task", "take", task["id"])
    (yard.box.state / "types").mkdir()
    (yard.box.state / "types/new-work.toml").write_text("rules = ")

    yard.do("task", "release", task["id"])
    yard.reports(task, "Finished.")

    assert guard(worker, "git push origin HEAD:main") == 2
    assert "new-work.toml is not valid TOML" in yard.entry(task, "gaps", "Finished.")["detail"]


def test_a_worktree_stays_while_a_session_of_the_users_runs_in_it(yard):
    task = yard.run("Visited")
    yard.do("task", "stop", task["id"])
    visitor = Puppet(yard.box, "visitor", cwd=Path(task["worktree"]))
    visitor.finishes("Hello.")
    session_named(yard, "visitor")

    yard.do("item", "move", task["id"], "dropped")
    assert "The session visitor runs in" in yard.refusal("task", "clean", task["id"])
    assert os.path.isdir(task["worktree"])

    visitor.pane.tmux("kill-pane")
    yard.becomes(task, worktree=None)


def test_a_worker_writes_only_to_its_item_and_what_it_spawns(yard):
    task, other = yard.run("Stay in lane"), yard.do("task", "add", "Someone else's")["id"]
    mine = task["id"]
    spawned = json.loads(yard.as_worker(task, "task", "add", "A follow-up", "--json")[1])
    assert spawned["state"] == "proposed"

    allowed = [("item", "note", mine, "x"), ("item", "note", spawned["id"], "x")]
    allowed.append(("item", "show", other))
    refused = [
        ("item", "note", other, "x"),
        ("item", "report", other, "x"),
        ("item", "move", mine, "done"),
        ("item", "move", spawned["id"], "accepted"),
        ("item", "claim", other),
        ("task", "update", mine, "x"),
        ("task", "stop", mine),
        ("task", "take", mine),
        ("task", "land", mine),
    ]
    codes = {each: yard.as_worker(task, *each)[0] for each in allowed + refused}
    assert codes == dict.fromkeys(allowed, 0) | dict.fromkeys(refused, 1)

    yard.do("reject", yard.entry(spawned, "proposed")["id"])
    yard.as_worker(task, "item", "aside", mine, "The tests need a database.")
    assert "The tests need a database." in yard.entry(task, "failed", "Set aside")["detail"]


def test_an_investigation_drafts_a_reply_to_whoever_asked(yard):
    task = yard.do("task", "add", "Why?", "--type", "investigate", "--requester", "ops")
    task = yard.do("task", "start", task["id"])
    assert guard(yard.puppet(task), f"git push origin {task['branch']}") == 2

    yard.reports(task, "The disk was full.")

    yard.becomes(task, state="done")
    (reply,) = yard.ask("outreach", "list")
    assert (reply["to"], reply["state"]) == ("ops", "draft")
    assert "The disk was full." in reply["ask"]


def test_one_session_claims_an_item_and_puts_it_down(yard):
    task = yard.do("task", "add", "Up for grabs")
    own = Puppet(yard.box, "grabber")
    own.finishes("Ready.")
    session_named(yard, "grabber")

    code, said = own.do("run", ["watchbill", "item", "claim", task["id"]])

    assert code == 0
    assert "Report only through the ledger" in said
    assert "is held by grabber (claimed)" in yard.refusal("item", "claim", task["id"])
    own.do("run", ["watchbill", "item", "aside", task["id"]])
    assert yard.item(task)["state"] == "accepted"
    assert yard.do("item", "claim", task["id"])["activity"] == "claimed"
    own.pane.tmux("kill-pane")


def test_an_idle_session_can_be_handed_a_task_and_is_said_to_be_unguarded(yard):
    own = Puppet(yard.box, "mine")
    own.finishes("Ready.")
    session_named(yard, "mine")
    assert "no budget could stop it" in yard.refusal("run", "Job", "--to", "mine", "--budget", "1")

    task = yard.do("run", "For my session", "--to", "mine")

    assert task["warnings"] == ["mine is not guarded: watchbill did not start it."]
    assert task["worktree"] == str(yard.repo)
    yard.do("task", "clean", task["id"], "--discard")
    assert (yard.repo / "README.md").exists()
    assert own.do("pid")
    own.pane.tmux("kill-pane")


def test_standing_sessions_take_tasks_and_idle_ones_are_refreshed(box):
    yard = Yard(box)
    desk = f'standing.desk.folder = "{yard.repo}"\n'
    yard.configure(desk)
    assert [each["outcome"] for each in yard.do("task", "refresh")] == ["starting"]
    session_named(yard, "desk")

    task = yard.do("run", "At the desk", "--to", "desk")
    worker = yard.puppet(task)
    assert "not from the user" not in worker.hears(f"You are the worker on {task['id']}")
    conversation, first = Path(worker.do("log")).stem, psutil.Process(worker.do("pid"))
    yard.reports(task, "Answered.")
    yard.becomes(task, state="done")
    assert [each["outcome"] for each in yard.do("task", "refresh")] == ["up to date"]

    yard.configure(f'{desk}agents.claude.model = "newer"')
    assert "not idle for 2 minutes" in yard.do("task", "refresh")[0]["outcome"]
    ctx = assembly.context(box.env)
    later = ctx.clock() + standing.IDLE_SECONDS + 1
    ctx.known_caller, ctx.clock = WATCHBILL, lambda: later
    assert [each.outcome for each in standing.bring_up_to_date(ctx)] == ["restarting"]
    ctx.close()
    until(lambda: not is_running(first))
    assert {"newer", conversation} <= set(worker.do("launch")[0])
    assert worker.do("prompts") == []


def test_the_guard_allows_and_denies_with_the_daemon_frozen_or_down(box):
    yard = Yard(box)
    daemon = box.up()
    task = yard.run("Go it alone")
    worker = yard.puppet(task)

    for disable in (daemon.suspend, daemon.kill):
        disable()
        assert guard(worker, f"git push origin {task['branch']}") == 0
        assert guard(worker, "git push --force origin HEAD:main") == 2
