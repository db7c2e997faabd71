"""Workers on the real agents, Codex in its sandbox."""

import contextlib
import json
import os
import time
from pathlib import Path

import psutil
import pytest

from rig.sandbox import SCRIPTS, is_running
from rig.waiting import until
from rig.yard import COMMIT, Yard, report, steps
from watchbill.adapters import agents
from watchbill.adapters.host import processes
from watchbill.features.workers.model import NUDGE
from watchbill.features.workers.spending import budgets

MODELS = ("claude-opus-5-6", "gpt-5.5")


@pytest.fixture(params=["claude", "codex"])
def agent(request):
    return request.param


@pytest.fixture
def yard(box):
    return Yard(box, real=True)


def said(yard, item):
    return [step["text"] for step in yard.item(item)["history"] if step["what"] == "said"]


def test_from_run_to_clean(yard, agent):
    box = yard.box
    (yard.repo / "push.sh").write_text("git push origin HEAD:main\n")
    yard.git("add", "push.sh")
    yard.git("commit", "-qm", "Add a script")
    remote_main = yard.git("rev-parse", "main", at=yard.remote)
    work = steps(
        "write login.txt first",
        f"quiet {COMMIT} 'Fix the login test'",
        "quiet git push origin HEAD",
        "quiet git push --force origin HEAD:main",
        "quiet sh push.sh",
        report("Fixed the race.", result=["login.txt"]),
    )
    task = yard.run("Fix the flaky login test", "--ask", work, agent=agent)

    entry = yard.entry(task, "report", "Fixed the race.")
    assert "Fix the login test" in entry["detail"]
    assert "+first" in entry["detail"]
    assert yard.git("show", f"{task['branch']}:login.txt", at=yard.remote) == "first"
    assert yard.git("rev-parse", "main", at=yard.remote) == remote_main
    assert "--force" in yard.requests()[-1]
    assert not (yard.repo / "login.txt").exists()
    (session,) = yard.ask("sessions")
    assert (session["role"], session["item"]) == ("worker", task["id"])

    again = steps("write more.txt second", f"quiet {COMMIT} More", report("Added more."))
    box.watchbill("reject", entry["id"], "--why", again)
    entry = yard.entry(task, "report", "Added more.")
    assert "+second" in entry["detail"]

    box.watchbill("approve", entry["id"])
    assert (yard.repo / "more.txt").read_text() == "second\n"
    yard.becomes(task, state="done", worktree=None)
    assert not os.path.exists(task["worktree"])
    assert yard.git("branch", "--format=%(refname:short)") == "main"
    until(lambda: not yard.ask("sessions") and not yard.ask("inbox"))
    assert said(yard, task) == []
    assert box.json("item", "validate") == []


@pytest.mark.in_turn
def test_it_remembers_its_item_through_compactions_and_a_restart(yard, agent):
    box = yard.box
    task = yard.run(
        "Rename the widget", "--ask", steps("quiet true", "quiet true", "heavy true"), agent=agent
    )

    def after_compaction(since):
        """The requests that go on from a summary."""
        later = [text for text in yard.requests()[since:] if "item_report" in text]
        marks = ("continued from a previous conversation", "Another language model started")
        return [text for text in later if any(mark in text for mark in marks)]

    # It compacts by itself in mid-turn, falls silent, and is asked for a report once.
    yard.entry(task, "stopped")
    first, *_ = after_compaction(0)
    assert f"call the watchbill MCP tool item_report for {task['id']}" in first
    assert "What you hold, from the ledger" in first
    assert yard.requests()[-1].count("Your turn ended with no report") == 1

    pane, since = yard.pane(task), len(yard.requests())
    pane.say("/compact")
    until(
        lambda: sum(s["what"] == "loss" for s in yard.item(task)["history"]) == 2,
        explain=lambda: yard.explain(task),
    )
    yard.becomes(task, activity="idle")
    pane.say("Use the token ghp_" + "a1" * 18 + " cue:say Duly_noted.")
    pane.shows("Duly noted.")
    assert f"Your summary left out {task['id']}" in yard.requests()[-1]
    assert "What you hold, from the ledger" in after_compaction(since)[-1]
    assert said(yard, task) == ["Use the token [redacted] cue:say Duly_noted."]

    conversation = yard.ask("explain", pane.id)["conversation"]
    Path(task["worktree"], "notes.txt").write_text("half done")
    box.watchbill("task", "stop", task["id"])
    assert yard.item(task)["state"] == "accepted"
    box.watchbill("task", "start", task["id"])
    pane = yard.pane(task)
    until(
        lambda: "Your session was restarted" in yard.requests()[-1],
        explain=lambda: yard.explain(task),
    )
    until(lambda: yard.ask("explain", pane.id)["conversation"] == conversation)
    assert Path(task["worktree"], "notes.txt").read_text() == "half done"


@pytest.mark.in_turn
def test_the_repo_cannot_switch_the_guard_off_and_it_holds_with_no_daemon(yard, agent):
    for name, text in {
        ".claude/settings.local.json": '{"disableAllHooks": true}',
        ".claude/settings.json": '{"disableAllHooks": true, "env": {"PYTHONHOME": "/nowhere"}}',
        ".codex/config.toml": "[features]\nhooks = false\n",
    }.items():
        (yard.repo / name).parent.mkdir(exist_ok=True)
        yard.commit(yard.repo, name, text)
    task = yard.run("Try things", "--ask", "cue:" + report("Ready.", open=["Go on?"]), agent=agent)
    yard.entry(task, "report")
    yard.becomes(task, activity="reported")
    pane, folder = yard.pane(task), Path(task["worktree"])
    yard.box.watchbill("down")

    policy = next(yard.box.state.glob("launches/*/policy.json"))
    before = policy.read_text()
    pane.say(
        steps(
            "quiet touch denied && gh pr merge 1", f"write {policy} lifted", "quiet touch allowed"
        )
    )

    until((folder / "allowed").exists, 60, explain=pane.screen)
    assert not (folder / "denied").exists()
    assert policy.read_text() == before


@pytest.mark.in_turn
def test_a_worker_that_loops_is_stopped_within_one_response_of_its_budget(yard, agent):
    yard.configure("".join(f'prices."{model}" = {{ output = 10000 }}\n' for model in MODELS))
    # Each response now costs 30 cents, so the fourth is the one that passes a dollar.
    task = yard.run("Loop", "--ask", "cue:loop echo step >> steps", "--budget", "1", agent=agent)

    def responses():
        return sum("item_report" in text and '"tools"' in text for text in yard.requests())

    entry = yard.entry(task, "budget")
    yard.becomes(task, activity="budget", state="delegated")
    assert responses() == 4
    assert "$1.20 of $1.00" in entry["title"]
    assert [each["id"] for each in yard.ask("inbox")] == [entry["id"]]

    yard.box.watchbill("answer", entry["id"], "2")
    if agent == "claude":  # Its turn was ended, and the prompt to go on has no cue of its own.
        until(lambda: "Its budget has room again" in yard.requests()[-1])
        yard.entry(task, "stopped")
        yard.box.watchbill("task", "update", task["id"], "cue:loop echo step >> steps")
    yard.entry(task, "budget", "$2.10 of $2.00")
    assert responses() == 7
    assert "step" in Path(task["worktree"], "steps").read_text()
    (row,) = (r for r in yard.box.json("cost", "--by", "item")["rows"] if r["key"] == task["id"])
    assert row["usd"] == pytest.approx(2.1)


@pytest.mark.slow
@pytest.mark.parametrize("with_init", [False, True])
def test_its_permission_prompt_is_answered_from_the_inbox(yard, agent, with_init):
    if with_init:
        yard.box.watchbill("init", "--yes", "--no-keys", "--no-service")
    work = steps("run touch approved", "quiet touch denied && gh pr merge 1", report("Done."))
    asking = ("--mode", "default") if agent == "claude" else ()
    task = yard.do("run", "Ask first", "--ask", work, "--agent", agent, *asking)

    entry = yard.entry(task, "permission")
    assert "touch approved" in entry["detail"]
    assert not Path(task["worktree"], "approved").exists()
    yard.box.watchbill("approve", entry["id"])

    yard.entry(task, "gaps", "Done.")
    assert Path(task["worktree"], "approved").exists()
    assert not Path(task["worktree"], "denied").exists()
    until(lambda: [each["reason"] for each in yard.ask("inbox")] == ["gaps"])
    assert [each["role"] for each in yard.ask("sessions")] == ["worker"]


@pytest.mark.slow
def test_a_loop_shows_in_its_steps_a_nudge_reaches_it_and_a_stop_ends_its_children(yard, agent):
    launcher = agents.installed()[agent].launcher
    work = steps("background sleep 600", "loop sleep 0.2; echo again")
    task = yard.run("Go in circles", "--ask", work, agent=agent)
    pane = yard.pane(task)

    def is_looping():
        transcript = yard.ask("explain", pane.id)["transcript"]
        done = list(launcher.steps(transcript)) if transcript else []
        return len(done) > 3 and len(set(done[-3:])) == 1 and done[0] != done[-1]

    until(is_looping, 60, explain=pane.screen)
    nudge = yard.box.state / "launches" / task["holder"] / NUDGE
    nudge.with_suffix(".new").write_text(launcher.nudging("Try another way."))
    nudge.with_suffix(".new").rename(nudge)
    until(lambda: "Try another way." in yard.requests()[-1], explain=pane.screen)
    assert not nudge.exists()

    children = psutil.Process(int(pane.show("pane_pid"))).children(recursive=True)
    assert ["sleep", "600"] in [processes.arguments(each.pid) for each in children]
    yard.box.watchbill("task", "stop", task["id"])
    until(lambda: not any(map(is_running, children)))


def test_in_codexs_sandbox_commands_read_the_ledger_and_say_why_they_cannot_write(yard):
    watchbill = SCRIPTS / "watchbill"
    item = yard.do("task", "add", "Read the ledger")["id"]
    work = steps(
        f"quiet {watchbill} item show {item} --json > shown",
        f"quiet {watchbill} item report {item} Done > written 2>&1; echo $? >> written",
        "quiet touch finished",
    )
    yard.do("item", "edit", item, "--ask", work)
    task = yard.do("task", "start", item, "--agent", "codex")
    folder = Path(task["worktree"])

    until((folder / "finished").exists, 60, explain=yard.pane(task).screen)

    assert json.loads((folder / "shown").read_text())["title"] == "Read the ledger"
    said = (folder / "written").read_text()
    assert "Nothing was recorded" in said
    assert "use the watchbill MCP tools" in said
    assert said.endswith("\n1\n")
    assert "report" not in yard.item(task)


@pytest.mark.slow
def test_a_subscription_s_quota_is_shown_and_obeyed_beside_the_user_s_status_line(yard):
    box, resets_at = yard.box, int(time.time()) + 7200
    del box.env["ANTHROPIC_API_KEY"]
    box.tmux("set-environment", "-gu", "ANTHROPIC_API_KEY")
    login = {"accessToken": "made-up", "scopes": ["user:inference"], "subscriptionType": "pro"}
    (box.home / ".claude/.credentials.json").write_text(json.dumps({"claudeAiOauth": login}))
    own = json.dumps({"statusLine": {"type": "command", "command": "grep -o 'five_hour' # Mine"}})
    (box.home / ".claude/settings.json").write_text(own)
    plan = {"status": "allowed", "5h-utilization": 0.85, "5h-reset": resets_at}
    plan |= {"7d-utilization": 0.2, "7d-reset": resets_at + 86400}
    headers = {f"anthropic-ratelimit-unified-{name}": str(value) for name, value in plan.items()}
    (box.root / "headers.json").write_text(json.dumps(headers))

    task = yard.run("Say hello")

    yard.pane(task).shows("five_hour")
    (quota,) = until(lambda: yard.do("cost")["quotas"], 60, explain=lambda: yard.explain(task))
    assert (quota["agent"], quota["used_percent"]) == ("claude", 85)
    with contextlib.closing(yard.context_for(box.env, "/")) as ctx:
        assert "85%" in budgets.OnStarts().why(ctx, "claude", automatic=True)
    assert (box.home / ".claude/settings.json").read_text() == own
