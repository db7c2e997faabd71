import json
import os
import time

import pytest

from watchbill.adapters.agents.interface import Hooking, View
from watchbill.adapters.agents.opencode import OpenCode
from watchbill.adapters.agents.reading import Reason, Status
from watchbill.adapters.host.processes import Process
from watchbill.core.errors import Refused

AGENT = OpenCode()
DIALOG = """\
  ┃  △ Permission required
  ┃    # Shell command
  ┃
  ┃  $ touch x
  ┃
  ┃   Allow once   Allow always   Reject       enter confirm
  ┃
"""


def read(path):
    return path.read_text() if path.exists() else ""


class Home:
    def __init__(self, root):
        self.env = {"HOME": str(root)}
        self.config = AGENT.setup.folder(self.env)
        self.config.mkdir(parents=True)
        self.hooking = Hooking("exec signal opencode", root / "scripts", root)
        self.now = time.time()

    def install(self):
        for path, text in AGENT.setup.add_hooks(self.config, self.hooking, (), read).items():
            path.write_text(text)
            os.utime(path, (self.now - 1000, self.now - 1000))

    def reading(self, screen="", age=500):
        observer = AGENT.observe(Process(7, "", self.now - age, ["opencode"], "/", self.env))
        observer.poll(None, stirred=True)
        return observer.read(View("", screen, ()))

    def told(self, **fields):
        self.install()
        file = {"loaded": self.now * 1000, "socket": "", "ready": True} | fields
        (self.hooking.exchange / "7.json").write_text(json.dumps(file))
        return self.reading()

    def ended(self, prompt="Go", **ending):
        at = self.now * 1000
        return self.told(ending={"at": at} | ending, prompts=[{"at": at, "text": prompt}])


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path)


@pytest.mark.parametrize(
    ("line", "is_session"),
    [
        ("opencode", True),
        ("/lib/opencode-ai/bin/opencode.exe ../api -c", True),
        ("opencode --agent run", True),
        ("opencode run hello", False),
        ("opencode --port 1 serve", False),
        ("opencode --version", False),
        ("node /bin/opencode", False),
        ("vim opencode", False),
    ],
)
def test_only_the_terminal_ui_is_a_session(line, is_session):
    assert AGENT.recognises(line.split()) == is_session


@pytest.mark.parametrize("payload", [b"", b"[]", b"{}", b'{"conversation": 1}'])
def test_a_foreign_signal_is_rejected(payload):
    with pytest.raises(ValueError, match=r"\w"):
        AGENT.parse(payload)


@pytest.mark.parametrize(
    ("ending", "status", "reason", "title"),
    [
        ({"finish": "stop", "reply": "Done"}, Status.IDLE, Reason.STOPPED, "Done"),
        ({"finish": "tool-calls"}, Status.IDLE, Reason.STOPPED, "Interrupted"),
        ({"error": {"name": "MessageAbortedError"}}, Status.IDLE, Reason.STOPPED, "Interrupted"),
        ({"error": {"message": "Slow", "status": 429}}, Status.FAILED, Reason.LIMIT, "Slow"),
        ({"error": {"name": "UnknownError"}}, Status.FAILED, Reason.ERROR, "UnknownError"),
    ],
)
def test_how_a_turn_ended(home, ending, status, reason, title):
    found = home.ended(**ending)
    assert (found.status, found.need.reason, found.need.title) == (status, reason, title)


def test_a_resumed_conversation_and_the_users_own_command_make_no_entry(home):
    for found in (home.ended(at=1, finish="stop"), home.ended(prompt="")):
        assert (found.status, found.need) == (Status.IDLE, None)


def test_the_oldest_request_is_shown_with_all_that_it_would_do(home):
    fetch = {"id": "a", "at": 1, "permission": "webfetch", "input": {"url": "/far"}}
    run = {"id": "b", "at": 2, "permission": "bash", "metadata": {"command": "ls"}}
    need = home.told(busy=True, requests=[run, fetch]).need
    assert (need.call, need.title) == ("a", "Use webfetch")
    assert "/far" in need.detail


def test_the_file_of_an_earlier_process_is_ignored(home):
    assert home.told(loaded=1, busy=True).status is Status.UNKNOWN


def test_it_is_starting_only_while_the_plugin_may_yet_load(home):
    assert home.reading(age=1).status is Status.UNKNOWN
    home.install()
    assert home.reading(age=1).status is Status.STARTING
    assert home.reading(age=500).status is Status.UNKNOWN


def test_a_dialog_counts_only_at_the_foot_of_the_screen(home):
    need = home.reading(DIALOG).need
    assert "touch x" in need.detail
    assert need.partial
    assert home.reading(f"{DIALOG}\n  ┃  Build · model\n  ╹▀▀▀\n").status is Status.UNKNOWN


def test_the_users_settings_survive_adding_twice_and_removing(home):
    path, own = home.config / "tui.jsonc", {"theme": "dark", "plugin": ["own", ["other", {}]]}
    path.write_text(json.dumps(own))
    home.install()
    once = path.read_text()
    home.install()
    assert path.read_text() == once
    assert json.loads(once)["plugin"][:-1] == own["plugin"]
    assert json.loads(AGENT.setup.remove_hooks(home.config, read)[path]) == own


def test_a_file_with_comments_is_never_rewritten(home):
    (home.config / "tui.jsonc").write_text("// Mine\n{}")
    assert home.told(busy=True).status is Status.BUSY
    assert read(home.config / "tui.jsonc") == "// Mine\n{}"
    (home.config / "tui.json").write_text("// Mine too\n{}")
    with pytest.raises(Refused, match="not plain JSON"):
        home.install()


def test_the_files_of_a_killed_process_are_cleared(tmp_path):
    for name in (f"{os.getpid()}.json", "99999999.json", "99999999.sock"):
        (tmp_path / name).touch()
    AGENT.courier.tidy(tmp_path, (), 0)
    assert [path.name for path in tmp_path.iterdir()] == [f"{os.getpid()}.json"]
