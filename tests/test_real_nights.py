"""What goes wrong overnight, on the real agents."""

import json
from pathlib import Path

import psutil
import pytest

from rig import nights
from rig.model import judging
from rig.waiting import until
from rig.yard import Yard, steps

AGENTS = ("claude", "codex")


@pytest.fixture
def yard(box):
    return Yard(box, real=True)


def history(yard, item):
    return [step["what"] for step in yard.item(item)["history"]]


@pytest.mark.parametrize("agent", AGENTS)
@pytest.mark.in_turn
def test_a_killed_worker_goes_on_under_a_grant_but_only_once(yard, agent):
    yard.box.watchbill("watchdog", "grant")
    task, before = nights.worker_in_mid_task(yard, "Refactor", agent)

    psutil.Process(before["pid"]).kill()
    after = nights.session_in(yard, before["conversation"], but=before["id"])

    until(
        lambda: "Your session was restarted" in yard.requests()[-1],
        explain=lambda: yard.explain(task),
    )
    assert "echo half" in yard.requests()[-1]
    assert Path(task["worktree"], "notes").read_text() == "half\n"
    assert (after["item"], after["role"]) == (task["id"], "worker")
    assert [what for what in history(yard, task) if what in ("died", "replaced")] == [
        "died",
        "replaced",
    ]

    psutil.Process(after["pid"]).kill()
    entry = yard.entry(task, "exited")
    until(lambda: history(yard, task).count("died") == 2)
    assert yard.ask("sessions") == []
    assert "replace refactor" in yard.box.watchbill("digest").stdout
    assert judging.requests(yard.box.root) == []
    yard.box.watchbill("approve", entry["id"])
    nights.session_in(yard, before["conversation"], but=after["id"])


@pytest.mark.slow
def test_restore_brings_back_ten_sessions_after_the_tmux_server_is_killed(yard):
    before = nights.ten_sessions(yard)
    yard.box.watchbill("watchdog", "grant")
    prompts = sum("cue:say" in text for text in yard.requests())

    nights.lose_tmux(yard)
    entry = until(
        lambda: next((e for e in yard.ask("inbox") if e["title"].startswith("10 sessions")), None),
        explain=lambda: yard.ask("inbox"),
    )
    assert [each["reason"] for each in yard.ask("inbox")] == ["restore"]
    yard.box.watchbill("approve", entry["id"], timeout=200)

    for old in before:
        new = nights.session_in(yard, old["conversation"], but=old["id"])
        assert [new[key] for key in ("name", "agent", "cwd", "role", "item")] == [
            old[key] for key in ("name", "agent", "cwd", "role", "item")
        ]
        if old["role"] == "own":
            assert set(nights.OPTIONS[old["agent"]]) < set(new["arguments"])
        else:
            assert "died" not in history(yard, {"id": old["item"]})
    assert sum("cue:say" in text for text in yard.requests()) == prompts
    assert yard.box.json("restore") == []


@pytest.mark.slow
def test_a_session_that_cannot_be_resumed_says_so_and_is_not_started_fresh(yard):
    gone, quit_, _ = (nights.own_session(yard, name, "claude") for name in ("gone", "quit", "kept"))
    psutil.Process(quit_["pid"]).terminate()
    until(lambda: nights.registered(yard) == 2)
    nights.lose_tmux(yard)
    Path(gone["transcript"]).unlink()

    done = yard.box.watchbill("restore", "--json", check=False)
    outcomes = {each["name"]: each["outcome"].partition(".")[0] for each in json.loads(done.stdout)}
    assert outcomes == {
        "gone": "not restored: It had no conversation, or that is gone",
        "kept": "restored",
    }
    assert [each["name"] for each in yard.ask("sessions")] == ["kept"]


@pytest.mark.slow
@pytest.mark.parametrize("agent", AGENTS)
def test_workers_at_a_limit_make_one_alert_hold_the_queue_and_go_on_when_it_lifts(yard, agent):
    yard.configure("watchdog.seconds = 0.5")
    nights.daemon_beside_the_model(yard)
    task = nights.run_beside_the_model(
        yard, "Hit the limit", "--ask", "cue:fail limit", agent=agent
    )
    until(
        lambda: [e["facts"].get("check") for e in yard.ask("inbox")] == ["spend-limit"],
        explain=lambda: yard.explain(task),
    )
    later = nights.run_beside_the_model(yard, "Wait for it", agent=agent)
    assert later["warnings"] == [f"It waits, because {agent} is at a limit."]

    nights.skip_to_the_next_probe(yard)
    until(
        lambda: any("works again. Go on" in text for text in yard.requests()),
        60,
        explain=lambda: yard.explain(task),
    )
    yard.becomes(later, state="delegated")
    assert len(judging.requests(yard.box.root)) == 1
    assert history(yard, task).count("prompted") == 1


@pytest.mark.slow
def test_a_worker_whose_turn_ends_in_an_api_error_is_prompted_to_go_on(yard):
    yard.configure("watchdog.seconds = 0.5")
    task = yard.run("Fail once", "--ask", "cue:fail 500")
    yard.becomes(task, activity="failed")
    until(lambda: yard.ask("inbox") == [], explain=lambda: yard.explain(task))

    nights.as_if_woken(yard)
    until(lambda: "Go on where you stopped" in yard.requests()[-1], 60)
    assert history(yard, task).count("prompted") == 1


@pytest.mark.slow
def test_a_silent_worker_is_judged_once_and_the_nudge_reaches_it(yard):
    yard.configure("watchdog = { seconds = 0.5, silent_minutes = 0.05 }")
    nights.daemon_beside_the_model(yard)
    judging.script(yard.box.root, {"verdict": "slow", "reason": "It polls a file."})
    go = yard.box.root / "go"
    task = nights.run_beside_the_model(
        yard, "Poll", "--ask", steps(f"quiet while [ ! -e {go} ]; do sleep 1; done", "quiet true")
    )

    assert "It polls a file." in yard.entry(task, "alert")["detail"]
    until(lambda: "nudged" in history(yard, task))
    go.touch()
    until(lambda: any("you have shown no progress" in text for text in yard.requests()))
    until(lambda: all(entry["reason"] != "alert" for entry in yard.ask("inbox")))
    assert len(judging.requests(yard.box.root)) == 1
