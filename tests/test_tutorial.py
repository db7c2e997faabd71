"""The tutorial's commands, in its order, on the real Claude Code and a stand-in for GitHub."""

import re

import pytest

from rig.github import Hub
from rig.sandbox import PROJECT
from rig.waiting import until
from rig.yard import COMMIT, UNPROMPTED, Yard, report, steps

PAGE = (PROJECT / "docs/tutorial.md").read_text()
LINES = "".join(re.findall(r"```sh\n(.*?)```", PAGE, re.S)).splitlines()
WORK = steps("write hello.txt Hello.", f"quiet {COMMIT} Greet", report("Greeted."))
# What the scripted model needs beside the words that a real one would follow.
SCRIPTED = {
    'touch notes.txt"': 'touch notes.txt cue:run touch notes.txt"',
    'are here?"': 'are here? cue:say Only_notes.txt"',
    "--budget 1": f"--budget 1 --ask '{WORK}' -- {' '.join(UNPROMPTED['claude'])}",
}
# The reason of the entry that the reader waits for before a line.
AWAITED = {"watchbill inbox": "permission", "watchbill preview TASK": "report"}
SHOWS = {
    "watchbill inbox": "scout  permission",
    "watchbill inbox ENTRY": "approve, approve --always, reject",
    "watchbill preview": "Greet",
    "watchbill send": "Only notes.txt",
    "watchbill item list": "Add hello.txt with a greeting",
    "watchbill task diff": "+Hello.",
    "cat hello.txt": "Hello.",
    "watchbill digest": "have run. The oldest stamp",
    "watchbill cost": "Add hello.txt",
    "watchbill item list --kind": "Add a cache",
}


def filled(line, words):
    return re.sub("|".join(map(re.escape, words)), lambda it: words[it[0]], line)


@pytest.mark.slow
def test_the_tutorial(box):
    yard, folder, words, said = Yard(box, real=True), box.home, dict(SCRIPTED), {}
    for name, value in box.env.items():  # As if the reader's shell had started tmux.
        box.tmux("set-environment", "-g", name, value)
    with Hub() as hub:
        hub.repo("acme/api", writers=("ann",))
        hub.open("acme/api", "Add a cache", author="ann", reviewers=["you"])
        yard.configure(f'github.url = "{hub.url}"')
        box.up()
        for line in LINES:
            if reason := AWAITED.get(line):
                (entry,) = until(
                    lambda: [each for each in yard.ask("inbox") if each["reason"] == reason],
                    90,
                    explain=lambda: (said, yard.ask("sessions")),
                )
                words |= {"ENTRY": entry["id"], "TASK": (entry["item"] or "")[-8:]}
            if line.startswith("cd ~/"):
                folder = box.home / line.removeprefix("cd ~/")
            env = box.env | {"GH_TOKEN": hub.token} if "connect" in line else box.env
            done = box.run("sh", "-c", filled(line, words), cwd=folder, env=env, check=False)
            said[line] = done.stdout + done.stderr
            assert done.returncode == ("# denied" in line), (line, said[line])

    for start, text in SHOWS.items():
        assert text in next(said[line] for line in LINES if line.startswith(start)), said
    assert (folder / "notes.txt").exists()
    assert any("Greetings end with a full stop" in each for each in yard.requests())
