"""Tool calls as needs, and telling which of several is the one on screen."""

import json
import re
from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from watchbill.adapters.agents.reading import Need, Reason, need

PROBE_LENGTH = 120


def text_in(fields: Any, *names: str) -> str:
    """The first of these fields that holds text. A model can put anything in a tool's input."""
    values = (fields.get(name) for name in names) if isinstance(fields, dict) else ()
    return next((value for value in values if isinstance(value, str)), "")


def list_in(fields: Any, name: str) -> list[Any]:
    value = fields.get(name) if isinstance(fields, dict) else None
    return value if isinstance(value, list) else []


def command(line: str) -> Need:
    return need(Reason.PERMISSION, f"Run: {line}", line, "bash", line)


def plan(text: str) -> Need:
    return need(Reason.PERMISSION, "Accept the plan?", text, "markdown", text)


def tool_call(tool: str, fields: Any) -> Need:
    detail = json.dumps(fields, indent=2, ensure_ascii=False, sort_keys=True)
    name = tool.removeprefix("mcp__").replace("__", " ")
    return need(Reason.PERMISSION, f"Use {name}", detail, "json", tool.rpartition("__")[2])


def questions(asked: list[Any]) -> Need:
    texts = [text_in(question, "question", "title") for question in asked]
    blocks = []
    for text, question in zip(texts, asked, strict=True):
        lines = [text]
        for number, option in enumerate(list_in(question, "options"), 1):
            label = option if isinstance(option, str) else text_in(option, "label")
            description = text_in(option, "description")
            lines.append(f"  {number}. {label}" + (f": {description}" if description else ""))
        blocks.append("\n".join(lines))
    first = texts[0] if texts else ""
    return need(Reason.QUESTION, first or "Has a question", "\n\n".join(blocks), probe=first)


def from_dialog(reason: Reason, dialog: str) -> Need:
    """For a request that only the screen tells of."""
    lines = [line.strip() for line in dialog.splitlines() if re.search(r"\w", line)]
    asks = (line[: line.index("?") + 1] for line in lines if re.search(r"\w\?( |$)", line))
    title = next(asks, lines[0] if lines else "Waits for an answer")
    # The cursor moves as the user reads the options, and the request stays the same.
    return need(reason, title, re.sub(r"(?m)^(\s*)[❯›] ", r"\1  ", dialog))


def on_screen(pending: Sequence[Need], announced: Sequence[Need], dialog: str) -> Need | None:
    """The request that the agent is asking about, or None if that is not certain.

    `pending` are the transcript's unanswered calls. `announced` came from hooks, oldest first.
    """
    calls = {replace(request, call=""): request for request in reversed(pending)}
    told = [calls.pop(request, request) for request in dict.fromkeys(reversed(announced))]
    candidates = [*told, *calls.values()]
    if len(candidates) > 1 and dialog:
        letters = _letters(dialog)
        probes = {each: _letters(each.probe)[:PROBE_LENGTH] for each in candidates}
        shown = [each for each in candidates if probes[each] and probes[each] in letters]
        # Where `make test` is on screen, so is `make`.
        longest = max((len(probes[each]) for each in shown), default=0)
        candidates = [each for each in shown if len(probes[each]) == longest]
    if len(candidates) == 1:
        return candidates[0]
    return next((each for each in told if each in candidates), None)


def _letters(text: str) -> str:
    """What is left of text however it is wrapped, boxed or marked up."""
    return re.sub(r"[\W_]+", "", text)
