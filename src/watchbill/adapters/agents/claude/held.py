"""The hooks that `hold.sh` keeps waiting: each can answer its own request, and no other."""

import contextlib
import json
import os
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

from watchbill.adapters.agents.claude import hooks, tools
from watchbill.adapters.agents.courier import Answer, Verdict
from watchbill.core.errors import Refused

# A hook can start this long after its request was first seen. No two requests come so close.
START_SECONDS = 0.3
RELEASE_SECONDS = 5


class HeldHook(NamedTuple):
    fifo: Path
    request: hooks.Payload

    def answer(self, answer: Answer) -> bool:
        """False if the hook has gone."""
        output = {"hookEventName": "PermissionRequest", "decision": _decision(self.request, answer)}
        return _write(self.fifo, json.dumps({"hookSpecificOutput": output}))


def find(exchange: Path, pid: int, answer: Answer) -> HeldHook | None:
    found = []
    for file in exchange.glob(f"{pid}.*.json"):
        with contextlib.suppress(OSError, ValueError, RecursionError):
            request, lag = (
                hooks.parse(file.read_bytes()).payload,
                file.stat().st_mtime - answer.asked_at,
            )
            same = tools.request(request.tool_name, request.tool_input).key == answer.need.key
            if same and lag <= START_SECONDS:
                found.append((abs(lag), HeldHook(file.with_suffix(".fifo"), request)))
    return min(found, key=lambda each: each[0])[1] if found else None


def release(exchange: Path, waiting: Collection[int], now: float) -> None:
    """A hook is not told when its request is answered by key, or its session is killed."""
    for fifo in exchange.glob("*.*.fifo"):
        with contextlib.suppress(OSError, ValueError):
            stale = int(fifo.name.partition(".")[0]) not in waiting
            if stale and now - fifo.stat().st_mtime > RELEASE_SECONDS:
                _write(fifo, "")
                fifo.unlink(missing_ok=True)
                fifo.with_suffix(".json").unlink(missing_ok=True)


def _decision(request: hooks.Payload, answer: Answer) -> dict[str, Any]:
    if answer.verdict is Verdict.DENY:
        # Never with `interrupt`: that is obeyed even after a key has won, and ends a newer request.
        why = answer.why or "Stop here, and wait for their next message."
        return {"behavior": "deny", "message": f"The user said no. {why}"}
    allow: dict[str, Any] = {"behavior": "allow"}
    if answer.verdict is Verdict.REPLY:
        pairs = zip(answer.need.questions, answer.replies, strict=True)
        answers = {question.text: ", ".join(reply) for question, reply in pairs}
        return allow | {"updatedInput": request.tool_input | {"answers": answers}}
    if request.tool_name == "ExitPlanMode":
        allow["updatedInput"] = request.tool_input  # A bare allow is ignored.
    if answer.verdict is Verdict.ALLOW_FOR_SESSION:
        update = {"type": "addRules", "behavior": "allow", "destination": "session"}
        allow["updatedPermissions"] = [update | {"rules": [_rule(request)]}]
    return allow


def _rule(request: hooks.Payload) -> dict[str, str]:
    """The narrowest there is: this very command, this file, or this tool of an MCP server."""
    tool, fields = request.tool_name, request.tool_input
    if tool == "Bash" and "*" not in fields["command"]:  # In a rule, a star matches anything.
        return {"toolName": tool, "ruleContent": fields["command"]}
    if tool in ("Edit", "Write") and not set("*?[]\\!") & set(fields["file_path"]):
        return {"toolName": "Edit", "ruleContent": f"/{fields['file_path']}"}
    if tool.startswith("mcp__"):
        return {"toolName": tool}
    raise Refused(
        "No rule would allow just this again.", remedy="Approve it once, or use its pane."
    )


def _write(fifo: Path, line: str) -> bool:
    try:
        descriptor = os.open(fifo, os.O_WRONLY | os.O_NONBLOCK)
    except OSError:
        return False
    os.set_blocking(descriptor, True)
    with contextlib.suppress(BrokenPipeError), open(descriptor, "w") as pipe:
        pipe.write(f"{line}\n")
    return True
