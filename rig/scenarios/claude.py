"""What can happen only to Claude Code, or happens differently there."""

from rig.model.wire import QUESTION
from rig.scenarios.common import allow, ask_permission, gate, new_command
from rig.scenarios.run import Run

UNASKED = ("--allowedTools=Bash",)


def esc_in_a_tool(run: Run) -> None:
    run.start()
    command = new_command(f"; {gate(run)[0]}")
    ask_permission(run, command)
    allow(run, command)
    run.expect("", "busy", gone=run.words.permission)
    run.pane.press("Escape")
    run.expect("Interrupted", "idle", "stopped", "interrupted")


def question(run: Run) -> None:
    run.start()
    run.say("cue:ask")
    run.expect("enter to select", "waiting", "question", QUESTION)
    run.pane.press_until_gone("Enter", "enter to select")
    run.expect("Finished.", "idle", "stopped")


def subagent(run: Run) -> None:
    run.start()
    hold, release = gate(run)
    command = new_command(f"; {hold}")
    run.say(f"cue:delegate run {command}")
    run.expect(run.words.permission, "waiting", "permission", command)
    allow(run, command)
    run.expect("", "busy", gone=run.words.permission)
    release()
    run.expect("· done", "idle", "stopped")


def shell_command(run: Run) -> None:
    run.start()
    run.pane.press("!")
    run.say("echo typed")
    run.expect("Finished.", "idle", "stopped", "Finished.")


def settings_dialog(run: Run) -> None:
    run.start()
    run.turn()
    run.say("/model")
    run.expect("esc to", "waiting", "dialog")
    run.pane.press_until_gone("Escape", "esc to")
    run.expect("", "idle", "stopped")


def moved_to_background(run: Run) -> None:
    run.start()
    run.turn()
    run.spoil()
    run.pane.press("Left")
    run.pane.shows("enter to return")
    run.pane.press_until_gone("Enter", "enter to return")
    run.pane.shows(run.words.ready)
    ask_permission(run, new_command())
    run.pane.press_until_gone("Escape", run.words.permission)
    run.expect("Interrupted", "idle", "stopped", "interrupted")
    run.end_helpers()


def plan(run: Run) -> None:
    run.start("--permission-mode", "plan", fresh=True)
    run.spoil()
    run.say("cue:plan")
    run.expect("Ready to code?", "waiting", "permission", "Add the index")
    run.pane.press_until_gone("2", "Ready to code?")
    run.expect("Finished.", "idle", "stopped")


def background_work(run: Run) -> None:
    run.start(*UNASKED)
    hold, release = gate(run)
    run.say(f"cue:background {hold}")
    run.expect("Finished.", "shell", "stopped", "Finished.")
    release()
    run.expect("completed", "idle", "stopped")


SCENARIOS = [
    esc_in_a_tool,
    question,
    subagent,
    shell_command,
    settings_dialog,
    moved_to_background,
    plan,
    background_work,
]
