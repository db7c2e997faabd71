"""Answers and messages go through the plugin's socket. No key is ever pressed."""

import contextlib
import json
import re
import socket
from collections.abc import Callable, Collection
from pathlib import Path

from watchbill.adapters.agents.courier import Answer, Courier, Message, Target, Verdict
from watchbill.adapters.agents.opencode import status_file
from watchbill.adapters.agents.reading import Reason
from watchbill.adapters.host import processes
from watchbill.core.errors import Held, Refused

REPLY_SECONDS = 5
_REPLIES = {Verdict.ALLOW: "once", Verdict.ALLOW_FOR_SESSION: "always", Verdict.DENY: "reject"}
# The last line of the input box, such as "Plan · model provider".
_LABEL = re.compile(r"┃ +(\S.* · .*)\n *╹▀")
_EMPTY_FIRST_PROMPT = re.compile(r"┃ +Ask anything(\.\.\.|…)")


class OpenCodeCourier(Courier):
    def require_route(self, target: Target) -> None:
        _plugin(target)

    def answer(self, target: Target, answer: Answer) -> bool:
        target.read()  # A suspended process would act on the order whenever it is resumed.
        _order(
            target,
            kind="answer",
            id=answer.need.call,
            reply=_REPLIES.get(answer.verdict),
            message=answer.why,
            answers=answer.replies,
        )
        return answer.need.reason is Reason.PERMISSION

    def check(self, target: Target, message: Message) -> None:
        _place(target)

    def send(self, target: Target, message: Message, typed: Callable[[], None]) -> None:
        conversation, label = _place(target)
        _order(target, kind="send", conversation=conversation, label=label, text=message.text)

    def tidy(self, exchange: Path, waiting: Collection[int], now: float) -> None:
        """A killed OpenCode leaves its file and its socket behind."""
        for path in exchange.glob("*.*"):
            pid = path.name.partition(".")[0]
            if pid.isdecimal() and processes.birth(int(pid)) is None:
                path.unlink(missing_ok=True)


def _plugin(target: Target) -> status_file.StatusFile:
    if file := status_file.read(target.exchange, target.process):
        return file
    raise Refused(
        "This OpenCode runs without watchbill's plugin, so nothing was sent.",
        remedy="Run `watchbill init`, then restart OpenCode. Until then, use its pane.",
    )


def _place(target: Target) -> tuple[str, str]:
    """The conversation that a message would join, and the label of its input box."""
    reading, seen = target.read()
    if not reading.at_prompt:
        raise Held(f"it is {reading.status}")
    screen = seen.text if seen else ""
    # A first prompt changes the view, which must not happen under the user's hands.
    if not reading.conversation and not _EMPTY_FIRST_PROMPT.search(screen):
        raise Held("its input box holds a draft, or is not on screen")
    labels = _LABEL.findall(screen)
    return reading.conversation, labels[-1] if labels else ""


def _order(target: Target, **order: object) -> None:
    address, outcome = _plugin(target).socket, {}
    with socket.socket(socket.AF_UNIX) as plugin:
        plugin.settimeout(REPLY_SECONDS)
        if plugin.connect_ex(address) or processes.peer_of(plugin) != target.process.pid:
            raise Held("its plugin does not answer")
        # With no reply it may still have acted. The outbox looks for the evidence.
        with contextlib.suppress(OSError, ValueError), plugin.makefile("rb") as replies:
            plugin.sendall(json.dumps(order).encode() + b"\n")
            outcome = json.load(replies)
    if why := outcome.get("held"):
        raise Held(why)
    if why := outcome.get("refused"):
        raise Refused(why, remedy="Look at its pane.")
