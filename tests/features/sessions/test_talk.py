"""Answering, sending and the caller check, where no real agent is needed."""

import dataclasses
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.text import Text

from rig.waiting import until
from watchbill.adapters.agents import requests
from watchbill.adapters.agents.claude.courier import BOX
from watchbill.adapters.agents.reading import Question, Reason
from watchbill.adapters.host.terminal import Glimpse
from watchbill.core.errors import Misuse, Refused
from watchbill.core.text import without_controls
from watchbill.features.inbox.decisions import approve
from watchbill.features.sessions.talk.answers import replies
from watchbill.features.sessions.talk.messages import is_receipt

ONE = Question("How many?", ("2", "4", "Many, or more"))
SEVERAL = Question("Which?", ("Red", "Blue"), multiple=True)


@pytest.mark.parametrize(
    ("questions", "text", "expected"),
    [
        ([ONE], "2", [["2"]]),
        ([ONE], "3", [["Many, or more"]]),
        ([ONE], " many, OR more ", [["Many, or more"]]),
        ([ONE], "seven; no more", [["seven; no more"]]),
        ([SEVERAL], "1, blue", [["Red", "Blue"]]),
        ([SEVERAL], "red, but darker", [["red, but darker"]]),
        ([ONE, SEVERAL], "4; 2\n", [["4"], ["Blue"]]),
    ],
)
def test_replies(questions, text, expected):
    assert [list(reply) for reply in replies(questions, text)] == expected


def test_a_short_message_is_not_found_inside_another_prompt():
    assert is_receipt("\\exit", "exit")
    assert is_receipt("<pasted>\na\nb\n</pasted>", "a\nb")
    assert not is_receipt("yes, but not the second one", "yes")


def test_too_few_replies():
    with pytest.raises(Misuse, match="2 answers, not 1"):
        replies([ONE, SEVERAL], "4")


@pytest.mark.parametrize(
    ("inside", "draft"),
    [
        ("\x1b[7m \x1b[0m", ""),
        ("\x1b[7mr\x1b[0;2mun the tests\x1b[0m", ""),
        ("\x1b[2mTry this\x1b[0m", ""),
        ("\x1b[7mr\x1b[0m", "r"),
        ("\x1b[7mr\x1b[0mun", "run"),
        ("\n  second line", "second line"),
    ],
)
def test_a_suggestion_is_no_draft(inside, draft):
    screen = Text.from_ansi(f"{'─' * 20}\n❯\xa0{inside}\n{'─' * 20}\n  footer\n")
    assert BOX.draft(Glimpse("", screen, (2, 1), "")) == draft


@given(st.text())
def test_no_control_character_is_ever_typed(text):
    assert not re.search("[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b]", without_controls(text))


def test_a_request_that_is_not_shown_whole_cannot_be_approved():
    assert requests.command("x" * 200_000).partial
    assert requests.from_dialog(Reason.PERMISSION, "$ cat\n[… 8 lines]\n1. Yes").partial
    assert not requests.from_dialog(Reason.PERMISSION, "$ cat\n1. Yes").partial


def refusal(crew, *arguments, **options):
    done = crew.box.watchbill(*arguments, check=False, **options)
    assert done.returncode == 1, done
    return done.stderr


@pytest.mark.parametrize("daemon", [True, False])
def test_an_agent_s_mark_closes_the_user_s_commands(crew, daemon):
    crew.waiting("api")
    entry = crew.ask("inbox")[0]["id"]
    if not daemon:
        crew.box.watchbill("down")
    env = crew.box.env | {"CLAUDECODE": "1"}
    for command in ("approve", "reject", "answer 1", "decide allow", "dismiss", "snooze", "mute"):
        name, *rest = command.split()
        assert "Only the user may" in refusal(crew, name, entry, *rest, env=env)
    assert len(json.loads(crew.box.watchbill("inbox", "--json", env=env).stdout)) == 1


def test_a_caller_that_cannot_be_looked_up_is_refused(ctx):
    with pytest.raises(Refused, match="could not be identified"):
        approve(dataclasses.replace(ctx, peer=None), "anything")


def test_a_decision_needs_the_id_and_an_entry_that_offers_it(crew):
    crew.waiting("api")
    assert crew.box.watchbill("inbox", "api").stdout.endswith("\n\ndeploy api\n")
    assert "needs the entry's id" in refusal(crew, "approve", "api")
    crew.ask("event", '{"event": "stuck", "session": "tool", "reason": "permission"}')
    assert "only in its pane" in refusal(crew, "approve", crew.entry("tool", "permission")["id"])
    assert "no adapter" in refusal(crew, "send", "tool", "hello")


def test_keys_are_withheld_where_they_could_go_astray(crew):
    (api,) = crew.waiting("api")
    entry = crew.entry("api", "permission")["id"]
    api.pane.tmux("set-option", "-w", "synchronize-panes", "on")
    assert "synchronize-panes" in refusal(crew, "approve", entry)
    assert api.pane.screen().endswith("esc to cancel")  # The terminal would have echoed a key.


def test_one_message_goes_to_several_and_survives_a_restart(crew):
    crew.waiting("api", "web")
    assert "'ap'" in refusal(crew, "send", "web,ap", "hello")
    assert crew.ask("queue") == []
    sent = crew.ask("send", "api,web", "hello")
    assert [(each["name"], each["state"]) for each in sent] == [
        ("api", "queued"),
        ("web", "queued"),
    ]
    crew.daemon.kill()
    crew.box.up()
    assert "Only the user" in refusal(
        crew, "cancel", sent[0]["id"], env=crew.box.env | {"CLAUDECODE": "1"}
    )
    crew.ask("cancel", sent[0]["id"])
    assert [each["id"] for each in crew.ask("queue")] == [sent[1]["id"]]


def test_a_message_with_no_receipt_is_typed_once_and_then_reported(crew):
    api = crew.start("api")  # A stand-in takes no input.
    crew.status_is("api", "idle")
    sent = crew.ask("send", "api", "only once")
    api.pane.shows("only once")
    crew.daemon.kill()
    crew.box.up()
    alert = until(lambda: [e for e in crew.ask("inbox") if e["type"] == "alert"], 60)[0]
    assert "may not have arrived" in alert["title"]
    assert [(each["id"], each["state"]) for each in crew.ask("queue")] == [
        (sent["id"], "unconfirmed")
    ]
    assert api.pane.screen().count("only once") == 1
