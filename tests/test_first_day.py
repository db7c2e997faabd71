"""A new user's first day, on a clean account with the usual folders and a real agent.

The slow case also installs, updates and removes the program, which takes a package index.
"""

import json
import os

import pytest

from rig import releases
from rig.sandbox import SCRIPTS
from rig.waiting import until
from rig.yard import COMMIT, UNPROMPTED, Yard, report, steps


def files_of_watchbill(box):
    found = (os.path.join(top, n) for top, dirs, names in os.walk(box.home) for n in dirs + names)
    return sorted(each for each in found if os.path.basename(each).startswith("watchbill"))


@pytest.mark.parametrize(
    ("agent", "installs"), [("claude", False), pytest.param("codex", True, marks=pytest.mark.slow)]
)
def test_from_init_through_a_task_to_uninstall(box, installer, agent, installs):
    yard = Yard(box, real=True)
    del box.env["WATCHBILL_HOME"]
    program = str(SCRIPTS / "watchbill")
    if installs:
        box.env |= releases.installer_env(box)
        installer("uv", "tool", "install", releases.project(box.root / "source", releases.OLD))
        program = str(box.home / "bin/watchbill")

    def watchbill(*words):
        return json.loads(box.run(program, words[0], "--json", *words[1:]).stdout)

    own = [box.home / name for name in (".claude/settings.json", ".tmux.conf")]
    before = [each.exists() and each.read_bytes() for each in own]

    # Without root, a daemon that starts in the offline namespace cannot see this test's commands.
    box.start_tmux("terminal", offline=False)
    plain = "env", "-u", "WATCHBILL_HOME", "-u", "TMUX", "-u", "TMUX_PANE"
    pane = box.pane("user", *plain, "sh", "-c", f"{program} init; cat", server="terminal")
    pane.shows("How do you want to go on?")
    pane.press("a")
    pane.shows("Go ahead?")
    pane.press("Enter")
    pane.shows("The daemon: running.")
    assert [each for each in watchbill("doctor") if each["level"] == "error"] == []

    work = steps("write hello.txt hi", f"quiet {COMMIT} Greet", report("Greeted."))
    task = watchbill("run", "Greet", "--ask", work, "--agent", agent, "--", *UNPROMPTED[agent])
    entry = until(
        lambda: next((each for each in watchbill("inbox") if each["reason"] == "report"), None),
        90,
        explain=lambda: watchbill("sessions"),
    )
    assert task["worktree"] in json.dumps(watchbill("uninstall", "--dry-run"))
    if installs:
        releases.project(box.root / "source", releases.NEW, [releases.MIGRATION])
        assert watchbill("update", "--yes")["problems"] == []
        assert releases.NEW in box.run(program, "--version").stdout
    watchbill("approve", entry["id"])
    assert (yard.repo / "hello.txt").read_text() == "hi\n"
    until(lambda: not (os.path.exists(task["worktree"]) or watchbill("sessions")))

    assert files_of_watchbill(box)
    watchbill("uninstall", "--yes", "--purge")
    assert [each.exists() and each.read_bytes() for each in own] == before
    assert "watchbill" not in (box.home / ".codex/config.toml").read_text()
    if installs:
        installer("uv", "tool", "uninstall", "watchbill")
    assert [each for each in files_of_watchbill(box) if "/.cache/" not in each] == []
