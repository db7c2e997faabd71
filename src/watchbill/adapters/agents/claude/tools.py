"""Claude Code's tool calls and errors, as needs."""

import os
from typing import Any

from watchbill.adapters.agents import reading, requests
from watchbill.adapters.agents.reading import Need, Reason
from watchbill.adapters.agents.requests import list_in, text_in

_FAILURES = {
    "rate_limit": Reason.LIMIT,
    "billing_error": Reason.LIMIT,
    "authentication_failed": Reason.LOGIN,
    "oauth_org_not_allowed": Reason.LOGIN,
}


def request(tool: str, fields: Any) -> Need:
    match tool:
        case "Bash":
            return requests.command(text_in(fields, "command"))
        case "AskUserQuestion":
            return requests.questions(list_in(fields, "questions"))
        case "ExitPlanMode":
            return requests.plan(text_in(fields, "plan"))
        case "Edit" | "Write":
            path = text_in(fields, "file_path")
            lines = [f"-{line}" for line in text_in(fields, "old_string").splitlines()]
            lines += [f"+{line}" for line in text_in(fields, "new_string", "content").splitlines()]
            name, detail = os.path.basename(path), "\n".join([f"@@ {path} @@", *lines])
            return reading.need(Reason.PERMISSION, f"{tool} {name}", detail, "diff")
    return requests.tool_call(tool, fields)


def failure(error: str, message: str) -> Need:
    return reading.failed(_FAILURES.get(error, Reason.ERROR), message)
