import json
import uuid

import pytest
from hypothesis import given
from hypothesis import strategies as st

from watchbill.adapters.agents.codex import status, threads, tools
from watchbill.adapters.agents.codex.pane import Screen, Title
from watchbill.adapters.agents.codex.rollout import Turn
from watchbill.adapters.agents.reading import finished

RULE = "─" * 60
INPUT_BOX = f"\n{RULE}\n› Ask Codex to do anything\n{RULE}\n  ? for shortcuts\n"
BANNER = "\n  >_ OpenAI Codex (v1)\n     /repo\n\n"
APPROVAL = """
  Would you like to run the following command?

  $ make deploy

› 1. Yes, proceed (y)
  2. No (esc)

  Press enter to confirm or esc to cancel
"""


def decide(screen, title="repo", turn=None, spins=False):
    reading = status.decide(status.Signals(Title.of(title), Screen.of(screen), turn, [], [], spins))
    return reading.status, reading.need and reading.need.reason


@pytest.mark.parametrize(
    ("screen", "expected"),
    [
        (BANNER + INPUT_BOX, ("idle", None)),
        (BANNER + "• Model changed to x\n" + INPUT_BOX, ("idle", None)),
        ("› hi\n\n• Working (3s • esc to interrupt)\n" + INPUT_BOX, ("busy", None)),
        ("› hi\n\n• Done\n\n  Worked for 1s\n" + INPUT_BOX, ("idle", "stopped")),
        ("› hi\n\n• Streaming\n" + INPUT_BOX + "  esc to interrupt", ("busy", None)),
        ("  the end of a long reply\n" + INPUT_BOX, ("idle", "stopped")),
        ("› hi\n\n• It said:\n" + APPROVAL.replace("›", "  ›") + INPUT_BOX, ("idle", "stopped")),
        ("› hi\n\n• It said: You’ve hit your usage limit\n" + INPUT_BOX, ("idle", "stopped")),
        ("› hi\n\n■ You’ve hit your usage\nlimit.\n" + INPUT_BOX, ("failed", "limit")),
        ("› hi\n\n■ Conversation interrupted\n" + INPUT_BOX, ("idle", "stopped")),
        ("› hi\n\n? Which?\n\n  • A\n\n• ok\n" + INPUT_BOX, ("waiting", "question")),
        ("› hi\n\n• ok\n  1 background terminal running · /ps\n" + INPUT_BOX, ("shell", "stopped")),
        ("› hi\n" + APPROVAL, ("waiting", "permission")),
        (
            "  Update available\n\n› 1. Update now\n\n  enter continue · esc skip",
            ("waiting", "dialog"),
        ),
        ("  Hooks need review\n\n› 1. Review\n\n  enter confirm · esc skip", ("waiting", "dialog")),
        ("$ ls\nREADME.md\n$", ("unknown", None)),
    ],
)
def test_a_pane_with_no_known_thread_is_read_from_its_screen(screen, expected):
    assert decide(screen) == expected


def test_a_dialog_s_text_leaves_out_the_history_and_the_cursor():
    dialog = Screen.of("› hi\n  more\n\n    ▸ Running make\n" + APPROVAL).dialog
    assert dialog.startswith("Would you like to run")
    assert "›" not in dialog


def test_a_reply_that_quotes_the_working_line_is_not_work():
    screen = "› hi\n\n• It said (3s • esc to interrupt)\n" + INPUT_BOX
    assert decide(screen, turn=Turn(ending=finished("")), spins=True) == ("idle", "stopped")
    assert decide(screen, spins=True) == ("busy", None)  # The title may be a moment behind.


def test_a_spinner_before_any_prompt_is_not_work():
    assert decide(BANNER + INPUT_BOX, "⠸ repo") == ("idle", None)


def test_a_turn_whose_server_died_is_not_busy_for_ever():
    screen = "› hi\n\n■ Connection lost\n" + INPUT_BOX
    assert decide(screen, turn=Turn(running=True), spins=True) == ("failed", "error")


@given(st.text("›•■?─ \n1.enter sc"))
def test_any_screen_can_be_read(text):
    assert decide(text)[0] in ("idle", "failed", "waiting", "unknown")


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("[ . ] Action Required | Fix it | api", (True, False, "Fix it | api")),
        ("⠸ Fix it | api", (False, True, "Fix it | api")),
        ("Action Required banner | api", (False, False, "Action Required banner | api")),
    ],
)
def test_titles(title, expected):
    assert Title.of(title) == expected


def test_the_error_code_outranks_the_message():
    assert tools.failure("see line 429", "internal_server_error").reason == "error"
    assert (
        tools.failure("no", {"http_connection_failed": {"http_status_code": 401}}).reason == "login"
    )


class TestBindingInTheSharedServer:
    @pytest.fixture
    def known(self, tmp_path):
        (tmp_path / "thread-writer-locks").mkdir()
        (tmp_path / "sessions/2027/01/02").mkdir(parents=True)
        return threads.Threads(str(tmp_path))

    @pytest.fixture
    def add(self, tmp_path):
        def thread(name, cwd="/src/api", loaded=True, **meta):
            new = str(uuid.uuid4())
            first = {"payload": {"id": new, "cwd": cwd, **meta}}
            (tmp_path / f"sessions/2027/01/02/rollout-x-{new}.jsonl").write_text(json.dumps(first))
            with (tmp_path / "session_index.jsonl").open("a") as index:
                index.write(json.dumps({"id": new, "thread_name": name}) + "\n")
            if loaded:
                (tmp_path / f"thread-writer-locks/{new}.lock").touch()
            return new

        return thread

    def test_a_name_that_one_loaded_thread_has(self, known, add):
        add("Fix it", loaded=False)
        add("Fix it", parent_thread_id="other")
        add("Fix")
        wanted = add("Fix it")
        assert known.in_server("Fix it | api", "/src/api").id == wanted

    def test_twins_bind_neither_unless_folder_or_id_tells(self, known, add):
        first, _, elsewhere = add("Fix it"), add("Fix it"), add("Fix it", "/src/web")
        assert known.in_server("Fix it | api", "/src/api") is None
        assert known.in_server("Fix it | web", "/src/web").id == elsewhere
        assert known.in_server(f"{first[:29]}... | api", "/src/api").id == first

    def test_a_pane_with_no_name_yet_binds_nothing(self, known, add):
        add("api")
        assert known.in_server("api", "/src/api") is None

    def test_a_name_that_is_cut_and_holds_a_bar(self, known, add):
        wanted = add("a | very long name that goes on and on")
        assert known.in_server("a | very long name that goes... | api", "/src/api").id == wanted
