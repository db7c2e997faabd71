"""Answers and messages go through the shared server where the thread is in it, else by key."""

import contextlib
import re
import shlex
from collections.abc import Callable
from functools import partial
from typing import Any

from watchbill.adapters.agents import requests, typist
from watchbill.adapters.agents.codex import server
from watchbill.adapters.agents.codex.observer import CodexObserver
from watchbill.adapters.agents.codex.pane import Screen
from watchbill.adapters.agents.codex.threads import home_folder
from watchbill.adapters.agents.courier import Answer, Courier, Message, Target, Verdict
from watchbill.adapters.agents.reading import Reading, Reason
from watchbill.core.errors import Held, Refused

BOX = typist.InputBox(
    re.compile(r"^─{8,}\n›\s?((?:(?!─{8}).*\n)+)─{8,}\n(?:.*\n){0,12}\s*\Z", re.MULTILINE),
    re.compile(r"\[Pasted Content \d+ chars\]"),
)
# The server raises a request this long after its hook, at most. No two requests come so close.
RAISE_SECONDS = 0.3
_DECISIONS = {
    Verdict.ALLOW: "accept",
    Verdict.ALLOW_FOR_SESSION: "acceptForSession",
    Verdict.DENY: "cancel",
}


class CodexCourier(Courier):
    def answer(self, target: Target, answer: Answer) -> bool:
        threads = _look(target)[1]
        # Plans and MCP forms are the pane's own, and a request read from the screen has no id.
        if not (threads and (answer.need.syntax in ("bash", "diff") or answer.need.questions)):
            typist.press_in_dialog(target, answer, partial(_key, answer))
            return False
        with server.connect(home_folder(target.process.env)) as connection:
            for thread in threads:
                connection.call("thread/resume", threadId=thread, excludeTurns=True)
                connection.call("thread/read", threadId=thread)  # Its open requests come first.
            fitting = [request for request in connection.requests if _is_shown(request, answer)]
            if len(fitting) != 1:
                raise Held("that request is not open in Codex's server")
            connection.reply(fitting[0], _result(fitting[0], answer))
        return False

    def check(self, target: Target, message: Message) -> None:
        reading, threads = _look(target)
        if not threads:
            BOX.check(target)
        elif not reading.at_prompt:
            raise Held(f"it is {reading.status}")

    def send(self, target: Target, message: Message, typed: Callable[[], None]) -> None:
        if not (threads := _observer(target).threads_in_server()):
            BOX.send(target, _plain(message.text), typed)
            return
        with server.connect(home_folder(target.process.env)) as connection:
            text = {"type": "text", "text": message.text, "text_elements": []}
            if connection.call("turn/start", threadId=threads[0], input=[text]) is None:
                raise Refused("Codex's server refused the message.", remedy="Type it in the pane.")

    def finish(self, target: Target, message: Message, was_typed: bool) -> None:
        if target.terminal:
            BOX.finish(target, _plain(message.text), was_typed)


def _observer(target: Target) -> CodexObserver:
    assert isinstance(target.observer, CodexObserver)
    return target.observer


def _look(target: Target) -> tuple[Reading, list[str]]:
    reading, seen = target.read()
    if seen and _observer(target).is_ambiguous(seen.title):
        raise Held("its title fits no single thread: /rename it in its pane")
    return reading, _observer(target).threads_in_server()


def _is_shown(request: Any, answer: Answer) -> bool:
    need, asked = answer.need, request["params"]
    if need.call:
        return bool(asked.get("itemId") == need.call)
    if asked.get("startedAtMs", 0) / 1000 > answer.asked_at + RAISE_SECONDS:
        return False
    if request["method"] == "item/commandExecution/requestApproval":
        with contextlib.suppress(ValueError, IndexError):
            return requests.command(shlex.split(asked.get("command") or "")[-1]).key == need.key
    return need.syntax == "diff" and request["method"] == "item/fileChange/requestApproval"


def _result(request: Any, answer: Answer) -> dict[str, Any]:
    if not answer.need.questions:
        return {"decision": _DECISIONS[answer.verdict]}
    ids = [question["id"] for question in request["params"]["questions"]]
    return {
        "answers": {
            id_: {"answers": reply} for id_, reply in zip(ids, answer.replies, strict=False)
        }
    }


def _key(answer: Answer, text: str) -> str:
    dialog = Screen.of(text).dialog
    if not dialog or "esc to clear notes" in dialog:
        raise Held("its dialog is in use")
    if requests.is_contradicted(answer.need, dialog):
        raise Held("its dialog is about something else")
    if answer.verdict is Verdict.DENY:
        return "Escape"
    if answer.verdict is Verdict.ALLOW and answer.need.reason is Reason.PERMISSION:
        return typist.option_key(dialog, r"Yes, (proceed|implement this plan)|Allow(  |$)")
    if answer.verdict is Verdict.ALLOW_FOR_SESSION:  # Its other "don't ask again" lasts for ever.
        return typist.option_key(
            dialog, r"Allow for this session|Yes, and don't ask again for these files"
        )
    if digit := typist.digit_for(answer):
        return digit
    raise typist.in_pane_only("Outside Codex's shared server, giving that answer")


def _plain(text: str) -> str:
    """A space at each end keeps `!`, `/`, `@word` and `$word` plain, and is trimmed."""
    return f" {text} "
