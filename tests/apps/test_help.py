import re

import pytest

from rig.waiting import until
from watchbill.apps.assembly import OPERATIONS
from watchbill.apps.cli import local, waiting
from watchbill.apps.cli.application import application

PUBLIC = [*(name for name, each in OPERATIONS.items() if each.group), "demo", "console", "help"]


@pytest.fixture
def watchbill(box, capsys):
    def run(line):
        code, _, errors, _ = local.run((line.split(), "/", box.env, 0, b""))
        return code, "".join(capsys.readouterr()) + errors.decode()

    return run


def test_the_help_fits_a_screen_with_the_next_prompt_and_names_every_command(watchbill):
    code, said = watchbill("--help")
    lines = said.splitlines()
    assert (code, len(lines) < 24, max(map(len, lines)) <= 80) == (0, True, True)
    assert re.findall(r"^\d", said, re.M) == ["1", "2", "3"]
    named = re.findall(r"[\w-]+", " ".join(line[13:] for line in lines if line.startswith("  ")))
    commands = application(None, []).commands
    assert sorted(named) == sorted(name for name, each in commands.items() if not each.hidden)


def test_the_help_command_lists_all_or_explains_one(watchbill):
    listed = watchbill("help")[1]
    assert [name for name in PUBLIC if f"\n  {name}  " not in listed] == []
    assert "guard call" not in listed
    assert watchbill("help task land") == watchbill("task land --help")
    assert "Usage: watchbill task land ITEM [OPTIONS]" in watchbill("help task land")[1]
    assert watchbill("task") == (2, watchbill("task --help")[1])


@pytest.mark.parametrize(
    ("line", "cause", "within"),
    [
        ("inbx", "No such command 'inbx'. Did you mean `watchbill inbox`?", ""),
        ("land 7", "No such command 'land'. Did you mean `watchbill task land`?", ""),
        ("mcp-cal", "No such command 'mcp-cal'. Did you mean `watchbill mcp`?", ""),
        ("task Stop", "No such command 'Stop'. Did you mean `watchbill task stop`?", "task "),
        ("task list", "No such command 'list'. Did you mean `watchbill item list`?", "task "),
        ("help zzz", "No such command 'zzz'.", ""),
        ("cancel", "`watchbill cancel` needs MESSAGE. The id that", "cancel "),
        ("cost --bye", "No such option: --bye", "cost "),
    ],
)
def test_misuse_is_told_like_any_other_error(watchbill, line, cause, within):
    code, said = watchbill(line)
    assert said.startswith(f"watchbill: {cause}")
    assert (code, said.splitlines()[1:]) == (2, [f"See `watchbill {within}--help`."])


def test_only_long_work_shows_its_time_and_then_wipes_it(capsys, monkeypatch):
    monkeypatch.setattr(waiting, "QUIET_SECONDS", 60)
    with waiting.stopwatch("Syncing"):
        pass
    assert capsys.readouterr().err == ""
    monkeypatch.setattr(waiting, "QUIET_SECONDS", 0.01)
    with waiting.stopwatch("Syncing"):
        shown = until(lambda: capsys.readouterr().err)
    assert "Syncing: " in shown
    assert capsys.readouterr().err.endswith("\r\x1b[K")
