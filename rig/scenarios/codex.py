"""What can happen only to Codex, or happens differently there."""

from rig import link
from rig.model.wire import QUESTION
from rig.scenarios.common import allow, gate, new_command
from rig.scenarios.run import Run
from rig.waiting import until

NEWEST_MODEL = ("-m", "gpt-6.2-sol")


def esc_in_a_tool(run: Run) -> None:
    run.start()
    hold, release = gate(run)
    command = new_command(f"; {hold}")
    run.say(f"cue:quiet {command}")
    run.expect("background terminal", "busy")
    run.pane.press("Escape")
    run.expect(run.words.interrupted, "shell", "stopped", "interrupted")  # It goes on running.
    release()
    run.expect("", "idle", "stopped", "interrupted", gone="background terminal")


def background_work(run: Run) -> None:
    run.start()
    hold, release = gate(run)
    run.say(f"cue:background {hold}")
    run.expect("Finished.", "shell", "stopped", "Finished.")
    release()
    run.expect("", "idle", "stopped", "Finished.", gone="background terminal")


def switch_mode(run: Run, old: str, new: str) -> None:
    """The line under the input box names the mode's effort. The key waits for a turn to be over."""
    run.pane.shows(run.words.ready)
    run.pane.shows(f"GPT-5.5 {old} ·")
    run.pane.press_until_gone("BTab", f"GPT-5.5 {old} ·")
    run.pane.shows(f"GPT-5.5 {new} ·")


def _in_plan_mode(run: Run) -> None:
    run.start()
    switch_mode(run, "default", "medium")


def _leave_plan_mode(run: Run) -> None:
    switch_mode(run, "medium", "default")


def question(run: Run) -> None:
    _in_plan_mode(run)
    run.say("cue:ask")
    run.expect("Question 1/1", "waiting", "question", QUESTION)
    run.pane.press_until_gone("1", "enter to submit")
    run.expect("Finished.", "idle", "stopped")
    _leave_plan_mode(run)


def plan(run: Run) -> None:
    _in_plan_mode(run)
    run.say("cue:plan")
    run.expect("Implement this plan?", "waiting", "permission")
    run.pane.press_until_gone("Escape", "Implement this plan?")
    run.expect("", "idle", "stopped")
    _leave_plan_mode(run)


def new_thread(run: Run) -> None:
    run.start()
    run.turn()
    run.say("/new")
    run.expect("Where should the new conversation run?", "waiting", "dialog")
    run.pane.press_until_gone("Enter", "Where should the new")
    run.expect(run.words.ready, "idle", gone="Reply")
    run.turn()


def server_unreachable(run: Run) -> None:
    run.start("-c", 'model_providers.scripted.base_url="http://127.0.0.1:9/v1"')
    run.spoil()
    run.say("anyone")
    run.expect("Reconnecting", "busy")


def question_that_does_not_block(run: Run) -> None:
    run.start(*NEWEST_MODEL)
    run.say("cue:ask-later")
    run.expect("Finished.", "waiting", "question", QUESTION)
    run.turn()


def subagent(run: Run) -> None:
    run.start(*NEWEST_MODEL)
    run.turn()
    until(lambda: run.explain()["conversation"])
    hold, release = gate(run)
    command = new_command(f"; {hold}")
    run.say(f"cue:delegate run {command}")
    run.expect(run.words.permission, "waiting", "permission", command)
    allow(run, command)
    run.expect("", "busy", gone=run.words.permission)
    release()
    run.expect("Completed", "idle", "stopped")


def code_mode(run: Run) -> None:
    """The first turn, so that the hook comes before the thread has a name."""
    run.start(*NEWEST_MODEL, fresh=True)
    command = new_command()
    run.say(f"cue:script {command}")
    run.expect(run.words.permission, "waiting", "permission", command)
    if run.hooks:
        until(lambda: link.ask(run.box, "inbox")[0]["detail"] == command, explain=run.report)
    allow(run, command)
    run.expect("Finished.", "idle", "stopped", passing=("permission",))


def threads_with_one_name(run: Run) -> None:
    """In the shared server nothing tells these two apart, so neither is bound to a thread."""
    run.start(fresh=True)
    first = run.pane
    run.say("twin cue:say First")
    run.expect("Same name", "idle", "stopped", "First")
    run.launch(keep_last=True)
    run.expect(run.words.ready, "idle", passing=("stopped",))
    command = new_command()
    run.say(f"twin cue:run {command}")
    run.expect(run.words.permission, "waiting", "permission", command, passing=("stopped",))
    until(lambda: "Same name" in run.pane.show("pane_title") and not run.explain()["conversation"])
    allow(run, command)
    run.expect("Finished.", "idle", "stopped", "Finished.")
    run.say("cue:fail limit")
    run.expect("usage limit", "failed", "limit")
    run.pane.tmux("kill-pane")
    run.pane = first
    run.expect("", "idle", "stopped", "First")


SCENARIOS = [
    esc_in_a_tool,
    background_work,
    question,
    plan,
    new_thread,
    question_that_does_not_block,
    subagent,
    code_mode,
    server_unreachable,
]
