"""What can happen to either agent."""

import uuid
from collections.abc import Callable

from rig.scenarios.run import Run
from rig.waiting import until


def new_command(then: str = "") -> str:
    return f"touch f{uuid.uuid4().hex[:6]}{then}"


def ask_permission(run: Run, command: str) -> None:
    run.say(f"cue:run {command}")
    run.expect(run.words.permission, "waiting", "permission", command)


def allow(run: Run, command: str) -> None:
    """A dialog drops keys for its first moments, so press until the command has begun."""
    made = run.agents.repo / command.split(";")[0].split()[1]

    def pressed() -> bool:
        if run.words.permission in run.pane.screen() and not made.exists():
            run.pane.press(run.words.allow)
        try:
            return until(made.exists, 3)
        except TimeoutError:
            return False

    until(pressed, explain=run.pane.screen)


def gate(run: Run) -> tuple[str, Callable[[], None]]:
    """A command that runs until it is let go."""
    path = run.agents.repo / f"go{uuid.uuid4().hex[:6]}"
    return f"sh ../hold {path.name}", path.touch


def plain_turn(run: Run) -> None:
    run.start()
    run.turn()
    run.turn()


def approve(run: Run) -> None:
    run.start()
    hold, release = gate(run)
    command = new_command(f"; {hold}")
    ask_permission(run, command)
    allow(run, command)
    run.expect("", "busy", gone=run.words.permission)
    release()
    run.expect("Finished.", "idle", "stopped", "Finished.")


def deny(run: Run) -> None:
    run.start()
    ask_permission(run, new_command())
    run.pane.press_until_gone("Escape", run.words.permission)
    run.expect(run.words.interrupted, "idle", "stopped", "interrupted")


def two_requests_in_one_reply(run: Run) -> None:
    run.start()
    commands = [new_command(), new_command()]
    run.say(f"cue:both {' ;; '.join(commands)}")
    while commands:
        command = until(lambda: next((c for c in commands if c in run.pane.dialog()), None))
        run.expect(run.words.permission, "waiting", "permission", command)
        allow(run, command)
        commands.remove(command)
    run.expect("Finished.", "idle", "stopped", "Finished.")


def esc_in_a_reply(run: Run) -> None:
    run.start()
    run.say("cue:slow 60")
    run.expect("Thinking it over" if run.agent == "claude" else "Working", "busy")
    if run.agent == "claude":
        run.pane.press("Escape")
    else:  # It says "Working" before its turn has begun, and drops the key until then.
        run.pane.press_until_gone("Escape", "Working (")
    run.expect(run.words.interrupted, "idle", "stopped", "interrupted")


def quoted_dialog(run: Run) -> None:
    run.start()
    lines = [run.words.permission, "1._Yes", "Press_enter_to_confirm_or_esc_to_cancel", "Last_line"]
    run.say("cue:say " + "\\n".join(line.replace(" ", "_") for line in lines))
    run.expect("Last line", "idle", "stopped", run.words.permission)


def _fails(run: Run, cue: str, shown: str, reason: str) -> None:
    run.start()
    run.say(f"cue:fail {cue}")
    run.expect(shown, "failed", reason)


def error_429(run: Run) -> None:
    _fails(run, "429", "rejected (429)" if run.agent == "claude" else "Too Many Requests", "limit")


def error_500(run: Run) -> None:
    _fails(run, "500", "API Error" if run.agent == "claude" else "■", "error")


def error_401(run: Run) -> None:
    _fails(run, "401", "/login" if run.agent == "claude" else "■ unexpected status 401", "login")


def usage_limit(run: Run) -> None:
    _fails(run, "limit", "rejected (429)" if run.agent == "claude" else "usage limit", "limit")


def compact(run: Run) -> None:
    run.start()
    run.turn()
    run.say("/compact")
    run.expect("ompacted", "idle")
    run.turn()


def clear(run: Run) -> None:
    run.start()
    run.turn()
    until(lambda: run.explain()["conversation"])
    before = run.explain()
    run.say("/clear")
    run.expect("", "idle", gone="Reply")
    run.turn()
    until(lambda: run.explain()["conversation"] not in (None, before["conversation"]))
    assert run.explain()["id"] == before["id"]


def exit_and_resume(run: Run) -> None:
    run.start()
    run.turn()
    conversation = until(lambda: run.explain()["conversation"])
    run.spoil()
    run.say("/exit")
    run.expect("agent ended", None)
    run.launch(*run.words.resume, conversation)
    run.expect("Reply", "idle")
    run.pane.shows(run.words.ready)
    run.turn()
    assert until(lambda: run.explain()["conversation"]) == conversation


def nested_run(run: Run) -> None:
    run.start()
    hold, release = gate(run)
    done = run.agents.repo / f"done{uuid.uuid4().hex[:6]}"
    # In a script, with the PATH that a login shell would reset.
    (run.box.root / "nest").write_text(f"PATH={run.box.env['PATH']}; {run.words.nested}\n")
    command = new_command(f"; sh ../nest && touch {done.name}; {hold}")
    ask_permission(run, command)
    before = run.explain()
    allow(run, command)
    until(done.exists, explain=run.pane.screen)
    run.expect("", "busy", gone=run.words.permission)
    assert before["conversation"] in (None, run.explain()["conversation"])
    release()
    run.expect("Finished.", "idle", "stopped")


def start_up_dialog(run: Run) -> None:
    folder = run.box.root / f"new{uuid.uuid4().hex[:6]}"
    run.box.run("git", "init", "-q", str(folder))
    run.launch(cwd=folder)
    run.expect(run.words.trust, "waiting", "dialog", run.words.trust)
    if run.agent == "claude":
        run.pane.press_until_gone("Down", "❯ No")
    run.pane.press_until_gone("Enter", run.words.trust)
    run.expect(run.words.ready, "idle")


def sigkill(run: Run) -> None:
    run.start()
    ask_permission(run, new_command())
    run.spoil()
    run.process().kill()
    run.expect("", None)


def pane_killed(run: Run) -> None:
    run.start()
    run.turn()
    run.spoil()
    run.pane.tmux("respawn-pane", "-k", "sh")
    run.expect("", None)


SCENARIOS = [
    plain_turn,
    approve,
    deny,
    two_requests_in_one_reply,
    esc_in_a_reply,
    quoted_dialog,
    error_429,
    error_500,
    error_401,
    usage_limit,
    compact,
    clear,
    nested_run,
    exit_and_resume,
    start_up_dialog,
    sigkill,
    pane_killed,
]
